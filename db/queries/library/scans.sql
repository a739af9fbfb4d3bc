-- What a scan learned from a path, if that had these bytes or this video.
-- name: TakeScannedFiles :many
DELETE FROM scanned_files WHERE path = @path AND (video_id = @video_id OR sha256 = @sha256) RETURNING *;

-- name: ListScannedFiles :many
SELECT * FROM scanned_files WHERE video_id = @video_id;

-- name: SaveScannedFile :exec
INSERT INTO scanned_files (video_id, path, root, sha256, stamp, sidecar_stamp, metadata, name_title, poster_sha256, site_keys)
VALUES (@video_id, @path, @root, @sha256, @stamp, @sidecar_stamp, @metadata, @name_title, @poster_sha256, @site_keys);

-- name: MoveScannedFile :exec
UPDATE scanned_files SET path = @to_path WHERE path = @from_path AND sha256 = @sha256;

-- name: FindScannedFilesBySite :many
SELECT video_id, sha256, path FROM scanned_files WHERE site_keys && @site_keys::text[] ORDER BY id LIMIT 10;

-- Unlike EditVideo, this is no edit of the user's.
-- name: DescribeVideo :exec
UPDATE videos SET metadata = @metadata, unedited = @unedited, sort_title = @sort_title, terms = array_to_tsvector(@terms::text[])
WHERE id = @id;

-- The next three look up a thousand paths at a time. OFFSET 0 has each looked up by
-- the indexes, where the planner would read whole tables for every thousand.

-- name: ListScansAtPaths :many
SELECT s.id::bigint AS id, p.path::text AS path, s.stamp::text AS stamp, s.sidecar_stamp::text AS sidecar_stamp, s.sha256::text AS sha256,
       s.video_id::text AS video_id
FROM unnest(@paths::text[]) AS p (path),
LATERAL (SELECT * FROM scanned_files WHERE scanned_files.path = p.path COLLATE "C" OFFSET 0) AS s;

-- name: ListOwnFilesAtPaths :many
SELECT p.path::text AS path, f.stamp::text AS stamp, f.sha256::text AS sha256, (f.owner_kind = 'video')::boolean AS is_main,
       coalesce(c.video_id, f.owner_id COLLATE "default")::text AS video_id,
       coalesce(c.version, false)::boolean AS version, coalesce(c.covered_by, '')::text AS covered_by,
       coalesce(c.by_policy, false)::boolean AS by_policy
FROM unnest(@paths::text[]) AS p (path)
CROSS JOIN LATERAL (
    SELECT * FROM files WHERE files.key = p.path COLLATE "C" AND files.store = '' AND files.owner_kind IN ('video', 'copy') OFFSET 0) AS f
LEFT JOIN LATERAL (
    SELECT * FROM copies WHERE copies.id = CASE WHEN f.owner_kind = 'copy' THEN f.owner_id::bigint END OFFSET 0) AS c ON true;

-- The main files of those of the videos that are in the library.
-- name: ListMainFilesOfKept :many
SELECT asked.id::text AS video_id, f.store::text AS store, f.key::text AS key, f.sha256::text AS sha256,
       f.size_bytes::bigint AS size_bytes, f.stamp::text AS stamp, f.damaged::boolean AS damaged
FROM unnest(@video_ids::text[]) AS asked (id),
LATERAL (SELECT 1 FROM videos WHERE videos.id = asked.id AND videos.state IN ('catalogued', 'ready') OFFSET 0) AS v,
LATERAL (
    SELECT * FROM files WHERE files.owner_kind = 'video' AND files.owner_id = asked.id COLLATE "C" AND files.role = 'media' OFFSET 0) AS f;

-- name: SetFileOrigin :exec
UPDATE videos SET file_origin = @file_origin WHERE id = @id;
