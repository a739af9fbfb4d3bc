-- name: GetSeen :one
SELECT v.id AS video_id, coalesce(v.barred, false)::boolean AS barred
FROM seen s LEFT JOIN videos v ON v.id = s.video_id
WHERE s.crawler_id = @crawler_id AND s.source_id = @source_id;

-- name: MarkSeen :exec
INSERT INTO seen (crawler_id, source_id, video_id) VALUES (@crawler_id, @source_id, @video_id)
ON CONFLICT (crawler_id, source_id) DO UPDATE SET video_id = excluded.video_id;

-- name: UnseeVideo :exec
DELETE FROM seen WHERE video_id = @video_id::text;

-- name: AddSeen :execrows
INSERT INTO seen (crawler_id, source_id)
SELECT @crawler_id, unnest(@source_ids::text[])
ON CONFLICT DO NOTHING;

-- name: ForgetSeen :many
DELETE FROM seen WHERE crawler_id = @crawler_id AND source_id = ANY (@source_ids::text[])
RETURNING coalesce(video_id, '')::text;

-- name: ClearSeen :exec
WITH links AS (
    DELETE FROM guessed_ids g WHERE g.crawler_id = @crawler_id
), clips AS (
    DELETE FROM placeholders p WHERE p.crawler_id = @crawler_id
)
DELETE FROM seen WHERE seen.crawler_id = @crawler_id;

-- name: PageSeen :many
SELECT source_id FROM seen
WHERE crawler_id = @crawler_id AND source_id > @after
ORDER BY source_id
LIMIT @max_rows;

-- Failed and filtered items are hidden from the rest of their run, except a link
-- that expired in the round before: that gets one chance to be printed afresh.
-- name: PageSkippedSourceIDs :many
SELECT source_id FROM items
WHERE run_id = @run_id AND source_id > @after AND status IN ('failed', 'skipped')
  AND NOT (reason = 'link_expired' AND attempt = 1 AND round + 1 = @round)
ORDER BY source_id
LIMIT @max_rows;
