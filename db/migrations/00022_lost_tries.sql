-- +goose Up

-- How many tries of the item's step, in a row, have begun and never returned.
ALTER TABLE items ADD COLUMN lost_tries integer NOT NULL DEFAULT 0;
