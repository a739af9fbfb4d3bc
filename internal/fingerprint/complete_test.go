package fingerprint

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/media/mediatest"
)

// Half an hour of sound is too dear for a test, so this print is cut to a few seconds of it.
func TestSoundBeyondThePrintIsCompared(t *testing.T) {
	t.Parallel()
	tools := mediatest.Tools(t)
	sample := func(path string) *Sample {
		info, err := tools.Probe(t.Context(), path)
		require.NoError(t, err)
		s, err := Extract(t.Context(), tools, path, info)
		require.NoError(t, err)
		return s
	}
	path := mediatest.Clip(t, mediatest.Spec{Seed: 1, Seconds: 40, FPS: 2, Width: 64, Height: 36, Sound: true})
	original := sample(path)
	stored, info := original.Print(), original.decoder.info
	stored.sound.spectra, info.Duration = stored.sound.spectra[:22*spectrumRate*spectrumBytes], 2*maxSoundSeconds

	for filter, differs := range map[string]bool{"volume=0.7": false, "volume=0:enable='between(t,27,37)'": true} {
		alignment, err := sample(mediatest.FFmpeg(t, "copy.mkv", "-i", path, "-c:v", "copy", "-af", filter, "-c:a", "flac")).Align(t.Context(), stored)
		require.NoError(t, err)
		require.Equal(t, Duplicate, alignment.Verdict, alignment.Explanation)
		require.NoError(t, alignment.Complete(t.Context(), path, info))
		assert.Equal(t, differs, alignment.SoundDiffers, filter)
	}
}
