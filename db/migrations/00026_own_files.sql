-- +goose Up

-- What a folder import last learned from one of the user's files and its sidecars.
CREATE TABLE scanned_files (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    video_id      text NOT NULL REFERENCES videos ON DELETE CASCADE,
    path          text COLLATE "C" NOT NULL,
    -- The folder that was imported.
    root          text NOT NULL,
    sha256        text NOT NULL,
    -- These change whenever the file, or one of its sidecars, may have.
    stamp         text NOT NULL,
    sidecar_stamp text NOT NULL,
    -- What they said. The title is empty if only the file's name gave one.
    metadata      jsonb NOT NULL,
    -- The title that its name gave it when it was first scanned.
    name_title    text NOT NULL,
    poster_sha256 text NOT NULL,
    -- Hashes of the names by which a crawl may come upon this very video.
    site_keys     text[] NOT NULL
);
CREATE INDEX scanned_files_by_path ON scanned_files USING hash (path);
CREATE INDEX scanned_files_by_video ON scanned_files (video_id);
CREATE INDEX scanned_files_by_site ON scanned_files USING gin (site_keys) WITH (fastupdate = off);

-- A video's metadata without the user's edits, or null if there are none.
ALTER TABLE videos ADD COLUMN unedited jsonb;

-- Files that the user had moved to a trash folder. A row is written before its
-- file is moved, and counts only while there is a file at trash_path.
CREATE TABLE moved_files (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    copy_id    bigint REFERENCES copies ON DELETE SET NULL,
    path       text COLLATE "C" NOT NULL,
    trash_path text COLLATE "C" NOT NULL,
    size_bytes bigint NOT NULL,
    moved_at   timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX moved_files_by_copy ON moved_files (copy_id);
CREATE INDEX moved_files_by_trash_path ON moved_files USING hash (trash_path);
