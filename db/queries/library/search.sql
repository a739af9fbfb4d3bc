-- With "=" and an order by seq alone, Postgres may walk all newer videos to
-- reach an old crawler's. As written, only videos_by_crawler has the order.
-- name: ListNewestOfCrawlers :many
SELECT v.crawler_id, v.id, v.title::text AS title
FROM unnest(@crawler_ids::text[]) AS c (id), LATERAL (
    SELECT crawler_id, id, metadata->>'title' AS title, seq FROM videos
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
