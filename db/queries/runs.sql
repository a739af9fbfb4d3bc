-- name: CreateRun :exec
INSERT INTO runs (id, crawler_id, trigger, idempotency_key, unique_target, take_all, first_budget, max_rounds,
                  workflow_id, workflow_execution, workflow_version, retry_of)
VALUES (@id, @crawler_id, @trigger, @idempotency_key, @unique_target, @take_all, @first_budget, @max_rounds,
        @workflow_id, @workflow_execution, @workflow_version, @retry_of);

-- name: CreatePlan :exec
INSERT INTO plans (run_id, kind, file_name, source, settings, secrets)
VALUES (@run_id, @kind, @file_name, @source, @settings, @secrets);

-- name: GetPlan :one
SELECT p.*, r.crawler_id, r.unique_target FROM plans p JOIN runs r ON r.id = p.run_id WHERE p.run_id = @run_id;

-- name: ListPlanSettings :many
SELECT run_id, settings FROM plans WHERE run_id = ANY (@run_ids::text[]);

-- name: GetRun :one
SELECT * FROM runs WHERE id = @id;

-- name: ListRetries :many
SELECT * FROM runs WHERE retry_of = ANY (@run_ids::text[]) AND retry_of <> '' ORDER BY seq;

-- name: LockRun :one
SELECT * FROM runs WHERE id = @id FOR NO KEY UPDATE;

-- name: GetRunIDByKey :one
SELECT id FROM runs WHERE crawler_id = @crawler_id AND idempotency_key = @idempotency_key;

-- name: GetActiveRunID :one
SELECT id FROM runs
WHERE crawler_id = @crawler_id AND finished_at IS NULL AND trigger IN ('manual', 'schedule', 'retry');

-- name: ListActiveRunIDs :many
SELECT id FROM runs WHERE finished_at IS NULL ORDER BY seq;

-- name: ListRuns :many
SELECT * FROM runs
WHERE seq < @before
  AND (@crawler_id::text = '' OR crawler_id = @crawler_id)
  AND (@status::text = '' OR status = @status)
ORDER BY seq DESC
LIMIT @max_rows;

-- name: SetRunStatus :exec
UPDATE runs SET status = @status WHERE id = @id AND finished_at IS NULL;

-- name: FinishRun :exec
UPDATE runs SET status = @status, stop_reason = @stop_reason, error = @error, waiting = '', finished_at = now() WHERE id = @id;

-- name: BeginRound :exec
INSERT INTO rounds (run_id, number, candidate_budget) VALUES (@run_id, @number, @candidate_budget)
ON CONFLICT (run_id, number) DO NOTHING;

-- A round that is run again reports the most that one attempt printed.
-- name: ReportRound :exec
UPDATE rounds SET emitted = greatest(emitted, @emitted), progress = @progress, error = @error
WHERE run_id = @run_id AND number = @number;

-- name: ListRounds :many
SELECT * FROM rounds WHERE run_id = ANY (@run_ids::text[]) ORDER BY run_id, number;

-- name: GetLastRound :one
SELECT * FROM rounds WHERE run_id = @run_id ORDER BY number DESC LIMIT 1;

-- name: TallyRuns :many
SELECT status, count(*)::integer AS runs, sum(imported)::bigint AS imported, sum(duplicates)::bigint AS duplicates,
       sum(failed)::bigint AS failed, sum(pending)::bigint AS pending
FROM runs GROUP BY status;

-- name: ReviewRound :one
SELECT count(*) FILTER (WHERE attempt = 1)::integer AS fresh,
       count(*) FILTER (WHERE attempt = 1 AND reason = 'link_expired')::integer AS expired
FROM items WHERE run_id = @run_id AND round = @round;

-- name: AddLogLines :exec
INSERT INTO log_lines (run_id, round, text) SELECT @run_id, @round, unnest(@lines::text[]);

-- name: ListLogLines :many
SELECT * FROM log_lines WHERE run_id = @run_id AND id > @after ORDER BY id LIMIT @max_rows;

-- name: FindFolderRun :one
SELECT r.id, p.settings FROM runs r JOIN plans p ON p.run_id = r.id
WHERE r.finished_at IS NULL AND p.kind = 'folder' AND p.source = @source;
