package main

import (
	"context"
	"io"
	"log"
	"math/rand/v2"
	"os"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/dbgen"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/vault"
)

const (
	batchSize = 1000
	filmBytes = 256 << 20
)

// fill makes a library of n videos, unless the database has one. Their rows are
// made as an import makes them, but all share the one media file at film.
func fill(ctx context.Context, url string, words *corpus, n int, film string) error {
	pool, err := db.Open(ctx, url)
	if err != nil {
		return err
	}
	defer pool.Close()
	if overview, err := dbgen.New(pool).Overview(ctx); err != nil || overview.Videos > 0 {
		return err
	}
	log.Printf("adding %d videos", n)
	for from := 0; from < n; from += batchSize {
		err := db.InTx(ctx, pool, func(q *dbgen.Queries) error {
			return addVideos(ctx, &vault.Tx{Queries: q}, words, from, min(from+batchSize, n), n)
		})
		if err != nil {
			return err
		}
	}
	if err := finish(ctx, pool, film); err != nil {
		return err
	}
	return writeFilm(film)
}

// addVideos flags one video in 200 as a possible copy of the one before.
func addVideos(ctx context.Context, tx *vault.Tx, words *corpus, from, to, n int) error {
	var previous string
	for i := from; i < to; i++ {
		specimen := words.video(i, n)
		v, err := library.Claim(ctx, tx, dbgen.Item{ID: int64(i), RunID: "bench"}, specimen)
		if err != nil {
			return err
		}
		if err := tx.ShowVideo(ctx, tiles(v.DurationSeconds), v.ID); err != nil {
			return err
		}
		if i%200 == 199 {
			if err := library.Flag(ctx, tx, previous, v.ID, specimen, model.Evidence{}); err != nil {
				return err
			}
		}
		previous = v.ID
	}
	return nil
}

func finish(ctx context.Context, pool *pgxpool.Pool, film string) error {
	_, err := pool.Exec(ctx, `
		INSERT INTO files (owner_kind, owner_id, role, store, key, sha256, size_bytes)
		SELECT 'video', id, role, CASE role WHEN 'media' THEN '' ELSE 'local' END,
		       CASE WHEN role = 'media' THEN $1 ELSE left(sha256, 2) || '/' || sha256 || '.' || role END, sha256, size_bytes
		FROM videos, unnest(ARRAY['media', 'thumbnail', 'preview', 'sprite']) AS role`, film)
	if err != nil {
		return err
	}
	for _, statement := range []string{
		`UPDATE videos SET pinned = true WHERE seq % 500 = 0`,
		`INSERT INTO seen SELECT crawler_id, source_id, id FROM videos`,
		`INSERT INTO crawlers (id, name, kind, protocol, file_name, origin, source)
		 SELECT DISTINCT crawler_id, crawler_id, 'script', 'crawler.v2', 'crawler.py', '', ''::bytea FROM videos`,
		// Autovacuum does this for a library that has grown over weeks.
		`VACUUM ANALYZE`,
		`CHECKPOINT`,
	} {
		if _, err := pool.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

func writeFilm(path string) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	defer f.Close()
	if _, err := io.CopyN(f, rand.NewChaCha8([32]byte{}), filmBytes); err != nil {
		return err
	}
	return f.Sync()
}
