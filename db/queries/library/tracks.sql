-- What is there stays, unless it is only a problem or the user has changed their own file.
-- name: SaveTrack :exec
INSERT INTO tracks AS old (file_sha256, kind, origin, language, label, forced, ordinal, content, content_sha256, problem)
VALUES (@file_sha256, @kind, @origin, @language, @label, @forced, @ordinal, @content, @content_sha256, @problem)
ON CONFLICT (file_sha256, kind, origin, language, label, forced, ordinal) DO UPDATE
SET content = excluded.content, content_sha256 = excluded.content_sha256, problem = excluded.problem
WHERE old.problem <> '' OR (old.origin = 'sidecar' AND excluded.problem = '' AND old.content_sha256 <> excluded.content_sha256);

-- name: TouchTracks :exec
UPDATE tracks SET saved_at = now() WHERE file_sha256 = @file_sha256;

-- name: GetKeyframes :one
SELECT content FROM tracks WHERE file_sha256 = @file_sha256 AND kind = 'keyframes';

-- The main file's come first, then those of the longest copy. Within a file, the user's own come first.
-- name: ListTracks :many
SELECT f.video_id::text AS video_id, f.is_main::boolean AS is_main, f.offset_seconds::float8 AS offset_seconds, f.speed::float8 AS speed,
       t.file_sha256, t.kind, t.origin, t.language, t.label, t.forced, t.ordinal, t.content_sha256, t.problem,
       (CASE t.kind WHEN 'chapters' THEN t.content ELSE '' END)::text AS chapters
FROM (
    SELECT v.id AS video_id, v.sha256, true AS is_main, 0::float8 AS seconds, 0::float8 AS offset_seconds, 1::float8 AS speed
    FROM videos v WHERE v.id = ANY (@video_ids::text[])
    UNION ALL
    (SELECT DISTINCT ON (c.video_id, c.sha256) c.video_id, c.sha256, false, round((c.info->>'duration')::float8),
            (c.evidence->>'offset_seconds')::float8, coalesce(nullif((c.evidence->>'speed')::float8, 0), 1)
     FROM copies c JOIN videos v ON v.id = c.video_id AND v.sha256 <> c.sha256
     WHERE c.video_id = ANY (@video_ids::text[]) AND c.state = 'merged'
     ORDER BY c.video_id, c.sha256, c.id)
) AS f
JOIN tracks t ON t.file_sha256 = f.sha256 AND t.kind <> 'keyframes'
ORDER BY f.video_id, f.is_main DESC, f.seconds DESC, t.file_sha256,
         array_position('{sidecar,site,embedded}', t.origin), t.language, t.forced, t.label, t.ordinal;

-- name: GetSubtitleText :one
SELECT content FROM tracks WHERE file_sha256 = @file_sha256 AND content_sha256 = @content_sha256 LIMIT 1;

-- name: DropUnusedTracks :execrows
DELETE FROM tracks t
WHERE t.saved_at < @before
  AND NOT EXISTS (SELECT FROM videos v WHERE v.sha256 = t.file_sha256 AND v.state <> 'deleted')
  AND NOT EXISTS (SELECT FROM copies c JOIN videos v ON v.id = c.video_id AND v.state <> 'deleted' WHERE c.sha256 = t.file_sha256)
  AND t.file_sha256 NOT IN (SELECT f.sha256 FROM files f WHERE f.owner_kind = 'item');
