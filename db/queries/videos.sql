-- name: ClaimVideo :one
INSERT INTO videos (id, state, item_id, run_id, crawler_id, source_id, sha256, size_bytes, duration_seconds, height, info,
                    title, author, tags, category, description, detail_url, published_at, quality, sort_title, terms)
VALUES (@id, 'claimed', @item_id, @run_id, @crawler_id, @source_id, @sha256, @size_bytes, @duration_seconds, @height, @info,
        @title, @author, @tags, @category, @description, @detail_url, @published_at, @quality, @sort_title,
        array_to_tsvector(@terms::text[]))
RETURNING *;

-- name: GetVideo :one
SELECT * FROM videos WHERE id = @id;

-- name: GetVideos :many
SELECT * FROM videos WHERE id = ANY (@ids::text[]);

-- name: GetVideosBySeq :many
SELECT * FROM videos WHERE seq = ANY (@seqs::bigint[]);

-- name: GetVideoByHash :one
SELECT * FROM videos WHERE sha256 = @sha256;

-- name: GetClaim :one
SELECT * FROM videos WHERE item_id = @item_id AND state IN ('claimed', 'indexed');

-- name: DropClaim :exec
DELETE FROM videos WHERE item_id = @item_id AND state IN ('claimed', 'indexed');

-- name: DropVideo :exec
DELETE FROM videos WHERE id = @id;

-- name: SetVideoState :exec
UPDATE videos SET state = @state WHERE id = @id;

-- name: ShowVideo :exec
UPDATE videos SET state = 'ready', tiles = @tiles WHERE id = @id;

-- name: SwapVideoFile :exec
UPDATE videos SET sha256 = @sha256, size_bytes = @size_bytes, duration_seconds = @duration_seconds, height = @height,
                  info = @info, tiles = @tiles, quality = @quality
WHERE id = @id;

-- name: EditVideo :exec
UPDATE videos SET title = @title, author = @author, tags = @tags, category = @category, description = @description,
                  pinned = @pinned, sort_title = @sort_title, terms = array_to_tsvector(@terms::text[])
WHERE id = @id;

-- name: ListCatalogued :many
SELECT id, (count(*) OVER ())::integer AS total FROM videos WHERE state = 'catalogued' ORDER BY seq LIMIT @max_rows;

-- With "=" and an order by seq alone, Postgres may walk all newer videos to
-- reach an old crawler's. As written, only videos_by_crawler has the order.
-- name: ListNewestOfCrawlers :many
SELECT v.crawler_id, v.id, v.title
FROM unnest(@crawler_ids::text[]) AS c (id), LATERAL (
    SELECT crawler_id, id, title, seq FROM videos
    WHERE crawler_id BETWEEN c.id AND c.id AND state = 'ready'
    ORDER BY crawler_id DESC, seq DESC
    LIMIT @each::integer
) AS v
ORDER BY v.seq DESC;

-- Run after PlanForArguments: each CASE and each unused filter then folds away.
-- With walk > 0 it looks at only that many videos past the cursor, and returns
-- the last of them even if it is no hit, to show that the library goes on.
-- name: SearchListings :many
WITH judged AS NOT MATERIALIZED (
    SELECT seq, sort_title, duration_seconds, size_bytes, (
            (@query::text = '' OR terms @@ (@query::text)::tsquery)
        AND (@crawler_id::text = '' OR crawler_id = @crawler_id)
        AND (@tag::text = '' OR tags @> ARRAY[@tag::text])
        AND (@author::text = '' OR (author = @author AND author <> ''))
        AND (sqlc.narg(pinned)::boolean IS NULL OR pinned = sqlc.narg(pinned))
        AND (@min_duration::float8 = 0 OR duration_seconds >= @min_duration)
        AND (@max_duration::float8 = 0 OR duration_seconds <= @max_duration)
        AND (@min_height::integer = 0 OR height >= @min_height)
    )::boolean AS hit
    FROM listings
), ordered AS (
    SELECT * FROM judged
    WHERE (@walk::integer > 0 OR hit)
      AND (@seq::bigint = 0 OR CASE @sort::text
            WHEN 'oldest' THEN seq > @seq
            WHEN 'title' THEN (sort_title, seq) > (@sort_title::text, @seq::bigint)
            WHEN 'longest' THEN (duration_seconds, seq) < (@duration_seconds::float8, @seq::bigint)
            WHEN 'largest' THEN (size_bytes, seq) < (@size_bytes::bigint, @seq::bigint)
            ELSE seq < @seq END)
    ORDER BY
        CASE WHEN @sort::text = 'title' THEN sort_title END,
        CASE WHEN @sort::text = 'longest' THEN duration_seconds END DESC,
        CASE WHEN @sort::text = 'largest' THEN size_bytes END DESC,
        CASE WHEN @sort::text IN ('title', 'oldest') THEN seq END,
        CASE WHEN @sort::text NOT IN ('title', 'oldest') THEN seq END DESC
    LIMIT greatest(@walk::integer, @max_rows::integer)
), numbered AS (
    SELECT *, row_number() OVER () AS place FROM ordered
)
SELECT seq, sort_title, duration_seconds, size_bytes, hit, (place = @walk::integer)::boolean AS at_limit
FROM numbered WHERE hit OR place = @walk::integer
LIMIT @max_rows::integer;
