package jobs_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/ingest/ingesttest"
	"github.com/reelin-dev/reelin/internal/media/mediatest"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/storage/backend"
	"github.com/reelin-dev/reelin/internal/storage/jobs"
)

type rig struct {
	*ingesttest.Rig
	jobs *jobs.Jobs
}

func setup(t *testing.T) rig {
	r := ingesttest.New(t)
	return rig{r, &jobs.Jobs{Pool: r.Pool, Vault: r.Vault, Versions: r.Versions()}}
}

func (r rig) run(t *testing.T, request model.JobInput, scheduled bool) model.Job {
	t.Helper()
	job, err := r.jobs.Create(t.Context(), request, scheduled)
	require.NoError(t, err)
	for over := false; !over; {
		over, err = r.jobs.Advance(t.Context(), job.ID)
		if errors.Is(err, jobs.ErrNeedsRepair) {
			err = r.jobs.Repair(t.Context(), job.ID, r.GeneratePreviews)
		}
		require.NoError(t, err)
	}
	job, err = r.jobs.Get(t.Context(), job.ID)
	require.NoError(t, err)
	require.Equal(t, model.JobStatusCompleted, job.Status)
	return job
}

func (r rig) unknownFile(t *testing.T, content string) string {
	path := filepath.Join(r.Folder("local"), backend.Key(fmt.Sprintf("%x", sha256.Sum256([]byte(content))), "mp4"))
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

func damage(t *testing.T, path string) {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	content[len(content)/2] ^= 1
	require.NoError(t, os.Remove(path))
	require.NoError(t, os.WriteFile(path, content, 0o644))
}

func TestMigrationMovesWhatIsWholeAndLeavesWhatIsNot(t *testing.T) {
	t.Parallel()
	r := setup(t)
	good, bad := r.Video(1), r.Video(2)
	damage(t, *bad.MediaPath)

	job := r.run(t, model.JobInput{Kind: model.JobKindMigrate, To: new("other")}, false)
	assert.Equal(t, [4]int{8, 8, 7, 1}, [4]int{job.Total, job.Done, job.Changed, job.Failed})
	assert.Equal(t, bad.ID, job.Problems[0].VideoID)
	assert.Equal(t, []string{*bad.MediaPath}, r.Stored("local"))
	assert.Len(t, r.Stored("other"), 7)
	moved, err := r.Library.Video(t.Context(), good.ID)
	require.NoError(t, err)
	assert.Equal(t, "other", moved.Store)
	hash, _, err := backend.HashFile(*moved.MediaPath)
	require.NoError(t, err)
	assert.Equal(t, good.SHA256, hash)
}

func TestMigrationOntoTheSamePlaceIsRefused(t *testing.T) {
	t.Parallel()
	r := setup(t)
	r.Video(1)
	_, err := r.jobs.Create(t.Context(), model.JobInput{Kind: model.JobKindMigrate, To: new("alias")}, false)
	require.ErrorContains(t, err, `stores "alias" and "local" are the same place`)
	assert.Len(t, r.Stored("local"), 4)
}

func TestVerifyRebuildsPreviewsAndReportsLostVideos(t *testing.T) {
	t.Parallel()
	r := setup(t)
	repairable, lost := r.Video(1), r.Video(2)
	damage(t, *repairable.ThumbnailPath)
	require.NoError(t, os.Remove(*repairable.PreviewPath))
	require.NoError(t, os.Remove(*lost.MediaPath))

	assert.Equal(t, 3, r.run(t, model.JobInput{Kind: model.JobKindVerify, DryRun: new(true)}, false).Failed)
	job := r.run(t, model.JobInput{Kind: model.JobKindVerify}, false)
	assert.Equal(t, [2]int{2, 1}, [2]int{job.Changed, job.Failed})
	job = r.run(t, model.JobInput{Kind: model.JobKindVerify}, false)
	require.Len(t, job.Problems, 1)
	assert.Equal(t, lost.ID, job.Problems[0].VideoID)
	assert.Contains(t, job.Problems[0].Message, "is missing")
}

func TestCollectionSparesImportsInFlightAndTheUsersOwnFiles(t *testing.T) {
	t.Parallel()
	r, ctx := setup(t), t.Context()
	r.Video(1)
	ticket := r.Queue(r.Run("site", model.CrawlerKindList, crawler.Settings{}), r.Link("clip", mediatest.Clip(t, mediatest.Spec{Seed: 2})))
	_, err := r.Download(ctx, ticket, nil)
	require.NoError(t, err)
	unknown, notes := r.unknownFile(t, "of unknown origin"), filepath.Join(r.Folder("local"), "notes.txt")
	require.NoError(t, os.WriteFile(notes, []byte("mine"), 0o644))

	r.run(t, model.JobInput{Kind: model.JobKindGc, DryRun: new(true), Force: new(true)}, false)
	job := r.run(t, model.JobInput{Kind: model.JobKindGc, GraceSeconds: new(0)}, true)
	require.FileExists(t, unknown)
	require.Len(t, job.Kept, 2, "once under each name of the store")
	assert.Equal(t, unknown, filepath.Join(r.Folder(job.Kept[1].Store), job.Kept[1].Key))
	job = r.run(t, model.JobInput{Kind: model.JobKindGc, GraceSeconds: new(0), Force: new(true)}, false)
	assert.Equal(t, [2]int{1, 0}, [2]int{job.Changed, job.Failed})
	assert.NoFileExists(t, unknown)
	assert.FileExists(t, notes)
	status, err := r.Drive(ticket)
	require.NoError(t, err)
	assert.Equal(t, model.ItemStatusImported, status)
	assert.Zero(t, r.run(t, model.JobInput{Kind: model.JobKindVerify}, false).Failed)
}

func TestCollectionEndsAHoldWhenItExpires(t *testing.T) {
	t.Parallel()
	r := setup(t)
	for _, ext := range []string{"mp4", "mkv"} {
		r.Import(r.Link(ext, mediatest.Clip(t, mediatest.Spec{Seed: 1, Seconds: 6, Ext: ext})), crawler.Settings{})
	}
	r.run(t, model.JobInput{Kind: model.JobKindGc}, true)
	require.Len(t, r.Stored("local"), 5)

	_, err := r.Pool.Exec(t.Context(), "UPDATE copies SET held_until = now()")
	require.NoError(t, err)
	r.run(t, model.JobInput{Kind: model.JobKindGc}, true)
	assert.Len(t, r.Stored("local"), 4)
	_, err = r.Library.Keep(t.Context(), r.Copies()[0].ID)
	assert.ErrorContains(t, err, "no longer held")
}
