-- Takes one of the slots for this session, unless the host is paused. Rows are
-- filtered one at a time, so the limit also stops the locking.
-- name: TakeHostSlot :one
SELECT slot::integer FROM unnest(@slots::integer[]) AS slot
WHERE NOT EXISTS (SELECT FROM hosts WHERE name = @host AND paused_until > clock_timestamp())
  AND pg_try_advisory_lock(hashtext(@host), slot)
LIMIT 1;

-- name: ReleaseHostSlot :exec
SELECT pg_advisory_unlock(hashtext(@host), @slot::integer);

-- Books the host's next request, and returns the seconds until then.
-- name: BookHostRequest :one
INSERT INTO hosts (name, next_request) VALUES (@host, clock_timestamp() + make_interval(secs => @seconds::float8))
ON CONFLICT (name) DO UPDATE
SET next_request = greatest(hosts.next_request, clock_timestamp()) + make_interval(secs => @seconds::float8)
RETURNING (date_part('epoch', next_request - clock_timestamp()) - sqlc.arg(seconds)::float8)::float8;

-- name: PauseHost :exec
INSERT INTO hosts (name, paused_until) VALUES (@host, clock_timestamp() + make_interval(secs => @seconds::float8))
ON CONFLICT (name) DO UPDATE SET paused_until = greatest(hosts.paused_until, excluded.paused_until);

-- Returns the seconds left of the host's pause, which are not positive if it has none.
-- name: GetHostPause :one
SELECT coalesce(max(date_part('epoch', paused_until - clock_timestamp())), 0)::float8
FROM hosts WHERE name = @host AND paused_until > clock_timestamp();

-- name: ForgetIdleHosts :exec
DELETE FROM hosts WHERE greatest(next_request, paused_until) < now();
