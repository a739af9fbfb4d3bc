package web_test

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/storage"
)

func TestSpareFilesAreMovedOnlyWhenConfirmed(t *testing.T) {
	s, ctx := newSite(t), t.Context()
	id, best := s.addOwnFile("Grey heron")
	content, err := os.ReadFile(best)
	require.NoError(t, err)
	const name = "<img id=injected> & a copy.mp4"
	spare := writeFile(t, name, content)
	twin, err := storage.HashInPlace(spare)
	require.NoError(t, err)
	owner := storage.Item(1)
	twin.OwnerKind, twin.OwnerID = owner.Kind, owner.ID
	require.NoError(t, s.Vault.InTx(ctx, func(tx *storage.Tx) error { return tx.Refer(ctx, twin) }))
	video, err := s.Library.Kept(ctx, id)
	require.NoError(t, err)
	files, err := s.Library.Files(ctx, video)
	require.NoError(t, err)
	c := s.candidate(protocol.Item{})
	c.SHA256 = twin.SHA256
	require.NoError(t, s.Library.Update(ctx, func(tx *library.Tx) error { return tx.AddTwin(ctx, files, c, owner) }))

	_, err = s.FreeSpace(ctx, model.FreeSpaceInput{Path: spare})
	require.ErrorContains(t, err, "confirm")
	for _, path := range []string{"/space", "/api/v1/space"} {
		status, _, _ := s.get(readToken, path)
		assert.Equal(t, http.StatusForbidden, status, path)
	}

	b := s.admin()
	b.do(chromedp.EmulateViewport(360, 740))
	b.open("/space")
	b.see("#video-"+id, name)
	b.click("#dry-run")
	b.see("#outcomes", "Would move 1 of 1 file")
	b.click("#free")
	b.see("#confirm", "Move 1 spare file")
	b.press(kb.Enter) // The safe answer has the focus.
	assert.FileExists(t, spare)

	b.click("#free")
	b.see("#confirm", "Move 1 spare file")
	b.confirm()
	b.see("#moved", filepath.Join(filepath.Dir(spare), storage.TrashFolder))
	assert.NoFileExists(t, spare)
	assert.LessOrEqual(t, value[int](b, "document.documentElement.scrollWidth - innerWidth"), 0)

	b.click("#put-all-back")
	b.see("h1", "1 spare file")
	assert.FileExists(t, spare)
}
