package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/jackc/pgx/v5"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/crawler/sidecar"
	"github.com/reelin-dev/reelin/internal/stack/postgres"
	"github.com/reelin-dev/reelin/internal/storage"
)

const (
	filesInFolder = 100
	// One file in copyEvery is a poorer copy of the one before it.
	copyEvery = 10
)

// fill writes n files of a few bytes, each with an .info.json and a subtitle, and
// gives the library the rows that their first import would. A real one would take hours.
func fill(ctx context.Context, data, videos string, n int) error {
	rows := make([][]any, n)
	for i := range rows {
		file, sidecarStamp, err := writeVideo(videos, i)
		if err != nil {
			return err
		}
		isCopy := i%copyEvery == copyEvery-1
		video := i
		if isCopy {
			video--
		}
		rows[i] = []any{i, fmt.Sprint("video", video), isCopy, file.Key, file.SHA256, file.SizeBytes, file.Stamp, sidecarStamp}
	}

	server, err := postgres.Start(ctx, postgres.Config{Dir: filepath.Join(data, "postgres")})
	if err != nil {
		return err
	}
	defer server.Close()
	pool, err := db.Open(ctx, server.URL())
	if err != nil {
		return err
	}
	defer pool.Close()
	_, err = pool.Exec(ctx, `CREATE UNLOGGED TABLE found (
		number bigint, video_id text, is_copy boolean, path text, sha256 text, size_bytes bigint, stamp text, sidecar_stamp text)`)
	if err != nil {
		return err
	}
	columns := []string{"number", "video_id", "is_copy", "path", "sha256", "size_bytes", "stamp", "sidecar_stamp"}
	if _, err := pool.CopyFrom(ctx, pgx.Identifier{"found"}, columns, pgx.CopyFromRows(rows)); err != nil {
		return err
	}
	for _, statement := range []string{
		`INSERT INTO videos (id, state, item_id, run_id, crawler_id, source_id, sha256, size_bytes, duration_seconds, height, info,
		                     metadata, sort_title, terms)
		 SELECT video_id, 'ready', number, 'bench', 'import', video_id, sha256, size_bytes, 60, 720, '{}',
		        jsonb_build_object('title', video_id), video_id, '' FROM found WHERE NOT is_copy`,
		`INSERT INTO copies (id, video_id, kind, state, crawler_id, data, sha256, size_bytes, info, evidence, covered_by)
		 OVERRIDING SYSTEM VALUE
		 SELECT number, video_id, 'perceptual', 'merged', 'import', '{}', found.sha256, found.size_bytes, '{}', '{}', videos.sha256
		 FROM found JOIN videos ON videos.id = video_id WHERE is_copy`,
		`INSERT INTO files (owner_kind, owner_id, role, store, key, sha256, size_bytes, stamp)
		 SELECT CASE WHEN is_copy THEN 'copy' ELSE 'video' END::owner_kind, CASE WHEN is_copy THEN number::text ELSE video_id END,
		        'media', '', path, sha256, size_bytes, stamp FROM found`,
		`INSERT INTO scanned_files (video_id, path, root, sha256, stamp, sidecar_stamp, metadata, name_title, poster_sha256, site_keys)
		 SELECT video_id, path, '', sha256, stamp, sidecar_stamp, '{}', '', '', '{}' FROM found`,
		`DROP TABLE found`,
		// Autovacuum does this during a first import.
		`VACUUM ANALYZE`,
	} {
		if _, err := pool.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

func writeVideo(videos string, number int) (file storage.File, sidecarStamp string, err error) {
	dir := filepath.Join(videos, fmt.Sprint("Channel ", number/filesInFolder))
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return file, "", err
	}
	stem := fmt.Sprintf("A bird at the weir, part %d [%011d]", number, number)
	video, sidecars := stem+".mp4", []string{stem + ".info.json", stem + ".en.vtt"}
	for _, name := range append(sidecars, video) {
		// A scan opens no unchanged sidecar, so these need take no space.
		var content []byte
		if name == video {
			content = []byte(stem)
		}
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o644); err != nil {
			return file, "", err
		}
	}
	file, err = storage.HashInPlace(filepath.Join(dir, video))
	return file, sidecar.Find(dir, []string{video}, sidecars)[video].Stamp(), err
}
