-- +goose Up

CREATE TABLE scans (
    id            text PRIMARY KEY,
    -- A hash of the domains and the options. Asking for the same again carries
    -- an unfinished scan on.
    question      text NOT NULL,
    status        text NOT NULL DEFAULT 'running' CHECK (status IN ('running', 'completed', 'cancelled')),
    paths         text[] NOT NULL,
    delay_ms      integer NOT NULL,
    archive       boolean NOT NULL,
    allow_private boolean NOT NULL,
    total         integer NOT NULL,
    done          integer NOT NULL DEFAULT 0,
    up            integer NOT NULL DEFAULT 0,
    warnings      text[] NOT NULL,
    -- Why a batch is being tried again, until the next one finishes.
    error         text NOT NULL DEFAULT '',
    started_at    timestamptz NOT NULL DEFAULT now(),
    finished_at   timestamptz
);
CREATE UNIQUE INDEX scans_unfinished ON scans (question) WHERE status <> 'completed';

CREATE TABLE scan_batches (
    scan_id text NOT NULL REFERENCES scans ON DELETE CASCADE,
    number  integer NOT NULL,
    domains text[] NOT NULL,
    -- JSON Lines, one for each domain; null until the batch is done.
    results bytea,
    PRIMARY KEY (scan_id, number)
);
