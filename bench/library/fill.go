package main

import (
	"context"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/storage"
)

const filmBytes = 256 << 20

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
	if err := pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error { return addVideos(ctx, tx, words, n) }); err != nil {
		return err
	}
	if err := writeFilm(film); err != nil {
		return err
	}
	return finish(ctx, pool, film)
}

// addVideos builds the indexes afterwards, since keeping them up row by row takes minutes.
func addVideos(ctx context.Context, tx pgx.Tx, words *corpus, n int) error {
	var drop, create string
	err := tx.QueryRow(ctx, `
		SELECT 'DROP INDEX ' || string_agg(indexname, ', '), string_agg(indexdef, '; ')
		FROM pg_indexes WHERE indexname LIKE '%s_by_%' AND tablename IN ('videos', 'listings')`).Scan(&drop, &create)
	if err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, drop); err != nil {
		return err
	}
	columns := strings.Fields(`id state item_id run_id crawler_id source_id sha256 size_bytes duration_seconds height info tiles
		metadata sort_title terms pinned`)
	_, err = tx.CopyFrom(ctx, pgx.Identifier{"videos"}, columns, pgx.CopyFromSlice(n, func(i int) ([]any, error) {
		v := words.video(i, n).Row(int64(i), "bench")
		terms := pgtype.TSVector{Valid: true}
		for _, term := range slices.Compact(slices.Sorted(slices.Values(v.Terms))) {
			terms.Lexemes = append(terms.Lexemes, pgtype.TSVectorLexeme{Word: term})
		}
		return []any{
			v.ID, "ready", v.ItemID, v.RunID, v.CrawlerID, v.SourceID, v.SHA256, v.SizeBytes, v.DurationSeconds, v.Height, v.Info, tiles(v.DurationSeconds),
			v.Metadata, v.SortTitle, terms, i%500 == 0,
		}, nil
	}))
	if err != nil {
		return err
	}
	_, err = tx.Exec(ctx, create)
	return err
}

func finish(ctx context.Context, pool *pgxpool.Pool, film string) error {
	stamp, err := storage.Stamp(film)
	if err != nil {
		return err
	}
	_, err = pool.Exec(ctx, `
		INSERT INTO files (owner_kind, owner_id, role, store, key, sha256, size_bytes, stamp)
		SELECT 'video', id, role, CASE role WHEN 'media' THEN '' ELSE 'local' END,
		       CASE WHEN role = 'media' THEN $1 ELSE left(sha256, 2) || '/' || sha256 || '.' || role END, sha256, size_bytes, $2
		FROM videos, unnest(ARRAY['media', 'thumbnail', 'preview', 'sprite']) AS role`, film, stamp)
	if err != nil {
		return err
	}
	for _, statement := range []string{
		// One video in 200 is a possible copy of the one before.
		`INSERT INTO copies (video_id, other_video_id, kind, state, crawler_id, data, sha256, size_bytes, info, evidence)
		 SELECT v.id, o.id, 'perceptual', 'flagged', o.crawler_id, o.metadata, o.sha256, o.size_bytes, o.info, '{}'
		 FROM videos v JOIN videos o ON o.seq = v.seq + 1 WHERE o.seq % 200 = 0`,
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
