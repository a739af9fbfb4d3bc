-- +goose Up

-- A migration, verification or collection of stored files.
CREATE TABLE jobs (
    id          text PRIMARY KEY,
    seq         bigint NOT NULL GENERATED ALWAYS AS IDENTITY UNIQUE,
    request     jsonb NOT NULL,
    -- A scheduled collection, which nobody watches, is more careful.
    scheduled   boolean NOT NULL,
    status      text NOT NULL DEFAULT 'running' CHECK (status IN ('running', 'completed', 'failed', 'cancelled')),
    -- The last row of files that has been dealt with.
    after_kind  owner_kind NOT NULL DEFAULT 'item',
    after_id    text COLLATE "C" NOT NULL DEFAULT '',
    after_role  text COLLATE "C" NOT NULL DEFAULT '',
    total       integer NOT NULL,
    done        integer NOT NULL DEFAULT 0,
    changed     integer NOT NULL DEFAULT 0,
    size_bytes  bigint NOT NULL DEFAULT 0,
    failed      integer NOT NULL DEFAULT 0,
    problems    jsonb NOT NULL DEFAULT '[]',
    error       text NOT NULL DEFAULT '',
    started_at  timestamptz NOT NULL DEFAULT now(),
    finished_at timestamptz
);
CREATE INDEX copies_held ON copies (held_until) WHERE held_until IS NOT NULL;

CREATE TABLE webhooks (
    id            text PRIMARY KEY,
    url           text NOT NULL,
    secret        text NOT NULL,
    events        text[] NOT NULL CHECK (events <@ ARRAY['run.finished', 'video.imported']),
    allow_private boolean NOT NULL,
    last_error    text NOT NULL DEFAULT '',
    created_at    timestamptz NOT NULL DEFAULT now()
);

-- An outbox, filled in the very transaction that causes the event. A row lives
-- until its delivery is accepted or given up.
CREATE TABLE deliveries (
    id         text PRIMARY KEY DEFAULT 'msg_' || replace(gen_random_uuid()::text, '-', ''),
    webhook_id text NOT NULL REFERENCES webhooks ON DELETE CASCADE,
    event      text NOT NULL,
    subject_id text NOT NULL,
    -- Whether its workflow has been started, and has made an attempt.
    dispatched boolean NOT NULL DEFAULT false,
    tried      boolean NOT NULL DEFAULT false,
    -- Fixed by the first attempt, so that every attempt says the same.
    body       bytea,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX deliveries_by_webhook ON deliveries (webhook_id);
CREATE INDEX deliveries_undispatched ON deliveries (created_at) WHERE NOT dispatched;

-- +goose StatementBegin
CREATE FUNCTION post_event() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO deliveries (webhook_id, event, subject_id)
    SELECT id, TG_ARGV[0], NEW.id FROM webhooks WHERE TG_ARGV[0] = ANY (events) FOR KEY SHARE;
    IF FOUND THEN
        PERFORM pg_notify('reelin', 'deliveries');
    END IF;
    RETURN NULL;
END
$$;
-- +goose StatementEnd
CREATE TRIGGER post_run_finished AFTER UPDATE OF finished_at ON runs
    FOR EACH ROW WHEN (OLD.finished_at IS NULL AND NEW.finished_at IS NOT NULL)
    EXECUTE FUNCTION post_event('run.finished');
CREATE TRIGGER post_video_imported AFTER UPDATE OF state ON videos
    FOR EACH ROW WHEN (OLD.state <> 'ready' AND NEW.state = 'ready')
    EXECUTE FUNCTION post_event('video.imported');

-- What workers share of their politeness to each host. A crash may lose it.
CREATE UNLOGGED TABLE hosts (
    name         text PRIMARY KEY,
    next_request timestamptz NOT NULL DEFAULT '-infinity',
    paused_until timestamptz NOT NULL DEFAULT '-infinity'
);
