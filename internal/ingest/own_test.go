package ingest_test

import (
	"bytes"
	"fmt"
	"image"
	"image/jpeg"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/ingest/ingesttest"
	"github.com/reelin-dev/reelin/internal/media/mediatest"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/storage"
)

const heronInfo = `{"id": "abc123", "extractor_key": "Youtube", "title": "Grey heron", "channel": "Birds", "tags": ["weir"],
 "upload_date": "20240501", "duration": 2, "webpage_url": "https://example.org/watch?v=abc123"}`

func write(t *testing.T, dir, name, text string) {
	t.Helper()
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
}

// poster returns a JPEG that is used as it is.
func poster(t *testing.T, width int) string {
	picture := image.NewGray(image.Rect(0, 0, width, 90))
	for i := range picture.Pix {
		picture.Pix[i] = byte(i % width * 255 / width)
	}
	var encoded bytes.Buffer
	require.NoError(t, jpeg.Encode(&encoded, picture, nil))
	return encoded.String()
}

func thumbnail(t *testing.T, r *ingesttest.Rig, videoID string) string {
	content, err := r.Library.Open(t.Context(), videoID, storage.Thumbnail)
	require.NoError(t, err)
	defer content.Close()
	picture, err := io.ReadAll(content)
	require.NoError(t, err)
	return string(picture)
}

func TestSidecarsAreFollowedButNeverOverTheUsersEdits(t *testing.T) {
	t.Parallel()
	for name, settings := range map[string]crawler.Settings{"in place": {}, "copied": {CopyFiles: true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, dir := ingesttest.New(t), t.TempDir()
			put(t, dir, "heron.mp4", mediatest.Clip(t, mediatest.Spec{Seed: 1}))
			id := r.ImportFolder(dir, settings)[0].Video.ID
			rescan := func() model.Video {
				require.Len(t, r.ImportFolder(dir, settings), 1)
				require.Empty(t, r.ImportFolder(dir, settings), "nothing has changed")
				require.Len(t, r.Videos(), 1)
				return r.Videos()[0]
			}
			nfo := func(title, plot, studio string, tags ...any) {
				const form = "<movie><title>%s</title><plot>%s</plot><studio>%s</studio><tag>%s</tag><tag>%s</tag><tag>%s</tag></movie>"
				write(t, dir, "heron.nfo", fmt.Sprintf(form, append([]any{title, plot, studio}, tags...)...))
			}

			nfo("Heron", "At the weir.", "Birds", "a", "b", "c")
			write(t, dir, "heron.jpg", poster(t, 160))
			video := rescan()
			assert.Equal(t, []string{"Heron", "At the weir.", "Birds"}, []string{video.Title, video.Description, video.Author})
			assert.Equal(t, poster(t, 160), thumbnail(t, r, id))

			_, err := r.Library.Edit(t.Context(), id, model.VideoPatch{Title: new("Mine"), Description: new(""), Tags: &[]string{"b", "c", "mine"}})
			require.NoError(t, err)
			nfo("Mine", "At the lock.", "Waders", "a", "b", "d")
			write(t, dir, "heron.jpg", poster(t, 120))
			rescan()
			write(t, dir, "heron.nfo", "<movie><title>Cut sho")
			rescan()
			nfo("Grey heron", "At the lock.", "Herons", "a", "b", "d")
			video = rescan()
			assert.Equal(t, []string{"Mine", "", "Herons"}, []string{video.Title, video.Description, video.Author})
			assert.Equal(t, []string{"b", "mine", "d"}, video.Tags)
			assert.Equal(t, poster(t, 120), thumbnail(t, r, id))
			assert.Empty(t, r.Copies())
		})
	}
}

