-- name: SaveFile :exec
INSERT INTO files (owner_kind, owner_id, role, store, key, sha256, size_bytes, stamp)
VALUES (@owner_kind, @owner_id, @role, @store, @key, @sha256, @size_bytes, @stamp);

-- name: MarkFilesDamaged :exec
UPDATE files SET damaged = @damaged WHERE key = @key AND store = @store AND damaged <> @damaged;

-- name: RestampFiles :exec
UPDATE files SET stamp = @stamp WHERE key = @path AND store = '' AND sha256 = @sha256;

-- name: GetFile :one
SELECT * FROM files WHERE owner_kind = @owner_kind AND owner_id = @owner_id AND role = @role;

-- name: ListFiles :many
SELECT * FROM files WHERE owner_kind = @owner_kind AND owner_id = ANY (@owner_ids::text[]) ORDER BY owner_id, role;

-- With no roles, all of the owner's references go.
-- name: DropFiles :many
DELETE FROM files
WHERE owner_kind = @owner_kind AND owner_id = @owner_id
  AND (coalesce(cardinality(@roles::text[]), 0) = 0 OR role = ANY (@roles::text[]))
RETURNING *;

-- name: MoveFiles :execrows
UPDATE files SET owner_kind = @to_kind, owner_id = @to_id
WHERE owner_kind = @from_kind AND owner_id = @from_id AND role = ANY (@roles::text[]);

-- name: ListHashesInFlight :many
SELECT DISTINCT sha256 FROM files WHERE owner_kind = 'item';
