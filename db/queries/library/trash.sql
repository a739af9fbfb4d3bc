-- What was last put in the trash comes first.
-- name: ListTrash :many
SELECT * FROM trash
WHERE (held_until, id) < (@before::timestamptz, @before_id::text)
ORDER BY held_until DESC, id DESC
LIMIT @max_rows;

-- name: SumTrash :one
SELECT count(*)::integer AS count, coalesce(sum(size_bytes), 0)::bigint AS size_bytes FROM trash;
