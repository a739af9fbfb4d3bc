package source_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/crawler/health"
	"github.com/reelin-dev/reelin/internal/crawler/source"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/ingest/ingesttest"
	"github.com/reelin-dev/reelin/internal/media/mediatest"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/runs"
)

func TestAnyPathSurvivesBeingSaved(t *testing.T) {
	want := source.SavedFolders{Name: "true", Folders: []string{"/a: b #c", "/new\nline\t\"x\" \\n '", "/鳥/\u00a0é\u2028"}, Copy: true}
	text, err := want.Text()
	require.NoError(t, err)
	got, err := source.ParseSavedFolders(text)
	require.NoError(t, err, string(text))
	assert.Equal(t, want, got)

	for text, why := range map[string]string{"folders: [videos]": "absolute", "folders:": "no folder", "folders: [/a]\ncpy: true": "cpy"} {
		_, err := source.Inspect("", []byte(text))
		assert.ErrorContains(t, err, why)
	}

	pasted, err := source.Inspect("", []byte("CRAWLER_NAME = 'Birds'\nfolders: list[str] = []\n"))
	require.NoError(t, err)
	assert.Equal(t, "Birds", pasted.Name, "a script is no list of folders")
}

func TestASavedFolderTakesWhatChangesButNotWhatWasDeleted(t *testing.T) {
	t.Parallel()
	r, ctx, dir := ingesttest.New(t), t.Context(), t.TempDir()
	d, err := source.Inspect("", []byte("folders:\n  - "+dir))
	require.NoError(t, err)
	require.ErrorContains(t, d.Fit(&crawler.Settings{KeepVideos: 1}, crawler.Secrets{}), "retention")
	var settings crawler.Settings
	require.NoError(t, d.Fit(&settings, crawler.Secrets{}))
	q := dbgen.New(r.Pool)
	require.NoError(t, q.SaveCrawler(ctx, dbgen.SaveCrawlerParams{ID: "videos", Kind: d.Kind, FileName: d.FileName, Source: d.Source, Settings: settings}))
	var read int
	scan := func(want model.HealthState) []model.Item {
		saved, err := q.GetCrawler(ctx, "videos")
		require.NoError(t, err)
		run := runs.Crawl(saved, model.TriggerSchedule, model.RunInput{})
		require.True(t, run.All)
		runID := play(t, r, run)
		tickets, _, err := r.Ledger.Waiting(ctx, runID, 0)
		require.NoError(t, err)
		read = len(tickets)
		for _, ticket := range tickets {
			_, _ = r.Drive(ticket) // a failure is in the item
		}
		items := r.Finish(runID)
		ended, err := r.Ledger.Run(ctx, runID)
		require.NoError(t, err)
		require.Empty(t, ended.Warning, "copies among the user's files are no site's placeholder")
		got, err := health.Of(ctx, q, "videos")
		require.NoError(t, err)
		require.Equal(t, want, got.State, got.Message)
		return items
	}
	path := filepath.Join(dir, "heron.mp4")
	require.NoError(t, os.Rename(mediatest.Clip(t, mediatest.Spec{Seed: 1, Seconds: 1}), path))
	require.NoError(t, os.Chtimes(path, time.Time{}, time.Unix(1, 0)))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "half.mp4.part"), []byte("\x00\x00\x00\x18ftypisom"), 0o644))

	items := scan(model.HealthStateOk)
	require.Len(t, items, 1)
	assert.Equal(t, &path, items[0].Video.MediaPath, "it stays in place")
	assert.Empty(t, scan(model.HealthStateOk))

	require.NoError(t, os.WriteFile(filepath.Join(dir, "heron.nfo"), []byte("<movie><title>Grey heron</title></movie>"), 0o644))
	assert.Equal(t, "Grey heron", scan(model.HealthStateOk)[0].Video.Title)

	broken := filepath.Join(dir, "broken.mp4")
	require.NoError(t, os.WriteFile(broken, []byte("no video"), 0o644))
	require.NoError(t, os.Chtimes(broken, time.Time{}, time.Unix(1, 0)))
	for _, wantRead := range []int{1, 0} {
		assert.Equal(t, "not_a_video", scan(model.HealthStateWarning)[0].Reason)
		assert.Equal(t, wantRead, read, "it is reported each time, and read once")
	}
	require.NoError(t, os.Remove(broken))

	for _, name := range []string{"a.mp4", "b.mp4", "c.mp4"} {
		require.NoError(t, os.Link(path, filepath.Join(dir, name)))
	}
	assert.Len(t, scan(model.HealthStateOk), 3)

	require.NoError(t, r.Library.Delete(ctx, items[0].Video.ID))
	assert.Empty(t, scan(model.HealthStateOk))
	r.ExpireTrash()
	assert.Empty(t, scan(model.HealthStateOk))
	assert.Empty(t, r.Videos())

	require.NoError(t, os.RemoveAll(dir))
	require.NoError(t, os.Mkdir(dir, 0o755))
	scan(model.HealthStateBroken)
}
