-- +goose Up
CREATE TABLE fingerprints (
    video_seq bigint PRIMARY KEY REFERENCES videos (seq) ON DELETE CASCADE,
    version   integer NOT NULL,
    data      bytea NOT NULL
);
-- A fingerprint arrives compressed.
ALTER TABLE fingerprints ALTER COLUMN data SET STORAGE EXTERNAL;

-- Similar frames have hashes that sort close together, so the primary key
-- serves as an index of near neighbours.
CREATE TABLE fingerprint_keys (
    hash      bigint NOT NULL,
    video_seq bigint NOT NULL REFERENCES fingerprints ON DELETE CASCADE,
    PRIMARY KEY (hash, video_seq)
) WITH (
    -- Look-ups read the index alone only where vacuum has been.
    autovacuum_vacuum_insert_scale_factor = 0.01
);
CREATE INDEX fingerprint_keys_video ON fingerprint_keys (video_seq);

-- +goose Down
DROP TABLE fingerprint_keys;
DROP TABLE fingerprints;
