-- +goose Up

-- The stores that this library has used. internal/storage/ownership.go explains
-- the columns. Two names for one place have the same id, and change together.
CREATE TABLE stores (
    name       text PRIMARY KEY,
    -- What the store's mark calls the store, and this library.
    id         text NOT NULL,
    library_id text NOT NULL,
    -- Grows at each start and each gc. A mark with a higher one was written by a
    -- later state of this database.
    serial     bigint NOT NULL,
    -- Where the library lived when it took library_id.
    database   text NOT NULL,
    folder     text NOT NULL,
    -- Whether the store was inside the data folder.
    private    boolean NOT NULL,
    -- Whether the mark has been written. It is recorded here first.
    marked     boolean NOT NULL,
    -- Whether no other library can need what the store held before it was marked.
    confirmed  boolean NOT NULL
);

-- Each file that this library wrote, or was about to. Only these are deleted
-- unasked. One that no row of files refers to is a deletion still to be done.
CREATE TABLE written_files (
    key        text COLLATE "C" NOT NULL,
    store      text NOT NULL,
    size_bytes bigint NOT NULL,
    -- Whether no other library is known or likely to have the same file.
    exclusive  boolean NOT NULL,
    -- The store's time for the file after our last write. A later one is another
    -- library's write. Null if a write may have ended unseen.
    modified   timestamptz,
    PRIMARY KEY (key, store)
);

-- Whether the files of earlier versions are exclusive is decided when their store is marked.
INSERT INTO written_files (key, store, size_bytes, exclusive)
SELECT key, store, max(size_bytes), false FROM files WHERE store <> '' GROUP BY key, store;

-- Writes that have begun and are not known to have ended.
CREATE TABLE uploads (
    temp_key   text COLLATE "C" PRIMARY KEY,
    store      text NOT NULL,
    key        text COLLATE "C" NOT NULL,
    started_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX uploads_by_key ON uploads (store, key);
