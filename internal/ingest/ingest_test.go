package ingest_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/crawler/source"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/ingest"
	"github.com/reelin-dev/reelin/internal/ingest/ingesttest"
	"github.com/reelin-dev/reelin/internal/media/mediatest"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/runs"
	"github.com/reelin-dev/reelin/internal/storage"
)

func original(t *testing.T) string {
	return mediatest.Clip(t, mediatest.Spec{Seed: 1, Seconds: 8, Width: 320, Height: 180})
}

func smallerCopy(t *testing.T) string {
	return mediatest.Clip(t, mediatest.Spec{Seed: 1, From: 0.5, Seconds: 7.5})
}

func sameContent(t *testing.T, want, got string) {
	t.Helper()
	a, err := os.ReadFile(want)
	require.NoError(t, err)
	b, err := os.ReadFile(got)
	require.NoError(t, err)
	require.True(t, bytes.Equal(a, b), "%s differs from %s", got, want)
}

func TestEveryStepCanRunTwiceAndTheVideoIsHiddenUntilWhole(t *testing.T) {
	t.Parallel()
	r, ctx, clip := ingesttest.New(t), t.Context(), mediatest.Clip(t, mediatest.Spec{Seed: 1})
	runID := r.Run("site", model.CrawlerKindList, crawler.Settings{})
	item := r.Link("A walk", clip)
	item.Tags, item.Author, item.ThumbnailURL = []string{"park"}, "Ana", r.URL(clip+".missing")
	ticket := r.Queue(runID, item)

	download := func(ctx context.Context, ticket runs.Ticket) (model.ItemStatus, error) {
		return r.Download(ctx, ticket, nil)
	}
	for _, step := range []func(context.Context, runs.Ticket) (model.ItemStatus, error){download, download, r.Deduplicate, download, r.Deduplicate} {
		status, err := step(ctx, ticket)
		require.NoError(t, err)
		require.Equal(t, model.ItemStatusRunning, status)
		require.Empty(t, r.Videos())
	}
	for _, step := range []func(context.Context, runs.Ticket) (model.ItemStatus, error){r.Publish, r.Publish, r.Deduplicate, download} {
		status, err := step(ctx, ticket)
		require.NoError(t, err)
		require.Equal(t, model.ItemStatusImported, status)
	}

	videos := r.Videos()
	require.Len(t, videos, 1)
	assert.Equal(t, []string{"park"}, videos[0].Tags)
	assert.Equal(t, "Ana", videos[0].Author)
	sameContent(t, clip, *videos[0].MediaPath)
	assert.FileExists(t, *videos[0].ThumbnailPath)
	assert.FileExists(t, *videos[0].PreviewPath)
	assert.Len(t, r.Stored("local"), 4)
	run, err := r.Ledger.Run(ctx, runID)
	require.NoError(t, err)
	assert.Equal(t, 1, run.Imported)
}

func TestCopiesInFlightAtOnceGiveOneVideo(t *testing.T) {
	t.Parallel()
	r, big, small := ingesttest.New(t), original(t), smallerCopy(t)
	statuses := make([]model.ItemStatus, 4)
	var driving sync.WaitGroup
	for i, path := range []string{big, big, small, small} {
		ticket := r.Queue(r.Run(fmt.Sprint("site", i), model.CrawlerKindList, crawler.Settings{}), r.Link("clip", path))
		driving.Go(func() {
			var err error
			for statuses[i], err = r.Drive(ticket); errors.Is(err, ingest.ErrRivalInFlight); statuses[i], err = r.Drive(ticket) {
				time.Sleep(100 * time.Millisecond)
			}
			assert.NoError(t, err)
		})
	}
	driving.Wait()
	assert.ElementsMatch(t, []model.ItemStatus{"imported", "duplicate", "duplicate", "duplicate"}, statuses)
	assert.Len(t, r.Videos(), 1)
	assert.Len(t, r.Copies(), 3)
}

