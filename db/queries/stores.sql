-- name: GetStore :one
SELECT * FROM stores WHERE name = @name;

-- name: GetStoreByID :one
SELECT * FROM stores WHERE id = @id LIMIT 1;

-- Saves a store, and its other names with it.
-- name: SaveStore :exec
WITH other_names AS (
    UPDATE stores SET library_id = @library_id, serial = @serial, database = @database, folder = @folder, confirmed = @confirmed
    WHERE stores.id = @id AND stores.name <> @name
)
INSERT INTO stores (name, id, library_id, serial, database, folder, private, marked, confirmed)
VALUES (@name, @id, @library_id, @serial, @database, @folder, @private, @marked, @confirmed)
ON CONFLICT (name) DO UPDATE SET
    id = excluded.id, library_id = excluded.library_id, serial = excluded.serial, database = excluded.database,
    folder = excluded.folder, private = excluded.private, marked = excluded.marked, confirmed = excluded.confirmed;

-- name: SetStoreMarked :exec
UPDATE stores SET marked = true WHERE id = @id AND NOT marked;

-- Differs in every database that is restored from a dump of this one.
-- name: IdentifyDatabase :one
SELECT concat_ws(' ', (pg_control_system()).system_identifier, current_database(), 'stores'::regclass::oid)::text;

-- Some files that the store should hold. Keys are hashes, so the first are a fair sample.
-- name: SampleStoreKeys :many
SELECT DISTINCT key FROM files WHERE store = @store AND owner_kind NOT IN ('item', 'job') ORDER BY key LIMIT @max_rows;

-- name: SummarizeStores :many
SELECT store, count(*)::integer AS files, sum(size_bytes)::bigint AS size_bytes
FROM (SELECT DISTINCT store, key, size_bytes FROM files WHERE store <> '') AS stored
GROUP BY store ORDER BY store;

-- name: GetWrittenFile :one
SELECT w.*, EXISTS (SELECT FROM uploads u WHERE u.store = w.store AND u.key = w.key) AS uploading
FROM written_files w WHERE w.store = @store AND w.key = @key;

-- name: BeginUpload :exec
WITH begun AS (INSERT INTO uploads (temp_key, store, key) VALUES (@temp_key, @store, @key))
INSERT INTO written_files (store, key, size_bytes, exclusive) VALUES (@store, @key, @size_bytes, @exclusive)
ON CONFLICT (store, key) DO UPDATE SET exclusive = excluded.exclusive;

-- The file's row is made again if it was deleted during the upload.
-- name: EndUpload :exec
WITH ended AS (DELETE FROM uploads WHERE temp_key = @temp_key)
INSERT INTO written_files (store, key, size_bytes, exclusive, modified) VALUES (@store, @key, @size_bytes, @exclusive, @modified::timestamptz)
ON CONFLICT (store, key) DO UPDATE SET modified = greatest(written_files.modified, excluded.modified);

-- name: ListUploads :many
SELECT * FROM uploads WHERE store = @store;

-- name: ForgetUploads :exec
WITH forgotten AS (DELETE FROM uploads WHERE temp_key = ANY (@temp_keys::text[]) RETURNING store, key)
UPDATE written_files w SET modified = NULL FROM forgotten WHERE w.store = forgotten.store AND w.key = forgotten.key;

-- name: ForgetWrittenFile :exec
DELETE FROM written_files WHERE store = @store AND key = @key;

-- name: TrustWrittenFiles :exec
UPDATE written_files SET exclusive = true, modified = sqlc.narg(modified) WHERE store = @store;

-- name: DistrustWrittenFiles :exec
UPDATE written_files SET exclusive = false WHERE store IN (SELECT name FROM stores WHERE id = @id);

-- name: AnyWrittenFile :one
SELECT EXISTS (SELECT FROM written_files WHERE store = @store);

-- name: ListUnreferencedFiles :many
SELECT key FROM written_files w
WHERE w.store = @store AND w.key > @after AND NOT EXISTS (SELECT FROM files f WHERE f.key = w.key AND f.store = w.store)
ORDER BY key LIMIT @max_rows;

-- A store that has no id yet may be this one under another name.
-- name: IsKeyReferenced :one
SELECT EXISTS (
    SELECT FROM files f LEFT JOIN stores other ON other.name = f.store
    WHERE f.key = @key AND (f.store = @store OR other.id IS NULL OR other.id = (SELECT id FROM stores WHERE stores.name = @store))
);

-- Those of the keys that the library has in no store. One that it has in another
-- store is no stranger here, since that store may be this one, or about to be.
-- name: FilterUnknownKeys :many
SELECT listed.key::text FROM unnest(@keys::text[]) AS listed (key)
WHERE NOT EXISTS (SELECT FROM written_files w WHERE w.key = listed.key COLLATE "C")
  AND NOT EXISTS (SELECT FROM files f WHERE f.key = listed.key COLLATE "C");
