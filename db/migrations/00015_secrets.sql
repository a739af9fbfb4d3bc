-- Migration 14 is in Go: see mask_old_runs.go.

-- +goose Up

-- The browsers that are signed in.
CREATE TABLE sign_ins (
    id         text PRIMARY KEY,
    expires_at timestamptz NOT NULL
);

-- The rest sees to it that a secret lives no longer than it is needed, whoever
-- ends an item or a run, or removes a crawler.

-- An item that needs no further download: see protocol.Masking.
CREATE FUNCTION without_secrets(data jsonb) RETURNS jsonb LANGUAGE sql IMMUTABLE
RETURN (data - '{headers,media_headers,thumbnail_headers,masking}'::text[]) || coalesce(data #> '{masking,links}', '{}');

-- A failed item that cannot be tried again until its crawler finds it anew.
CREATE FUNCTION without_links(data jsonb) RETURNS jsonb LANGUAGE sql IMMUTABLE
RETURN without_secrets(data) - '{media_url,thumbnail_url}'::text[];

-- +goose StatementBegin
CREATE FUNCTION clear_item_secrets() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.data := without_secrets(NEW.data);
    RETURN NEW;
END
$$;
-- +goose StatementEnd
CREATE TRIGGER clear_item_secrets BEFORE INSERT OR UPDATE OF status, data ON items
    FOR EACH ROW WHEN (NEW.status IN ('imported', 'duplicate', 'skipped'))
    EXECUTE FUNCTION clear_item_secrets();

-- A retry takes its crawler's secrets. An import has no crawler, so it keeps its
-- own if it has failed items. The text of a script or a list may hold secrets too.
-- +goose StatementBegin
CREATE FUNCTION clear_run_secrets() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE plans SET source = '', secrets = CASE WHEN NEW.crawler_id = 'import' AND NEW.failed > 0 THEN secrets ELSE '{}' END
    WHERE run_id = NEW.id AND kind <> 'folder';
    RETURN NULL;
END
$$;
-- +goose StatementEnd
CREATE TRIGGER clear_run_secrets AFTER UPDATE OF finished_at ON runs
    FOR EACH ROW WHEN (NEW.finished_at IS NOT NULL)
    EXECUTE FUNCTION clear_run_secrets();

-- Links and headers may also hold what a site gave the crawler when it signed in.
-- +goose StatementBegin
CREATE FUNCTION clear_crawler_secrets() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE items SET data = without_links(data), source_id = CASE WHEN data ->> 'source_id' LIKE '%***%' THEN data ->> 'source_id' ELSE source_id END
    WHERE run_id IN (SELECT id FROM runs WHERE crawler_id = OLD.id AND finished_at IS NOT NULL);
    RETURN NULL;
END
$$;
-- +goose StatementEnd
CREATE TRIGGER clear_crawler_secrets AFTER DELETE ON crawlers
    FOR EACH ROW EXECUTE FUNCTION clear_crawler_secrets();

-- The same for what is there already.
UPDATE items SET data = without_secrets(data)
WHERE status IN ('imported', 'duplicate', 'skipped') AND data <> without_secrets(data);

UPDATE plans SET source = '', secrets = CASE WHEN r.crawler_id = 'import' AND r.failed > 0 THEN secrets ELSE '{}' END
FROM runs r WHERE r.id = plans.run_id AND r.finished_at IS NOT NULL AND plans.kind <> 'folder';

UPDATE items SET data = without_links(data), source_id = CASE WHEN data ->> 'source_id' LIKE '%***%' THEN data ->> 'source_id' ELSE source_id END
FROM runs r
WHERE r.id = items.run_id AND r.finished_at IS NOT NULL AND r.crawler_id <> 'import'
  AND NOT EXISTS (SELECT FROM crawlers c WHERE c.id = r.crawler_id AND c.created_at <= r.started_at);
