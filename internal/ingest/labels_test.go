package ingest_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/ingest"
	"github.com/reelin-dev/reelin/internal/ingest/ingesttest"
	"github.com/reelin-dev/reelin/internal/media/mediatest"
	"github.com/reelin-dev/reelin/internal/model"
)

const otherLabel = "The footage is the same, but a label on it reads differently."

// episode is the same footage whatever its number, which is too small for a print to show.
func episode(t *testing.T, number, ext string) string {
	t.Helper()
	label := "drawtext=text=Ep_" + number + ":x=8:y=8:fontsize=9:fontcolor=white"
	return mediatest.Clip(t, mediatest.Spec{Seed: 4, Seconds: 3, FPS: 5, Width: 480, Height: 270, Filter: label, Ext: ext, Args: []string{"-crf", "28"}})
}

func TestEpisodesThatDifferOnlyInASmallLabelAreBothKept(t *testing.T) {
	t.Parallel()
	r := ingesttest.New(t)
	items := r.Crawl("site", defaults, r.Link("three", episode(t, "3", "mp4")), r.Link("eight", episode(t, "8", "mp4")))
	require.Len(t, r.Videos(), 2)
	require.Len(t, r.Copies(), 1)
	flag := r.Copies()[0]
	assert.Equal(t, []any{model.CopyStateFlagged, "overlay", otherLabel}, []any{flag.State, flag.Evidence.Reason, flag.Evidence.Explanation})

	again := r.Import(r.Link("eight again", episode(t, "8", "mkv")), defaults)
	assert.Equal(t, model.ItemStatusDuplicate, again.Status)
	assert.Equal(t, items[1].Video.ID, again.Video.ID)
}

func TestAVersionThatIsTooRoughToReadDoesNotHideALabel(t *testing.T) {
	t.Parallel()
	r, three := ingesttest.New(t), episode(t, "3", "mp4")
	small := mediatest.FFmpeg(t, "small.mkv", "-i", three, "-f", "lavfi", "-i", "sine=d=3", "-s", "160x90", "-preset", "ultrafast")
	items := r.Crawl("site", defaults, r.Link("three", three), r.Link("small, with sound", small))
	require.Len(t, r.Played(items[0].Video.ID), 2)
	assert.Equal(t, model.ItemStatusImported, r.Import(r.Link("eight", episode(t, "8", "mp4")), defaults).Status)
}

func TestAnEpisodeThatWaitedForAnotherIsKeptThoughTheFirstCopyStays(t *testing.T) {
	t.Parallel()
	r, ctx := ingesttest.New(t), t.Context()
	run := r.Run("site", model.CrawlerKindList, crawler.Settings{Duplicates: model.DuplicatePolicyFirst})
	first, second := r.Queue(run, r.Link("three", episode(t, "3", "mp4"))), r.Queue(run, r.Link("eight", episode(t, "8", "mp4")))
	_, err := r.Download(ctx, first, nil)
	require.NoError(t, err)
	_, err = r.Deduplicate(ctx, first)
	require.NoError(t, err)
	_, err = r.Drive(second)
	require.ErrorIs(t, err, ingest.ErrRivalInFlight)

	_, err = r.Drive(first)
	require.NoError(t, err)
	status, err := r.Drive(second)
	require.NoError(t, err)
	assert.Equal(t, model.ItemStatusImported, status)
	assert.Len(t, r.Videos(), 2)
}

func TestARescanFlagsEpisodesAndMergingThemKeepsBothFiles(t *testing.T) {
	t.Parallel()
	r := ingesttest.New(t)
	three, eight := episode(t, "3", "mp4"), episode(t, "8", "mp4")
	dir, exactOnly := t.TempDir(), crawler.Settings{Perceptual: new(false)}
	put(t, dir, "three.mp4", three)
	items := append(r.ImportFolder(dir, exactOnly), r.Import(r.Link("eight", eight), exactOnly))
	pairs, err := r.Rescan(t.Context(), items[1].Video.ID, ingest.RescanOptions{})
	require.NoError(t, err)
	require.Len(t, pairs, 1)
	assert.Equal(t, []any{model.CopyStateFlagged, otherLabel}, []any{pairs[0].State, pairs[0].Explanation})

	require.NoError(t, os.Rename(dir, dir+".unmounted"))
	_, err = r.Rescan(t.Context(), items[1].Video.ID, ingest.RescanOptions{})
	require.NoError(t, err)
	require.Len(t, r.Videos(), 2, "though the labels cannot be read now")
	require.NoError(t, os.Rename(dir+".unmounted", dir))

	require.NoError(t, r.Versions().Merge(t.Context(), *pairs[0].CopyID, ""))
	again := r.Import(r.Link("eight again", episode(t, "8", "mkv")), defaults)
	assert.Equal(t, model.ItemStatusDuplicate, again.Status, "the user has said that they are one video")
	r.ExpireTrash()
	assert.ElementsMatch(t, hashes(t, three, eight), r.Played(items[0].Video.ID))
}

func TestADeletedEpisodeBarsNoOther(t *testing.T) {
	t.Parallel()
	r := ingesttest.New(t)
	three := r.Import(r.Link("three", episode(t, "3", "mp4")), defaults)
	require.NoError(t, r.Library.Delete(t.Context(), three.Video.ID))
	assert.Equal(t, fault.DeletedBefore, fault.Reason(r.Import(r.Link("three again", episode(t, "3", "mkv")), defaults).Reason))
	assert.Equal(t, model.ItemStatusImported, r.Import(r.Link("eight", episode(t, "8", "mp4")), defaults).Status, "by the file in the trash")

	r.ExpireTrash()
	assert.Equal(t, model.ItemStatusImported, r.Import(r.Link("nine", episode(t, "9", "mp4")), defaults).Status, "by its likeness to eight")
}
