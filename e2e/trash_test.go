package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/media/mediatest"
	"github.com/reelin-dev/reelin/internal/model"
)

func TestVersionsAndTheTrashOnTheCommandLine(t *testing.T) {
	t.Parallel()
	// One file has the sound, and the other the larger picture.
	folder := t.TempDir()
	for name, spec := range map[string]mediatest.Spec{
		"heard.mp4": {Seconds: 4, Sound: true, Width: 64, Height: 36},
		"seen.mp4":  {Seconds: 4, Width: 320, Height: 180, Filter: "noise=alls=30"},
	} {
		require.NoError(t, os.Rename(mediatest.Clip(t, spec), filepath.Join(folder, name)))
	}
	u := newUser(t)
	u.serve()
	u.do("video", "import", "--copy", folder)
	videos := u.videos()
	require.Len(t, videos, 1)
	require.Len(t, videos[0].Versions, 1)
	id, version := videos[0].ID, videos[0].Versions[0]
	assert.Contains(t, u.try("video", "show", id).exits(0).stdout.String(), version.Note)

	picked := decode[model.Video](u.do("video", "version", "main", version.ID))
	assert.Equal(t, version.SHA256, picked.SHA256)
	former := picked.Versions[0].ID
	assert.Contains(t, u.try("video", "version", "drop", former).exits(0).stderr.String(), "reelin video restore "+former)
	assert.Contains(t, u.try("video", "trash", "list").exits(0).stdout.String(), "copy of "+id)
	u.do("video", "restore", former)

	assert.Contains(t, u.try("video", "delete", id).exits(0).stderr.String(), "reelin video restore "+id)
	assert.Contains(t, u.try("video", "show", id).exits(1).stderr.String(), "is in the trash")
	u.do("video", "restore", id)
	assert.Len(t, u.videos()[0].Versions, 1)

	u.do("video", "delete", id)
	trash := decode[model.Trash](u.do("video", "trash", "list"))
	assert.Equal(t, model.TrashTotal{Count: 1, SizeBytes: trash.SizeBytes}, decode[model.TrashTotal](u.do("video", "trash", "empty")), "a script is not asked")
	assert.NoFileExists(t, *picked.MediaPath)
	assert.Contains(t, u.try("video", "restore", id).exits(1).stderr.String(), "has been erased")
}
