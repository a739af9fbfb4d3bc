-- name: PutFingerprint :exec
-- One statement, so that a print and its keys change together with or without
-- a transaction.
WITH print AS (
    INSERT INTO fingerprints (video_seq, version, data)
    VALUES (@video_seq, @version, @data)
    ON CONFLICT (video_seq) DO UPDATE SET version = excluded.version, data = excluded.data
), stale AS (
    DELETE FROM fingerprint_keys k
    WHERE k.video_seq = @video_seq AND k.hash <> ALL (@hashes::bigint[])
)
INSERT INTO fingerprint_keys (hash, video_seq)
SELECT unnest(@hashes::bigint[]), @video_seq
ON CONFLICT DO NOTHING;

-- name: DeleteFingerprint :exec
DELETE FROM fingerprints WHERE video_seq = $1;

-- name: GetFingerprint :one
SELECT data FROM fingerprints WHERE video_seq = $1;

-- name: NearFingerprints :many
-- Reads up to 6 keys on each side of every probe that share its first 19 bits,
-- so the work is bounded however large the library is and however common a
-- hash. Each key within 9 bits of a probe adds to its video's score, the closer
-- the more.
SELECT hit.video_seq
FROM (
    SELECT near.video_seq, min(bit_count((near.hash # probe.hash)::bit(64))) AS distance
    FROM (SELECT unnest(@probes::bigint[]) AS hash) probe
    CROSS JOIN LATERAL (
        (SELECT k.hash, k.video_seq FROM fingerprint_keys k
         WHERE k.hash >= probe.hash AND k.hash <= probe.hash | ((1::bigint << 45) - 1)
         ORDER BY k.hash, k.video_seq LIMIT 6)
        UNION ALL
        (SELECT k.hash, k.video_seq FROM fingerprint_keys k
         WHERE k.hash < probe.hash AND k.hash >= probe.hash >> 45 << 45
         ORDER BY k.hash DESC, k.video_seq DESC LIMIT 6)
    ) near
    WHERE bit_count((near.hash # probe.hash)::bit(64)) <= 9
    GROUP BY near.video_seq, near.hash
) hit
GROUP BY hit.video_seq
ORDER BY sum((10 - hit.distance) * (10 - hit.distance)) DESC, hit.video_seq
LIMIT @max_videos::integer;