func TestBrokenSidecarsCostNoVideoAndTheContainerFillsIn(t *testing.T) {
	t.Parallel()
	r, dir := ingesttest.New(t), t.TempDir()
	tags := []string{"-metadata", "title=Kingfisher", "-metadata", "artist=Birds"}
	put(t, dir, "a.mkv", mediatest.Clip(t, mediatest.Spec{Seed: 1, Ext: "mkv", Args: tags}))
	write(t, dir, "a.info.json", heronInfo[:40])
	write(t, dir, "a.jpg", "no picture")
	write(t, dir, "a.de.srt", "no subtitles")
	write(t, dir, "a.en.srt", "1\n00:00:00,100 --> 00:00:01,000\nHello\n")
	put(t, dir, "b.mp4", mediatest.Clip(t, mediatest.Spec{Seed: 2, Args: tags}))
	write(t, dir, "b.nfo", "<movie><title>Dipper</title></movie>")
	write(t, dir, "b-poster.jpg", poster(t, 160))

	items := r.ImportFolder(dir, defaults)
	require.Len(t, items, 2)
	for _, name := range []string{"a.info.json", "a.jpg", "a.de.srt"} {
		assert.Contains(t, items[0].Message, name)
	}
	require.Len(t, items[0].Video.Subtitles, 1)
	assert.Equal(t, "en", items[0].Video.Subtitles[0].Language)
	assert.Equal(t, []string{"Kingfisher", "Birds"}, []string{items[0].Video.Title, items[0].Video.Author})
	assert.Equal(t, []string{"Dipper", "Birds"}, []string{items[1].Video.Title, items[1].Video.Author})
	assert.Equal(t, poster(t, 160), thumbnail(t, r, items[1].Video.ID), "the previews are made later, and leave it")

	require.NoError(t, os.Rename(filepath.Join(dir, "b.mp4"), filepath.Join(dir, "c.mp4")))
	write(t, dir, "c.nfo", "<movie><title>White-throated dipper</title></movie>")
	assert.Equal(t, "White-throated dipper", r.ImportFolder(dir, defaults)[0].Video.Title, "a file that moves is still the one that spoke")
}

func TestADuplicateFillsInWhatItsVideoLacks(t *testing.T) {
	t.Parallel()
	r, dir, clip := ingesttest.New(t), t.TempDir(), mediatest.Clip(t, mediatest.Spec{Seed: 1})
	put(t, dir, "VID_0001.mp4", clip)
	r.ImportFolder(dir, defaults)

	crawled := r.Link("clip 7", clip)
	crawled.Author, crawled.Description = "A mirror", "At the weir."
	video := r.Import(crawled, defaults).Video
	assert.Equal(t, []string{"VID_0001", "A mirror", "At the weir."}, []string{video.Title, video.Author, video.Description})

	put(t, dir, "heron.mp4", clip)
	write(t, dir, "heron.info.json", heronInfo)
	put(t, dir, "third.mp4", clip)
	write(t, dir, "third.nfo", "<movie><title>Another name</title><tag>other</tag></movie>")
	r.ImportFolder(dir, defaults)
	video = &r.Videos()[0]
	assert.Equal(t, []string{"Grey heron", "A mirror"}, []string{video.Title, video.Author})
	assert.Equal(t, []string{"weir"}, video.Tags)
	found, _ := roles(t, r)
	assert.Equal(t, map[string]model.FileRole{"heron.mp4": "best", "VID_0001.mp4": "spare", "third.mp4": "spare"}, found, "of twins, one with sidecars stays")
	assert.Empty(t, r.ImportFolder(dir, defaults))
}

func TestAnExportNeverMakesItsOriginalSpare(t *testing.T) {
	t.Parallel()
	r, dir, clip := ingesttest.New(t), t.TempDir(), mediatest.Clip(t, mediatest.Spec{Seed: 1})
	put(t, dir, "original.mp4", clip)
	id := r.ImportFolder(dir, defaults)[0].Video.ID
	put(t, dir, "exported.mp4", clip)
	write(t, dir, "exported.nfo", `<movie><title>original</title><uniqueid type="reelin">`+id+`</uniqueid></movie>`)
	r.ImportFolder(dir, defaults)
	found, _ := roles(t, r)
	assert.Equal(t, map[string]model.FileRole{"original.mp4": "best", "exported.mp4": "spare"}, found)
}

func TestACrawlDoesNotFetchWhatTheUserOwns(t *testing.T) {
	t.Parallel()
	r, dir, clip := ingesttest.New(t), t.TempDir(), mediatest.Clip(t, mediatest.Spec{Seed: 1})
	path := put(t, dir, "heron.mp4", clip)
	write(t, dir, "heron.info.json", heronInfo)
	id := r.ImportFolder(dir, defaults)[0].Video.ID
	crawl := func(crawlerID, link string) model.Item {
		return r.Crawl(crawlerID, defaults, protocol.Item{SourceID: "youtube abc123", MediaURL: link, Metadata: protocol.Metadata{Title: "x"}})[0]
	}

	item := crawl("first", r.URL(filepath.Join(dir, "a download would fail")))
	assert.EqualValues(t, fault.SeenBefore, item.Reason)
	assert.Equal(t, id, item.Video.ID)

	require.NoError(t, os.Remove(path))
	assert.Contains(t, crawl("second", r.URL(clip)).Message, "The same file", "with the file gone, it is fetched")

	require.NoError(t, r.Library.Delete(t.Context(), id))
	assert.EqualValues(t, fault.DeletedBefore, crawl("third", r.URL(filepath.Join(dir, "a download would fail"))).Reason)
}
