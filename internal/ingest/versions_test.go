package ingest_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/ingest"
	"github.com/reelin-dev/reelin/internal/ingest/ingesttest"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/media/mediatest"
	"github.com/reelin-dev/reelin/internal/model"
)

var defaults crawler.Settings

func TestTheRicherCopyPlaysWhicheverComesFirst(t *testing.T) {
	t.Parallel()
	rich, poor := variant(t, 1, everything), variant(t, 1, bare)
	for name, order := range map[string][]string{"poor first": {poor, rich}, "rich first": {rich, poor}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := ingesttest.New(t)
			items := r.Crawl("site", defaults, r.Link("first", order[0]), r.Link("second", order[1]))
			require.Equal(t, model.ItemStatusDuplicate, items[1].Status)
			assert.Equal(t, items[0].Video.ID, items[1].Video.ID)
			assert.Equal(t, "first", items[1].Video.Title)
			assert.Equal(t, hashes(t, poor)[0], r.Copies()[0].SHA256)
			require.Len(t, r.Trash().Videos, 1)

			r.ExpireTrash()
			assert.Equal(t, hashes(t, rich), r.Played(items[0].Video.ID))
			assert.Len(t, r.Stored("local"), 4)
		})
	}
}

func TestCopiesThatArriveTogetherLeaveTheRichest(t *testing.T) {
	t.Parallel()
	r := ingesttest.New(t)
	var driving sync.WaitGroup
	var richest string
	for i, has := range []features{bare, withSound, everything, withEnding} {
		path := variant(t, 1, has)
		if has == everything {
			richest = path
		}
		ticket := r.Queue(r.Run(fmt.Sprint("site", i), model.CrawlerKindList, defaults), r.Link("clip", path))
		driving.Go(func() {
			_, err := r.Drive(ticket)
			for errors.Is(err, ingest.ErrRivalInFlight) {
				time.Sleep(100 * time.Millisecond)
				_, err = r.Drive(ticket)
			}
			assert.NoError(t, err)
		})
	}
	driving.Wait()
	require.Len(t, r.Videos(), 1)
	assert.Equal(t, hashes(t, richest), r.Played(r.Videos()[0].ID))
}

func TestCopiesThatEachHaveSomethingBothStay(t *testing.T) {
	t.Parallel()
	r, ctx := ingesttest.New(t), t.Context()
	heard, whole := variant(t, 1, withSound), variant(t, 1, withEnding)
	id := r.Crawl("site", defaults, r.Link("a", heard), r.Link("b", whole))[1].Video.ID
	r.ExpireTrash()
	before := r.Played(id)
	require.ElementsMatch(t, hashes(t, heard, whole), before)

	_, err := r.Versions().MakeMain(ctx, r.Videos()[0].Versions[0].ID)
	require.NoError(t, err)
	slices.Reverse(before)
	require.Equal(t, before, r.Played(id))

	version := r.Videos()[0].Versions[0].ID
	require.NoError(t, r.Library.DropVersion(ctx, version))
	assert.Equal(t, before[:1], r.Played(id))
	_, err = r.Library.Restore(ctx, version)
	require.NoError(t, err)
	assert.Equal(t, before, r.Played(id))

	both := variant(t, 1, withSound|withEnding)
	r.Import(r.Link("c", both), defaults)
	r.ExpireTrash()
	assert.Equal(t, hashes(t, both), r.Played(id), "one file that covers both takes their place")
	assert.Len(t, r.Stored("local"), 4)
}

func TestPolicyFirstBindsOnlyItsOwnCrawler(t *testing.T) {
	t.Parallel()
	r, poor, rich := ingesttest.New(t), variant(t, 1, bare), variant(t, 1, withSound)
	first := crawler.Settings{Duplicates: model.DuplicatePolicyFirst}
	id := r.Crawl("first", first, r.Link("a", poor), r.Link("b", rich))[1].Video.ID
	r.ExpireTrash()
	require.Equal(t, hashes(t, poor), r.Played(id))

	r.Import(r.Link("c", rich), defaults)
	assert.Equal(t, hashes(t, rich), r.Played(id))
}

// Earlier releases held every copy without comparing it.
func TestAHeldCopyThatWasNeverComparedIsComparedBeforeItIsErased(t *testing.T) {
	t.Parallel()
	r, rich := ingesttest.New(t), variant(t, 1, withSound)
	first := crawler.Settings{Duplicates: model.DuplicatePolicyFirst}
	id := r.Crawl("site", first, r.Link("a", variant(t, 1, bare)), r.Link("b", rich))[1].Video.ID
	_, err := r.Pool.Exec(t.Context(), "UPDATE copies SET by_policy = false")
	require.NoError(t, err)
	r.ExpireTrash()
	assert.Equal(t, hashes(t, rich), r.Played(id))
}

