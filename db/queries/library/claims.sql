-- An id that is no crawler's, as that of an import, makes it the user's claim.
-- name: AddClaim :exec
INSERT INTO claims (video_id, crawler_id, source_id, published_at, doubtful)
SELECT @video_id::text, claimant.id, @source_id::text, sqlc.narg(published_at)::timestamptz, @doubtful::boolean
FROM (SELECT (SELECT c.id FROM crawlers c WHERE c.id = @crawler_id::text) AS id) AS claimant
WHERE NOT EXISTS (
    SELECT FROM claims old
    WHERE old.video_id = @video_id::text AND old.source_id = @source_id::text AND old.crawler_id IS NOT DISTINCT FROM claimant.id);

-- name: IsClaimed :one
SELECT EXISTS (SELECT FROM claims WHERE video_id = @video_id);

-- name: DropClaims :exec
DELETE FROM claims WHERE id = ANY (@ids::bigint[]);

-- With no ids it takes them all.
-- name: MoveClaims :many
UPDATE claims SET video_id = @to_id::text
WHERE video_id = @from_id::text AND (sqlc.narg(ids)::bigint[] IS NULL OR id = ANY (sqlc.narg(ids)::bigint[]))
RETURNING id;

-- name: DoubtPlaceholderClaims :exec
UPDATE claims SET doubtful = true
FROM placeholders p JOIN videos v ON v.sha256 = p.sha256
WHERE p.crawler_id = @crawler_id::text AND claims.crawler_id = @crawler_id::text AND claims.video_id = v.id AND NOT claims.doubtful;

-- name: ListDoubtfulClaims :many
SELECT id, video_id FROM claims WHERE doubtful AND crawler_id = @crawler_id::text AND source_id = @source_id;

-- name: ListRetainingCrawlers :many
SELECT id, settings FROM crawlers
WHERE (@crawler_id::text = '' OR id = @crawler_id) AND settings ?| ARRAY['keep_videos', 'keep_size_bytes', 'keep_days']
ORDER BY id;

-- The unpinned videos that a crawler claims, the latest to be published first.
-- name: ListClaimedVideos :many
SELECT v.id, coalesce(v.metadata->>'title', '')::text AS title,
       (v.size_bytes + (SELECT coalesce(sum(c.size_bytes), 0) FROM copies c WHERE c.video_id = v.id AND c.version))::bigint AS size_bytes,
       array_agg(claims.id)::bigint[] AS claim_ids,
       max(claims.created_at)::timestamptz AS claimed_at,
       (SELECT count(*) FROM claims every WHERE every.video_id = v.id)::integer AS all_claims
FROM claims JOIN videos v ON v.id = claims.video_id
WHERE claims.crawler_id = @crawler_id::text AND v.state = 'ready' AND NOT v.pinned
GROUP BY v.id
ORDER BY coalesce(max(claims.published_at), max(claims.created_at)) DESC, max(claims.id) DESC;
