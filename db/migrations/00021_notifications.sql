-- +goose Up

-- A notification is a webhook whose events are written out for a person.
ALTER TABLE webhooks
    ADD COLUMN notification boolean NOT NULL DEFAULT false,
    -- The least time between two digests, and when the last one was made.
    ADD COLUMN digest_seconds integer NOT NULL DEFAULT 86400,
    ADD COLUMN digested_at timestamptz,
    -- The events are listed in api/openapi.yaml, and grow with it.
    DROP CONSTRAINT webhooks_events_check;
CREATE UNIQUE INDEX notifications_by_url ON webhooks (md5(url)) WHERE notification;

-- What the event says, where its subject may have changed by the time it is sent.
ALTER TABLE deliveries ADD COLUMN data jsonb;

-- +goose StatementBegin
CREATE FUNCTION post_health_change() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    previous text := coalesce(OLD.state, 'ok');
BEGIN
    INSERT INTO deliveries (webhook_id, event, subject_id, data)
    SELECT id, 'crawler.health', NEW.crawler_id, to_jsonb(NEW) || jsonb_build_object('previous_state', previous)
    FROM webhooks WHERE 'crawler.health' = ANY (events) AND NEW.state <> previous FOR KEY SHARE;
    IF FOUND THEN
        PERFORM pg_notify('reelin', 'deliveries');
    END IF;
    RETURN NULL;
END
$$;
-- +goose StatementEnd
CREATE TRIGGER post_health_change AFTER INSERT OR UPDATE ON crawler_health
    FOR EACH ROW EXECUTE FUNCTION post_health_change();

-- A person who has been told that a crawler is not ok is spared the failed runs
-- that make it so.
-- +goose StatementBegin
CREATE FUNCTION post_run_failed() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO deliveries (webhook_id, event, subject_id)
    SELECT w.id, 'run.failed', NEW.id FROM webhooks w
    WHERE 'run.failed' = ANY (w.events)
      AND NOT (w.notification AND 'crawler.health' = ANY (w.events) AND EXISTS (
          SELECT FROM crawler_health h WHERE h.crawler_id = NEW.crawler_id AND h.run_id = NEW.id AND h.since >= w.created_at
      ))
    FOR KEY SHARE;
    IF FOUND THEN
        PERFORM pg_notify('reelin', 'deliveries');
    END IF;
    RETURN NULL;
END
$$;
-- +goose StatementEnd
CREATE TRIGGER post_run_failed AFTER UPDATE OF finished_at ON runs
    FOR EACH ROW WHEN (OLD.finished_at IS NULL AND NEW.status = 'failed')
    EXECUTE FUNCTION post_run_failed();

-- New videos that await a digest.
CREATE TABLE digest_videos (
    webhook_id text NOT NULL REFERENCES webhooks ON DELETE CASCADE,
    video_id   text NOT NULL,
    run_id     text NOT NULL,
    added_at   timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (webhook_id, video_id)
);

-- +goose StatementBegin
CREATE FUNCTION add_to_digests() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO digest_videos (webhook_id, video_id, run_id)
    SELECT id, NEW.id, NEW.run_id FROM webhooks WHERE 'video.digest' = ANY (events) FOR KEY SHARE
    ON CONFLICT DO NOTHING;
    RETURN NULL;
END
$$;
-- +goose StatementEnd
CREATE TRIGGER add_to_digests AFTER UPDATE OF state ON videos
    FOR EACH ROW WHEN (OLD.state IN ('reserved', 'indexed', 'catalogued') AND NEW.state = 'ready')
    EXECUTE FUNCTION add_to_digests();

-- A digest is due when its interval has passed since the last one. It then waits
-- for the run that brings its videos to end, but for no more than another interval.
-- +goose StatementBegin
CREATE FUNCTION post_digests() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    due text;
BEGIN
    FOR due IN
        SELECT w.id FROM webhooks w
        WHERE coalesce(w.digested_at, '-infinity') <= now() - make_interval(secs => w.digest_seconds)
          AND EXISTS (
              SELECT FROM digest_videos d
              WHERE d.webhook_id = w.id AND (
                  d.added_at <= now() - make_interval(secs => w.digest_seconds)
                  OR NOT EXISTS (SELECT FROM runs r WHERE r.id = d.run_id AND r.finished_at IS NULL)
              )
          )
        FOR NO KEY UPDATE SKIP LOCKED
    LOOP
        WITH taken AS (DELETE FROM digest_videos WHERE webhook_id = due RETURNING video_id),
        kept AS (
            SELECT v.id, v.seq, v.crawler_id, v.metadata ->> 'title' AS title
            FROM taken JOIN videos v ON v.id = taken.video_id WHERE v.state = 'ready'
        )
        INSERT INTO deliveries (webhook_id, event, subject_id, data)
        SELECT due, 'video.digest', '', jsonb_build_object(
            'count', (SELECT count(*) FROM kept),
            'videos', (SELECT jsonb_agg(to_jsonb(newest) - 'seq' ORDER BY seq DESC) FROM (SELECT * FROM kept ORDER BY seq DESC LIMIT 100) newest)
        )
        WHERE EXISTS (SELECT FROM kept);
        IF FOUND THEN
            UPDATE webhooks SET digested_at = now() WHERE id = due;
            PERFORM pg_notify('reelin', 'deliveries');
        END IF;
    END LOOP;
END
$$;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE FUNCTION post_digests_after_run() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM post_digests();
    RETURN NULL;
END
$$;
-- +goose StatementEnd
CREATE TRIGGER post_digests_after_run AFTER UPDATE OF finished_at ON runs
    FOR EACH ROW WHEN (OLD.finished_at IS NULL AND NEW.finished_at IS NOT NULL)
    EXECUTE FUNCTION post_digests_after_run();