func TestACopyTakesOverFromAFileThatIsGone(t *testing.T) {
	t.Parallel()
	rich, poor := variant(t, 1, everything), variant(t, 1, bare)
	for name, arriveLate := range map[string]bool{"as it arrives": true, "before the trash erases it": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := ingesttest.New(t)
			video := r.Import(r.Link("rich", rich), defaults).Video
			if !arriveLate {
				r.Import(r.Link("poor", poor), defaults)
			}
			require.NoError(t, os.Remove(*video.MediaPath))
			if arriveLate {
				r.Import(r.Link("poor", poor), crawler.Settings{Duplicates: model.DuplicatePolicyFirst})
			}
			r.ExpireTrash()
			assert.Equal(t, hashes(t, poor), r.Played(video.ID))

			r.Import(r.Link("rich again", rich), defaults)
			assert.Equal(t, hashes(t, rich), r.Played(video.ID))
		})
	}
}

func TestADamagedFileCoversNothingAndIsMendedByItsBytes(t *testing.T) {
	t.Parallel()
	r, rich, poor := ingesttest.New(t), variant(t, 1, everything), variant(t, 1, bare)
	video := r.Crawl("site", defaults, r.Link("rich", rich), r.Link("poor", poor))[0].Video
	require.NoError(t, os.Truncate(*video.MediaPath, video.SizeBytes/2))
	r.ExpireTrash()
	played := r.Played(video.ID)
	require.Len(t, played, 2, "what is left of the richer file stays too")
	assert.Equal(t, hashes(t, poor), played[:1])

	r.Import(r.Link("rich again", rich), defaults)
	assert.Equal(t, hashes(t, rich), r.Played(video.ID))
}

func TestWithNoTrashACopyGoesAtOnceButOnlyForAWholeFile(t *testing.T) {
	t.Parallel()
	r := ingesttest.New(t)
	r.Library = library.New(r.Pool, r.Vault, 0)
	video := r.Crawl("site", defaults, r.Link("rich", variant(t, 1, withSound)), r.Link("poor", variant(t, 1, bare)))[0].Video
	assert.Len(t, r.Stored("local"), 4)

	// One more byte leaves the file playable, but no longer the one that was stored.
	require.NoError(t, os.Truncate(*video.MediaPath, video.SizeBytes+1))
	again := mediatest.Clip(t, mediatest.Spec{Seed: 1, Seconds: 5})
	r.Import(r.Link("again", again), defaults)
	assert.Contains(t, r.Played(video.ID), hashes(t, again)[0])
}

func TestAPrintThatCannotBeReadIsMadeAnew(t *testing.T) {
	t.Parallel()
	for name, damage := range map[string]string{"damaged": "substring(data FOR 50)", "another version": "set_byte(data, 4, 99)"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := ingesttest.New(t)
			r.Import(r.Link("original", original(t)), defaults)
			_, err := r.Pool.Exec(t.Context(), "UPDATE fingerprints SET data = "+damage)
			require.NoError(t, err)
			assert.EqualValues(t, fault.Perceptual, r.Import(r.Link("copy", smallerCopy(t)), defaults).Reason)
		})
	}
}

func TestAPlaceholderIsNotSeenAndGivesWayToTheVideos(t *testing.T) {
	t.Parallel()
	r := ingesttest.New(t)
	r.SaveCrawler("site", defaults)
	signIn := mediatest.Clip(t, mediatest.Spec{Seed: 9, Seconds: 3})
	a, b := r.Link("a", signIn), r.Link("b", signIn)
	a.DurationSeconds, b.DurationSeconds = 600, 600
	items := r.Crawl("site", defaults, a, b)
	assert.Contains(t, items[0].Message, "may be a placeholder")
	assert.EqualValues(t, fault.Placeholder, items[1].Reason)

	a.MediaURL, b.MediaURL = r.URL(mediatest.Clip(t, mediatest.Spec{Seed: 1})), r.URL(mediatest.Clip(t, mediatest.Spec{Seed: 2}))
	a.DurationSeconds, b.DurationSeconds = 2, 2
	for _, item := range r.Crawl("site", defaults, a, b) {
		assert.Equal(t, model.ItemStatusImported, item.Status)
	}
	assert.Len(t, r.Videos(), 2)
	assert.Equal(t, model.RemovalReasonPlaceholder, r.Trash().Videos[0].Reason)
}
