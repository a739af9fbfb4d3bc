-- +goose Up

ALTER TABLE items
    -- Empty unless the item's source resolves late: see runs.LinkState.
    ADD COLUMN link text NOT NULL DEFAULT '' CHECK (link IN ('', 'fresh', 'aside', 'expired', 'final')),
    -- How many bytes had arrived when a link last expired, and how many links have expired since they did.
    ADD COLUMN link_bytes bigint NOT NULL DEFAULT 0,
    ADD COLUMN expiries integer NOT NULL DEFAULT 0;

-- Why the crawler waits before it asks its site again.
ALTER TABLE rounds ADD COLUMN waiting text NOT NULL DEFAULT '';

-- The round that resolves an item waits on these changes.
-- +goose StatementBegin
CREATE FUNCTION announce_link() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_notify('reelin', NEW.run_id);
    RETURN NULL;
END
$$;
-- +goose StatementEnd
CREATE TRIGGER announce_link AFTER UPDATE OF link, stage ON items
    FOR EACH ROW WHEN (NEW.link <> '') EXECUTE FUNCTION announce_link();

-- What resolving a candidate told, where that spares later runs from resolving it.
CREATE TABLE resolutions (
    crawler_id       text NOT NULL REFERENCES crawlers ON DELETE CASCADE,
    -- A hash, since a candidate's key may hold a secret.
    candidate        text COLLATE "C" NOT NULL,
    source_id        text NOT NULL,
    -- What the filters go by.
    title            text NOT NULL,
    published_at     text NOT NULL, -- RFC 3339, to keep the site's zone; or empty
    duration_seconds double precision NOT NULL,
    resolved_at      timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (crawler_id, candidate)
);

-- The top of a newest-first listing, as it was when a run last had all of it.
CREATE TABLE bookmarks (
    crawler_id text PRIMARY KEY REFERENCES crawlers ON DELETE CASCADE,
    -- A hash of all that decides what the crawler lists and takes.
    terms      text NOT NULL,
    candidates text[] NOT NULL,
    -- When the listing was last read to its end.
    read_at    timestamptz NOT NULL
);

-- An id that is no longer seen may be anywhere in the listing.
-- +goose StatementBegin
CREATE FUNCTION drop_bookmarks() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM bookmarks WHERE crawler_id COLLATE "C" IN (SELECT crawler_id FROM unseen);
    RETURN NULL;
END
$$;
-- +goose StatementEnd
CREATE TRIGGER drop_bookmarks AFTER DELETE ON seen REFERENCING OLD TABLE AS unseen
    FOR EACH STATEMENT EXECUTE FUNCTION drop_bookmarks();
