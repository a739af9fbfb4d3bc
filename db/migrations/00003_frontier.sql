-- +goose Up

-- The crawl of a recipe's run. It and its rows in the next four tables are
-- removed after the run. Every uuid here is a hash of something too long to index.
CREATE TABLE crawls (
    id         integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    -- No foreign key: the crawl of a run that is gone is still to be cleared away.
    run_id     text NOT NULL UNIQUE,
    crawler_id text NOT NULL,
    -- Of the recipe with its config.
    recipe     uuid NOT NULL
);

-- Every request of a crawl. There is no foreign key, whose check would cost as
-- much as the insert.
CREATE TABLE frontier (
    -- Of the crawl's id and the request's key.
    key     uuid PRIMARY KEY,
    id      bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    crawl   integer NOT NULL,
    host    text COLLATE "C" NOT NULL,
    -- Of the URL of the page that was the first to link here.
    via     uuid NOT NULL,
    request bytea NOT NULL,
    -- Null until the request is finished.
    result  bytea
);
CREATE INDEX frontier_in_order ON frontier (crawl, id);
CREATE INDEX frontier_unfinished ON frontier (crawl, host, id) WHERE result IS NULL;

-- Returns the keys that were new.
--
-- The table goes from empty to huge within seconds, long before its statistics
-- do, so the planner is kept from scanning it. The commit does not wait for the
-- disk: a power cut can only have the last pages fetched again.
-- +goose StatementBegin
CREATE FUNCTION commit_frontier(
    of_crawl integer, keys uuid[], hosts text[], vias uuid[], requests bytea[], done uuid[], results bytea[]
) RETURNS uuid[] LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    added uuid[];
BEGIN
    SET LOCAL synchronous_commit = off;
    WITH inserted AS (
        INSERT INTO frontier (crawl, key, host, via, request)
        SELECT of_crawl, * FROM unnest(keys, hosts, vias, requests)
        ON CONFLICT (key) DO NOTHING
        RETURNING key
    )
    SELECT array_agg(key) INTO added FROM inserted;
    FOR i IN 1..coalesce(cardinality(done), 0) LOOP
        UPDATE frontier SET result = results[i] WHERE key = done[i];
    END LOOP;
    RETURN added;
END
$$;
-- +goose StatementEnd

-- Start URLs that were added to a crawl under way.
CREATE TABLE crawl_seeds (
    crawl integer NOT NULL REFERENCES crawls ON DELETE CASCADE,
    id    bigint GENERATED ALWAYS AS IDENTITY,
    url   text NOT NULL,
    PRIMARY KEY (crawl, id)
);
CREATE UNIQUE INDEX crawl_seeds_once ON crawl_seeds (crawl, md5(url));

-- The request that gave each item, to be made again if the item's link expires.
CREATE TABLE crawl_finds (
    crawl     integer NOT NULL REFERENCES crawls ON DELETE CASCADE,
    source_id text COLLATE "C" NOT NULL,
    key       uuid NOT NULL,
    PRIMARY KEY (crawl, source_id)
);

-- The lines of the files that a crawl is writing, such as rows.jsonl.
CREATE TABLE crawl_lines (
    key   uuid PRIMARY KEY,
    crawl integer NOT NULL REFERENCES crawls ON DELETE CASCADE,
    file  text NOT NULL,
    id    bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    line  bytea NOT NULL
);
CREATE INDEX crawl_lines_in_order ON crawl_lines (crawl, file, id);

-- The rest is what a crawler remembers from run to run.

-- The source id that a video's page or file has stood for.
CREATE TABLE source_names (
    -- Of the crawler's id and the name.
    key        uuid PRIMARY KEY,
    crawler_id text NOT NULL REFERENCES crawlers ON DELETE CASCADE,
    source_id  text NOT NULL
);

-- Pages that exist for one video, and need no visit once it is seen.
CREATE TABLE detail_pages (
    crawler_id text COLLATE "C" NOT NULL REFERENCES crawlers ON DELETE CASCADE,
    page       uuid NOT NULL,
    source_id  text COLLATE "C" NOT NULL,
    PRIMARY KEY (page, crawler_id, source_id)
);

-- Requests that a detail page was the first to lead to. A run that skips the
-- page would otherwise never get to them.
CREATE TABLE leads (
    crawler_id text NOT NULL REFERENCES crawlers ON DELETE CASCADE,
    recipe     uuid NOT NULL,
    key        uuid NOT NULL,
    request    bytea NOT NULL,
    PRIMARY KEY (crawler_id, recipe, key)
);
