-- name: AddSignIn :exec
WITH expired AS (DELETE FROM sign_ins WHERE sign_ins.expires_at < now())
INSERT INTO sign_ins (id, expires_at) VALUES (@id, @expires_at);

-- name: HasSignIn :one
SELECT EXISTS (SELECT FROM sign_ins WHERE id = @id AND expires_at > now());

-- name: DeleteSignIn :exec
DELETE FROM sign_ins WHERE id = @id;
