-- name: NoteItemFile :exec
WITH noted AS (
    UPDATE items SET sha256 = @sha256 WHERE items.id = @id AND attempt = @attempt AND status = 'running'
    RETURNING run_id, source_id
)
UPDATE guessed_ids g SET sha256 = @sha256
FROM noted JOIN runs r ON r.id = noted.run_id
WHERE g.crawler_id = r.crawler_id AND g.source_id = noted.source_id;

-- No row unless every download that led to a video was the same file. The user's
-- own files are no downloads.
-- name: GetOnlyFileOfRun :one
SELECT min(i.sha256)::text AS sha256, max(v.duration_seconds)::double precision AS duration_seconds
FROM items i JOIN videos v ON v.id = i.video_id
WHERE i.run_id = @run_id AND i.sha256 <> '' AND i.status IN ('imported', 'duplicate') AND NOT i.data ? 'own'
HAVING count(DISTINCT i.sha256) = 1;

-- Counts the different ids that have brought a file since the crawler's last
-- run that got another. An item that said it was this short counts as another.
-- name: CountLatestIDsOfFile :one
SELECT count(DISTINCT i.source_id)::integer
FROM runs r JOIN items i ON i.run_id = r.id
WHERE r.crawler_id = @crawler_id AND i.sha256 = @sha256 AND i.status IN ('imported', 'duplicate')
  AND r.seq > coalesce((
      SELECT other.seq FROM runs other
      WHERE other.crawler_id = @crawler_id AND EXISTS (
          SELECT FROM items o
          WHERE o.run_id = other.id AND o.sha256 <> '' AND o.status IN ('imported', 'duplicate')
            AND (o.sha256 <> @sha256 OR (o.data->>'duration_seconds')::double precision <= @longer_than::double precision)
      )
      ORDER BY other.seq DESC LIMIT 1
  ), 0);

-- name: AddPlaceholder :exec
INSERT INTO placeholders (crawler_id, sha256) VALUES (@crawler_id, @sha256) ON CONFLICT DO NOTHING;

-- name: CountPlaceholderItems :one
SELECT count(*)::integer FROM items i
WHERE i.run_id = @run_id AND (
    i.reason = 'placeholder'
    OR i.video_id IS NOT NULL AND i.sha256 IN (SELECT p.sha256 FROM placeholders p WHERE p.crawler_id = @crawler_id)
);

-- An id that has brought a real video since then points at that one, and stays.
-- name: UnseePlaceholders :exec
DELETE FROM seen s
USING placeholders p, runs r, items i
WHERE p.crawler_id = @crawler_id AND r.crawler_id = p.crawler_id AND i.run_id = r.id AND i.sha256 = p.sha256
  AND s.crawler_id = p.crawler_id AND s.source_id = i.source_id AND s.video_id = i.video_id;

-- name: UnseeSharedShortVideos :exec
DELETE FROM seen WHERE seen.crawler_id = @crawler_id AND video_id IN (
    SELECT s.video_id FROM seen s JOIN videos v ON v.id = s.video_id
    WHERE s.crawler_id = @crawler_id AND v.duration_seconds <= @max_seconds
    GROUP BY s.video_id HAVING count(*) > 1
);

-- name: WarnOfRun :exec
UPDATE runs SET warning = @warning WHERE id = @id;
