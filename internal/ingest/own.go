package ingest

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/reelin-dev/reelin/internal/crawler/sidecar"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/media"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/runs"
	"github.com/reelin-dev/reelin/internal/storage"
)

// scanned is nil unless the item was found by a scan of the user's folders.
func (w *work) scanned() *library.Scanned {
	if w.item.Data.Own == nil {
		return nil
	}
	scanned := &library.Scanned{OwnFile: *w.item.Data.Own, Path: w.item.Data.MediaLocalFile}
	if poster, ok := w.files[storage.Thumbnail]; ok {
		scanned.Poster = &poster
	}
	return scanned
}

// describeOwnFile adds to the item of a user's file what its container's tags
// say, where its sidecars are silent, and makes a thumbnail of its poster.
func (w *work) describeOwnFile(ctx context.Context, info media.Info) error {
	isUpload := w.byUser && w.item.Data.MediaLocalFile != ""
	if !isUpload && !w.fromFolder() {
		return nil
	}
	if err := w.storePoster(ctx); err != nil {
		return err
	}
	tagged := sidecar.FromTags(info.Contents.Tags)
	if reflect.ValueOf(tagged).IsZero() {
		return nil
	}
	return w.update(ctx, func(s *runs.ItemTx) error {
		item := s.Item.Data
		item.Metadata = item.Or(tagged)
		if item.Own != nil && item.Own.Untitled && tagged.Title != "" {
			item.Title, item.Own.Untitled = tagged.Title, false
		}
		return s.Describe(ctx, item)
	})
}

// warnOfSidecar has the item's last message say that a sidecar is of no use.
func (w *work) warnOfSidecar(ctx context.Context, path string, why error) error {
	warning := sidecar.Warning(path, why)
	return w.update(ctx, func(s *runs.ItemTx) error {
		item := s.Item.Data
		if item.Own == nil || slices.Contains(item.Own.Warnings, warning) {
			return nil
		}
		item.Own.Warnings = append(item.Own.Warnings, warning)
		return s.Describe(ctx, item)
	})
}

// storePoster gives the item a thumbnail, if a scan found a poster for it.
func (w *work) storePoster(ctx context.Context) error {
	path := w.item.Data.ThumbnailLocalFile
	if w.item.Data.Own == nil || path == "" {
		return nil
	}
	picture, err := sidecar.ReadFile(path, maxCoverBytes)
	if err != nil {
		return w.warnOfSidecar(ctx, path, err)
	}
	dir := filepath.Join(w.Dir, rand.Text())
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("make a folder for the poster: %w", err)
	}
	defer os.RemoveAll(dir)
	thumbnail, err := w.Media.Thumbnail(ctx, picture, dir)
	if _, unusable := fault.As(err); unusable || (err == nil && thumbnail == nil) {
		return w.warnOfSidecar(ctx, path, errors.New("it is not a picture, or is damaged or blank"))
	} else if err != nil {
		return fmt.Errorf("make a thumbnail of %s: %w", path, err)
	}
	sum := sha256.Sum256(thumbnail)
	f := w.owner().File(storage.Thumbnail, w.storeName(), hex.EncodeToString(sum[:]), "jpg", int64(len(thumbnail)))
	return w.Vault.Write(ctx, f, bytes.NewReader(thumbnail))
}

// endIfOwned ends a crawl's item, with no download, if a sidecar says that one of
// the user's files is that very video.
func (w *work) endIfOwned(ctx context.Context) error {
	if w.byUser || w.fromFolder() {
		return nil
	}
	c := w.candidate()
	owned, found, err := w.Library.FindOwned(ctx, c, w.item.Data.SiteKeys())
	if err != nil || !found {
		return err
	}
	if owned.Effect == library.Barred {
		return w.endAsBarred(ctx, c, owned.Video)
	}
	return w.updateLibrary(ctx, func(s *runs.ItemTx, tx *library.Tx) error {
		if err := tx.Join(ctx, owned.Files, c); err != nil {
			return err
		}
		return s.End(ctx, runs.Outcome{
			Status: model.ItemStatusDuplicate, Reason: fault.SeenBefore, VideoID: &owned.Video.ID,
			Message: fmt.Sprintf("You imported it from %s.", owned.Path),
		})
	})
}
