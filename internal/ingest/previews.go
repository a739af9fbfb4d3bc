package ingest

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/media"
	"github.com/reelin-dev/reelin/internal/storage"
	"github.com/reelin-dev/reelin/internal/storage/backend"
	"github.com/reelin-dev/reelin/internal/text/textfile"
)

const (
	// partialLife is how long an abandoned download waits for a later run.
	partialLife = 72 * time.Hour
	// scratchLife is far longer than making one video's previews may take.
	scratchLife = 6 * time.Hour
)

// previews are a video's thumbnail, preview clip and sprite sheet, as drafts.
type previews struct {
	files []storage.File
	tiles media.Tiles
}

func (p *Pipeline) draftPreviews(ctx context.Context, owner storage.Owner, storeName string, video storage.File, info media.Info, cover []byte) (*previews, error) {
	path, err := p.fetch(ctx, video)
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(p.Dir, rand.Text())
	defer os.RemoveAll(dir)
	assets, err := p.Media.Generate(ctx, path, info, dir, media.Options{Cover: cover})
	if err != nil {
		return nil, err
	}
	made := &previews{tiles: assets.Tiles}
	for role, path := range map[string]string{storage.Thumbnail: assets.Thumbnail, storage.Preview: assets.Preview, storage.Sprite: assets.Sprite} {
		sha256, size, err := backend.HashFile(path)
		if err != nil {
			return nil, err
		}
		draft := storage.Draft(owner.File(role, storeName, sha256, strings.TrimPrefix(filepath.Ext(path), "."), size))
		if err := p.Vault.Put(ctx, draft, path); err != nil {
			return nil, err
		}
		made.files = append(made.files, draft)
	}
	return made, nil
}

// show hands owner's previews to a video and makes it visible.
func show(ctx context.Context, tx *storage.Tx, owner storage.Owner, videoID string, made *previews) error {
	if err := tx.Confirm(ctx, made.files...); err != nil {
		return err
	}
	if err := tx.Move(ctx, owner, storage.Video(videoID), storage.Thumbnail, storage.Preview, storage.Sprite); err != nil {
		return err
	}
	return dbgen.New(tx.Conn()).ShowVideo(ctx, &made.tiles, videoID)
}

// Catalogued returns some of the videos that await their previews, and how
// many do in all.
func (p *Pipeline) Catalogued(ctx context.Context, limit int) (ids []string, total int, err error) {
	rows, err := dbgen.New(p.Pool).ListCatalogued(ctx, limit)
	for _, row := range rows {
		ids, total = append(ids, row.ID), row.Total
	}
	return ids, total, err
}

// Illustrate makes a video's previews, for the first time or again, beside its
// file. A video that is gone is no error. One that cannot be decoded is a
// fault, and if it was only catalogued its item fails after all.
func (p *Pipeline) Illustrate(ctx context.Context, videoID string) error {
	q := dbgen.New(p.Pool)
	video, err := q.GetVideo(ctx, videoID)
	var file storage.File
	if err == nil {
		file, err = q.GetFile(ctx, dbgen.OwnerKindVideo, videoID, storage.Media)
	}
	if db.NoRows(err) {
		return nil
	} else if err != nil {
		return err
	}
	defer p.Vault.Evict(file)

	owner := storage.Owner{Kind: dbgen.OwnerKindJob, ID: "previews-" + rand.Text()}
	var made *previews
	failure := p.guard.run(videoID, func() (err error) {
		made, err = p.draftPreviews(ctx, owner, p.Vault.StoreName(file.Store), file, video.Info, nil)
		return err
	})
	ctx = context.WithoutCancel(ctx)
	err = p.Vault.InTx(ctx, func(tx *storage.Tx) error {
		if _, err := dbgen.New(tx.Conn()).LockRun(ctx, video.RunID); err != nil && !db.NoRows(err) {
			return err
		}
		if err := library.Lock(ctx, tx); err != nil {
			return err
		}
		now, err := dbgen.New(tx.Conn()).GetVideo(ctx, videoID)
		f, undecodable := fault.As(failure)
		switch {
		case db.NoRows(err) || now.State == dbgen.VideoStateDeleted || (err == nil && now.SHA256 != video.SHA256):
			err = nil
		case err != nil:
		case failure == nil:
			err = show(ctx, tx, owner, videoID, made)
		case undecodable && now.State == dbgen.VideoStateCatalogued:
			err = withdraw(ctx, tx, now, f)
		}
		if err != nil {
			return err
		}
		return tx.Drop(ctx, owner)
	})
	if err != nil {
		return err
	}
	return failure
}

// withdraw undoes an import, and the dropping of its copies, which a later run
// then takes up again.
func withdraw(ctx context.Context, tx *storage.Tx, video dbgen.Video, f *fault.Error) error {
	if err := dbgen.New(tx.Conn()).UnseeVideo(ctx, video.ID); err != nil {
		return err
	}
	if err := dbgen.New(tx.Conn()).FailItemsOfVideo(ctx, f.Reason, textfile.Clean(f.Message), video.ID); err != nil {
		return err
	}
	if err := library.Bury(ctx, tx, video.ID); err != nil {
		return err
	}
	return dbgen.New(tx.Conn()).DropVideo(ctx, video.ID)
}

// Sweep removes what killed or abandoned steps left on this host.
func (p *Pipeline) Sweep(ctx context.Context) error {
	entries, err := os.ReadDir(p.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	for _, entry := range entries {
		if info, infoErr := entry.Info(); infoErr == nil && time.Since(info.ModTime()) > scratchLife {
			err = errors.Join(err, os.RemoveAll(filepath.Join(p.Dir, entry.Name())))
		}
	}
	return errors.Join(err, p.Downloader.Sweep(partialLife), p.Vault.SweepCache(ctx))
}
