-- name: ListUnfinishedRuns :many
SELECT * FROM runs WHERE finished_at IS NULL ORDER BY seq;

-- name: SetRunWorkflow :exec
UPDATE runs SET workflow_id = @workflow_id, workflow_execution = @workflow_execution, workflow_version = @workflow_version
WHERE id = @id;

-- name: SetRunWaiting :exec
UPDATE runs SET waiting = @waiting WHERE id = @id AND waiting <> @waiting AND finished_at IS NULL;

-- name: ListItemTitles :many
SELECT id, coalesce(nullif(data ->> 'title', ''), source_id)::text AS title FROM items WHERE id = ANY (@ids::bigint[]);

-- name: GetItemResult :one
SELECT i.reason, i.message, i.video_id, r.imported, r.duplicates, r.failed
FROM items i JOIN runs r ON r.id = i.run_id WHERE i.id = @id;

-- name: CountUnfinishedItems :one
SELECT count(*)::integer FROM items WHERE run_id = @run_id AND status IN ('pending', 'running');

-- name: AnnounceWorker :exec
WITH gone AS (DELETE FROM workers WHERE workers.id <> @id AND seen_at < now() - interval '1 day')
INSERT INTO workers (id, kinds, items) VALUES (@id, @kinds, @items)
ON CONFLICT (id) DO UPDATE SET kinds = excluded.kinds, items = excluded.items, seen_at = now();

-- name: RemoveWorker :exec
DELETE FROM workers WHERE id = @id;

-- name: SumWorkerItems :one
SELECT coalesce(sum(items), 0)::integer FROM workers WHERE seen_at > now() - make_interval(secs => @seconds::float8);

-- name: ListWorkerKinds :many
SELECT DISTINCT unnest(kinds)::text FROM workers WHERE seen_at > now() - make_interval(secs => @seconds::float8);

-- A scan that has only just been asked for may not have its workflow yet.
-- name: ListRunningScans :many
SELECT id, total FROM scans WHERE status = 'running' AND requested_at < now() - interval '10 seconds';

-- name: FailScan :exec
UPDATE scans SET status = 'failed', error = @error, finished_at = now() WHERE id = @id AND status = 'running';
