-- name: PutFingerprint :exec
INSERT INTO fingerprints (video_seq, version, data) VALUES (@video_seq, @version, @data)
ON CONFLICT (video_seq) DO UPDATE SET version = excluded.version, data = excluded.data;

-- name: GetFingerprint :one
SELECT data FROM fingerprints WHERE video_seq = $1;

-- Takes a video's key set, and a few of those whose prints have gone.
-- name: TakeStaleKeySets :many
DELETE FROM fingerprint_key_sets
WHERE id = ANY (ARRAY(
    SELECT own.id FROM fingerprint_key_sets own WHERE own.video_seq = @video_seq::bigint
    UNION ALL
    (SELECT gone.id FROM fingerprint_key_sets gone WHERE gone.video_seq IS NULL ORDER BY gone.video_seq LIMIT @max_gone::integer)))
RETURNING id, keys;

-- name: CreateKeySet :one
INSERT INTO fingerprint_key_sets (video_seq, keys) VALUES (@video_seq::bigint, @keys::bigint[]) RETURNING id;

-- name: NewestKeySet :one
SELECT coalesce(max(id), 0)::integer FROM fingerprint_key_sets;

-- name: ListKeySetsAfter :many
SELECT id, keys FROM fingerprint_key_sets WHERE id > @after::integer ORDER BY id;

-- name: ListVideosOfKeySets :many
SELECT id, video_seq::bigint FROM fingerprint_key_sets WHERE id = ANY (@ids::integer[]) AND video_seq IS NOT NULL;

-- The buckets that the hashes fall in. Those are in order and distinct, so a
-- bucket is read once, for the first of its hashes.
-- name: ListBuckets :many
SELECT bucket.low, bucket.entries
FROM (
    SELECT hash, coalesce(lag(hash) OVER () + 1, 1::bigint << 63) AS floor
    FROM (SELECT unnest(@hashes::bigint[]) AS hash) given
) wanted
CROSS JOIN LATERAL (
    SELECT b.low, b.entries FROM fingerprint_buckets b WHERE b.low BETWEEN wanted.floor AND wanted.hash ORDER BY b.low DESC LIMIT 1
) bucket;

-- name: PutBuckets :exec
INSERT INTO fingerprint_buckets (low, entries)
SELECT unnest(@lows::bigint[]), unnest(@entries::bytea[])
ON CONFLICT (low) DO UPDATE SET entries = excluded.entries;

-- A video's print is always that of its main file.
-- name: GetFingerprintOfFile :one
SELECT f.data FROM videos v JOIN fingerprints f ON f.video_seq = v.seq WHERE v.sha256 = @sha256 AND f.version = @version LIMIT 1;
