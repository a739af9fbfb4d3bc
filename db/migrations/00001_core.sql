-- +goose Up

CREATE TABLE crawlers (
    id         text PRIMARY KEY,
    name       text NOT NULL,
    kind       text NOT NULL CHECK (kind IN ('script', 'recipe')),
    protocol   text NOT NULL,
    file_name  text NOT NULL,
    origin     text NOT NULL,
    source     bytea NOT NULL,
    settings   jsonb NOT NULL DEFAULT '{}',
    -- json, not jsonb: a script gets its config with the order and numbers as written.
    secrets    json NOT NULL DEFAULT '{}',
    schedule   jsonb,
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now()
);

-- Source ids that are imported, duplicate or deleted. Direct imports have a
-- list too, so crawler_id is no foreign key.
CREATE TABLE seen (
    crawler_id text COLLATE "C" NOT NULL,
    source_id  text COLLATE "C" NOT NULL,
    -- The video that the id became or was a copy of, if known.
    video_id   text,
    PRIMARY KEY (crawler_id, source_id)
);
CREATE INDEX seen_by_video ON seen (video_id) WHERE video_id IS NOT NULL;

CREATE TABLE runs (
    id              text PRIMARY KEY,
    seq             bigint NOT NULL GENERATED ALWAYS AS IDENTITY UNIQUE,
    crawler_id      text NOT NULL,
    trigger         text NOT NULL CHECK (trigger IN ('manual', 'schedule', 'retry', 'import', 'keep')),
    idempotency_key text,
    status          text NOT NULL DEFAULT 'running'
                    CHECK (status IN ('running', 'paused', 'completed', 'failed', 'cancelled')),
    stop_reason     text NOT NULL DEFAULT ''
                    CHECK (stop_reason IN ('', 'target_met', 'source_exhausted', 'round_limit',
                                           'script_timeout', 'script_failed', 'cancelled', 'internal_error')),
    error           text NOT NULL DEFAULT '',
    unique_target   integer NOT NULL,
    take_all        boolean NOT NULL,
    first_budget    integer NOT NULL,
    max_rounds      integer NOT NULL,
    -- Kept by count_item, below.
    clock           bigint NOT NULL DEFAULT 0,
    pending         integer NOT NULL DEFAULT 0,
    imported        integer NOT NULL DEFAULT 0,
    duplicates      integer NOT NULL DEFAULT 0,
    failed          integer NOT NULL DEFAULT 0,
    skipped         integer NOT NULL DEFAULT 0,
    started_at      timestamptz NOT NULL DEFAULT now(),
    finished_at     timestamptz,
    UNIQUE (crawler_id, idempotency_key)
);
CREATE UNIQUE INDEX runs_one_at_a_time ON runs (crawler_id)
    WHERE finished_at IS NULL AND trigger IN ('manual', 'schedule', 'retry');
CREATE INDEX runs_by_crawler ON runs (crawler_id, seq);

CREATE TYPE plan_kind AS ENUM ('script', 'recipe', 'list', 'folder');

-- What a run started with. It never changes.
CREATE TABLE plans (
    run_id    text PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    kind      plan_kind NOT NULL,
    file_name text NOT NULL,
    source    bytea NOT NULL,
    settings  jsonb NOT NULL,
    secrets   json NOT NULL
);

CREATE TABLE rounds (
    run_id           text NOT NULL REFERENCES runs ON DELETE CASCADE,
    number           integer NOT NULL,
    candidate_budget integer NOT NULL,
    emitted          integer NOT NULL DEFAULT 0,
    progress         jsonb NOT NULL DEFAULT '{}',
    -- Why the crawler last failed. It quotes the log, so it stays out of Temporal's history.
    error            text NOT NULL DEFAULT '',
    PRIMARY KEY (run_id, number)
);

CREATE TABLE log_lines (
    run_id     text NOT NULL REFERENCES runs ON DELETE CASCADE,
    id         bigint GENERATED ALWAYS AS IDENTITY,
    round      integer NOT NULL,
    text       text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (run_id, id)
);

-- A video is claimed by its hash, then indexed by its fingerprint, then ready.
-- One imported from a folder is catalogued until its previews are made. A
-- deleted one stays, without files, so that it does not come back.
CREATE TYPE video_state AS ENUM ('claimed', 'indexed', 'catalogued', 'ready', 'deleted');

