-- +goose Up

-- Folders that follow the library.
CREATE TABLE exports (
    id             text PRIMARY KEY,
    folder         text NOT NULL UNIQUE,
    -- What the user asked for, without Jellyfin's key.
    request        jsonb NOT NULL,
    jellyfin_key   text NOT NULL,
    created_at     timestamptz NOT NULL DEFAULT now(),
    -- A pass over the folder starts at due_at, or after rests_until if there are changes.
    due_at         timestamptz NOT NULL DEFAULT now(),
    rests_until    timestamptz NOT NULL DEFAULT now(),
    -- When the pass began that has not ended.
    started_at     timestamptz,
    -- How far that pass is, or what the last one found.
    report         jsonb NOT NULL DEFAULT '{}',
    synced_at      timestamptz,
    -- Whether the folder has changed since Jellyfin was last told.
    refresh_due    boolean NOT NULL DEFAULT false,
    refreshed_at   timestamptz,
    jellyfin_error text NOT NULL DEFAULT ''
);

-- Signs that a folder may be out of date, written in the transaction that makes
-- it so. Rows are only added, so that no import waits for another. A pass clears them.
CREATE TABLE export_changes (
    export_id  text NOT NULL REFERENCES exports ON DELETE CASCADE,
    changed_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX export_changes_by_export ON export_changes (export_id);

-- +goose StatementBegin
CREATE FUNCTION outdate_exports() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO export_changes (export_id) SELECT id FROM exports FOR KEY SHARE;
    RETURN NULL;
END
$$;
-- +goose StatementEnd
CREATE TRIGGER outdate_exports AFTER UPDATE ON videos
    FOR EACH ROW WHEN (OLD.state = 'ready' OR NEW.state = 'ready') EXECUTE FUNCTION outdate_exports();
CREATE TRIGGER outdate_exports_on_delete AFTER DELETE ON videos
    FOR EACH ROW WHEN (OLD.state = 'ready') EXECUTE FUNCTION outdate_exports();
-- A video has the subtitles of its copies too.
CREATE TRIGGER outdate_exports AFTER INSERT OR UPDATE OR DELETE ON copies
    FOR EACH ROW EXECUTE FUNCTION outdate_exports();
CREATE TRIGGER outdate_exports AFTER INSERT OR UPDATE OR DELETE ON tracks
    FOR EACH ROW EXECUTE FUNCTION outdate_exports();
CREATE TRIGGER outdate_exports AFTER UPDATE OF key ON files
    FOR EACH ROW WHEN (NEW.owner_kind = 'video') EXECUTE FUNCTION outdate_exports();

-- Videos that were listed once and have no row any more. An export removes a
-- video's files only if this library knows the video.
CREATE TABLE erased_videos (id text PRIMARY KEY);

-- +goose StatementBegin
CREATE FUNCTION note_erased_video() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO erased_videos VALUES (OLD.id) ON CONFLICT DO NOTHING;
    RETURN NULL;
END
$$;
-- +goose StatementEnd
CREATE TRIGGER note_erased_video AFTER DELETE ON videos
    FOR EACH ROW WHEN (OLD.state NOT IN ('reserved', 'indexed', 'catalogued')) EXECUTE FUNCTION note_erased_video();

-- Videos whose file has been one that an export wrote, which is told by the id in
-- its name. That file is the user's now, and may be the only one, so no export
-- removes these videos, not even once they have left the library.
CREATE TABLE reimported_videos (id text PRIMARY KEY);

-- +goose StatementBegin
CREATE FUNCTION note_reimported_video() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO reimported_videos VALUES (NEW.owner_id) ON CONFLICT DO NOTHING;
    RETURN NULL;
END
$$;
-- +goose StatementEnd
CREATE TRIGGER note_reimported_video AFTER INSERT OR UPDATE ON files FOR EACH ROW
    WHEN (NEW.owner_kind = 'video' AND NEW.store = '' AND strpos(replace(NEW.key, '~', ''), NEW.owner_id) > 0)
    EXECUTE FUNCTION note_reimported_video();
INSERT INTO reimported_videos
SELECT DISTINCT owner_id FROM files WHERE owner_kind = 'video' AND store = '' AND strpos(key, owner_id) > 0;
