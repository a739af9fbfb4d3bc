-- The copies that have a file, of the videos that have a copy among the user's files.
-- name: ListCopiesOfVideosWithOwnCopies :many
SELECT c.* FROM copies c
JOIN videos v ON v.id = c.video_id AND v.state IN ('catalogued', 'ready')
WHERE c.state = 'merged' AND c.video_id IN (
    SELECT own.video_id FROM copies own
    JOIN files f ON f.owner_kind = 'copy' AND f.owner_id = own.id::text COLLATE "C" AND f.store = '')
ORDER BY c.version DESC, c.id;

-- name: GetRootOfPath :one
SELECT root FROM scanned_files WHERE path = @path ORDER BY id DESC LIMIT 1;

-- An earlier row with the same trash path is of a file that has left it.
-- name: RecordMove :exec
WITH stale AS (DELETE FROM moved_files old WHERE old.trash_path = @trash_path)
INSERT INTO moved_files (copy_id, path, trash_path, size_bytes) VALUES (@copy_id, @path, @trash_path, @size_bytes);

-- name: GetMove :one
SELECT * FROM moved_files WHERE trash_path = @trash_path;

-- name: ListMovesOfCopies :many
SELECT * FROM moved_files WHERE copy_id = ANY (@copy_ids::bigint[]) ORDER BY id;

-- name: ListMoves :many
SELECT sqlc.embed(m), coalesce(c.video_id, '')::text AS video_id
FROM moved_files m LEFT JOIN copies c ON c.id = m.copy_id
ORDER BY m.id DESC;
