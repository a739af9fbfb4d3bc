package saved_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/ingest/ingesttest"
	"github.com/reelin-dev/reelin/internal/library/export/saved"
	"github.com/reelin-dev/reelin/internal/model"
)

type rig struct {
	*ingesttest.Rig
	t       *testing.T
	exports *saved.Exports
	dir     string
}

func setup(t *testing.T) rig {
	t.Parallel()
	r := ingesttest.New(t)
	return rig{r, t, &saved.Exports{Pool: r.Pool, Library: r.Library, Reserved: []string{r.Folder("local")}}, filepath.Join(t.TempDir(), "out")}
}

func (r rig) add(in model.ExportInput) string {
	r.t.Helper()
	in.Folder = r.dir
	added, err := r.exports.Add(r.t.Context(), in)
	require.NoError(r.t, err)
	return added.ID
}

// work does what a worker would, once the export has rested, and returns its state.
func (r rig) work(id string) model.Export {
	r.t.Helper()
	ctx := r.t.Context()
	_, err := r.Pool.Exec(ctx, "UPDATE exports SET rests_until = now()")
	require.NoError(r.t, err)
	due, err := r.exports.Due(ctx)
	require.NoError(r.t, err)
	require.Equal(r.t, []string{id}, due)
	result, err := r.exports.Write(ctx, id)
	require.NoError(r.t, err)
	if result.RefreshDue {
		require.NoError(r.t, r.exports.Refresh(ctx, id))
	}
	state, err := r.exports.Get(ctx, id)
	require.NoError(r.t, err)
	return state
}

func (r rig) videos() (names []string) {
	paths, err := filepath.Glob(filepath.Join(r.dir, "*", "*.mp4"))
	require.NoError(r.t, err)
	for _, path := range paths {
		names = append(names, filepath.Base(path))
	}
	return names
}

func (r rig) edit(id string, patch model.VideoPatch) {
	_, err := r.Library.Edit(r.t.Context(), id, patch)
	require.NoError(r.t, err)
}

func TestFolderFollowsTheLibrary(t *testing.T) {
	r := setup(t)
	first := r.Video(1)
	id := r.add(model.ExportInput{Filter: &model.VideoFilter{Pinned: new(false)}})
	assert.Equal(t, model.ExportStateCurrent, r.work(id).State)
	assert.Empty(t, r.ImportFolder(filepath.Dir(r.dir), crawler.Settings{}))
	due, err := r.exports.Due(t.Context())
	require.NoError(t, err)
	assert.Empty(t, due)

	second := r.Video(2)
	r.edit(first.ID, model.VideoPatch{Title: new("A")})
	r.edit(second.ID, model.VideoPatch{Title: new("B")})
	r.work(id)
	a, b := "A ["+first.ID+"].mp4", "B ["+second.ID+"].mp4"
	assert.Equal(t, []string{a, b}, r.videos())

	r.edit(first.ID, model.VideoPatch{Pinned: new(true)})
	r.work(id)
	assert.Equal(t, []string{b}, r.videos())

	// Its row goes too, as after retention.
	_, err = r.Pool.Exec(t.Context(), "DELETE FROM videos WHERE id = $1", second.ID)
	require.NoError(t, err)
	assert.Equal(t, 1, r.work(id).Report.Removed)
	assert.Empty(t, r.videos())
}

func TestOnlyVideosThatTheLibraryKnowsAreRemoved(t *testing.T) {
	r := setup(t)
	video := r.Video(1)
	id := r.add(model.ExportInput{VideoIds: &[]string{video.ID}})
	// As a release wrote it, for another library or one that is newer than a backup.
	other := filepath.Join(r.dir, "old", "Other [x].mp4")
	require.NoError(t, os.Mkdir(filepath.Dir(other), 0o755))
	require.NoError(t, os.WriteFile(other, []byte("x"), 0o644))
	stat, err := os.Stat(other)
	require.NoError(t, err)
	line := fmt.Sprintf(`{"name":"old/Other [x].mp4","video":"x","version":"v","size":1,"modified":%d}`, stat.ModTime().UnixNano())
	require.NoError(t, os.WriteFile(filepath.Join(r.dir, ".reelin-export"), []byte(line), 0o644))
	r.work(id)
	require.Len(t, r.videos(), 2)

	require.NoError(t, r.Library.Delete(t.Context(), video.ID))
	r.work(id)
	assert.Equal(t, []string{"Other [x].mp4"}, r.videos())
}

func TestExportedFileThatTheLibraryNowUsesIsNotRemoved(t *testing.T) {
	r := setup(t)
	video := r.Video(1)
	id := r.add(model.ExportInput{})
	r.work(id)
	require.NoError(t, os.Remove(*video.MediaPath))
	r.ImportFolder(r.dir, crawler.Settings{})
	require.Contains(t, *r.Videos()[0].MediaPath, r.dir)

	require.NoError(t, r.Library.Delete(t.Context(), video.ID))
	r.ExpireTrash()
	r.work(id)
	assert.Len(t, r.videos(), 1)
}

func TestFolderThatIsGoneIsNotMadeAgain(t *testing.T) {
	r := setup(t)
	id := r.add(model.ExportInput{})
	require.NoError(t, os.RemoveAll(r.dir))
	state := r.work(id)
	assert.Equal(t, model.ExportStateFailed, state.State)
	assert.Contains(t, state.Report.Problems[0], "Mount its disk")
	assert.NoDirExists(t, r.dir)

	_, err := r.exports.Replace(t.Context(), id, model.ExportInput{Folder: r.dir})
	require.NoError(t, err)
	assert.Equal(t, model.ExportStateCurrent, r.work(id).State)

	for folder, mistake := range map[string]string{
		"out": "not an absolute path", r.dir + "/in": "has the folder", filepath.Dir(r.dir): "has the folder",
		r.Folder("local") + "/x": "which reelin manages", os.DevNull + "/x": "cannot export to",
	} {
		_, err := r.exports.Add(t.Context(), model.ExportInput{Folder: folder})
		assert.ErrorContains(t, err, mistake)
	}
}

func TestJellyfinIsToldAndItsKeyIsKept(t *testing.T) {
	r := setup(t)
	var scans atomic.Int32
	jellyfin := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.Method+req.URL.Path+req.Header.Get("Authorization") != `POST/base/Library/RefreshMediaBrowser Token="right1"` {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		scans.Add(1)
		w.WriteHeader(http.StatusNoContent)
	}))
	defer jellyfin.Close()
	in := model.ExportInput{Folder: r.dir, JellyfinURL: new(jellyfin.URL + "/base/web/#/home"), JellyfinKey: new("wrong1")}
	id := r.add(in)
	state := r.work(id)
	assert.Contains(t, state.JellyfinError, "key was refused")
	shown, err := json.Marshal(state)
	require.NoError(t, err)
	assert.NotContains(t, string(shown), "wrong1")

	for _, key := range []*string{new("right1\n"), nil} {
		in.JellyfinKey = key
		_, err = r.exports.Replace(t.Context(), id, in)
		require.NoError(t, err)
		assert.Equal(t, model.ExportStateCurrent, r.work(id).State)
	}
	assert.EqualValues(t, 2, scans.Load())

	in.JellyfinURL = new(jellyfin.URL + "/another")
	_, err = r.exports.Replace(t.Context(), id, in)
	assert.ErrorContains(t, err, "needs an API key")
}
