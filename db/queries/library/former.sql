-- name: ListKnownVideos :many
SELECT known.id, known.listed, EXISTS (SELECT FROM reimported_videos r WHERE r.id = known.id) AS reimported
FROM (
    SELECT v.id, (v.state = 'ready')::boolean AS listed FROM videos v WHERE v.id = ANY (@ids::text[])
    UNION ALL
    SELECT e.id, false FROM erased_videos e WHERE e.id = ANY (@ids::text[])
) known;
