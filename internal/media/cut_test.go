package media_test

import (
	"bytes"
	"encoding/binary"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/media"
	"github.com/reelin-dev/reelin/internal/media/mediatest"
)

// containers returns one 4 s clip with sound under each set of output options.
func containers(t *testing.T, options map[string]string) map[string][]byte {
	t.Helper()
	dir := t.TempDir()
	args := strings.Fields("-f lavfi -i testsrc2=s=96x64:r=25:d=4 -f lavfi -i sine=d=4:r=22050")
	for name, o := range options {
		args = slices.Concat(args, strings.Fields(o), []string{filepath.Join(dir, name)})
	}
	require.NoError(t, mediatest.Tools(t).FFmpeg(t.Context(), media.Job{Args: args}))
	files := map[string][]byte{}
	for name := range options {
		files[name] = read(t, filepath.Join(dir, name))
	}
	return files
}

const quickH264 = "-c:v libx264 -preset ultrafast -g 25 -c:a aac "

func TestFileCutShortIsIncomplete(t *testing.T) {
	t.Parallel()
	files := containers(t, map[string]string{
		"index-first.mp4": quickH264 + "-movflags faststart",
		"index-last.mp4":  quickH264,
		"fragments.mp4":   quickH264 + "-movflags frag_keyframe+empty_moov",
		"a.mkv":           quickH264,
		"a.flv":           quickH264,
		"a.avi":           "-c:v mpeg4 -c:a mp2",
		"a.wmv":           "-c:v wmv2 -c:a wmav2",
		"a.ogv":           "-c:v libtheora -c:a libvorbis",
	})
	for name, data := range files {
		t.Run(name, func(t *testing.T) {
			_, err := mediatest.Tools(t).Probe(t.Context(), write(t, data[:len(data)*3/5]))
			assert.True(t, fault.Is(err, fault.Incomplete), "%v", err)
			assert.InDelta(t, 4, probe(t, write(t, data)).Duration, 0.2)
		})
	}
}

func TestWholeFileWithASloppyHeaderIsTaken(t *testing.T) {
	t.Parallel()
	files := containers(t, map[string]string{
		"a.mp4": quickH264 + "-movflags faststart", "a.mkv": quickH264, "live.mkv": quickH264 + "-live 1",
		"a.flv": quickH264, "a.avi": "-c:v mpeg4 -c:a mp2",
	})
	// patched writes value at a distance from the first place that holds mark.
	patched := func(name, mark string, distance int, value []byte) []byte {
		data := slices.Clone(files[name])
		require.Contains(t, string(data), mark)
		copy(data[bytes.Index(data, []byte(mark))+distance:], value)
		return data
	}
	minute := binary.BigEndian.AppendUint64(nil, math.Float64bits(60_000))
	for name, data := range map[string][]byte{
		"MP4 that overstates its size":        patched("a.mp4", "mdat", -4, []byte{0x7f}),
		"MP4 that states no size":             patched("a.mp4", "mdat", -4, make([]byte, 4)),
		"MP4 with text after its end":         slices.Concat(files["a.mp4"], []byte("<!-- served in 0.2 s -->")),
		"Matroska that overstates its size":   patched("a.mkv", "\x18\x53\x80\x67", 8, []byte{0x7f}),
		"Matroska that overstates its length": patched("a.mkv", "\x44\x89\x88", 3, minute),
		"Matroska that states neither":        files["live.mkv"],
		"FLV with text after its end":         slices.Concat(files["a.flv"], []byte("\r\n")),
		"AVI that lacks its index":            files["a.avi"][:bytes.LastIndex(files["a.avi"], []byte("idx1"))],
	} {
		t.Run(name, func(t *testing.T) {
			assert.InDelta(t, 4, probe(t, write(t, data)).VideoDuration, 0.2)
		})
	}
}
