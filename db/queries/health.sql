-- name: SetRunSight :exec
UPDATE runs SET sight = @sight WHERE id = @id;

-- No row for a crawler that has been removed.
-- name: GetHealth :one
SELECT coalesce(h.state, 'ok')::text AS state, coalesce(h.reason, '')::text AS reason, coalesce(h.run_id, '')::text AS run_id,
       coalesce(h.since, c.created_at)::timestamptz AS since,
       (coalesce(h.has_found, false) OR EXISTS (SELECT FROM seen s WHERE s.crawler_id = c.id COLLATE "C"))::boolean AS has_found
FROM crawlers c LEFT JOIN crawler_health h ON h.crawler_id = c.id
WHERE c.id = @crawler_id;

-- name: SetHealth :exec
INSERT INTO crawler_health AS h (crawler_id, state, reason, run_id, has_found) VALUES (@crawler_id, @state, @reason, @run_id, @has_found)
ON CONFLICT (crawler_id) DO UPDATE SET
    state = excluded.state, reason = excluded.reason, run_id = excluded.run_id, has_found = excluded.has_found,
    since = CASE WHEN h.state = excluded.state THEN h.since ELSE now() END;

-- A placeholder that was taken for a video counts as the failure that it is.
-- name: TallyItemsForHealth :many
SELECT i.status, i.reason,
       EXISTS (SELECT FROM placeholders p WHERE p.crawler_id = @crawler_id::text AND p.sha256 = i.sha256) AS placeholder,
       EXISTS (SELECT FROM dead_links d WHERE d.crawler_id = @crawler_id::text AND d.id_hash = md5(i.source_id)) AS dead_before,
       count(*)::integer AS items
FROM items i WHERE i.run_id = @run_id
GROUP BY 1, 2, 3, 4;

-- name: NoteDeadLinks :exec
WITH alive AS (
    DELETE FROM dead_links d USING items i
    WHERE d.crawler_id = @crawler_id AND i.run_id = @run_id AND i.status IN ('imported', 'duplicate') AND d.id_hash = md5(i.source_id)
)
INSERT INTO dead_links (crawler_id, id_hash)
SELECT @crawler_id, md5(f.source_id) FROM items f WHERE f.run_id = @run_id AND f.status = 'failed' AND f.reason <> 'filtered'
ON CONFLICT DO NOTHING;

-- name: ListCrawlerMetrics :many
SELECT c.id, coalesce(h.state, 'ok')::text AS state, coalesce(h.since, c.created_at)::timestamptz AS since,
       (SELECT count(*) FROM listings l WHERE l.crawler_id = c.id)::integer AS videos,
       EXISTS (SELECT FROM runs r WHERE r.crawler_id = c.id AND r.finished_at IS NULL) AS running
FROM crawlers c LEFT JOIN crawler_health h ON h.crawler_id = c.id
ORDER BY c.id;

-- name: ListLastCrawls :many
SELECT r.* FROM crawlers c JOIN runs r ON r.seq = (
    SELECT max(last.seq) FROM runs last
    WHERE last.crawler_id = c.id AND last.finished_at IS NOT NULL AND last.trigger IN ('manual', 'schedule')
);

-- name: ListUnhealthyCrawlers :many
SELECT h.*, c.name FROM crawler_health h JOIN crawlers c ON c.id = h.crawler_id
WHERE h.state <> 'ok'
ORDER BY h.state = 'broken' DESC, h.since DESC
LIMIT @max_rows;

-- name: HasSeen :one
SELECT EXISTS (SELECT FROM seen WHERE crawler_id = @crawler_id);