func TestLoserTakesOverWhenTheWinnerIsCancelled(t *testing.T) {
	t.Parallel()
	for name, second := range map[string]func(*testing.T) string{"exact": original, "perceptual": smallerCopy} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, ctx, copyPath := ingesttest.New(t), t.Context(), second(t)
			first := r.Run("first", model.CrawlerKindList, crawler.Settings{})
			winner := r.Queue(first, r.Link("winner", original(t)))
			_, err := r.Download(ctx, winner, nil)
			require.NoError(t, err)
			_, err = r.Deduplicate(ctx, winner)
			require.NoError(t, err)

			loser := r.Queue(r.Run("second", model.CrawlerKindList, crawler.Settings{}), r.Link("loser", copyPath))
			for range 2 {
				_, err = r.Drive(loser)
				require.ErrorIs(t, err, ingest.ErrRivalInFlight)
			}
			require.NoError(t, r.Ledger.Finish(ctx, first, model.StopReasonCancelled, ""))
			late, err := r.Publish(ctx, winner)
			require.NoError(t, err)
			require.Equal(t, model.ItemStatusSkipped, late)

			status, err := r.Drive(loser)
			require.NoError(t, err)
			require.Equal(t, model.ItemStatusImported, status)
			require.Len(t, r.Videos(), 1)
			sameContent(t, copyPath, *r.Videos()[0].MediaPath)
			assert.Len(t, r.Stored("local"), 4)
		})
	}
}

func TestMergedCopyIsHeldAndCanBeKeptAfterAll(t *testing.T) {
	t.Parallel()
	r, ctx, small := ingesttest.New(t), t.Context(), smallerCopy(t)
	video := r.Import(r.Link("original", original(t)), crawler.Settings{}).Video
	merged := r.Import(r.Link("copy", small), crawler.Settings{})
	require.EqualValues(t, fault.Perceptual, merged.Reason)
	assert.Equal(t, video.ID, merged.Video.ID)

	held := r.Copies()[0]
	assert.InDelta(t, 0.5, held.Evidence.OffsetSeconds, 0.25)
	assert.WithinDuration(t, time.Now().Add(time.Hour), *held.HeldUntil, 10*time.Minute)
	kept, err := r.Library.Keep(ctx, held.ID)
	require.NoError(t, err)
	path, _ := r.Vault.Path(kept.File)
	sameContent(t, small, path)

	second := r.Import(r.Link("copy", path), crawler.Settings{Perceptual: new(false)})
	require.Equal(t, model.ItemStatusImported, second.Status)
	pair := r.Copies()[0]
	assert.Equal(t, model.CopyStateKept, pair.State)
	assert.Equal(t, second.Video.ID, *pair.OtherVideoID)

	require.NoError(t, r.Versions().Merge(ctx, pair.ID, second.Video.ID))
	require.Len(t, r.Videos(), 1)
	assert.Equal(t, second.Video.ID, r.Videos()[0].ID)
	assert.Equal(t, []string{second.Video.SHA256, video.SHA256}, r.Played(second.Video.ID), "the richer file stays as a version")
	assert.InDelta(t, -0.5, r.Copies()[0].Evidence.OffsetSeconds, 0.25)
}

func TestFolderFileStaysInPlaceAndGetsItsPreviewsLater(t *testing.T) {
	t.Parallel()
	r, ctx, clip := ingesttest.New(t), t.Context(), mediatest.Clip(t, mediatest.Spec{Seed: 1})
	runID := r.Run(crawler.ImportCrawler, model.CrawlerKindFolder, crawler.Settings{})
	status, err := r.Drive(r.Queue(runID, protocol.Item{SourceID: "a", MediaLocalFile: clip, Metadata: protocol.Metadata{Title: "mine"}}))
	require.NoError(t, err)
	require.Equal(t, model.ItemStatusImported, status)
	assert.Empty(t, r.Videos())
	assert.Empty(t, r.Stored("local"))
	assert.EqualValues(t, fault.Exact, r.Import(r.Link("crawled", clip), crawler.Settings{}).Reason, "crawls skip it already")

	ids, total, err := r.Catalogued(ctx, 10)
	require.NoError(t, err)
	require.Equal(t, 1, total)
	require.NoError(t, r.GeneratePreviews(ctx, ids[0]))
	require.Len(t, r.Videos(), 1)
	assert.Equal(t, clip, *r.Videos()[0].MediaPath)

	moved := clip + ".moved.mp4"
	require.NoError(t, os.Rename(clip, moved))
	_, err = r.Drive(r.Queue(runID, protocol.Item{SourceID: "b", MediaLocalFile: moved, Metadata: protocol.Metadata{Title: "mine"}}))
	require.NoError(t, err)
	assert.Equal(t, moved, *r.Videos()[0].MediaPath)

	require.NoError(t, r.Ledger.Finish(ctx, runID, model.StopReasonSourceExhausted, ""))
	copying := r.Run("copying", model.CrawlerKindFolder, crawler.Settings{CopyFiles: true})
	_, err = r.Drive(r.Queue(copying, protocol.Item{SourceID: "b", MediaLocalFile: moved, Metadata: protocol.Metadata{Title: "mine"}}))
	require.NoError(t, err)
	assert.Equal(t, "local", r.Videos()[0].Store)
	sameContent(t, moved, *r.Videos()[0].MediaPath)

	require.NoError(t, r.Library.Delete(ctx, ids[0]))
	r.ExpireTrash()
	assert.FileExists(t, moved)
	assert.Empty(t, r.Stored("local"))
}

