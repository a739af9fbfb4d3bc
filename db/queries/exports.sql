-- name: LockExports :exec
-- It lets videos' triggers pass.
LOCK TABLE exports IN SHARE ROW EXCLUSIVE MODE;

-- name: SaveExport :exec
INSERT INTO exports (id, folder, request, jellyfin_key) VALUES (@id, @folder, @request, @jellyfin_key)
ON CONFLICT (id) DO UPDATE SET folder = excluded.folder, request = excluded.request, jellyfin_key = excluded.jellyfin_key;

-- name: ListExports :many
-- All of them, or the one with this id.
SELECT sqlc.embed(e), EXISTS (SELECT FROM export_changes c WHERE c.export_id = e.id) AS outdated
FROM exports e WHERE @id::text IN ('', e.id) ORDER BY e.created_at, e.id;

-- name: DeleteExport :execrows
DELETE FROM exports WHERE id = @id;

-- name: HurryExport :execrows
WITH hurried AS (
    UPDATE exports e
    SET rests_until = now(), refresh_due = e.jellyfin_key <> '', refreshed_at = NULL, jellyfin_error = ''
    WHERE e.id = @id RETURNING e.id
)
INSERT INTO export_changes (export_id) SELECT hurried.id FROM hurried;

-- name: ListDueExports :many
SELECT e.id FROM exports e
WHERE e.due_at <= now() OR e.rests_until <= now() AND EXISTS (SELECT FROM export_changes c WHERE c.export_id = e.id);

-- name: ListExportsOutdatedSince :many
SELECT e.id FROM exports e
WHERE e.started_at >= @since::timestamptz
   OR EXISTS (SELECT FROM export_changes c WHERE c.export_id = e.id AND c.changed_at >= @since::timestamptz);

-- name: BeginExportPass :one
-- A pass that was cut short may have changed the folder.
WITH cleared AS (DELETE FROM export_changes WHERE export_id = @id)
UPDATE exports e
SET due_at = now(), started_at = now(), refresh_due = e.jellyfin_key <> '' AND (e.refresh_due OR e.started_at IS NOT NULL)
WHERE e.id = @id RETURNING e.*;

-- name: ReportExportPass :execrows
UPDATE exports SET report = @report WHERE id = @id;

-- name: EndExportPass :exec
UPDATE exports
SET report = @report, started_at = NULL,
    synced_at = CASE WHEN @whole::boolean THEN now() ELSE synced_at END,
    refresh_due = jellyfin_key <> '' AND (refresh_due OR @changed::boolean),
    rests_until = now() + make_interval(secs => @rest_seconds::float8),
    due_at = now() + make_interval(secs => @due_seconds::float8)
WHERE id = @id;

-- name: AnyRunIsRunning :one
SELECT EXISTS (SELECT FROM runs WHERE finished_at IS NULL AND status = 'running');

-- name: PutOffExportRefresh :exec
UPDATE exports SET jellyfin_error = @jellyfin_error, due_at = least(due_at, greatest(rests_until, now() + make_interval(secs => @seconds::float8)))
WHERE id = @id;

-- name: RecordExportRefresh :exec
UPDATE exports SET refresh_due = false, refreshed_at = now(), jellyfin_error = '' WHERE id = @id;

-- name: ListExportFolders :many
SELECT folder FROM exports;
