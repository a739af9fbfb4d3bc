-- name: CreateCopy :one
INSERT INTO copies (video_id, other_video_id, kind, state, crawler_id, data, sha256, size_bytes, info, evidence)
VALUES (@video_id, @other_video_id, @kind, @state, @crawler_id, @data, @sha256, @size_bytes, @info, @evidence)
RETURNING *;

-- name: GetCopy :one
SELECT * FROM copies WHERE id = @id;

-- name: GetCopyOfFormerVideo :one
SELECT * FROM copies WHERE former_video_id = @video_id::text;

-- name: DropCopy :exec
DELETE FROM copies WHERE id = @id;

-- Of one video's copies with the same bytes, the one that says most comes first.
-- name: ListMergedCopiesByHash :many
SELECT DISTINCT ON (video_id) * FROM copies WHERE sha256 = @sha256 AND state = 'merged'
ORDER BY video_id, version DESC, held_until DESC NULLS LAST, id DESC;

-- name: FindCopyBySource :one
SELECT * FROM copies
WHERE video_id = @video_id AND state = 'merged' AND crawler_id = @crawler_id AND data->>'source_id' = @source_id::text
ORDER BY id DESC LIMIT 1;

-- name: ListVersions :many
SELECT * FROM copies WHERE video_id = ANY (@video_ids::text[]) AND version ORDER BY id;

-- A video's merged copies that have a file, versions first.
-- name: ListCopiesWithFiles :many
SELECT c.* FROM copies c
WHERE c.video_id = @video_id AND c.state = 'merged'
  AND EXISTS (SELECT FROM files f WHERE f.owner_kind = 'copy' AND f.owner_id = c.id::text COLLATE "C")
ORDER BY c.version DESC, c.id;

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
SELECT EXISTS (
    SELECT FROM copies c JOIN videos v ON v.id = c.video_id AND v.state NOT IN ('trashed', 'deleted', 'merged')
    WHERE c.other_video_id = @video_id::text AND c.state = 'flagged');

-- name: SetCopyFate :exec
UPDATE copies SET version = @version, covered_by = @covered_by, by_policy = @by_policy, note = @note, held_until = @held_until
WHERE id = @id;

-- name: EndHold :exec
UPDATE copies SET version = false, held_until = NULL WHERE id = @id;

-- What a file was kept instead of, the file that takes its place is now.
-- name: PassCover :exec
UPDATE copies SET covered_by = @to_hash WHERE video_id = @video_id AND covered_by = @from_hash;

-- Records that the copy and the video are two videos.
-- name: KeepCopy :exec
UPDATE copies SET state = 'kept', other_video_id = @other_video_id::text, version = false, held_until = NULL, covered_by = '', note = '',
                  former_video_id = NULL
WHERE id = @id;

-- name: MergePair :one
UPDATE copies SET video_id = @video_id, other_video_id = NULL, kind = 'perceptual', state = 'merged', crawler_id = @crawler_id,
                  data = @data, sha256 = @sha256, size_bytes = @size_bytes, info = @info, evidence = @evidence,
                  former_video_id = @former_video_id
WHERE id = @id
RETURNING *;

-- Gives merged copies to another video, or to the same one with another main
-- file. With no ids it takes them all. A copy is exact only of the main file.
-- A time in the old main file, times speed, plus shift, is that time in the new.
-- name: MoveCopies :many
UPDATE copies SET
    video_id = @to_id::text,
    kind = CASE WHEN sha256 = @main_hash::text THEN 'exact' ELSE 'perceptual' END,
    evidence = (evidence - 'stretches') || jsonb_build_object(
        'offset_seconds', coalesce((evidence->>'offset_seconds')::float8, 0) * sqlc.arg(speed)::float8 + sqlc.arg(shift)::float8,
        'speed', coalesce((evidence->>'speed')::float8, 1) * sqlc.arg(speed)::float8,
        'explanation', CASE
            WHEN sha256 = @main_hash::text THEN 'The same file, byte for byte.'
            WHEN kind = 'exact' THEN 'The same file as another copy of this video.'
            ELSE evidence->>'explanation' END)
WHERE video_id = @from_id::text AND state = 'merged' AND (sqlc.narg(ids)::bigint[] IS NULL OR id = ANY (sqlc.narg(ids)::bigint[]))
RETURNING id;

-- A merged file that becomes a video after all is remembered as one of a pair.
-- A version stays one, unless it is that very copy which has become the video.
-- Even then a video in the trash keeps it, so that it can come back whole.
-- name: KeepCopiesByHash :many
UPDATE copies SET state = 'kept', other_video_id = @video_id::text, version = false, held_until = NULL, covered_by = '', note = ''
WHERE copies.sha256 = @sha256 AND copies.state = 'merged' AND video_id <> @video_id::text AND former_video_id IS NULL
  AND (NOT version OR (copies.crawler_id = @crawler_id AND data->>'source_id' = @source_id::text AND EXISTS (
        SELECT FROM videos v WHERE v.id = copies.video_id AND v.held_until IS NULL)))
RETURNING id;

-- The user's files that have not been ranked against what their videos keep now.
-- name: ListUnrankedInPlace :many
SELECT c.id FROM copies c
JOIN videos v ON v.id = c.video_id AND v.state = 'ready'
JOIN files f ON f.owner_kind = 'copy' AND f.owner_id = c.id::text COLLATE "C" AND f.store = ''
WHERE c.state = 'merged' AND c.covered_by = '' AND NOT c.version AND NOT c.by_policy
ORDER BY c.id;
