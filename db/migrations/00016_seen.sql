-- +goose Up

-- The link that each guessed source id stands for. Package identity explains
-- it. Links are kept only as hashes, since they may hold a secret.
CREATE TABLE guessed_ids (
    crawler_id   text COLLATE "C" NOT NULL,
    source_id    text COLLATE "C" NOT NULL,
    -- The id that was guessed. Of several links with one guess, only the first has it as its id.
    guess        text COLLATE "C" NOT NULL,
    link         jsonb NOT NULL,
    -- Of the file that the link brought; empty until then.
    sha256       text NOT NULL DEFAULT '',
    -- When the first and the latest listing that had this link began.
    first_listed timestamptz NOT NULL,
    last_listed  timestamptz NOT NULL,
    PRIMARY KEY (crawler_id, source_id)
);
CREATE INDEX guessed_ids_by_guess ON guessed_ids (crawler_id, guess);

-- Files that a crawler's site sends in place of its videos.
CREATE TABLE placeholders (
    crawler_id text COLLATE "C" NOT NULL,
    sha256     text NOT NULL,
    PRIMARY KEY (crawler_id, sha256)
);

-- Of the file that the item brought; empty until then.
ALTER TABLE items ADD COLUMN sha256 text NOT NULL DEFAULT '';

-- What the user should know of a run that may look like a success.
ALTER TABLE runs ADD COLUMN warning text NOT NULL DEFAULT '';

CREATE INDEX detail_pages_by_source ON detail_pages (crawler_id, source_id);
