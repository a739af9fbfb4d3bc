package source_test

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/ingest/ingesttest"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/spider"
)

func TestSweepsTakeLeftoversAndNoFileOfTheUsers(t *testing.T) {
	t.Parallel()
	r, ctx, longAgo := ingesttest.New(t), t.Context(), time.Now().AddDate(-1, 0, 0)
	runner := r.Runner()
	runner.CacheDir = r.Folder("pages")
	oldFile := func(parts ...string) string {
		path := filepath.Join(parts...)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, nil, 0o644))
		require.NoError(t, os.Chtimes(path, longAgo, longAgo))
		require.NoError(t, os.Chtimes(filepath.Dir(path), longAgo, longAgo))
		return path
	}
	active, ended := r.Run("a", model.CrawlerKindList, crawler.Settings{}), r.Run("b", model.CrawlerKindList, crawler.Settings{})
	require.NoError(t, r.Ledger.Finish(ctx, ended, model.StopReasonSourceExhausted, ""))
	cache, err := spider.OpenCache(filepath.Join(runner.CacheDir, "removed"))
	require.NoError(t, err)
	require.NoError(t, cache.Put(ctx, "http://127.0.0.1/", nil, []byte("page")))

	gone := []string{oldFile(runner.Dir, ended, "seen"), oldFile(r.Dir, rand.Text(), "preview.mp4"), oldFile(r.Dir, "upload-123")}
	kept := []string{oldFile(runner.Dir, active, "seen")}
	for _, dir := range []string{runner.Dir, runner.CacheDir, r.Dir, r.Folder("cache"), r.Folder("downloads")} {
		kept = append(kept, oldFile(dir, "wedding", "take1.mp4"), oldFile(dir, "notes.txt"))
	}
	require.NoError(t, runner.Sweep(ctx))
	require.NoError(t, r.Sweep(ctx))
	for _, path := range kept {
		assert.FileExists(t, path)
	}
	for _, path := range gone {
		assert.NoFileExists(t, path)
	}
	assert.NoDirExists(t, filepath.Join(runner.CacheDir, "removed"))
}
