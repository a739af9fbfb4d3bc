package media_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/media"
	"github.com/reelin-dev/reelin/internal/media/mediatest"
)

func TestFullDiskIsNoFault(t *testing.T) {
	t.Parallel()
	path, dir := mediatest.Clip(t, mediatest.Spec{}), t.TempDir()
	require.NoError(t, os.Symlink("/dev/full", filepath.Join(dir, "preview.mp4")))
	_, err := mediatest.Tools(t).Generate(t.Context(), path, probe(t, path), dir, media.Options{})
	require.ErrorIs(t, err, syscall.ENOSPC)
	requireNoFault(t, err)
}