func TestCataloguedFileThatVanishesFailsAfterAll(t *testing.T) {
	t.Parallel()
	r, clip := ingesttest.New(t), mediatest.Clip(t, mediatest.Spec{Seed: 1})
	runID := r.Run(crawler.ImportCrawler, model.CrawlerKindFolder, crawler.Settings{})
	_, err := r.Drive(r.Queue(runID, protocol.Item{SourceID: "a", MediaLocalFile: clip, Metadata: protocol.Metadata{Title: "mine"}}))
	require.NoError(t, err)
	crawled := r.Link("crawled", clip)
	require.EqualValues(t, fault.Exact, r.Import(crawled, crawler.Settings{}).Reason)
	require.NoError(t, os.Rename(clip, clip+".mp4"))

	require.True(t, fault.Is(r.GeneratePreviews(t.Context(), r.Items(runID)[0].Video.ID), fault.InvalidItem))
	run, err := r.Ledger.Run(t.Context(), runID)
	require.NoError(t, err)
	assert.Equal(t, [2]int{0, 1}, [2]int{run.Imported, run.Failed})
	_, left, err := r.Catalogued(t.Context(), 10)
	require.NoError(t, err)
	assert.Zero(t, left)
	crawled.MediaURL += ".mp4"
	assert.Equal(t, model.ItemStatusImported, r.Import(crawled, crawler.Settings{}).Status, "its copy is no longer seen")
}

func TestUndoingAnImportLocksEveryRunBeforeTheLibrary(t *testing.T) {
	t.Parallel()
	r, ctx, clip := ingesttest.New(t), t.Context(), mediatest.Clip(t, mediatest.Spec{Seed: 1})
	folderRun := r.Run(crawler.ImportCrawler, model.CrawlerKindFolder, crawler.Settings{})
	_, err := r.Drive(r.Queue(folderRun, protocol.Item{SourceID: "a", MediaLocalFile: clip}))
	require.NoError(t, err)
	crawl := r.Run("site", model.CrawlerKindList, crawler.Settings{})
	_, err = r.Drive(r.Queue(crawl, r.Link("crawled", clip)))
	require.NoError(t, err)
	require.NoError(t, os.Remove(clip))
	videoID := r.Items(folderRun)[0].Video.ID

	// Another item of the crawl has its run, and will want the library next.
	undone := make(chan error, 1)
	_, err = r.Ledger.UpdateItem(ctx, r.Queue(crawl, r.Link("next", clip)), func(item *runs.ItemTx) error {
		go func() { undone <- r.GeneratePreviews(ctx, videoID) }()
		require.Eventually(t, func() bool {
			var waiting bool
			err := r.Pool.QueryRow(ctx, "SELECT EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock')").Scan(&waiting)
			return err == nil && waiting
		}, time.Minute, 20*time.Millisecond)
		_, err := r.Library.Lock(ctx, item.Tx)
		return err
	})
	require.NoError(t, err)
	assert.True(t, fault.Is(<-undone, fault.InvalidItem))
}

