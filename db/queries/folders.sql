-- name: ListFolderCrawlerIDs :many
SELECT id FROM crawlers WHERE kind = 'folder' ORDER BY id;

-- For a run that a schedule started: the files that were no use in the crawler's
-- runs of the last week, unless its settings have changed since. Oldest first.
-- name: ListRefusedFiles :many
SELECT i.source_id, i.reason, i.message,
       coalesce(i.data->'own'->>'stamp', '')::text AS stamp, coalesce(i.data->'own'->>'sidecar_stamp', '')::text AS sidecar_stamp
FROM runs this
JOIN crawlers c ON c.id = this.crawler_id
JOIN runs r ON r.crawler_id = c.id AND r.started_at > greatest(c.updated_at, now() - interval '7 days')
JOIN items i ON i.run_id = r.id
WHERE this.id = @run_id AND this.trigger = 'schedule' AND r.failed + r.skipped > 0
  AND (i.reason = 'filtered' OR i.sha256 <> '' AND i.reason IN ('not_a_video', 'incomplete', 'drm'))
ORDER BY i.id;
