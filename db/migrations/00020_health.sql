-- +goose Up

-- What a crawler could see in a run that got no item: see health.Sight.
ALTER TABLE runs ADD COLUMN sight text NOT NULL DEFAULT '';

-- How each crawler is doing. It needs nothing of old runs, which are pruned. A
-- crawler with no row is ok.
CREATE TABLE crawler_health (
    crawler_id text PRIMARY KEY REFERENCES crawlers ON DELETE CASCADE,
    state      text NOT NULL CHECK (state IN ('ok', 'warning', 'broken')),
    -- In reelin's own words, so that anyone may read it.
    reason     text NOT NULL,
    -- When the state last changed.
    since      timestamptz NOT NULL DEFAULT now(),
    -- The last run that was judged.
    run_id     text NOT NULL,
    -- Whether a run has found something, which a seen list does not always show.
    has_found  boolean NOT NULL DEFAULT false
);

-- Items that failed while their crawler's other downloads worked. Every run
-- tries them again, and their failing again says nothing about the crawler. An
-- id is kept as a hash, since it may hold a secret.
CREATE TABLE dead_links (
    crawler_id text NOT NULL REFERENCES crawlers ON DELETE CASCADE,
    id_hash    text NOT NULL,
    PRIMARY KEY (crawler_id, id_hash)
);

INSERT INTO dead_links (crawler_id, id_hash)
SELECT DISTINCT c.id, md5(i.source_id)
FROM crawlers c JOIN runs r ON r.crawler_id = c.id AND r.started_at >= c.created_at JOIN items i ON i.run_id = r.id
WHERE r.imported > 0 AND i.status = 'failed' AND i.reason <> 'filtered';

INSERT INTO crawler_health (crawler_id, state, reason, since, run_id)
SELECT c.id, 'broken', 'its last run failed. The run''s page and log say why.', last.finished_at, last.id
FROM crawlers c, LATERAL (
    SELECT id, status, finished_at FROM runs r
    WHERE r.crawler_id = c.id AND r.started_at >= c.created_at AND r.trigger IN ('manual', 'schedule') AND r.status IN ('completed', 'failed')
    ORDER BY r.seq DESC LIMIT 1
) last
WHERE last.status = 'failed';
