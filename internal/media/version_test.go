package media_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/media"
)

// Not parallel: a script cannot be run while a forked test still holds it open.
func TestOldFFmpegIsNamed(t *testing.T) {
	saying := func(version string) string {
		path := filepath.Join(t.TempDir(), "program")
		require.NoError(t, os.WriteFile(path, []byte("#!/bin/sh\necho 'ffmpeg version "+version+" Copyright'\n"), 0o700))
		return path
	}
	current := saying("5.1.6-0+deb12u1")
	for _, version := range []string{"4.4.2-0ubuntu0.22.04.1", "n5.0.3"} {
		for _, cfg := range []media.Config{{FFmpeg: saying(version), FFprobe: current}, {FFmpeg: current, FFprobe: saying(version)}} {
			_, err := media.Open(t.Context(), cfg)
			assert.ErrorContains(t, err, "is version "+version+", and reelin needs ffmpeg 5.1 or later")
		}
	}
	for _, version := range []string{"5.1", "n7.0.2", "10.0", "N-118000-g1a2b3c", "2025-01-08-git-251de1791e"} {
		_, err := media.Open(t.Context(), media.Config{FFmpeg: saying(version), FFprobe: current})
		assert.NoError(t, err)
	}
}
