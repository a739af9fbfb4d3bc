package ingest

import (
	"context"
	"os"

	"github.com/reelin-dev/reelin/internal/fingerprint"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/media"
	"github.com/reelin-dev/reelin/internal/runs"
	"github.com/reelin-dev/reelin/internal/storage"
)

// sampleAndSearch takes the item's fingerprint, and looks for its original.
//
// A short clip is decoded once: the same run yields its previews, which the item
// keeps if it is no copy. If the step dies before that, Publish makes them.
func (w *work) sampleAndSearch(ctx context.Context, reserved library.Entry) (*fingerprint.Sample, error) {
	path, err := fetch(ctx, w.Vault, w.files[storage.Media])
	if err != nil {
		return nil, err
	}
	var tap *media.Tap
	if !w.fromFolder() {
		dir := w.Versions().scratchDir()
		defer os.RemoveAll(dir)
		tap = w.Media.Tap(path, *w.item.Info, dir)
	}
	sample, err := fingerprint.ExtractAndFill(ctx, w.Media, path, *w.item.Info, tap)
	if err != nil {
		return nil, err
	}
	if err := w.search(ctx, reserved, sample); err != nil {
		return nil, err
	}
	if isNew := w.running() && w.item.VideoID == nil; isNew && tap.Filled() {
		err = w.keepPreviews(ctx, tap)
	}
	return sample, err
}

// keepPreviews gives the item all three of a tap's files, or none.
func (w *work) keepPreviews(ctx context.Context, tap *media.Tap) error {
	subject, err := w.contender(ctx)
	if err != nil {
		return err
	}
	assets, err := tap.Assets(ctx, media.Options{Cover: subject.poster})
	if err != nil {
		return err
	}
	previews, err := w.Versions().draftAssets(ctx, subject, assets)
	if err != nil {
		return err
	}
	return w.update(ctx, func(s *runs.ItemTx) error { return s.Tx.Confirm(ctx, previews.Files...) })
}

// contender describes the item's file as one that may become a video's main one.
func (w *work) contender(ctx context.Context) (c *contender, err error) {
	c = w.contenderWithoutPoster()
	c.poster, err = w.readCover(ctx)
	return c, err
}

// contenderWithoutPoster reads nothing, so it suits an item that may only wait.
func (w *work) contenderWithoutPoster() *contender {
	return &contender{File: w.files[storage.Media], info: *w.item.Info, owner: w.owner()}
}
