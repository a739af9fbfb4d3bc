package ingest_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/ingest/ingesttest"
	"github.com/reelin-dev/reelin/internal/media/mediatest"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/storage"
)

// roles returns the role of each file that the list of wasted space has, by its name.
func roles(t *testing.T, r *ingesttest.Rig) (byName map[string]model.FileRole, wasted int64) {
	space, err := r.Library.Space(t.Context(), 0)
	require.NoError(t, err)
	byName = map[string]model.FileRole{}
	for _, video := range space.Videos {
		for _, f := range video.Files {
			byName[filepath.Base(f.Path)] = f.Role
		}
	}
	return byName, space.WastedBytes
}

func TestASpareFileMovesToATrashFolderAndBack(t *testing.T) {
	t.Parallel()
	r, dir, ctx := ingesttest.New(t), t.TempDir(), t.Context()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "old"), 0o755))
	best := put(t, dir, "with sound.mkv", variant(t, 1, withSound))
	poor := put(t, dir, "old/silent.mkv", variant(t, 1, bare))
	bytes := hashes(t, poor)
	r.ImportFolder(dir, defaults)
	found, wasted := roles(t, r)
	assert.Equal(t, map[string]model.FileRole{"with sound.mkv": "best", "silent.mkv": "spare"}, found)

	_, err := r.Library.FreeSpace(ctx, best, false)
	require.ErrorContains(t, err, "plays")
	planned, err := r.Library.FreeSpace(ctx, poor, true)
	require.NoError(t, err)
	assert.Equal(t, filepath.Join(dir, storage.TrashFolder, "old/silent.mkv"), planned.TrashPath)
	assert.Equal(t, wasted, planned.SizeBytes)
	assert.NoDirExists(t, filepath.Join(dir, storage.TrashFolder))

	// This is what a crash leaves between the record and the move.
	_, err = r.Pool.Exec(ctx, "INSERT INTO moved_files (path, trash_path, size_bytes) VALUES ($1, $2, 1)", poor, planned.TrashPath)
	require.NoError(t, err)
	moved, err := r.Library.MovedFiles(ctx)
	require.NoError(t, err)
	assert.Empty(t, moved.Files)

	_, err = r.Library.FreeSpace(ctx, poor, false)
	require.NoError(t, err)
	assert.NoFileExists(t, poor)
	assert.Equal(t, bytes, hashes(t, planned.TrashPath))
	assert.Equal(t, []string{planned.TrashPath, poor}, []string{*r.Copies()[0].Path, *r.Copies()[0].MovedFrom})
	assert.Empty(t, r.ImportFolder(dir, defaults))
	assert.Equal(t, model.ItemStatusFailed, r.ImportFolder(filepath.Join(dir, storage.TrashFolder), defaults)[0].Status)

	require.NoError(t, os.Rename(best, best+".away"))
	moved, err = r.Library.MovedFiles(ctx)
	require.NoError(t, err)
	require.Len(t, moved.Files, 1)
	assert.True(t, moved.Files[0].Needed)
	require.NoError(t, os.Rename(best+".away", best))

	write(t, dir, "old/silent.mkv", "something new")
	_, err = r.Library.PutBack(ctx, planned.TrashPath)
	require.ErrorContains(t, err, "another file")
	require.NoError(t, os.RemoveAll(filepath.Dir(poor)))
	_, err = r.Library.PutBack(ctx, planned.TrashPath)
	require.NoError(t, err)
	assert.Equal(t, bytes, hashes(t, poor))
	assert.NoDirExists(t, filepath.Join(dir, storage.TrashFolder))
	again, _ := roles(t, r)
	assert.Equal(t, found, again)
}

func TestAFileStaysUnlessItIsProvenSpare(t *testing.T) {
	t.Parallel()
	clip := mediatest.Clip(t, mediatest.Spec{Seed: 1, Seconds: 1})
	flipByte := func(path string) {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		content[len(content)/2]++
		require.NoError(t, os.WriteFile(path, content, 0o644))
	}
	// rot changes a file as a failing disk does, with no change to its stamp.
	rot := func(r *ingesttest.Rig, path string) {
		flipByte(path)
		stamp, err := storage.Stamp(path)
		require.NoError(t, err)
		_, err = r.Pool.Exec(t.Context(), "UPDATE files SET stamp = $1, damaged = false WHERE key = $2", stamp, path)
		require.NoError(t, err)
	}
	relink := func(link func(string, string) error, target, path string) {
		require.NoError(t, os.Remove(path))
		require.NoError(t, link(target, path))
	}
	r, dir := ingesttest.New(t), t.TempDir()
	best, spare := filepath.Join(dir, "a.mp4"), filepath.Join(dir, "b.mp4")
	for _, c := range []struct {
		change func()
		why    string
	}{
		{func() { require.NoError(t, os.Remove(best)) }, "missing"},
		{func() { flipByte(best) }, "missing"},
		{func() { flipByte(spare) }, "no longer the file"},
		{func() { relink(os.Link, best, spare) }, "one file under two names"},
		{func() { relink(os.Symlink, spare, best) }, "one file under two names"},
		{func() { relink(os.Symlink, clip, spare) }, "symbolic link"},
		{func() { require.NoError(t, os.Link(spare, filepath.Join(t.TempDir(), "seeded.mp4"))) }, "hard links"},
		{func() { rot(r, spare) }, "b.mp4 is damaged"},
		{func() { rot(r, best) }, "a.mp4 is damaged"},
	} {
		for _, path := range []string{best, spare} {
			require.NoError(t, os.RemoveAll(path))
			put(t, dir, filepath.Base(path), clip)
		}
		r.ImportFolder(dir, defaults)
		_, err := r.Library.FreeSpace(t.Context(), spare, true)
		require.NoError(t, err, "before %s", c.why)
		c.change()
		_, err = r.Library.FreeSpace(t.Context(), spare, false)
		require.ErrorContains(t, err, c.why)
		require.True(t, storage.Exists(spare))
		require.NoDirExists(t, filepath.Join(dir, storage.TrashFolder))
	}
}

func TestAVersionOrAnUncomparedCopyIsNotSpare(t *testing.T) {
	t.Parallel()
	r, dir := ingesttest.New(t), t.TempDir()
	put(t, dir, "a.mkv", variant(t, 1, withSound))
	other := put(t, dir, "b.mkv", variant(t, 1, withSubtitles))
	for _, c := range []struct {
		settings crawler.Settings
		role     model.FileRole
	}{{crawler.Settings{Duplicates: model.DuplicatePolicyFirst}, "stays"}, {defaults, "version"}} {
		r.ImportFolder(dir, c.settings)
		found, wasted := roles(t, r)
		assert.Equal(t, map[string]model.FileRole{"a.mkv": "best", "b.mkv": c.role}, found)
		assert.Zero(t, wasted)
		_, err := r.Library.FreeSpace(t.Context(), other, false)
		require.ErrorContains(t, err, "stays")
	}
}
