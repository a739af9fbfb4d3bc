package ingest_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/ingest/ingesttest"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/media/mediatest"
	"github.com/reelin-dev/reelin/internal/model"
)

func TestADeletedVideoComesBackWhole(t *testing.T) {
	t.Parallel()
	r, ctx := ingesttest.New(t), t.Context()
	id := r.Crawl("site", defaults, r.Link("a", variant(t, 1, withSound)), r.Link("b", variant(t, 1, withEnding)), r.Link("c", variant(t, 1, bare)))[0].Video.ID
	before, err := r.Library.Edit(ctx, id, model.VideoPatch{Pinned: new(true), Tags: &[]string{"mine"}})
	require.NoError(t, err)
	copies, played := r.Copies(), r.Played(id)

	require.NoError(t, r.Library.Delete(ctx, id))
	assert.Empty(t, r.Videos())
	trash := r.Trash()
	require.Len(t, trash.Videos, 1)
	assert.Greater(t, trash.SizeBytes, before.SizeBytes+copies[0].SizeBytes+copies[1].SizeBytes)

	after, err := r.Library.Restore(ctx, id)
	require.NoError(t, err)
	assert.Equal(t, before, after)
	assert.Equal(t, copies, r.Copies())
	assert.Equal(t, played, r.Played(id))

	require.NoError(t, r.Library.Delete(ctx, id))
	r.ExpireTrash()
	assert.Empty(t, r.Stored("local"))
	_, err = r.Library.Restore(ctx, id)
	assert.ErrorContains(t, err, "has been erased")
}

func TestADeleteBarsCrawlsButNotTheUser(t *testing.T) {
	t.Parallel()
	r, ctx, clip := ingesttest.New(t), t.Context(), original(t)
	item := r.Link("clip", clip)
	id := r.Import(item, defaults).Video.ID
	barred := func() {
		for _, got := range r.Crawl("site", defaults, item, r.Link("another id", clip), r.Link("re-encoded", smallerCopy(t))) {
			assert.EqualValues(t, fault.DeletedBefore, got.Reason, got.Title)
		}
	}

	require.NoError(t, r.Library.Delete(ctx, id))
	barred()
	upload := r.Upload("again", clip, defaults)
	require.Equal(t, model.ItemStatusImported, upload.Status)
	assert.Equal(t, id, upload.Video.ID)

	require.NoError(t, r.Library.Delete(ctx, id))
	r.ExpireTrash()
	barred()
	assert.Empty(t, r.Stored("local"))
	upload = r.Upload("once more", clip, defaults)
	require.Equal(t, model.ItemStatusImported, upload.Status)
	assert.Equal(t, hashes(t, clip), r.Played(upload.Video.ID))
}

func TestForgettingASourceIDLiftsTheBar(t *testing.T) {
	t.Parallel()
	r, ctx := ingesttest.New(t), t.Context()
	item := r.Link("clip", mediatest.Clip(t, mediatest.Spec{Seed: 1}))
	id := r.Import(item, defaults).Video.ID
	for _, erased := range []bool{false, true} {
		require.NoError(t, r.Library.Delete(ctx, id))
		if erased {
			r.ExpireTrash()
		}
		_, err := r.Ledger.ForgetSeen(ctx, "site", []string{item.SourceID})
		require.NoError(t, err)
		assert.Equal(t, model.ItemStatusImported, r.Import(item, defaults).Status, "erased: %v", erased)
	}
}

// flaggedPair imports an excerpt and then the video that it is from.
func flaggedPair(t *testing.T, r *ingesttest.Rig) (part, whole model.Video, wholePath, pairID string) {
	wholePath = mediatest.Clip(t, mediatest.Spec{Seed: 3, Seconds: 30})
	items := r.Crawl("site", defaults, r.Link("part", mediatest.Clip(t, mediatest.Spec{Seed: 3, From: 12, Seconds: 8})), r.Link("whole", wholePath))
	require.Len(t, r.Copies(), 1)
	require.Equal(t, model.CopyStateFlagged, r.Copies()[0].State)
	assert.InDelta(t, -12, r.Copies()[0].Evidence.OffsetSeconds, 0.5)
	return *items[0].Video, *items[1].Video, wholePath, r.Copies()[0].ID
}

func TestAMergeHandsOverPinAndTagsAndCanBeUndone(t *testing.T) {
	t.Parallel()
	r, ctx := ingesttest.New(t), t.Context()
	part, whole, _, pair := flaggedPair(t, r)
	part, err := r.Library.Edit(ctx, part.ID, model.VideoPatch{Pinned: new(true), Tags: &[]string{"mine"}})
	require.NoError(t, err)

	require.NoError(t, r.Library.SaveTracks(ctx, part.SHA256, library.Tracks{Origin: library.FromSite, List: []library.Track{{Language: "en", Text: subRip("wren")}}}))
	part, err = r.Library.Video(ctx, part.ID)
	require.NoError(t, err)

	require.NoError(t, r.Versions().Merge(ctx, pair, ""))
	require.Len(t, r.Videos(), 1)
	assert.Len(t, subtitlesOf(t, r, whole.ID), 1)
	survivor := r.Videos()[0]
	assert.Equal(t, whole.ID, survivor.ID, "the older video is a mere clip")
	assert.True(t, survivor.Pinned)
	assert.Equal(t, []string{"mine"}, survivor.Tags)
	assert.Equal(t, part.ID, r.Trash().Videos[0].ID)
	require.NoError(t, r.Versions().Merge(ctx, pair, whole.ID), "the same decision again")
	require.ErrorContains(t, r.Versions().Merge(ctx, pair, part.ID), "has been merged already")

	held, err := r.Library.Keep(ctx, pair)
	require.NoError(t, err)
	assert.Nil(t, held)
	assert.Equal(t, []model.Video{whole, part}, r.Videos())
	assert.Equal(t, model.CopyStateKept, r.Copies()[0].State)
	assert.Empty(t, r.Trash().Videos)
	assert.Equal(t, []string{part.SHA256}, r.Played(part.ID))
}

