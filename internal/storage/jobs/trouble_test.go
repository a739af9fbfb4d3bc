package jobs_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/media/mediatest"
	"github.com/reelin-dev/reelin/internal/model"
)

func TestJobsInTrouble(t *testing.T) {
	t.Parallel()
	r := setup(t)
	video := r.Video(1)
	migration := model.JobInput{Kind: model.JobKindMigrate, To: new("other")}

	require.NoError(t, os.Rename(r.Folder("local"), r.Folder("unmounted")))
	verified := r.run(t, model.JobInput{Kind: model.JobKindVerify}, false)
	assert.Equal(t, 4, verified.Failed)
	require.Len(t, verified.Problems, 2, "the store is reported, and no file is called missing")
	assert.Contains(t, verified.Problems[0].Message, `store "local" is unavailable`)
	assert.Contains(t, verified.Problems[1].Message, "were not checked")

	job, err := r.jobs.Create(t.Context(), migration, false)
	require.NoError(t, err)
	_, err = r.jobs.Advance(t.Context(), job.ID)
	require.True(t, fault.IsOutage(err), "a migration waits: %v", err)
	job, err = r.jobs.Get(t.Context(), job.ID)
	require.NoError(t, err)
	assert.Contains(t, job.Error, `store "local" is unavailable`)
	require.NoError(t, os.Rename(r.Folder("unmounted"), r.Folder("local")))

	// A folder in the file's place has the store refuse that file alone.
	key, err := filepath.Rel(r.Folder("local"), *video.MediaPath)
	require.NoError(t, err)
	require.NoError(t, os.MkdirAll(filepath.Join(r.Folder("other"), key), 0o755))
	job = r.run(t, migration, false)
	assert.Equal(t, [2]int{3, 1}, [2]int{job.Changed, job.Failed})
	require.Len(t, job.Problems, 1)
	assert.Contains(t, job.Problems[0].Message, `store "other" refused the file`)
	assert.Equal(t, []string{*video.MediaPath}, r.Stored("local"))
}

func TestVerifyLetsACopyTakeTheLostFilesPlace(t *testing.T) {
	t.Parallel()
	r := setup(t)
	for _, ext := range []string{"mp4", "mkv"} {
		r.Import(r.Link(ext, mediatest.Clip(t, mediatest.Spec{Seed: 1, Seconds: 6, Ext: ext})), crawler.Settings{})
	}
	require.NoError(t, os.Remove(*r.Videos()[0].MediaPath))
	job := r.run(t, model.JobInput{Kind: model.JobKindVerify}, false)
	require.Len(t, job.Problems, 2, "the lost file is now that of a copy in the trash")
	assert.True(t, job.Problems[0].Repaired, job.Problems[0].Message)
	assert.FileExists(t, *r.Videos()[0].MediaPath)
}

func TestCollectionNamesEachVideo(t *testing.T) {
	t.Parallel()
	r, ctx := setup(t), t.Context()
	site := dbgen.SaveCrawlerParams{ID: "site", Kind: "script", Source: []byte{}, Settings: crawler.Settings{KeepVideos: 1}}
	require.NoError(t, dbgen.New(r.Pool).SaveCrawler(ctx, site))
	older, _ := r.Video(1), r.Video(2)
	for _, reason := range []string{"retention; to the trash", "in the trash is up"} {
		planned := r.run(t, model.JobInput{Kind: model.JobKindGc, DryRun: new(true)}, false).Removed
		require.Len(t, planned, 1)
		assert.Equal(t, [2]string{older.ID, older.Title}, [2]string{planned[0].VideoID, planned[0].Title})
		assert.GreaterOrEqual(t, planned[0].SizeBytes, older.SizeBytes)
		assert.Contains(t, planned[0].Reason, reason)
		assert.Equal(t, planned, r.run(t, model.JobInput{Kind: model.JobKindGc}, false).Removed)
		_, err := r.Pool.Exec(ctx, "UPDATE videos SET held_until = now() WHERE held_until IS NOT NULL")
		require.NoError(t, err)
	}
	assert.Len(t, r.Stored("local"), 4)
}
