// Package library holds the videos and what is known of their copies.
package library

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/storage"
	"github.com/reelin-dev/reelin/internal/text/textfile"
)

// Library is safe for concurrent use, by several processes too.
type Library struct {
	pool    *pgxpool.Pool
	q       *dbgen.Queries
	vault   *storage.Vault
	holdFor time.Duration
	memo    atomic.Pointer[memo]
}

// New returns a library that holds a merged copy's file for holdFor.
func New(pool *pgxpool.Pool, files *storage.Vault, holdFor time.Duration) *Library {
	return &Library{pool: pool, q: dbgen.New(pool), vault: files, holdFor: holdFor}
}

// Lock takes the lock under which videos are looked up and claimed, merged and
// deleted. It is held until the transaction ends. Take a run's row first.
func Lock(ctx context.Context, tx *storage.Tx) error {
	return dbgen.New(tx.Conn()).Lock(ctx, "library")
}

// InFlight reports whether v's item may yet fail, and v go with it.
func InFlight(v dbgen.Video) bool {
	return v.State == dbgen.VideoStateClaimed || v.State == dbgen.VideoStateIndexed
}

func kept(v dbgen.Video) bool {
	return v.State == dbgen.VideoStateReady || v.State == dbgen.VideoStateCatalogued
}

func getKept(ctx context.Context, q *dbgen.Queries, id string) (dbgen.Video, error) {
	v, err := q.GetVideo(ctx, id)
	if db.NoRows(err) || (err == nil && !kept(v)) {
		return v, problem.NotFound("video", id)
	}
	return v, err
}

// Video returns one video.
func (l *Library) Video(ctx context.Context, id string) (model.Video, error) {
	videos, err := l.Videos(ctx, []string{id})
	if err != nil {
		return model.Video{}, err
	}
	if videos[id] == nil {
		return model.Video{}, problem.NotFound("video", id)
	}
	return *videos[id], nil
}

// Videos returns those of the given videos that are in the library, by id.
func (l *Library) Videos(ctx context.Context, ids []string) (map[string]*model.Video, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	rows, err := l.q.GetVideos(ctx, ids)
	if err != nil {
		return nil, err
	}
	videos, err := l.describe(ctx, slices.DeleteFunc(rows, func(v dbgen.Video) bool { return !kept(v) }))
	byID := make(map[string]*model.Video, len(videos))
	for i := range videos {
		byID[videos[i].ID] = &videos[i]
	}
	return byID, err
}

func (l *Library) describe(ctx context.Context, rows []dbgen.Video) ([]model.Video, error) {
	videos := make([]model.Video, len(rows))
	ids := make([]string, len(rows))
	byID := make(map[string]*model.Video, len(rows))
	for i, v := range rows {
		videos[i] = model.Video{
			ID: v.ID, CrawlerID: v.CrawlerID, SourceID: v.SourceID, RunID: v.RunID,
			Title: v.Title, Author: v.Author, Tags: v.Tags, Category: v.Category, Description: v.Description,
			DetailURL: v.DetailURL, PublishedAt: v.PublishedAt, Quality: v.Quality,
			SHA256: v.SHA256, SizeBytes: v.SizeBytes, DurationSeconds: v.DurationSeconds,
			Width: v.Info.Width, Height: v.Info.Height, MIMEType: v.Info.MIME, Extension: v.Info.Ext,
			Pinned: v.Pinned, CreatedAt: v.CreatedAt,
		}
		ids[i], byID[v.ID] = v.ID, &videos[i]
	}
	files, err := l.q.ListFiles(ctx, dbgen.OwnerKindVideo, ids)
	for _, f := range files {
		var path *string
		if local, ok := l.vault.Path(f); ok {
			path = &local
		}
		switch v := byID[f.OwnerID]; f.Role {
		case storage.Media:
			v.Store, v.MediaPath = f.Store, path
		case storage.Thumbnail:
			v.ThumbnailPath = path
		case storage.Preview:
			v.PreviewPath = path
		}
	}
	return videos, err
}

// SpriteVTT returns the WebVTT index of a video's sprite sheet, which it
// expects at spriteURL.
func (l *Library) SpriteVTT(ctx context.Context, id, spriteURL string) ([]byte, error) {
	v, err := getKept(ctx, l.q, id)
	if err != nil {
		return nil, err
	}
	if v.Tiles == nil {
		return nil, problem.NotFound("sprite sheet for video", id)
	}
	return v.Tiles.VTT(spriteURL), nil
}

// Edit changes the fields that patch has.
func (l *Library) Edit(ctx context.Context, id string, patch model.VideoPatch) (model.Video, error) {
	err := l.vault.InTx(ctx, func(tx *storage.Tx) error {
		if err := Lock(ctx, tx); err != nil {
			return err
		}
		v, err := getKept(ctx, dbgen.New(tx.Conn()), id)
		if err != nil {
			return err
		}
		for field, value := range map[*string]*string{
			&v.Title: patch.Title, &v.Author: patch.Author, &v.Category: patch.Category, &v.Description: patch.Description,
		} {
			if value != nil {
				*field = tidy(*value)
			}
		}
		if v.Title == "" {
			return problem.Invalid("title", "title must not be blank")
		}
		if patch.Tags != nil {
			v.Tags = []string{}
			for _, tag := range *patch.Tags {
				if tag = tidy(tag); tag != "" && !slices.Contains(v.Tags, tag) {
					v.Tags = append(v.Tags, tag)
				}
			}
		}
		if patch.Pinned != nil {
			v.Pinned = *patch.Pinned
		}
		return dbgen.New(tx.Conn()).EditVideo(ctx, dbgen.EditVideoParams{
			ID: id, Title: v.Title, Author: v.Author, Tags: v.Tags, Category: v.Category, Description: v.Description,
			Pinned: v.Pinned, SortTitle: sortTitle(v.Title), Terms: terms(v.Title, v.Author, v.Tags),
		})
	})
	if err != nil {
		return model.Video{}, err
	}
	return l.Video(ctx, id)
}

func tidy(text string) string { return strings.TrimSpace(textfile.Clean(text)) }

// Delete removes a video's files and those held for its copies. Its hash and
// fingerprint stay, so that no crawl brings it back.
func (l *Library) Delete(ctx context.Context, id string) error {
	return l.vault.InTx(ctx, func(tx *storage.Tx) error {
		if err := Lock(ctx, tx); err != nil {
			return err
		}
		if _, err := getKept(ctx, dbgen.New(tx.Conn()), id); err != nil {
			return err
		}
		return Bury(ctx, tx, id)
	})
}

// Bury is Delete for a caller that holds [Lock] and has chosen under it.
func Bury(ctx context.Context, tx *storage.Tx, id string) error {
	held, err := dbgen.New(tx.Conn()).EndHoldsOfVideo(ctx, id)
	if err != nil {
		return err
	}
	if err := dropHolds(ctx, tx, held); err != nil {
		return err
	}
	if err := tx.Drop(ctx, storage.Video(id)); err != nil {
		return err
	}
	return dbgen.New(tx.Conn()).SetVideoState(ctx, dbgen.VideoStateDeleted, id)
}
