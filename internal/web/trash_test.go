package web_test

import (
	"os"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/media/mediatest"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/storage"
)

// addOwnFile adds a video whose file is the user's, and returns where that is.
func (s *site) addOwnFile(title string) (id, path string) {
	c := s.candidate(protocol.Item{Metadata: protocol.Metadata{Title: title}})
	path = writeFile(s.t, "mine.mp4", uniqueClip(&c))
	file, err := storage.HashInPlace(path)
	require.NoError(s.t, err)
	id = s.addEntry(c)
	file.OwnerKind, file.OwnerID = storage.Video(id).Kind, id
	require.NoError(s.t, s.Vault.InTx(s.t.Context(), func(tx *storage.Tx) error { return tx.Refer(s.t.Context(), file) }))
	return id, path
}

func TestTheTrashRestoresAndEmpties(t *testing.T) {
	s := newSite(t)
	regretted, unwanted := s.addVideo(protocol.Item{Metadata: protocol.Metadata{Title: "Regretted"}}), s.addVideo(protocol.Item{Metadata: protocol.Metadata{Title: "Unwanted"}})
	for _, id := range []string{regretted, unwanted} {
		require.NoError(t, s.Library.Delete(t.Context(), id))
	}
	b := s.admin()
	b.open("/trash")
	b.see("#heading", "2 items")
	b.until(`$$("#trash img").every(img => img.naturalWidth > 0)`)
	b.click("#trashed-" + regretted + " button")
	b.see("#heading", "1 item ·")

	b.click("#empty")
	b.press(kb.Enter) // The safe answer has the focus.
	b.click("#empty")
	b.see("#confirm", "This erases 1 item")
	b.confirm()
	b.see(".empty", "wait here for 1 week")
	b.open("/")
	b.seeTitles("Regretted")
	_, err := s.Library.Restore(t.Context(), unwanted)
	assert.ErrorContains(t, err, "erased")
}

func TestWithNoTrashADeleteAsksFirstAndOffersNoUndo(t *testing.T) {
	s := newSite(t)
	s.Library = library.New(s.Pool, s.Vault, 0)
	_, _, page := s.get(adminToken, "/videos/"+s.addVideo(protocol.Item{Metadata: protocol.Metadata{Title: "A talk"}}))
	assert.Contains(t, page, `data-confirm="Delete this video?"`)
	assert.NotContains(t, page, "data-undo")
}

func TestVersionsArePlayedPickedAndDropped(t *testing.T) {
	s := newSite(t)
	id := s.addVideo(protocol.Item{Metadata: protocol.Metadata{Title: "A talk"}})
	dubbed, path := s.addOwnFile("The talk, dubbed")
	require.NoError(t, s.Library.Update(t.Context(), func(tx *library.Tx) error {
		return tx.Flag(t.Context(), id, dubbed, s.candidate(protocol.Item{}), model.Evidence{})
	}))
	// With no ffmpeg to compare them, both files stay.
	require.NoError(t, s.Versions.Merge(t.Context(), "1", id))
	s.Versions.Media, s.Versions.Dir = mediatest.Tools(t), t.TempDir()

	b := s.admin()
	b.open("/videos/" + id)
	b.click(`#version-1 [href*="play="]`)
	b.until(`$("video").src.endsWith("/copies/1/media") && $("video").readyState > 0`)

	b.click("#version-1 .danger")
	b.see("#copies", "It is your own file, and stays where it is: "+path)
	assert.NotContains(t, value[string](b, `$("#copies").innerText`), "until")
	b.click("#undo")
	b.click(`#version-1 [data-api$="/main"]`)
	b.see("#versions", "It was the main file until you picked another.")
	b.see("aside", path)

	require.NoError(t, os.Remove(path))
	b.open("/videos/" + id)
	b.see("#missing", "The file is missing")
	b.see("#missing", path)
}
