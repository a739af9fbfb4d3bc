-- name: ListKnownVideos :many
SELECT v.id, (v.state = 'ready')::boolean AS listed FROM videos v WHERE v.id = ANY (@ids::text[])
UNION ALL
SELECT e.id, false FROM erased_videos e WHERE e.id = ANY (@ids::text[]);
