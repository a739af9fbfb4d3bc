-- name: ReserveVideo :one
INSERT INTO videos (id, state, item_id, run_id, crawler_id, source_id, sha256, size_bytes, duration_seconds, height, info,
                    metadata, sort_title, terms)
VALUES (@id, 'reserved', @item_id, @run_id, @crawler_id, @source_id, @sha256, @size_bytes, @duration_seconds, @height, @info,
        @metadata, @sort_title, array_to_tsvector(@terms::text[]))
RETURNING *;

-- name: GetVideo :one
SELECT * FROM videos WHERE id = @id;

-- name: GetVideos :many
SELECT * FROM videos WHERE id = ANY (@ids::text[]);

-- name: GetVideosBySeq :many
SELECT * FROM videos WHERE seq = ANY (@seqs::bigint[]);

-- name: ListVideosByHash :many
SELECT * FROM videos WHERE sha256 = @sha256 ORDER BY seq DESC;

-- name: GetReservation :one
SELECT * FROM videos WHERE item_id = @item_id AND state IN ('reserved', 'indexed');

-- name: DropReservations :exec
DELETE FROM videos WHERE item_id = ANY (@item_ids::bigint[]) AND state IN ('reserved', 'indexed');

-- name: DropVideo :exec
DELETE FROM videos WHERE id = @id;

-- The one statement that changes a video's state. What belongs to other states is cleared.
-- name: SetVideoState :exec
UPDATE videos SET state = @state, removal = @removal, barred = @barred, held_until = @held_until,
                  merged_into = @merged_into, merge_record = @merge_record
WHERE id = @id;

-- name: SetVideoPreviews :exec
UPDATE videos SET tiles = @tiles, site_thumbnail = @site_thumbnail WHERE id = @id;

-- name: SetMainFile :exec
UPDATE videos SET sha256 = @sha256, size_bytes = @size_bytes, duration_seconds = @duration_seconds, height = @height,
                  info = @info, metadata = @metadata, file_origin = @file_origin, main_picked = @main_picked
WHERE id = @id;

-- name: EditVideo :exec
UPDATE videos SET metadata = @metadata, pinned = @pinned, sort_title = @sort_title, terms = array_to_tsvector(@terms::text[]),
                  unedited = coalesce(unedited, metadata)
WHERE id = @id;

-- name: ListCatalogued :many
SELECT id, (count(*) OVER ())::integer AS total FROM videos WHERE state = 'catalogued' ORDER BY seq LIMIT @max_rows;


-- name: ListFilesAtPath :many
SELECT owner_kind::text AS owner_kind, owner_id, sha256, size_bytes, stamp FROM files
WHERE key = @path AND store = '' AND owner_kind IN ('video', 'copy');

-- The user's files with these bytes, as other videos than the given one know them.
-- name: ListFilesInPlaceByHash :many
SELECT f.owner_kind::text AS owner_kind, f.owner_id, f.key, f.stamp FROM files f
LEFT JOIN copies c ON f.owner_kind = 'copy' AND c.id = CASE WHEN f.owner_kind = 'copy' THEN f.owner_id::bigint END
WHERE f.store = '' AND f.sha256 = @sha256 AND f.owner_kind IN ('video', 'copy')
  AND coalesce(c.video_id, f.owner_id COLLATE "default") <> @except_video_id::text;
