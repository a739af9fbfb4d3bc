-- The jobs that go through the library's videos. Those that remake prints leave
-- out the videos whose print has the given version or a later one.

-- name: CountJobVideos :one
SELECT count(*)::integer FROM videos v LEFT JOIN fingerprints f ON f.video_seq = v.seq
WHERE v.state IN ('catalogued', 'ready') AND coalesce(f.version, 0) < @below_version::integer;

-- name: NextJobVideo :one
SELECT v.id, v.seq, coalesce(f.version, 0)::integer AS print_version
FROM videos v LEFT JOIN fingerprints f ON f.video_seq = v.seq
WHERE v.seq > @after AND v.state IN ('catalogued', 'ready') AND coalesce(f.version, 0) < @below_version::integer
ORDER BY v.seq LIMIT 1;

-- name: PassJobVideo :exec
UPDATE jobs SET after_video = @after_video, merged = merged + sqlc.arg(merged), flagged = flagged + sqlc.arg(flagged),
                pairs = CASE WHEN sqlc.arg(merged) + sqlc.arg(flagged) = 0 THEN pairs
                             ELSE jsonb_path_query_array(pairs || sqlc.arg(pairs)::jsonb, '$[0 to 999]') END
WHERE id = @id;

-- name: GetNewestJob :one
SELECT * FROM jobs WHERE request->>'kind' = @kind::text ORDER BY seq DESC LIMIT 1;

-- name: CarryOnJob :one
UPDATE jobs SET after_video = earlier.after_video, total = greatest(earlier.total, jobs.total), done = earlier.done, changed = earlier.changed,
                failed = earlier.failed, problems = earlier.problems, merged = earlier.merged, flagged = earlier.flagged, pairs = earlier.pairs
FROM jobs earlier
WHERE jobs.id = @id AND earlier.id = @earlier_id
RETURNING jobs.*;
