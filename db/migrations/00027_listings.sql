-- +goose Up

-- What a search needs to know of a video, in any state.
CREATE VIEW searchable AS
SELECT seq, size_bytes, duration_seconds,
       -- The shorter side, so that an upright video of 480×854 is 480p.
       least(height, (info->>'width')::integer)::integer AS height,
       pinned, crawler_id,
       coalesce(metadata->>'author', '')::text AS author,
       ARRAY(SELECT jsonb_array_elements_text(metadata->'tags'))::text[] AS tags,
       sort_title, terms,
       -- By the site's own clock, as 2024-05-01T21:30:00. Empty if it is not known.
       coalesce(left(metadata->>'published_at', 19), '')::text COLLATE "C" AS published
FROM videos;

-- +goose StatementBegin
CREATE OR REPLACE FUNCTION list_video() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF OLD.state = 'ready' THEN
        DELETE FROM listings WHERE seq = OLD.seq;
    END IF;
    IF NEW.state = 'ready' THEN
        INSERT INTO listings SELECT * FROM searchable WHERE seq = NEW.seq;
    END IF;
    RETURN NULL;
END
$$;
-- +goose StatementEnd

TRUNCATE listings;
-- A video's terms now have its whole tags and its author.
DROP INDEX listings_by_author, listings_by_tag, listings_by_title, listings_by_duration, listings_by_size, listings_by_term;
ALTER TABLE listings ADD COLUMN published text COLLATE "C" NOT NULL;
INSERT INTO listings SELECT s.* FROM searchable s JOIN videos v USING (seq) WHERE v.state = 'ready' ORDER BY seq;

-- A list in any order can filter by length and picture within its index.
CREATE INDEX listings_by_title ON listings (sort_title, seq) INCLUDE (duration_seconds, height);
CREATE INDEX listings_by_duration ON listings (duration_seconds, seq) INCLUDE (height);
CREATE INDEX listings_by_size ON listings (size_bytes, seq) INCLUDE (duration_seconds, height);
CREATE INDEX listings_by_publication ON listings (published, seq) INCLUDE (duration_seconds, height);
CREATE INDEX listings_by_term ON listings USING gin (terms) WITH (fastupdate = off);
ANALYZE listings;

-- The run whose failed items this one tries again.
ALTER TABLE runs ADD COLUMN retry_of text NOT NULL DEFAULT '';
CREATE INDEX runs_by_retried ON runs (retry_of) WHERE retry_of <> '';
