package ingest

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"time"

	"github.com/reelin-dev/reelin/internal/download"
	"github.com/reelin-dev/reelin/internal/storage"
)

const (
	maxCoverBytes = 20 << 20
	// coverTimeout is short because a frame does as well.
	coverTimeout = 15 * time.Second
)

// fetchCover stores the site's picture now, while its link is fresh and on a
// host that is meant to reach the site.
func (w *work) fetchCover(ctx context.Context) error {
	item := w.item.Data
	if item.ThumbnailURL == "" || item.ThumbnailLocalFile != "" {
		return nil
	}
	limited, cancel := context.WithTimeout(ctx, coverTimeout)
	defer cancel()
	cover, err := download.Small(limited, w.session.HTTP, item.ThumbnailURL, item.ThumbnailHeader(), maxCoverBytes)
	if err != nil || len(cover) == 0 {
		return ctx.Err()
	}
	sum := sha256.Sum256(cover)
	f := w.owner().File(storage.Cover, w.storeName(), hex.EncodeToString(sum[:]), "bin", int64(len(cover)))
	return w.Vault.Write(ctx, f, bytes.NewReader(cover))
}

// readCover returns nil if the item has no usable one.
func (w *work) readCover(ctx context.Context) ([]byte, error) {
	f, ok := w.files[storage.Cover]
	if !ok || f.SizeBytes > maxCoverBytes {
		return nil, nil
	}
	r, err := w.Vault.Open(ctx, f)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(io.LimitReader(r, maxCoverBytes))
}
