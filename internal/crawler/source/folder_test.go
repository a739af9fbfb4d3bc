package source_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/crawler/source"
	"github.com/reelin-dev/reelin/internal/ingest/ingesttest"
	"github.com/reelin-dev/reelin/internal/media/mediatest"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/runs"
)

// play starts a run and plays its first round.
func play(t *testing.T, r *ingesttest.Rig, run runs.NewRun) (runID string) {
	t.Helper()
	runID, err := r.Ledger.Create(t.Context(), run)
	require.NoError(t, err)
	outcome, err := r.Runner().Run(t.Context(), source.Round{RunID: runID, Number: 1, Budget: 100})
	require.NoError(t, err)
	require.Equal(t, protocol.Finished, outcome.Ending)
	return runID
}

func TestAFolderScanTakesVideosAndARescanOnlyWhatChanged(t *testing.T) {
	t.Parallel()
	r := ingesttest.New(t)
	clip, err := os.ReadFile(mediatest.Clip(t, mediatest.Spec{Seed: 1}))
	require.NoError(t, err)
	// The store lies inside the folder, and must not be taken for the user's.
	home := r.Folder("")
	for name, content := range map[string][]byte{
		"a/Shouted.MP4": clip, "a/b/no extension": clip, "a/notes.txt": []byte("no"), "a/._Shouted.MP4": clip,
		".trash/old.mp4": clip, "local/ab/stored.mp4": clip, "a/latin-\xe9.mp4": clip,
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(home, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(home, name), content, 0o644))
	}
	require.NoError(t, os.Symlink(home, filepath.Join(home, "a/loop")))
	require.NoError(t, syscall.Mkfifo(filepath.Join(home, "a/pipe"), 0o644))

	scan := func() map[string]model.ItemStatus {
		found := map[string]model.ItemStatus{}
		for _, item := range r.ImportFolder(home, crawler.Settings{}) {
			found[item.Title] = item.Status
		}
		return found
	}
	assert.Equal(t, map[string]model.ItemStatus{"Shouted": "imported", "no extension": "duplicate", "latin-\ufffd": "failed"}, scan())
	require.NoError(t, os.Chtimes(filepath.Join(home, "a/b/no extension"), time.Time{}, time.Unix(1, 0)))
	require.NoError(t, os.Rename(mediatest.Clip(t, mediatest.Spec{Seed: 2}), filepath.Join(home, "a/Shouted.MP4")))
	assert.Equal(t, map[string]model.ItemStatus{"Shouted": "imported", "no extension": "duplicate", "latin-\ufffd": "failed"}, scan())

	home = filepath.Join(home, "a/loop/local/ab")
	assert.Equal(t, map[string]model.ItemStatus{"stored": "failed"}, scan(), "gc would delete a stored file that is used in place")
}

func TestAListTitlesItsLinksAndTellsThemApart(t *testing.T) {
	t.Parallel()
	r := ingesttest.New(t)
	site := httptest.NewServer(http.NotFoundHandler())
	defer site.Close()
	var list source.List
	for _, link := range []string{"/My%20clip.mp4", "/My clip.mp4", "/?v=1", "/?v=2"} {
		require.NoError(t, list.AddURL(site.URL+link))
	}
	var titles []string
	for _, item := range r.Items(play(t, r, runs.Import(crawler.ImportCrawler, model.TriggerImport, model.CrawlerKindList, list.Bytes()))) {
		titles = append(titles, item.Title)
	}
	assert.Equal(t, []string{"My clip", "127.0.0.1", "127.0.0.1"}, titles)
}
