-- +goose Up

-- Subtitles and chapters belong to the file that they are timed to, known by its
-- hash. A video has those of its main file and of its copies, so they follow it
-- through a merge, the trash and back with no change here.
CREATE TABLE tracks (
    file_sha256    text NOT NULL,
    -- An audio row only ever notes a language that could not be fetched.
    kind           text NOT NULL CHECK (kind IN ('subtitle', 'chapters', 'audio', 'keyframes')),
    -- A file beside the user's video, the item or its stream, or the file itself.
    origin         text NOT NULL CHECK (origin IN ('sidecar', 'site', 'embedded')),
    language       text NOT NULL,
    label          text NOT NULL,
    forced         boolean NOT NULL,
    -- Tells apart those that came together and are alike in all of the above.
    ordinal        integer NOT NULL,
    -- A subtitle in the format that it came in, or chapters or keyframes as JSON.
    content        text NOT NULL,
    content_sha256 text NOT NULL,
    -- Why there is no content.
    problem        text NOT NULL,
    saved_at       timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (file_sha256, kind, origin, language, label, forced, ordinal),
    CHECK ((content = '') = (problem <> ''))
);

-- An item's tracks have links and headers too.
CREATE OR REPLACE FUNCTION without_secrets(data jsonb) RETURNS jsonb LANGUAGE sql IMMUTABLE
RETURN (data - '{headers,media_headers,thumbnail_headers,masking,audio,subtitles}'::text[]) || coalesce(data #> '{masking,links}', '{}');
