-- The WARCs and indexes of pages that a run's revisit records may refer to.
-- name: ListEarlierArchiveFiles :many
SELECT f.* FROM files f
WHERE f.owner_kind = 'run' AND f.role LIKE 'reelin-%' AND f.role NOT LIKE '%-media%' AND f.role NOT LIKE '%-crawl.%'
  AND f.owner_id IN (
    SELECT earlier.id FROM runs this
    JOIN runs earlier ON earlier.crawler_id = this.crawler_id AND earlier.seq < this.seq
    WHERE this.id = @run_id
    ORDER BY earlier.seq DESC LIMIT @runs::integer
  )
ORDER BY f.role;

-- The crawler's seen list as it stood when the run began.
-- name: ListSeenBeforeRun :many
SELECT seen.source_id FROM runs this JOIN seen ON seen.crawler_id = this.crawler_id
WHERE this.id = @run_id AND NOT EXISTS (
    SELECT FROM runs since JOIN items ON items.run_id = since.id
    WHERE since.crawler_id = this.crawler_id AND since.seq >= this.seq
      AND items.source_id = seen.source_id AND items.reason <> 'seen_before'
);

-- name: ListItemData :many
SELECT data FROM items WHERE run_id = @run_id ORDER BY id LIMIT @most::integer;

-- name: ListRunsWithFiles :many
SELECT id FROM runs
WHERE crawler_id = @crawler_id AND EXISTS (SELECT FROM files WHERE owner_kind = 'run' AND owner_id = runs.id);
