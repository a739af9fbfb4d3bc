package quality_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/fingerprint"
	"github.com/reelin-dev/reelin/internal/fingerprint/quality"
	"github.com/reelin-dev/reelin/internal/media/mediatest"
)

func open(t *testing.T, path string) quality.File {
	t.Helper()
	tools := mediatest.Tools(t)
	info, err := tools.Probe(t.Context(), path)
	require.NoError(t, err)
	sample, err := fingerprint.Extract(t.Context(), tools, path, info)
	require.NoError(t, err)
	return quality.File{Path: path, Info: info, Sample: sample}
}

// edit makes a copy of a file, by ffmpeg arguments that hold no spaces.
func edit(t *testing.T, f quality.File, args string) quality.File {
	t.Helper()
	return open(t, mediatest.FFmpeg(t, "copy.mkv", slices.Concat([]string{"-i", f.Path}, strings.Fields(args), []string{"-threads", "1"})...))
}

func compare(t *testing.T, a, b quality.File) quality.Comparison {
	t.Helper()
	got, err := quality.Compare(t.Context(), mediatest.Tools(t), a, b)
	require.NoError(t, err)
	return got
}

func TestLengthAndTracks(t *testing.T) {
	t.Parallel()
	original := open(t, mediatest.Clip(t, mediatest.Spec{Seed: 1, Seconds: 6, Sound: true}))
	other := mediatest.Clip(t, mediatest.Spec{Seed: 2, Seconds: 6, Sound: true})
	subtitles := filepath.Join(t.TempDir(), "a.srt")
	require.NoError(t, os.WriteFile(subtitles, []byte("1\n00:00:01,000 --> 00:00:02,000\nHallo\n"), 0o600))

	for name, c := range map[string]struct {
		args string
		want quality.Comparison
	}{
		"remux":                {"-c copy", quality.Comparison{}},
		"mono saved as stereo": {"-c:v copy -ac 2 -c:a flac", quality.Comparison{}},
		"no sound":             {"-c:v copy -an", quality.Comparison{AHas: []string{"sound"}, PreferA: true}},
		"silent track":         {"-c:v copy -af volume=0 -c:a aac", quality.Comparison{AHas: []string{"sound"}, PreferA: true}},
		"cut":                  {"-c copy -t 4.6", quality.Comparison{AHas: []string{"1.4 s more footage"}, PreferA: true}},
		"subtitles": {
			"-i " + subtitles + " -c copy -metadata:s:s language=fre",
			quality.Comparison{BHas: []string{"French subtitles"}},
		},
		"second language": {
			"-i " + other + " -map 0 -map 1:a -c copy -metadata:s:a:1 language=ger",
			quality.Comparison{BHas: []string{"German audio"}},
		},
		"dub": {
			"-i " + other + " -map 0:v -map 1:a -c copy",
			quality.Comparison{AHas: []string{"other sound"}, BHas: []string{"other sound"}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := compare(t, original, edit(t, original, c.args))
			if name == "dub" {
				got.PreferA = false // either will do
			}
			assert.Equal(t, c.want, got)
		})
	}
}
