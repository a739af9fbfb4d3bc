-- +goose Up

-- A claim is now someone's wish to keep a video; see the next file. New values of an
-- enum cannot be used in the transaction that adds them, so they stand alone.
ALTER TYPE video_state RENAME VALUE 'claimed' TO 'reserved';
ALTER TYPE video_state ADD VALUE 'trashed';
ALTER TYPE video_state ADD VALUE 'merged';
