-- name: ListGuessedIDs :many
SELECT g.source_id, g.link, g.sha256, g.first_listed, g.last_listed,
       EXISTS (SELECT FROM seen s WHERE s.crawler_id = g.crawler_id AND s.source_id = g.source_id) AS seen,
       coalesce(i.status IN ('pending', 'running'), false)::boolean AS in_flight,
       coalesce(i.reason = 'link_expired' AND i.round < @round::integer, false)::boolean AS expired
FROM guessed_ids g LEFT JOIN items i ON i.run_id = @run_id AND i.source_id = g.source_id
WHERE g.crawler_id = @crawler_id AND g.guess = @guess
ORDER BY g.first_listed, g.source_id;

-- name: SaveGuessedID :exec
INSERT INTO guessed_ids (crawler_id, source_id, guess, link, first_listed, last_listed)
VALUES (@crawler_id, @source_id, @guess, @link, @listed, @listed)
ON CONFLICT (crawler_id, source_id) DO UPDATE
SET link = excluded.link, sha256 = '', first_listed = excluded.first_listed, last_listed = excluded.last_listed;

-- name: RelistGuessedID :exec
UPDATE guessed_ids SET last_listed = @listed WHERE crawler_id = @crawler_id AND source_id = @source_id;

-- name: DeleteGuessedID :exec
DELETE FROM guessed_ids WHERE crawler_id = @crawler_id AND source_id = @source_id;
