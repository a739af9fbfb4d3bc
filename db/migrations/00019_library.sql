-- +goose Up

-- The listings need no change below, and making them again would take minutes.
DROP TRIGGER list_video ON videos;

-- docs/architecture.md has a diagram of a video's states.
ALTER TABLE videos
    -- The JSON of protocol.Metadata, so that a new field needs no migration.
    ADD COLUMN metadata jsonb,
    -- Why a trashed or deleted video left the library.
    ADD COLUMN removal text NOT NULL DEFAULT '' CHECK (removal IN ('', 'deleted', 'retention', 'placeholder')),
    -- Whether crawls may not bring it back.
    ADD COLUMN barred boolean NOT NULL DEFAULT false,
    -- When a trashed video's files are erased.
    ADD COLUMN held_until timestamptz,
    -- The video that a merged one went into, and what it takes to undo that.
    ADD COLUMN merged_into text REFERENCES videos ON DELETE CASCADE,
    ADD COLUMN merge_record jsonb,
    -- Where the main file came from, if not from the item that made the video.
    ADD COLUMN file_origin jsonb,
    -- Whether the user picked the main file, and whether the site gave the thumbnail.
    ADD COLUMN main_picked boolean NOT NULL DEFAULT false,
    ADD COLUMN site_thumbnail boolean NOT NULL DEFAULT false,
    DROP CONSTRAINT videos_sha256_key;
SET LOCAL timezone = 'UTC';
UPDATE videos SET
    removal = CASE state WHEN 'deleted' THEN 'deleted' ELSE '' END,
    barred = state = 'deleted',
    metadata = jsonb_build_object(
        'title', title, 'author', author, 'tags', tags, 'category', category, 'description', description,
        'detail_url', detail_url, 'published_at', published_at, 'quality', quality);
ALTER TABLE videos
    ALTER COLUMN metadata SET NOT NULL,
    DROP COLUMN title, DROP COLUMN author, DROP COLUMN tags, DROP COLUMN category, DROP COLUMN description,
    DROP COLUMN detail_url, DROP COLUMN published_at, DROP COLUMN quality,
    ADD CHECK ((state IN ('trashed', 'deleted')) = (removal <> '')),
    ADD CHECK ((state = 'trashed') = (held_until IS NOT NULL)),
    ADD CHECK ((state = 'merged') = (merged_into IS NOT NULL));

-- +goose StatementBegin
CREATE OR REPLACE FUNCTION list_video() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF OLD.state = 'ready' THEN
        DELETE FROM listings WHERE seq = OLD.seq;
    END IF;
    IF NEW.state = 'ready' THEN
        INSERT INTO listings VALUES (
            NEW.seq, NEW.size_bytes, NEW.duration_seconds, NEW.height, NEW.pinned, NEW.crawler_id,
            coalesce(NEW.metadata->>'author', ''), ARRAY(SELECT jsonb_array_elements_text(NEW.metadata->'tags')),
            NEW.sort_title, NEW.terms);
    END IF;
    RETURN NULL;
END
$$;
-- +goose StatementEnd
CREATE TRIGGER list_video AFTER INSERT OR UPDATE ON videos FOR EACH ROW EXECUTE FUNCTION list_video();

-- No two videos of the library have the same file. One that has left it may.
CREATE UNIQUE INDEX videos_one_per_hash ON videos (sha256) WHERE state IN ('reserved', 'indexed', 'catalogued', 'ready');
CREATE INDEX videos_by_hash ON videos USING hash (sha256);
CREATE INDEX videos_in_trash ON videos (held_until) WHERE held_until IS NOT NULL;
CREATE INDEX videos_by_merge ON videos (merged_into) WHERE merged_into IS NOT NULL;

