-- name: IsSeen :one
SELECT EXISTS (SELECT FROM seen WHERE crawler_id = @crawler_id AND source_id = @source_id);

-- name: AddSeen :execrows
INSERT INTO seen (crawler_id, source_id)
SELECT @crawler_id, unnest(@source_ids::text[])
ON CONFLICT DO NOTHING;

-- name: ForgetSeen :execrows
DELETE FROM seen WHERE crawler_id = @crawler_id AND source_id = ANY (@source_ids::text[]);

-- name: ClearSeen :exec
DELETE FROM seen WHERE crawler_id = @crawler_id;

-- name: PageSeen :many
SELECT source_id FROM seen
WHERE crawler_id = @crawler_id AND source_id > @after
ORDER BY source_id
LIMIT @max_rows;
