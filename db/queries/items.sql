-- name: NewItemID :one
SELECT nextval('items_id_seq')::bigint;

-- name: CreateItem :exec
INSERT INTO items (id, run_id, source_id, round, status, reason, message, data, video_id)
VALUES (@id, @run_id, @source_id, @round, @status, @reason, @message, @data, @video_id);

-- name: GetItem :one
SELECT * FROM items WHERE id = @id;

-- name: FindItem :one
SELECT * FROM items WHERE run_id = @run_id AND source_id = @source_id;

-- name: LockRunOfItem :one
SELECT r.crawler_id, r.trigger FROM runs r WHERE r.id = (SELECT i.run_id FROM items i WHERE i.id = @item_id) FOR NO KEY UPDATE;

-- name: RefreshItem :exec
UPDATE items SET data = @data WHERE id = @id;

-- name: RequeueItem :exec
UPDATE items SET data = @data, round = @round, attempt = attempt + 1, status = 'pending', reason = '', message = '', info = NULL
WHERE id = @id;

-- name: NextItems :many
SELECT id, attempt, tick FROM items
WHERE run_id = @run_id AND status = 'pending' AND tick > @after
ORDER BY tick
LIMIT @max_rows;

-- name: StartItem :exec
UPDATE items SET status = 'running', stage = 'download' WHERE id = @id;

-- name: RequeueRunningItems :many
UPDATE items SET status = 'pending', stage = '', video_id = NULL WHERE run_id = @run_id AND status = 'running' RETURNING id;

-- name: ReportItem :exec
UPDATE items SET bytes_done = @bytes_done, bytes_total = @bytes_total, message = @message
WHERE id = @id AND status = 'running' AND stage = 'download';

-- name: NoteItem :exec
UPDATE items SET message = @message WHERE id = @id AND status = 'running';

-- name: AdvanceItem :exec
UPDATE items SET stage = 'fingerprint', info = @info, bytes_done = @size_bytes, bytes_total = @size_bytes, message = ''
WHERE id = @id;

-- name: MatchItem :exec
UPDATE items SET stage = @stage, video_id = @video_id, evidence = @evidence, message = '' WHERE id = @id;

-- Headers may hold cookies, so they are kept only where a retry needs them.
-- name: EndItem :exec
UPDATE items SET status = @status, stage = '', reason = @reason, message = @message, video_id = @video_id,
    data = CASE WHEN @status = 'failed' THEN data ELSE data - '{headers,media_headers,thumbnail_headers}'::text[] END
WHERE id = @id;

-- name: ListUnfinishedItems :many
SELECT * FROM items WHERE run_id = @run_id AND status IN ('pending', 'running');

-- name: ListRunningItems :many
SELECT * FROM items WHERE run_id = @run_id AND status = 'running' ORDER BY tick;

-- name: ListItems :many
SELECT * FROM items
WHERE run_id = @run_id AND id > @after AND (@status::text = '' OR status = @status)
ORDER BY id
LIMIT @max_rows;

-- name: ListEndedItems :many
SELECT * FROM items
WHERE run_id = @run_id AND tick > @after AND status NOT IN ('pending', 'running')
ORDER BY tick
LIMIT @max_rows;

-- name: LockRunsOfVideo :many
SELECT r.id FROM runs r WHERE r.id IN (SELECT i.run_id FROM items i WHERE i.video_id = @video_id::text) ORDER BY r.id FOR NO KEY UPDATE;

-- name: FailItemsOfVideo :exec
UPDATE items SET status = 'failed', reason = @reason, message = @message
WHERE video_id = @video_id::text AND run_id = ANY (@run_ids::text[]) AND status IN ('imported', 'duplicate');

-- name: BeginTry :one
UPDATE items SET lost_tries = lost_tries + 1 WHERE id = @id RETURNING (lost_tries - 1)::integer;

-- name: EndTry :exec
UPDATE items SET lost_tries = 0 WHERE id = @id;
