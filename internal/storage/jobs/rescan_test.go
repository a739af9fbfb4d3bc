package jobs_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/fingerprint"
	"github.com/reelin-dev/reelin/internal/media/mediatest"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/page"
)

var (
	unmatched = crawler.Settings{Perceptual: new(false)}
	rescan    = model.JobInput{Kind: model.JobKindRescan}
)

// add imports a video without looking for its copies.
func (r rig) add(t *testing.T, title string, spec mediatest.Spec) model.Video {
	item := r.Import(r.Link(title, mediatest.Clip(t, spec)), unmatched)
	require.Equal(t, model.ItemStatusImported, item.Status, item.Message)
	return *item.Video
}

func (r rig) runOverVideos(t *testing.T, request model.JobInput) model.Job {
	t.Helper()
	job, err := r.jobs.Create(t.Context(), request, false)
	require.NoError(t, err)
	for over := false; !over; {
		over, err = r.jobs.AdvanceOverVideos(t.Context(), job.ID, r.Pipeline)
		require.NoError(t, err)
	}
	job, err = r.jobs.Get(t.Context(), job.ID)
	require.NoError(t, err)
	require.Equal(t, model.JobStatusCompleted, job.Status)
	return job
}

func (r rig) exec(t *testing.T, statement string, args ...any) {
	_, err := r.Pool.Exec(t.Context(), statement, args...)
	require.NoError(t, err)
}

func TestARescanMergesAsAnImportWouldAndLosesNothing(t *testing.T) {
	t.Parallel()
	r, ctx := setup(t), t.Context()
	r.SaveCrawler("site", unmatched)
	silent := r.add(t, "silent", mediatest.Spec{Seed: 1, Seconds: 5})
	richer := r.add(t, "with sound", mediatest.Spec{Seed: 1, Seconds: 5, Sound: true})
	own := filepath.Join(t.TempDir(), "mine.mp4")
	require.NoError(t, os.Rename(mediatest.Clip(t, mediatest.Spec{Seed: 1, Seconds: 4.5}), own))
	r.ImportFolder(filepath.Dir(own), unmatched)
	_, err := r.Library.Edit(ctx, richer.ID, model.VideoPatch{Pinned: new(true), Tags: &[]string{"heron"}})
	require.NoError(t, err)

	dry := r.runOverVideos(t, model.JobInput{Kind: model.JobKindRescan, DryRun: new(true)})
	assert.Equal(t, [3]int{3, 2, 0}, [3]int{dry.Done, dry.Merged, dry.Flagged})
	require.Len(t, r.Videos(), 3)
	require.Empty(t, r.Copies())

	job := r.runOverVideos(t, rescan)
	require.Equal(t, 2, job.Merged)
	assert.Equal(t, [2]string{silent.ID, richer.ID}, [2]string{job.Pairs[0].VideoID, job.Pairs[0].OtherVideoID})
	require.Len(t, r.Videos(), 1)
	kept := r.Videos()[0]
	assert.Equal(t, []any{silent.ID, "silent", true, []string{"heron"}}, []any{kept.ID, kept.Title, kept.Pinned, kept.Tags})
	var claims int
	require.NoError(t, r.Pool.QueryRow(ctx, "SELECT count(*) FROM claims WHERE video_id = $1", kept.ID).Scan(&claims))
	assert.Equal(t, 3, claims)
	assert.Equal(t, 1, r.Trash().Count, "the silent file")

	r.ExpireTrash()
	assert.Equal(t, []string{richer.SHA256}, r.Played(kept.ID))
	assert.FileExists(t, own)
	assert.Empty(t, r.runOverVideos(t, rescan).Pairs)
}

func TestARescanLeavesApartWhatTheUserKeptApart(t *testing.T) {
	t.Parallel()
	r, ctx := setup(t), t.Context()
	r.add(t, "first", mediatest.Spec{Seed: 1, Seconds: 5})
	second := r.add(t, "second", mediatest.Spec{Seed: 1, Seconds: 4.8})
	third := r.add(t, "third", mediatest.Spec{Seed: 1, Seconds: 4.6})
	r.exec(t, `INSERT INTO copies (video_id, other_video_id, kind, state, crawler_id, data, sha256, size_bytes, info, evidence)
		VALUES ($1, $2, 'perceptual', 'kept', '', '{}', '', 0, '{}', '{}')`, second.ID, third.ID)

	job := r.runOverVideos(t, rescan)
	require.Len(t, job.Pairs, 1, "the third stays apart from the video that the second went into")
	assert.Equal(t, second.ID, job.Pairs[0].OtherVideoID)

	_, err := r.Versions().Restore(ctx, second.ID)
	require.NoError(t, err)
	for _, pair := range r.runOverVideos(t, rescan).Pairs {
		assert.NotEqual(t, second.ID, pair.OtherVideoID, "a merge that was undone is not made again")
	}
}

