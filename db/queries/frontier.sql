-- name: OpenCrawl :one
INSERT INTO crawls (run_id, crawler_id, recipe) VALUES (@run_id, @crawler_id, @recipe)
ON CONFLICT (run_id) DO UPDATE SET run_id = excluded.run_id
RETURNING *;

-- name: CommitFrontier :one
SELECT commit_frontier(
    @crawl::integer, @keys::uuid[], @hosts::text[], @vias::uuid[], @requests::bytea[], @done::uuid[], @results::bytea[]
)::uuid[];

-- name: ListFrontierHosts :many
SELECT DISTINCT host FROM frontier WHERE crawl = @crawl AND result IS NULL;

-- name: NextInFrontier :many
SELECT id, request FROM frontier
WHERE crawl = @crawl AND host = @host AND id > @after AND result IS NULL
ORDER BY id
LIMIT @max_rows;

-- name: GetFromFrontier :one
SELECT request, result FROM frontier WHERE key = @key;

-- name: PageFrontier :many
SELECT id, request, result FROM frontier WHERE crawl = @crawl AND id > @after ORDER BY id LIMIT @max_rows;

-- name: AddCrawlSeeds :execrows
INSERT INTO crawl_seeds (crawl, url) SELECT @crawl, unnest(@urls::text[]) ON CONFLICT DO NOTHING;

-- name: ListCrawlSeeds :many
SELECT id, url FROM crawl_seeds WHERE crawl = @crawl AND id > @after ORDER BY id;

-- name: NoteFind :exec
INSERT INTO crawl_finds (crawl, source_id, key) VALUES (@crawl, @source_id, @key)
ON CONFLICT (crawl, source_id) DO UPDATE SET key = excluded.key;

-- name: ReopenExpiredFinds :many
WITH expired AS (
    SELECT f.source_id, f.key FROM items i
    JOIN crawl_finds f ON f.crawl = @crawl AND f.source_id = i.source_id
    WHERE i.run_id = @run_id AND i.reason = 'link_expired' AND i.attempt = 1 AND i.round + 1 = @round
), reopened AS (
    UPDATE frontier SET result = NULL WHERE key IN (SELECT key FROM expired)
)
SELECT source_id FROM expired;

-- name: AddCrawlLine :exec
INSERT INTO crawl_lines (key, crawl, file, line) VALUES (@key, @crawl, @file, @line)
ON CONFLICT (key) DO UPDATE SET line = excluded.line;

-- name: PageCrawlLines :many
SELECT id, line FROM crawl_lines WHERE crawl = @crawl AND file = @file AND id > @after ORDER BY id LIMIT @max_rows;

-- name: NameSource :one
WITH chosen AS (
    SELECT coalesce(
        (SELECT n.source_id FROM source_names n WHERE n.key = ANY (@asks::uuid[]) ORDER BY array_position(@asks::uuid[], n.key) LIMIT 1),
        @proposed::text
    ) AS source_id
), noted AS (
    INSERT INTO source_names (key, crawler_id, source_id)
    SELECT unnest(@answers::uuid[]), @crawler_id, source_id FROM chosen
    ON CONFLICT DO NOTHING
)
SELECT source_id::text FROM chosen;

-- name: NoteDetailPage :exec
INSERT INTO detail_pages (crawler_id, page, source_id) VALUES (@crawler_id, @page, @source_id) ON CONFLICT DO NOTHING;

-- A video that other pages have too, such as a "please sign in" clip, says
-- nothing of what this page is for.
-- name: IsSeenDetailPage :one
SELECT coalesce(
    bool_and(EXISTS (SELECT FROM seen s WHERE s.crawler_id = d.crawler_id AND s.source_id = d.source_id))
    AND bool_or(NOT EXISTS (SELECT FROM detail_pages o WHERE o.crawler_id = d.crawler_id AND o.source_id = d.source_id AND o.page <> d.page)),
    false
)::boolean
FROM detail_pages d WHERE d.page = @page AND d.crawler_id = @crawler_id;

-- name: PageLeads :many
SELECT key, request FROM leads WHERE crawler_id = @crawler_id AND recipe = @recipe AND key > @after ORDER BY key LIMIT @max_rows;

-- name: ListEndedCrawls :many
SELECT * FROM crawls c WHERE NOT EXISTS (SELECT FROM runs r WHERE r.id = c.run_id AND r.finished_at IS NULL) ORDER BY id;

-- name: DropOtherLeads :exec
DELETE FROM leads WHERE crawler_id = @crawler_id AND recipe <> @recipe;

-- Removes some of a crawl's requests, and keeps those that are leads.
-- name: ClearFrontier :one
WITH cleared AS (
    DELETE FROM frontier WHERE key = ANY (ARRAY(SELECT f.key FROM frontier f WHERE f.crawl = @crawl ORDER BY f.id LIMIT @max_rows))
    RETURNING via, request
), kept AS (
    INSERT INTO leads (crawler_id, recipe, key, request)
    SELECT d.crawler_id, @recipe, md5(cleared.request)::uuid, cleared.request
    FROM cleared JOIN detail_pages d ON d.page = cleared.via AND d.crawler_id = @crawler_id
    ON CONFLICT DO NOTHING
)
SELECT count(*)::integer FROM cleared;

-- name: DeleteCrawl :exec
DELETE FROM crawls WHERE id = @id;

-- name: ListDetailPages :many
SELECT page FROM detail_pages WHERE crawler_id = @crawler_id;
