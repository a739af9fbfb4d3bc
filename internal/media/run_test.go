package media_test

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/media"
	"github.com/reelin-dev/reelin/internal/media/mediatest"
)

func requireNoFault(t *testing.T, err error) {
	t.Helper()
	require.Error(t, err)
	_, isFault := fault.As(err)
	require.False(t, isFault, "%v", err)
}

func endless(stdout io.Writer) media.Job {
	return media.Job{Args: strings.Fields("-re -f lavfi -i testsrc=s=64x64 -f rawvideo pipe:1"), Stdout: stdout}
}

type writeFunc func([]byte) (int, error)

func (f writeFunc) Write(p []byte) (int, error) { return f(p) }

func TestMissingProgramSaysHowToInstallIt(t *testing.T) {
	t.Parallel()
	_, err := media.New(media.Config{FFprobe: filepath.Join(t.TempDir(), "ffprobe")})
	requireNoFault(t, err)
	assert.Contains(t, err.Error(), "install ffmpeg")
}

func TestTimeLimitIsAFault(t *testing.T) {
	t.Parallel()
	job := endless(io.Discard)
	job.Timeout = 50 * time.Millisecond
	err := mediatest.Tools(t).FFmpeg(t.Context(), job)
	require.True(t, fault.Is(err, fault.MediaError), "%v", err)
	assert.Contains(t, err.Error(), "limit of 50ms")
}

func TestCancellingIsNoFault(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	err := mediatest.Tools(t).FFmpeg(ctx, endless(writeFunc(func(p []byte) (int, error) { cancel(); return len(p), nil })))
	require.ErrorIs(t, err, context.Canceled)
	requireNoFault(t, err)
}

func TestReaderMayStopTheProgram(t *testing.T) {
	t.Parallel()
	enough := errors.New("enough")
	err := mediatest.Tools(t).FFmpeg(t.Context(), endless(writeFunc(func([]byte) (int, error) { return 0, enough })))
	require.ErrorIs(t, err, enough)
}

func TestMachineTroubleIsNoFault(t *testing.T) {
	t.Parallel()
	tools, gone := mediatest.Tools(t), filepath.Join(t.TempDir(), "gone", "a.mp4")
	source := strings.Fields("-f lavfi -i testsrc=s=64x64:d=0.2")

	err := tools.FFmpeg(t.Context(), media.Job{Args: append(media.Input(gone), "-f", "null", "-")})
	require.ErrorIs(t, err, fs.ErrNotExist)
	err = tools.FFmpeg(t.Context(), media.Job{Args: append(source, media.File(gone))})
	require.ErrorIs(t, err, fs.ErrNotExist)
	err = tools.FFmpeg(t.Context(), media.Job{Args: append(source, "-c:v", "absent", "-f", "null", "-")})
	requireNoFault(t, err)
}

func TestHowTheProgramEndsDecidesTheBlame(t *testing.T) {
	// Not parallel: a script cannot run while a forked child still holds it open.
	for script, isFault := range map[string]bool{
		"kill -KILL $$":              false,
		"exit 255":                   false,
		"exit 127":                   false,
		"ulimit -c 0; kill -SEGV $$": true,
	} {
		path := filepath.Join(t.TempDir(), "ffmpeg")
		require.NoError(t, os.WriteFile(path, []byte("#!/bin/sh\n"+script), 0o700))
		tools, err := media.New(media.Config{FFmpeg: path})
		require.NoError(t, err)
		err = tools.FFmpeg(t.Context(), media.Job{})
		require.Error(t, err)
		assert.Equal(t, isFault, fault.Is(err, fault.MediaError), script)
	}
}

func TestPlaylistReadsNoOtherFile(t *testing.T) {
	t.Parallel()
	clip := mediatest.Clip(t, mediatest.Spec{Ext: "ts"})
	for name, text := range map[string]string{
		"list.m3u8": "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n" + filepath.Base(clip) + "\n#EXT-X-ENDLIST\n",
		"list.mp4":  "ffconcat version 1.0\nfile " + filepath.Base(clip) + "\n",
	} {
		path := filepath.Join(filepath.Dir(clip), name)
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		err := mediatest.Tools(t).FFmpeg(t.Context(), media.Job{Args: append(media.Input(path), "-f", "null", "-")})
		require.True(t, fault.Is(err, fault.MediaError), "%v", err)
	}
}
