-- name: AreKeptApart :one
WITH RECURSIVE family AS (
    SELECT v.id, v.id AS survivor FROM videos v WHERE v.id IN (@a::text, @b::text)
    UNION ALL
    SELECT merged.id, family.survivor FROM videos merged JOIN family ON merged.merged_into = family.id
)
SELECT EXISTS (
    SELECT FROM copies c
    JOIN family one ON one.id = c.video_id
    JOIN family other ON other.id = c.other_video_id AND other.survivor <> one.survivor
    WHERE c.state = 'kept');

-- name: GetFlagBetween :one
SELECT * FROM copies
WHERE state = 'flagged' AND ((video_id = @a::text AND other_video_id = @b::text) OR (video_id = @b::text AND other_video_id = @a::text))
ORDER BY id LIMIT 1;

-- name: SetEvidence :exec
UPDATE copies SET evidence = @evidence WHERE id = @id;

-- name: ListPairsOf :many
SELECT id, video_id, evidence FROM copies WHERE state <> 'merged' AND (video_id = @video_id::text OR other_video_id = @video_id::text);