func TestARescanFlagsAPairOnceAndReportsMissingFiles(t *testing.T) {
	t.Parallel()
	r, ctx := setup(t), t.Context()
	r.add(t, "whole", mediatest.Spec{Seed: 1, Seconds: 16})
	lost := r.Video(2)
	require.NoError(t, os.Remove(*lost.MediaPath))
	clip := r.add(t, "clip", mediatest.Spec{Seed: 1, From: 6, Seconds: 5})

	job := r.runOverVideos(t, rescan)
	require.Equal(t, [3]int{0, 1, 1}, [3]int{job.Merged, job.Flagged, job.Failed})
	assert.Equal(t, lost.ID, job.Problems[0].VideoID)
	assert.Empty(t, r.runOverVideos(t, rescan).Pairs)

	_, err := r.Library.Edit(ctx, clip.ID, model.VideoPatch{Title: new("renamed")})
	require.NoError(t, err)
	flagged, err := r.Library.Copies(ctx, "", model.CopyStateFlagged, page.Request{})
	require.NoError(t, err)
	require.Len(t, flagged.Copies, 1)
	assert.Equal(t, []string{*job.Pairs[0].CopyID, "renamed"}, []string{flagged.Copies[0].ID, flagged.Copies[0].Title})
	assert.InDelta(t, 6, flagged.Copies[0].Evidence.OffsetSeconds, 0.2)

	// The pair stays lined up when the clip gets a main file that starts earlier.
	r.Import(r.Link("longer", mediatest.Clip(t, mediatest.Spec{Seed: 1, From: 5, Seconds: 6})), crawler.Settings{})
	pair, err := r.Library.Copy(ctx, flagged.Copies[0].ID)
	require.NoError(t, err)
	assert.InDelta(t, 6, pair.DurationSeconds, 0.1)
	assert.InDelta(t, 5, pair.Evidence.OffsetSeconds, 0.2)
	assert.InDelta(t, 1, pair.Evidence.Stretches[0].StartSeconds, 0.5)
}

func TestAStoppedRescanIsCarriedOn(t *testing.T) {
	t.Parallel()
	r, ctx := setup(t), t.Context()
	first := r.Video(1)
	r.Video(2)
	stopped, err := r.jobs.Create(ctx, rescan, false)
	require.NoError(t, err)
	r.exec(t, "UPDATE jobs SET done = 1, after_video = (SELECT min(seq) FROM videos)")
	require.NoError(t, r.jobs.Finish(ctx, stopped.ID, model.JobStatusCancelled, ""))
	require.NoError(t, os.Remove(*first.MediaPath))

	job := r.runOverVideos(t, rescan)
	assert.Equal(t, [2]int{2, 0}, [2]int{job.Done, job.Failed})
	assert.Equal(t, 1, r.runOverVideos(t, rescan).Failed, "the next starts from the beginning")
}

func TestOldPrintsAreRemadeWhereThereIsAFile(t *testing.T) {
	t.Parallel()
	r, ctx := setup(t), t.Context()
	due := func() bool {
		due, err := r.jobs.PrintsAreDue(ctx)
		require.NoError(t, err)
		return due
	}
	r.Video(1)
	lost, deleted := r.Video(2), r.Video(3)
	require.NoError(t, r.Library.Delete(ctx, deleted.ID))
	r.ExpireTrash()
	require.NoError(t, os.Remove(*lost.MediaPath))
	assert.False(t, due())
	r.exec(t, "UPDATE fingerprints SET version = version - 1")
	r.Video(4)
	require.True(t, due())

	job := r.runOverVideos(t, model.JobInput{Kind: model.JobKindFingerprint})
	assert.Equal(t, [3]int{2, 1, 1}, [3]int{job.Done, job.Changed, job.Failed})
	var versions []int
	require.NoError(t, r.Pool.QueryRow(ctx, "SELECT array_agg(version - $1 ORDER BY video_seq) FROM fingerprints", fingerprint.Version).Scan(&versions))
	assert.Equal(t, []int{0, -1, -1, 0}, versions)
	assert.False(t, due(), "the lost file is not tried again at once")
	r.exec(t, "UPDATE jobs SET finished_at = finished_at - interval '2 days'")
	assert.True(t, due())
}
