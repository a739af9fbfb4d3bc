-- name: GetCrawler :one
SELECT * FROM crawlers WHERE id = @id;

-- name: LockCrawler :one
SELECT * FROM crawlers WHERE id = @id FOR UPDATE;

-- name: FindCrawler :one
SELECT * FROM crawlers
WHERE name = @name AND (source = @source OR (origin <> '' AND origin = @origin))
ORDER BY origin = @origin DESC, created_at
LIMIT 1
FOR UPDATE;

-- name: SaveCrawler :exec
INSERT INTO crawlers (id, name, kind, protocol, file_name, origin, source, settings, secrets)
VALUES (@id, @name, @kind, @protocol, @file_name, @origin, @source, @settings, @secrets)
ON CONFLICT (id) DO UPDATE SET
    name = excluded.name, kind = excluded.kind, protocol = excluded.protocol, file_name = excluded.file_name,
    origin = excluded.origin, source = excluded.source, settings = excluded.settings, secrets = excluded.secrets,
    updated_at = now();

-- name: SetCrawlerSchedule :exec
UPDATE crawlers SET schedule = @schedule, updated_at = now() WHERE id = @id;

-- name: DeleteCrawler :exec
DELETE FROM crawlers WHERE id = @id;

-- name: ListCrawlerIDs :many
SELECT id FROM crawlers WHERE id > @after ORDER BY id LIMIT @max_rows;

-- name: ListSchedules :many
SELECT id, schedule FROM crawlers WHERE schedule IS NOT NULL;

-- name: DescribeCrawler :one
SELECT c.id, c.name, c.kind, c.protocol, c.file_name, c.origin, c.settings, c.secrets, c.schedule,
       c.created_at, c.updated_at,
       (SELECT count(*) FROM listings l WHERE l.crawler_id = c.id)::integer AS videos,
       (SELECT count(*) FROM seen s WHERE s.crawler_id = c.id)::integer AS seen
FROM crawlers c WHERE c.id = @id;

-- name: Overview :one
SELECT count(*)::integer AS videos, coalesce(sum(size_bytes), 0)::bigint AS size_bytes,
       (SELECT count(*) FROM crawlers)::integer AS crawlers,
       (SELECT count(*) FROM runs WHERE finished_at IS NULL)::integer AS active_runs
FROM listings;

-- Failed items do not carry a config or cookies that their crawler has given up.
-- name: ClearSecretsOfFailedItems :exec
UPDATE items SET data = without_links(data)
WHERE run_id IN (SELECT id FROM runs WHERE crawler_id = @crawler_id) AND status = 'failed' AND data ? 'masking';
