-- Old runs, but for each crawler's latest and those that a webhook has yet to be
-- told of. A run that has files needs its plan and items to be replayed.
-- name: ListOldRuns :many
SELECT r.id, r.seq, EXISTS (SELECT FROM files f WHERE f.owner_kind = 'run' AND f.owner_id = r.id COLLATE "C") AS has_files
FROM runs r
WHERE r.finished_at < @before::timestamptz AND r.seq > @after
  AND NOT EXISTS (SELECT FROM deliveries d WHERE d.subject_id = r.id)
  AND (NOT EXISTS (SELECT FROM crawlers c WHERE c.id = r.crawler_id)
       OR EXISTS (SELECT FROM runs later WHERE later.crawler_id = r.crawler_id AND later.seq > r.seq AND later.trigger <> 'keep'))
ORDER BY r.seq LIMIT @max_rows;

-- name: PruneLogLines :execrows
DELETE FROM log_lines l
WHERE l.run_id = @run_id AND l.id = ANY (ARRAY(SELECT old.id FROM log_lines old WHERE old.run_id = @run_id LIMIT @max_rows));

-- name: PruneItems :execrows
DELETE FROM items WHERE items.id = ANY (ARRAY(SELECT old.id FROM items old WHERE old.run_id = @run_id LIMIT @max_rows));

-- Its plan and rounds go with it.
-- name: PruneRun :exec
DELETE FROM runs WHERE id = @id;

-- name: PruneJobs :execrows
DELETE FROM jobs WHERE jobs.id = ANY (ARRAY(SELECT old.id FROM jobs old WHERE old.finished_at < @before::timestamptz LIMIT @max_rows));

-- name: GetCrawlerOfVideosRun :one
SELECT crawler_id FROM videos WHERE run_id = @run_id LIMIT 1;
