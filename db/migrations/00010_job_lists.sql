-- +goose Up

ALTER TABLE jobs
    ADD COLUMN removed jsonb NOT NULL DEFAULT '[]',
    ADD COLUMN kept jsonb NOT NULL DEFAULT '[]',
    ADD COLUMN pruned_runs integer NOT NULL DEFAULT 0;

CREATE INDEX runs_by_end ON runs (finished_at) WHERE finished_at IS NOT NULL;