CREATE TABLE videos (
    id               text PRIMARY KEY,
    seq              bigint NOT NULL GENERATED ALWAYS AS IDENTITY UNIQUE,
    state            video_state NOT NULL,
    item_id          bigint NOT NULL,
    run_id           text NOT NULL,
    crawler_id       text NOT NULL,
    source_id        text NOT NULL,
    sha256           text NOT NULL UNIQUE,
    size_bytes       bigint NOT NULL,
    duration_seconds double precision NOT NULL,
    height           integer NOT NULL,
    -- What the probe found, and the layout of the sprite sheet.
    info             jsonb NOT NULL,
    tiles            jsonb,
    title            text NOT NULL,
    author           text NOT NULL,
    tags             text[] NOT NULL,
    category         text NOT NULL,
    description      text NOT NULL,
    detail_url       text NOT NULL,
    published_at     timestamptz,
    quality          text NOT NULL,
    -- Both are made in Go, so that they do not depend on the database's locale.
    sort_title       text COLLATE "C" NOT NULL,
    terms            tsvector NOT NULL,
    pinned           boolean NOT NULL DEFAULT false,
    created_at       timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX videos_by_item ON videos (item_id);
CREATE INDEX videos_unready ON videos (state, seq) WHERE state <> 'ready';
CREATE INDEX videos_by_crawler ON videos (crawler_id, seq) WHERE state = 'ready';

-- What the library is filtered and sorted by, for each ready video. Searching
-- these narrow rows is some four times as fast as searching videos.
CREATE TABLE listings (
    seq              bigint PRIMARY KEY REFERENCES videos (seq) ON DELETE CASCADE,
    size_bytes       bigint NOT NULL,
    duration_seconds double precision NOT NULL,
    height           integer NOT NULL,
    pinned           boolean NOT NULL,
    crawler_id       text NOT NULL,
    author           text NOT NULL,
    tags             text[] NOT NULL,
    sort_title       text COLLATE "C" NOT NULL,
    terms            tsvector NOT NULL
);
CREATE INDEX listings_by_crawler ON listings (crawler_id);
CREATE INDEX listings_by_author ON listings USING hash (author) WHERE author <> '';
CREATE INDEX listings_by_title ON listings (sort_title, seq);
CREATE INDEX listings_by_duration ON listings (duration_seconds, seq);
CREATE INDEX listings_by_size ON listings (size_bytes, seq);
CREATE INDEX listings_by_height ON listings (height);
CREATE INDEX listings_by_pin ON listings (seq) WHERE pinned;
CREATE INDEX listings_by_tag ON listings USING gin (tags) WITH (fastupdate = off);
CREATE INDEX listings_by_term ON listings USING gin (terms) WITH (fastupdate = off);

-- +goose StatementBegin
CREATE FUNCTION list_video() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF OLD.state = 'ready' THEN
        DELETE FROM listings WHERE seq = OLD.seq;
    END IF;
    IF NEW.state = 'ready' THEN
        INSERT INTO listings VALUES (NEW.seq, NEW.size_bytes, NEW.duration_seconds, NEW.height, NEW.pinned,
                                     NEW.crawler_id, NEW.author, NEW.tags, NEW.sort_title, NEW.terms);
    END IF;
    RETURN NULL;
END
$$;
-- +goose StatementEnd
CREATE TRIGGER list_video AFTER INSERT OR UPDATE ON videos FOR EACH ROW EXECUTE FUNCTION list_video();

-- The queue between a crawler and its workflow, and the record of a run.
-- Whoever changes an item's status locks its run's row first.
CREATE TABLE items (
    id          bigint GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY,
    run_id      text NOT NULL REFERENCES runs ON DELETE CASCADE,
    source_id   text COLLATE "C" NOT NULL,
    round       integer NOT NULL,
    attempt     integer NOT NULL DEFAULT 1,
    -- The run's clock at the last change of status: the order of the queue,
    -- and of the event stream.
    tick        bigint NOT NULL DEFAULT 0,
    status      text NOT NULL CHECK (status IN ('pending', 'running', 'imported', 'duplicate', 'failed', 'skipped')),
    stage       text NOT NULL DEFAULT '' CHECK (stage IN ('', 'download', 'fingerprint', 'media')),
    reason      text NOT NULL DEFAULT ''
                CHECK (reason IN ('', 'exact', 'perceptual', 'deleted_before', 'seen_before', 'invalid_item',
                                  'not_a_video', 'http_error', 'network_error', 'link_expired', 'incomplete',
                                  'too_large', 'filtered', 'live_stream', 'drm', 'unsupported',
                                  'private_address', 'infected', 'media_error', 'internal_error', 'run_ended')),
    message     text NOT NULL DEFAULT '',
    -- The item as the crawler gave it, headers included.
    data        jsonb NOT NULL,
    bytes_done  bigint NOT NULL DEFAULT 0,
    bytes_total bigint NOT NULL DEFAULT 0,
    -- What the probe found, once the file is in a store.
    info        jsonb,
    -- The video that the item became or is a copy of. A running item that has
    -- one awaits that video's fate or is about to replace its file.
    video_id    text REFERENCES videos ON DELETE SET NULL,
    evidence    jsonb,
    UNIQUE (run_id, source_id)
);
CREATE INDEX items_by_run ON items (run_id, id);
CREATE INDEX items_by_tick ON items (run_id, tick);
CREATE INDEX items_unsettled ON items (run_id, status, tick) WHERE status IN ('pending', 'running');
CREATE INDEX items_by_video ON items (video_id) WHERE video_id IS NOT NULL;

-- +goose StatementBegin
CREATE FUNCTION count_item() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    was text := coalesce(OLD.status, '');
BEGIN
    IF NEW.status <> was THEN
        UPDATE runs SET
            clock      = clock + 1,
            pending    = pending    + (NEW.status = 'pending')::int   - (was = 'pending')::int,
            imported   = imported   + (NEW.status = 'imported')::int  - (was = 'imported')::int,
            duplicates = duplicates + (NEW.status = 'duplicate')::int - (was = 'duplicate')::int,
            failed     = failed     + (NEW.status = 'failed')::int    - (was = 'failed')::int,
            skipped    = skipped    + (NEW.status = 'skipped')::int   - (was = 'skipped')::int
        WHERE id = NEW.run_id
        RETURNING clock INTO NEW.tick;
    END IF;
    RETURN NEW;
END
$$;
-- +goose StatementEnd
CREATE TRIGGER count_item BEFORE INSERT OR UPDATE OF status ON items
    FOR EACH ROW EXECUTE FUNCTION count_item();

-- +goose StatementBegin
CREATE FUNCTION announce_run() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_notify('reelin', NEW.id);
    RETURN NULL;
END
$$;
-- +goose StatementEnd
CREATE TRIGGER announce_run AFTER UPDATE ON runs
    FOR EACH ROW EXECUTE FUNCTION announce_run();

-- Something that was found to be, or may be, the same as a video.
CREATE TABLE copies (
    id             bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    video_id       text NOT NULL REFERENCES videos ON DELETE CASCADE,
    other_video_id text REFERENCES videos ON DELETE CASCADE,
    kind           text NOT NULL CHECK (kind IN ('exact', 'perceptual')),
    state          text NOT NULL CHECK (state IN ('merged', 'flagged', 'kept')),
    crawler_id     text NOT NULL,
    -- The copy's metadata, as an item without links or headers.
    data           jsonb NOT NULL,
    sha256         text NOT NULL,
    size_bytes     bigint NOT NULL,
    info           jsonb NOT NULL,
    evidence       jsonb NOT NULL,
    held_until     timestamptz,
    created_at     timestamptz NOT NULL DEFAULT now(),
    CHECK ((state = 'merged') = (other_video_id IS NULL))
);
CREATE INDEX copies_by_video ON copies (video_id);
CREATE INDEX copies_by_other ON copies (other_video_id) WHERE other_video_id IS NOT NULL;
CREATE INDEX copies_by_hash ON copies (sha256);
CREATE INDEX copies_by_state ON copies (state, id);

CREATE TYPE owner_kind AS ENUM ('item', 'video', 'copy', 'run', 'scan', 'job');

-- Who needs which stored file. A reference is written before its file, and a
-- file is deleted only when none is left, both under a lock on the key.
CREATE TABLE files (
    owner_kind owner_kind NOT NULL,
    owner_id   text COLLATE "C" NOT NULL,
    -- media, thumbnail, preview, sprite or cover; for an archive, the file's name.
    role       text COLLATE "C" NOT NULL,
    -- An empty store is a file of the user's, never changed or deleted: its key is its path.
    store      text NOT NULL,
    key        text COLLATE "C" NOT NULL,
    sha256     text NOT NULL,
    size_bytes bigint NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (owner_kind, owner_id, role)
);
CREATE INDEX files_by_key ON files USING hash (key);
