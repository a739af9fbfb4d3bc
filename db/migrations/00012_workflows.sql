-- +goose Up

ALTER TABLE runs
    -- For a run whose workflow came first, as one from a schedule or another
    -- program does: that workflow's id, and the id of its first execution.
    -- Empty where the workflow is named after the run.
    ADD COLUMN workflow_id text NOT NULL DEFAULT '',
    ADD COLUMN workflow_execution text NOT NULL DEFAULT '',
    -- The shape of the run's workflow. One of an older shape is replaced.
    ADD COLUMN workflow_version integer NOT NULL DEFAULT 1,
    -- Why the run as a whole is not getting on.
    ADD COLUMN waiting text NOT NULL DEFAULT '';
CREATE INDEX runs_unfinished ON runs (seq) WHERE finished_at IS NULL;

-- The processes that take items. Together they decide how many a run has in flight.
CREATE TABLE workers (
    id      text PRIMARY KEY,
    -- The kinds of work that it takes, and how many items of one run at once.
    kinds   text[] NOT NULL,
    items   integer NOT NULL,
    seen_at timestamptz NOT NULL DEFAULT now()
);

ALTER TABLE scans
    -- When it was last asked for. Its workflow starts just after.
    ADD COLUMN requested_at timestamptz NOT NULL DEFAULT now(),
    DROP CONSTRAINT scans_status_check,
    ADD CONSTRAINT scans_status_check CHECK (status IN ('running', 'completed', 'failed', 'cancelled'));
