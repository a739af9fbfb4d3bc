package ingest_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/ingest/ingesttest"
	"github.com/reelin-dev/reelin/internal/media/mediatest"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/storage"
)

func TestRenumberedFilesAreFollowedByTheirBytes(t *testing.T) {
	t.Parallel()
	r, dir := ingesttest.New(t), t.TempDir()
	ep1 := put(t, dir, "ep1.mp4", mediatest.Clip(t, mediatest.Spec{Seed: 1}))
	ep2 := put(t, dir, "ep2.mp4", mediatest.Clip(t, mediatest.Spec{Seed: 2}))
	r.ImportFolder(dir, defaults)
	videos := r.Videos()
	require.Len(t, videos, 2)
	assert.Empty(t, r.ImportFolder(dir, defaults), "nothing has changed")

	require.NoError(t, os.Rename(ep2, filepath.Join(dir, "ep3.mp4")))
	require.NoError(t, os.Rename(ep1, ep2))
	for _, video := range videos {
		_, err := r.Library.Open(t.Context(), video.ID, storage.Media)
		require.ErrorContains(t, err, "no longer at "+*video.MediaPath, "rather than another's footage")
	}
	for _, item := range r.ImportFolder(dir, defaults) {
		assert.Contains(t, item.Message, "Moved")
	}
	for _, video := range videos {
		assert.Equal(t, []string{video.SHA256}, r.Played(video.ID))
	}
	assert.Empty(t, r.Copies())
}

func TestAFileOverwrittenWithTheSameSizeAndTimeIsNoticed(t *testing.T) {
	t.Parallel()
	r, dir := ingesttest.New(t), t.TempDir()
	const size = 200_000
	path := put(t, dir, "clip.mp4", mediatest.Clip(t, mediatest.Spec{Seed: 1}))
	require.NoError(t, os.Truncate(path, size))
	before, err := os.Stat(path)
	require.NoError(t, err)
	old := r.ImportFolder(dir, defaults)[0].Video

	put(t, dir, "clip.mp4", mediatest.Clip(t, mediatest.Spec{Seed: 2}))
	require.NoError(t, os.Truncate(path, size))
	require.NoError(t, os.Chtimes(path, before.ModTime(), before.ModTime()))
	items := r.ImportFolder(dir, defaults)
	require.Len(t, items, 1)
	require.Equal(t, model.ItemStatusImported, items[0].Status)
	assert.Equal(t, hashes(t, path), r.Played(items[0].Video.ID))
	lost, err := r.Library.Video(t.Context(), old.ID)
	require.NoError(t, err)
	assert.Equal(t, new(true), lost.Missing)
}

func TestAFileReencodedInPlaceStaysItsVideo(t *testing.T) {
	t.Parallel()
	r, dir := ingesttest.New(t), t.TempDir()
	put(t, dir, "clip.mp4", original(t))
	id := r.ImportFolder(dir, defaults)[0].Video.ID
	path := put(t, dir, "clip.mp4", smallerCopy(t))
	r.ImportFolder(dir, defaults)
	assert.Len(t, r.Videos(), 1)
	assert.Equal(t, hashes(t, path), r.Played(id))
}

func TestTheRicherOfTwoFilesInAFolderPlays(t *testing.T) {
	t.Parallel()
	rich, poor := variant(t, 1, everything), variant(t, 1, bare)
	for name, c := range map[string]struct {
		poorName string
		copy     bool
	}{"poor first": {"a.mkv", false}, "rich first": {"z.mkv", false}, "poor first, copied": {"a.mkv", true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, dir, settings := ingesttest.New(t), t.TempDir(), crawler.Settings{CopyFiles: c.copy}
			put(t, dir, "m.mkv", rich)
			poorPath := put(t, dir, c.poorName, poor)
			r.ImportFolder(dir, settings)
			r.ExpireTrash()
			require.Len(t, r.Videos(), 1)
			assert.Equal(t, hashes(t, rich), r.Played(r.Videos()[0].ID))
			assert.Empty(t, r.ImportFolder(dir, settings), "nothing has changed")
			assert.FileExists(t, poorPath)
			if !c.copy {
				assert.Equal(t, &poorPath, r.Copies()[0].Path)
				assert.Nil(t, r.Copies()[0].HeldUntil)
			}
		})
	}
}