-- Who wants a video. It stays in the library while it has a claim or a pin.
CREATE TABLE claims (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    video_id     text NOT NULL REFERENCES videos ON DELETE CASCADE,
    -- Null for the user, who also inherits the claims of a crawler that is removed.
    crawler_id   text REFERENCES crawlers ON DELETE SET NULL,
    source_id    text NOT NULL,
    published_at timestamptz,
    -- The file was far shorter than the item said, so it may be a placeholder.
    doubtful     boolean NOT NULL DEFAULT false,
    created_at   timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX claims_by_video ON claims (video_id);
CREATE INDEX claims_in_doubt ON claims (crawler_id) WHERE doubtful;
CREATE INDEX claims_by_crawler ON claims (crawler_id) WHERE crawler_id IS NOT NULL;

-- Whoever brought a video or a copy of it wants it. What came before a crawler
-- existed belonged to an earlier one of that id.
INSERT INTO claims (video_id, crawler_id, source_id, published_at, created_at)
SELECT brought.video_id, c.id, brought.source_id, brought.published_at, brought.created_at
FROM (
    SELECT id AS video_id, crawler_id, source_id, (metadata->>'published_at')::timestamptz AS published_at, created_at
    FROM videos
    UNION ALL
    SELECT video_id, crawler_id, coalesce(data->>'source_id', ''), (data->>'published_at')::timestamptz, created_at
    FROM copies WHERE state = 'merged'
) AS brought
JOIN videos v ON v.id = brought.video_id AND v.state IN ('catalogued', 'ready')
LEFT JOIN crawlers c ON c.id = brought.crawler_id AND c.created_at <= brought.created_at
ORDER BY brought.created_at;

ALTER TABLE copies
    -- A version is a merged copy whose file stays, since no other has all that it has.
    ADD COLUMN version boolean NOT NULL DEFAULT false,
    -- The hash of the file that was kept in this one's stead. Empty if the two
    -- were never compared.
    ADD COLUMN covered_by text NOT NULL DEFAULT '',
    -- Dropped under the policy "first", whatever it had.
    ADD COLUMN by_policy boolean NOT NULL DEFAULT false,
    -- The video that this file was, until the user merged it.
    ADD COLUMN former_video_id text REFERENCES videos ON DELETE SET NULL,
    -- A sentence on why the file stays or went.
    ADD COLUMN note text NOT NULL DEFAULT '',
    ADD CHECK (NOT version OR (state = 'merged' AND held_until IS NULL));
CREATE INDEX copies_by_former ON copies (former_video_id) WHERE former_video_id IS NOT NULL;
CREATE INDEX copies_versions ON copies (video_id) WHERE version;

-- The user's own files are never erased, so they are not in the trash.
UPDATE copies c SET held_until = NULL
FROM files f WHERE f.owner_kind = 'copy' AND f.owner_id = c.id::text AND f.store = '';

-- For a file of the user's: its times when it last had this hash.
ALTER TABLE files ADD COLUMN stamp text NOT NULL DEFAULT '';
-- Whether the file had other bytes when it was last read whole.
ALTER TABLE files ADD COLUMN damaged boolean NOT NULL DEFAULT false;
CREATE INDEX files_in_place ON files USING hash (sha256) WHERE store = '';

-- What is in the trash. A video's entry includes its versions and the copies
-- that are held for it. A video that was merged away goes by its own id.
CREATE VIEW trash AS
SELECT v.id, 0::bigint AS copy_id, v.id AS video_id, v.removal AS reason, v.held_until::timestamptz AS held_until,
       coalesce(v.metadata->>'title', '')::text AS title, ''::text AS note, v.info,
       (SELECT coalesce(sum(f.size_bytes), 0) FROM (
            SELECT store, size_bytes FROM files WHERE owner_kind = 'video' AND owner_id = v.id COLLATE "C"
            UNION ALL
            SELECT files.store, files.size_bytes FROM copies c
            JOIN files ON files.owner_kind = 'copy' AND files.owner_id = c.id::text COLLATE "C"
            WHERE c.video_id = v.id
        ) AS f WHERE f.store <> '')::bigint AS size_bytes
FROM videos v WHERE v.held_until IS NOT NULL
UNION ALL
SELECT coalesce(c.former_video_id, c.id::text), c.id, c.video_id,
       CASE WHEN c.former_video_id IS NULL THEN 'duplicate' ELSE 'merged' END, c.held_until,
       coalesce(c.data->>'title', ''), c.note, c.info, c.size_bytes
FROM copies c JOIN videos v ON v.id = c.video_id AND v.state IN ('catalogued', 'ready')
WHERE c.held_until IS NOT NULL;
