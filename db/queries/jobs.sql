-- name: CreateJob :one
INSERT INTO jobs (id, request, scheduled, total) VALUES (@id, @request, @scheduled, @total) RETURNING *;

-- name: GetJob :one
SELECT * FROM jobs WHERE id = @id;

-- name: ListJobs :many
SELECT * FROM jobs WHERE seq < @before ORDER BY seq DESC LIMIT @max_rows;

-- name: ListRunningJobs :many
SELECT * FROM jobs WHERE status = 'running' ORDER BY seq;

-- name: CollectedSince :one
SELECT EXISTS (SELECT FROM jobs WHERE request->>'kind' = 'gc' AND request->>'dry_run' IS DISTINCT FROM 'true' AND started_at > @since);

-- name: CountJob :exec
UPDATE jobs SET done = done + sqlc.arg(done), changed = changed + sqlc.arg(changed), size_bytes = size_bytes + sqlc.arg(size_bytes),
                failed = failed + sqlc.arg(failed), pruned_runs = pruned_runs + sqlc.arg(pruned_runs), error = '',
                removed = jsonb_path_query_array(removed || sqlc.arg(removed)::jsonb, '$[0 to 9999]'),
                kept = jsonb_path_query_array(kept || sqlc.arg(kept)::jsonb, '$[0 to 999]'),
                problems = jsonb_path_query_array(problems || sqlc.arg(problems)::jsonb, '$[0 to 999]')
WHERE id = @id;

-- name: MoveJobCursor :exec
UPDATE jobs SET after_kind = @after_kind, after_id = @after_id, after_role = @after_role WHERE id = @id;

-- name: NoteJob :exec
UPDATE jobs SET error = @error WHERE id = @id AND status = 'running';

-- name: FinishJob :exec
UPDATE jobs SET status = @status, error = @error, finished_at = now(),
                total = CASE WHEN @status = 'completed' THEN done ELSE total END
WHERE id = @id AND status = 'running';

-- The files that a job looks at: all that have a lasting owner. Naming a store
-- to move to leaves out what is there already, and the user's own files.
-- name: ListJobFiles :many
SELECT * FROM files f
WHERE (owner_kind, owner_id, role) > (@after_kind::owner_kind, @after_id::text, @after_role::text)
  AND owner_kind NOT IN ('item', 'job')
  AND (@to_store::text = '' OR store NOT IN ('', @to_store::text))
  AND (@from_store::text = '' OR store = @from_store)
  AND (@crawler_id::text = '' OR (owner_kind = 'video' AND EXISTS (
        SELECT FROM videos v WHERE v.id = f.owner_id COLLATE "default" AND v.crawler_id = @crawler_id)))
ORDER BY owner_kind, owner_id, role
LIMIT @max_rows;

-- name: CountJobFiles :one
SELECT count(*)::integer FROM files f
WHERE owner_kind NOT IN ('item', 'job')
  AND (@to_store::text = '' OR store NOT IN ('', @to_store::text))
  AND (@from_store::text = '' OR store = @from_store)
  AND (@crawler_id::text = '' OR (owner_kind = 'video' AND EXISTS (
        SELECT FROM videos v WHERE v.id = f.owner_id COLLATE "default" AND v.crawler_id = @crawler_id)));

-- name: SwitchStore :execrows
UPDATE files SET store = @to_store::text
WHERE key = @key AND store = @from_store::text AND owner_kind NOT IN ('item', 'job');

-- References that work left behind when it was killed or came too late. One
-- with no owner's row is given time, since an item's files precede its row.
-- name: ListAbandonedFiles :many
SELECT f.* FROM files f
LEFT JOIN items i ON f.owner_kind = 'item' AND i.id = CASE WHEN f.owner_kind = 'item' THEN f.owner_id::bigint END
LEFT JOIN jobs j ON f.owner_kind = 'job' AND j.id = f.owner_id COLLATE "default"
WHERE f.owner_kind IN ('item', 'job')
  AND coalesce(i.status NOT IN ('pending', 'running'), j.status <> 'running', f.created_at < @before);
