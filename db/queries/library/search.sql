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
    SELECT seq, sort_title, duration_seconds, size_bytes, published, (
            (@query::text = '' OR terms @@ (@query::text)::tsquery)
        AND (@crawler_id::text = '' OR crawler_id = @crawler_id)
        AND (sqlc.narg(pinned)::boolean IS NULL OR pinned = sqlc.narg(pinned))
        AND (@min_duration::float8 = 0 OR duration_seconds >= @min_duration)
        AND (@max_duration::float8 = 0 OR duration_seconds <= @max_duration)
        AND (@min_height::integer = 0 OR height >= @min_height)
        AND (@published_after::text = '' OR published >= @published_after)
        AND (@published_before::text = '' OR (published < @published_before AND published > ''))
    )::boolean AS hit
    FROM listings
), ordered AS (
    SELECT * FROM judged
    WHERE (@walk::integer > 0 OR hit)
      AND (@seq::bigint = 0 OR CASE @sort::text
            WHEN 'oldest' THEN seq > @seq
            WHEN 'title' THEN (sort_title, seq) > (@sort_text::text, @seq::bigint)
            WHEN 'published' THEN (published, seq) < (@sort_text::text, @seq::bigint)
            WHEN 'longest' THEN (duration_seconds, seq) < (@duration_seconds::float8, @seq::bigint)
            WHEN 'largest' THEN (size_bytes, seq) < (@size_bytes::bigint, @seq::bigint)
            ELSE seq < @seq END)
    ORDER BY
        CASE WHEN @sort::text = 'title' THEN sort_title END,
        CASE WHEN @sort::text = 'published' THEN published END DESC,
        CASE WHEN @sort::text = 'longest' THEN duration_seconds END DESC,
        CASE WHEN @sort::text = 'largest' THEN size_bytes END DESC,
        CASE WHEN @sort::text IN ('title', 'oldest') THEN seq END,
        CASE WHEN @sort::text NOT IN ('title', 'oldest') THEN seq END DESC
    LIMIT greatest(@walk::integer, @max_rows::integer)
), numbered AS (
    SELECT *, row_number() OVER () AS place FROM ordered
)
-- Only the order's own key is returned, so that its index alone can answer.
SELECT seq, hit, (place = @walk::integer)::boolean AS at_limit,
       (CASE @sort::text WHEN 'title' THEN sort_title WHEN 'published' THEN published ELSE '' END)::text AS sort_text,
       (CASE @sort::text WHEN 'longest' THEN duration_seconds ELSE 0 END)::float8 AS duration_seconds,
       (CASE @sort::text WHEN 'largest' THEN size_bytes ELSE 0 END)::bigint AS size_bytes
FROM numbered WHERE hit OR place = @walk::integer
LIMIT @max_rows::integer;

-- name: ListVideoIDs :many
SELECT v.id FROM unnest(@seqs::bigint[]) WITH ORDINALITY AS found (seq, place) JOIN videos v USING (seq) ORDER BY found.place;

-- name: SearchTrash :many
SELECT v.id FROM videos v JOIN searchable s USING (seq)
WHERE v.held_until IS NOT NULL
  AND (@query::text = '' OR s.terms @@ (@query::text)::tsquery)
  AND (@crawler_id::text = '' OR s.crawler_id = @crawler_id)
  AND (sqlc.narg(pinned)::boolean IS NULL OR s.pinned = sqlc.narg(pinned))
  AND (@min_duration::float8 = 0 OR s.duration_seconds >= @min_duration)
  AND (@max_duration::float8 = 0 OR s.duration_seconds <= @max_duration)
  AND s.height >= @min_height::integer
  AND s.published >= @published_after::text
  AND (@published_before::text = '' OR (s.published < @published_before AND s.published > ''))
ORDER BY v.held_until DESC
LIMIT @max_rows::integer;

-- name: CountTags :many
SELECT tag::text AS name, count(*)::integer AS videos FROM listings, unnest(tags) AS tag GROUP BY tag;

-- name: CountAuthors :many
SELECT author AS name, count(*)::integer AS videos FROM listings WHERE author <> '' GROUP BY author;