func TestStagedFileOfAnUnknownKindGetsItsExtension(t *testing.T) {
	t.Parallel()
	r, ctx := ingesttest.New(t), t.Context()
	clip := mediatest.Clip(t, mediatest.Spec{Seed: 1, Ext: "ts"})
	id, err := r.Ledger.NewItemID(ctx)
	require.NoError(t, err)
	require.NoError(t, source.Stage(ctx, r.Vault, storage.Item(id), storage.Media, "local", clip))
	find := runs.NewItem{ID: id, Item: protocol.Item{SourceID: "a", MediaLocalFile: clip, Metadata: protocol.Metadata{Title: "a"}}}
	require.NoError(t, r.Ledger.Enqueue(ctx, r.Run("site", model.CrawlerKindScript, crawler.Settings{}), 1, find))
	_, err = r.Drive(runs.Ticket{ID: id, Attempt: 1})
	require.NoError(t, err)
	assert.Equal(t, ".ts", filepath.Ext(*r.Videos()[0].MediaPath))
	sameContent(t, clip, *r.Videos()[0].MediaPath)
	assert.Len(t, r.Stored("local"), 4)
}

func TestFailuresLeaveNothingAndAreNotSeen(t *testing.T) {
	t.Parallel()
	r, clip := ingesttest.New(t), mediatest.Clip(t, mediatest.Spec{Seed: 1, Seconds: 2})
	song := mediatest.FFmpeg(t, "song.mp4", "-f", "lavfi", "-i", "sine=d=1")
	for name, c := range map[string]struct {
		path     string
		settings crawler.Settings
		want     fault.Reason
	}{
		"dead link": {clip + ".gone", crawler.Settings{}, fault.HTTPError},
		"sound":     {song, crawler.Settings{}, fault.NotAVideo},
		"too short": {clip, crawler.Settings{MinDurationSeconds: 5}, fault.Filtered},
		"too long":  {clip, crawler.Settings{MaxDurationSeconds: 1}, fault.Filtered},
		"too small": {clip, crawler.Settings{MinSizeBytes: 1 << 30}, fault.Filtered},
	} {
		assert.EqualValues(t, c.want, r.Import(r.Link(name, c.path), c.settings).Reason, name)
	}
	var seen bytes.Buffer
	require.NoError(t, r.Ledger.WriteSeen(t.Context(), &seen, "site"))
	assert.Empty(t, seen.String())
	assert.Empty(t, r.Stored("local"))
}

func TestACopyMendsAVideoThatHasLostItsFile(t *testing.T) {
	t.Parallel()
	r, clip := ingesttest.New(t), mediatest.Clip(t, mediatest.Spec{Seed: 1})
	video := r.Import(r.Link("first", clip), crawler.Settings{}).Video
	require.NoError(t, os.Remove(*video.MediaPath))
	assert.EqualValues(t, fault.Exact, r.Import(r.Link("again", clip), crawler.Settings{}).Reason)
	sameContent(t, clip, *video.MediaPath)
}

func TestDroppingAFileUnderAStoresOtherNameSparesTheVideo(t *testing.T) {
	t.Parallel()
	r, ctx := ingesttest.New(t), t.Context()
	video := r.Video(1)
	require.NoError(t, source.Stage(ctx, r.Vault, storage.Item(99), storage.Media, "alias", *video.MediaPath))
	require.NoError(t, r.Vault.InTx(ctx, func(tx *storage.Tx) error { return tx.Drop(ctx, storage.Item(99)) }))
	assert.FileExists(t, *video.MediaPath)
}

func TestAResumedRunGivesUpTheReservationsOfItemsThatLostTheirWorkflow(t *testing.T) {
	t.Parallel()
	r, ctx, clip := ingesttest.New(t), t.Context(), mediatest.Clip(t, mediatest.Spec{Seed: 1})
	runID := r.Run("site", model.CrawlerKindList, crawler.Settings{})
	lost, twin := r.Queue(runID, r.Link("lost", clip)), r.Queue(runID, r.Link("twin", clip))
	_, err := r.Download(ctx, lost, nil)
	require.NoError(t, err)
	_, err = r.Deduplicate(ctx, lost)
	require.NoError(t, err)

	require.NoError(t, r.Ledger.Requeue(ctx, runID))
	run, err := r.Ledger.Record(ctx, runID)
	require.NoError(t, err)
	require.Equal(t, 2, run.Pending)
	for _, c := range []struct {
		ticket runs.Ticket
		want   model.ItemStatus
	}{{twin, model.ItemStatusImported}, {lost, model.ItemStatusDuplicate}} {
		status, err := r.Drive(c.ticket)
		require.NoError(t, err)
		assert.Equal(t, c.want, status)
	}
}