func TestAVideoMergedIntoItsExcerptSurvivesTheExcerptsDeletion(t *testing.T) {
	t.Parallel()
	r, ctx := ingesttest.New(t), t.Context()
	part, whole, wholePath, pair := flaggedPair(t, r)
	mergeAndDelete := func() {
		require.NoError(t, r.Versions().Merge(ctx, pair, part.ID))
		require.Equal(t, []string{part.SHA256, whole.SHA256}, r.Played(part.ID))
		require.NoError(t, r.Library.Delete(ctx, part.ID))
	}
	mergeAndDelete()
	for _, id := range []string{whole.ID, part.ID} {
		_, err := r.Library.Restore(ctx, id)
		require.NoError(t, err)
	}
	assert.Equal(t, []string{whole.SHA256}, r.Played(whole.ID))

	mergeAndDelete()
	r.ExpireTrash()
	again := r.Import(r.Link("whole again", wholePath), defaults)
	require.Equal(t, model.ItemStatusImported, again.Status)
	assert.Equal(t, []string{whole.SHA256}, r.Played(again.Video.ID))
}

func titles(videos []model.Video) (all []string) {
	for _, video := range videos {
		all = append(all, video.Title)
	}
	return all
}

// episodes returns n items, newest first, as a site lists them.
func episodes(t *testing.T, r *ingesttest.Rig, n int) (items []protocol.Item) {
	for i := n; i > 0; i-- {
		item := r.Link(fmt.Sprint("ep", i), mediatest.Clip(t, mediatest.Spec{Seed: i, Seconds: 1}))
		item.PublishedAt = new(time.Date(2020, 1, i, 0, 0, 0, 0, time.UTC))
		items = append(items, item)
	}
	return items
}

func retain(t *testing.T, r *ingesttest.Rig, settings crawler.Settings, dryRun bool) (gone []string) {
	r.SaveCrawler("site", settings)
	removed, err := r.Library.ApplyRetention(t.Context(), "", dryRun)
	require.NoError(t, err)
	for _, video := range removed {
		gone = append(gone, video.Title)
	}
	return gone
}

func TestRetentionGoesByPublicationAndSparesWhatOthersWant(t *testing.T) {
	t.Parallel()
	r, ctx := ingesttest.New(t), t.Context()
	r.SaveCrawler("site", defaults)
	r.SaveCrawler("other", defaults)
	listed := episodes(t, r, 6)
	items := r.Crawl("site", defaults, listed...)
	r.Crawl("other", defaults, listed[5])
	r.Upload("mine", *items[4].Video.MediaPath, defaults)
	_, err := r.Library.Edit(ctx, items[3].Video.ID, model.VideoPatch{Pinned: new(true)})
	require.NoError(t, err)

	assert.Equal(t, []string{"ep4"}, retain(t, r, crawler.Settings{KeepVideos: 2}, true))
	require.Len(t, r.Videos(), 6)
	assert.Equal(t, []string{"ep4"}, retain(t, r, crawler.Settings{KeepVideos: 2}, false))
	assert.ElementsMatch(t, []string{"ep6", "ep5", "ep3", "ep2", "ep1"}, titles(r.Videos()))

	assert.EqualValues(t, fault.SeenBefore, r.Import(listed[2], defaults).Reason, "its own crawler does not fetch it again")
	wanted := r.Crawl("other", defaults, listed[2])[0]
	assert.Equal(t, model.ItemStatusImported, wanted.Status, "but it is not barred")
	assert.Equal(t, items[2].Video.ID, wanted.Video.ID)

	assert.Empty(t, retain(t, r, crawler.Settings{KeepDays: 1}, false), "days count from the arrival")
	r.Elapse(25 * time.Hour)
	assert.Equal(t, []string{"ep6", "ep5"}, retain(t, r, crawler.Settings{KeepDays: 1}, false))
	_, err = r.Library.Restore(ctx, items[0].Video.ID)
	require.NoError(t, err)
	assert.Empty(t, retain(t, r, crawler.Settings{KeepDays: 1}, false), "a restored video is the user's")
}

func TestOneVideoTooLargeForRetentionTakesNoOtherWithIt(t *testing.T) {
	t.Parallel()
	r := ingesttest.New(t)
	r.SaveCrawler("site", defaults)
	items := r.Crawl("site", defaults, append(episodes(t, r, 2), r.Link("large", variant(t, 9, everything)))...)
	room := items[0].Video.SizeBytes + items[1].Video.SizeBytes
	require.Greater(t, items[2].Video.SizeBytes, room)
	assert.Equal(t, []string{"large"}, retain(t, r, crawler.Settings{KeepSizeBytes: room}, false))
}

func TestACrawlerDoesNotInheritTheVideosOfARemovedNamesake(t *testing.T) {
	t.Parallel()
	r := ingesttest.New(t)
	r.SaveCrawler("site", defaults)
	listed := episodes(t, r, 2)
	r.Crawl("site", defaults, listed...)
	r.RemoveCrawler("site")
	assert.Empty(t, retain(t, r, crawler.Settings{KeepVideos: 1}, false))
	r.Crawl("site", defaults, listed...)
	assert.Empty(t, retain(t, r, crawler.Settings{KeepVideos: 1}, false))
}
