-- name: CreateCopy :one
INSERT INTO copies (video_id, other_video_id, kind, state, crawler_id, data, sha256, size_bytes, info, evidence, held_until)
VALUES (@video_id, @other_video_id, @kind, @state, @crawler_id, @data, @sha256, @size_bytes, @info, @evidence, @held_until)
RETURNING id;

-- name: GetCopy :one
SELECT * FROM copies WHERE id = @id;

-- name: GetMergedCopyByHash :one
SELECT * FROM copies WHERE sha256 = @sha256 AND state = 'merged' ORDER BY id LIMIT 1;

-- name: ListCopies :many
SELECT c.* FROM copies c
JOIN videos v ON v.id = c.video_id AND v.state = 'ready'
LEFT JOIN videos o ON o.id = c.other_video_id
WHERE c.id < @before
  AND (o.id IS NULL OR o.state = 'ready')
  AND (@state::text = '' OR c.state = @state)
  AND (@video_id::text = '' OR c.video_id = @video_id OR c.other_video_id = @video_id)
ORDER BY c.id DESC
LIMIT @max_rows;

-- name: CountFlagged :one
SELECT count(*)::integer FROM copies c
JOIN videos v ON v.id = c.video_id AND v.state = 'ready'
JOIN videos o ON o.id = c.other_video_id AND o.state = 'ready'
WHERE c.state = 'flagged';

-- name: IsFlagged :one
SELECT EXISTS (SELECT FROM copies WHERE other_video_id = @video_id::text AND state = 'flagged');

-- name: KeepFlaggedCopy :exec
UPDATE copies SET state = 'kept' WHERE id = @id;

-- A merged file that becomes a video after all is remembered as one of a pair.
-- name: KeepMergedCopies :many
UPDATE copies SET state = 'kept', other_video_id = @video_id::text, held_until = NULL
WHERE sha256 = @sha256 AND state = 'merged' AND video_id <> @video_id::text
RETURNING id;

-- name: MergeCopy :exec
UPDATE copies SET video_id = @video_id, other_video_id = NULL, kind = 'perceptual', state = 'merged', crawler_id = @crawler_id,
                  data = @data, sha256 = @sha256, size_bytes = @size_bytes, info = @info, evidence = @evidence,
                  held_until = @held_until
WHERE id = @id;

-- The copies of a file that gives way become copies of the video that stays.
-- name: RepointCopies :exec
UPDATE copies SET
    video_id = @to_id::text,
    kind = 'perceptual',
    evidence = evidence || jsonb_build_object(
        'offset_seconds', (evidence->>'offset_seconds')::float8 + @shift::float8,
        'explanation', 'A copy of a file that was merged into this video.')
WHERE video_id = @from_id::text AND state = 'merged';

-- name: EndHoldsOfVideo :many
UPDATE copies SET held_until = NULL WHERE video_id = @video_id AND held_until IS NOT NULL RETURNING id;