func TestAFileThatWasAwayTakesItsPlaceAgain(t *testing.T) {
	t.Parallel()
	r, dir := ingesttest.New(t), t.TempDir()
	rich, poor := put(t, dir, "clip.mkv", variant(t, 1, withSound)), variant(t, 1, bare)
	id := r.ImportFolder(dir, defaults)[0].Video.ID
	for name, notice := range map[string]func(){
		"an import": func() { r.ImportFolder(dir, defaults) },
		"gc":        func() { require.NoError(t, r.Versions().CatchUp(t.Context())) },
	} {
		require.NoError(t, os.Rename(dir, dir+".unmounted"))
		r.Import(r.Link("poor", poor), defaults)
		require.Equal(t, hashes(t, poor), r.Played(id))

		require.NoError(t, os.Rename(dir+".unmounted", dir))
		notice()
		assert.Equal(t, hashes(t, rich), r.Played(id), name)
	}
}

func TestAVideoThatAnImportInPlaceRestoresKeepsItsStoredFile(t *testing.T) {
	t.Parallel()
	r, stick := ingesttest.New(t), t.TempDir()
	video := r.Video(1)
	require.NoError(t, r.Library.Delete(t.Context(), video.ID))
	path := put(t, stick, "clip.mp4", *video.MediaPath)
	require.Equal(t, video.ID, r.ImportFolder(stick, defaults)[0].Video.ID)
	require.NoError(t, os.Remove(path))
	assert.Equal(t, []string{video.SHA256}, r.Played(video.ID))
}

func TestAVideoInTheTrashKeepsAVersionThatAnImportTakesAgain(t *testing.T) {
	t.Parallel()
	r, dir := ingesttest.New(t), t.TempDir()
	id := r.Import(r.Link("whole", variant(t, 1, withEnding)), defaults).Video.ID
	put(t, dir, "heard.mkv", variant(t, 1, withSound))
	r.ImportFolder(dir, defaults)
	before := r.Played(id)
	require.Len(t, before, 2)

	require.NoError(t, r.Library.Delete(t.Context(), id))
	require.Equal(t, model.ItemStatusImported, r.ImportFolder(dir, defaults)[0].Status)
	_, err := r.Library.Restore(t.Context(), id)
	require.NoError(t, err)
	assert.Equal(t, before, r.Played(id))
}

func TestACopiedVideoIsListedThoughItsPreviewsFailOrItsImportWasCancelled(t *testing.T) {
	t.Parallel()
	r, ctx := ingesttest.New(t), t.Context()
	runID := r.Run(crawler.ImportCrawler, model.CrawlerKindFolder, crawler.Settings{CopyFiles: true})
	for _, seed := range []int{1, 2} {
		item := r.Link("clip", "")
		item.MediaURL, item.MediaLocalFile = "", mediatest.Clip(t, mediatest.Spec{Seed: seed, Seconds: 1})
		_, err := r.Drive(r.Queue(runID, item))
		require.NoError(t, err)
	}
	unlucky := r.Items(runID)[0].Video
	require.NoError(t, os.Truncate(*unlucky.MediaPath, 10))
	_, failed := fault.As(r.GeneratePreviews(ctx, unlucky.ID))
	require.True(t, failed)
	require.Len(t, r.Videos(), 1)
	assert.FileExists(t, *unlucky.MediaPath)

	require.NoError(t, r.Versions().CatchUp(ctx))
	assert.Len(t, r.Videos(), 2)
}

func TestATwinStandsInForAFileThatTheUserRemoved(t *testing.T) {
	t.Parallel()
	r, dir, clip := ingesttest.New(t), t.TempDir(), mediatest.Clip(t, mediatest.Spec{Seed: 1})
	first, twin := put(t, dir, "a.mp4", clip), put(t, dir, "b.mp4", clip)
	r.ImportFolder(dir, defaults)
	require.Equal(t, &twin, r.Copies()[0].Path)
	require.NoError(t, os.Remove(first))
	r.ImportFolder(dir, defaults)
	assert.Equal(t, &twin, r.Videos()[0].MediaPath)
	assert.Empty(t, r.Copies())
}
