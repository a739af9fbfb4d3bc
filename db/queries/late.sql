-- name: MarkResolvedLate :exec
UPDATE items SET link = @link, expiries = 0
WHERE run_id = @run_id AND source_id = @source_id AND (link = '' OR status = 'pending');

-- name: ListUnfinishedLinks :many
SELECT id, attempt, source_id, status, stage, link FROM items
WHERE run_id = @run_id AND status IN ('pending', 'running')
ORDER BY id;

-- name: MoveLink :exec
UPDATE items SET link = @new_state WHERE id = @id AND attempt = @attempt AND link = @old_state;

-- name: ExpireLink :execrows
UPDATE items SET link = 'expired', link_bytes = greatest(link_bytes, @arrived),
    expiries = CASE WHEN @arrived > link_bytes THEN 1 ELSE expiries + 1 END
WHERE id = @id AND attempt = @attempt AND link = 'fresh' AND (@arrived > link_bytes OR expiries < @max_expiries);

-- name: RenewLink :exec
UPDATE items SET link = 'fresh', data = @data
WHERE id = @id AND attempt = @attempt AND link = 'expired' AND status IN ('pending', 'running');

-- name: EndRenewals :exec
UPDATE items SET link = 'final' WHERE run_id = @run_id AND status IN ('pending', 'running') AND link NOT IN ('', 'final');

-- name: SetRoundWaiting :exec
UPDATE rounds SET waiting = @waiting WHERE run_id = @run_id AND number = @number;

-- name: ListSeenAmong :many
SELECT source_id FROM seen WHERE crawler_id = @crawler_id AND source_id = ANY (@source_ids::text[]);

-- As in PageSkippedSourceIDs, a link that expired in the round before gets one more chance.
-- name: ListQueuedAmong :many
SELECT source_id, status FROM items
WHERE run_id = @run_id AND source_id = ANY (@source_ids::text[])
  AND NOT (reason = 'link_expired' AND attempt = 1 AND round + 1 = @round);

-- name: ListFailedLateIDs :many
SELECT source_id FROM items WHERE run_id = @run_id AND status = 'failed' AND link <> '' ORDER BY id;

-- name: CountNewFailures :one
SELECT count(*)::integer FROM items i
WHERE i.run_id = @run_id AND i.status = 'failed' AND i.reason <> ALL (@except_reasons::text[])
  AND NOT EXISTS (SELECT FROM dead_links d WHERE d.crawler_id = @crawler_id AND d.id_hash = md5(i.source_id));

-- A run with no crawler remembers nothing.
-- name: SaveResolution :exec
INSERT INTO resolutions (crawler_id, candidate, source_id, title, published_at, duration_seconds)
SELECT c.id, @candidate, @source_id, @title, @published_at, @duration_seconds FROM crawlers c WHERE c.id = @crawler_id
ON CONFLICT (crawler_id, candidate) DO UPDATE SET
    source_id = excluded.source_id, title = excluded.title, published_at = excluded.published_at,
    duration_seconds = excluded.duration_seconds, resolved_at = now();

-- name: ListResolutions :many
SELECT * FROM resolutions WHERE crawler_id = @crawler_id AND candidate = ANY (@candidates::text[]);

-- name: ListCandidatesOf :many
SELECT candidate FROM resolutions WHERE crawler_id = @crawler_id AND source_id = ANY (@source_ids::text[]);

-- name: GetBookmark :one
SELECT * FROM bookmarks WHERE crawler_id = @crawler_id;

-- name: SaveBookmark :exec
INSERT INTO bookmarks (crawler_id, terms, candidates, read_at)
SELECT c.id, @terms, @candidates::text[], @read_at FROM crawlers c WHERE c.id = @crawler_id
ON CONFLICT (crawler_id) DO UPDATE SET terms = excluded.terms, candidates = excluded.candidates, read_at = excluded.read_at;
