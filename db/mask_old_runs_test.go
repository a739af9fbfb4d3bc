package db_test

import (
	"database/sql"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/pressly/goose/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/testenv"
)

// oldRuns are as the first release stored them. Each run has a secret of its own.
const oldRuns = `
INSERT INTO crawlers (id, name, kind, protocol, file_name, origin, source, created_at)
VALUES ('kept', '', 'script', '', '', '', '', now() - interval '1 day');
CREATE TEMPORARY TABLE old (run text, crawler text, status text, secret text, finished timestamptz);
INSERT INTO old VALUES
    ('a', 'kept',    'imported', 'finishedKey4x9z', now()),
    ('b', 'removed', 'failed',   'removedKey4x9z',  now()),
    ('c', 'kept',    'pending',  'runningKey4x9z',  NULL),
    ('d', 'import',  'failed',   'importKey4x9z',   now());
INSERT INTO runs (id, crawler_id, trigger, unique_target, take_all, first_budget, max_rounds, error, finished_at)
SELECT run, crawler, 'manual', 1, false, 1, 1, 'Traceback ' || secret, finished FROM old;
INSERT INTO plans SELECT run, 'script', '', 'text', '{}', json_build_object('config', json_build_object('k', secret)) FROM old;
INSERT INTO rounds SELECT run, 1, 1, 1, jsonb_build_object('checked', 7, 'message', secret), secret FROM old;
INSERT INTO log_lines (run_id, round, text) SELECT run, 1, 'GET /?k=' || secret FROM old, generate_series(1, 1200);
INSERT INTO items (run_id, source_id, round, status, message, data)
SELECT run, '1', 1, status, secret, jsonb_build_object('source_id', '1', 'title', 'One', 'detail_url', 'https://a.test/?k=' || secret,
    'media_url', 'https://a.test/1.mp4?k=' || secret, 'headers', jsonb_build_object('X-Key', secret)) FROM old;
INSERT INTO videos (id, state, item_id, run_id, crawler_id, source_id, sha256, size_bytes, duration_seconds, height, info,
    title, author, tags, category, description, detail_url, quality, sort_title, terms)
VALUES ('v', 'ready', 1, 'a', 'kept', '1', 'h', 1, 1, 1, '{}', 'One', '', '{}', '', '', 'https://a.test/v?k=finishedKey4x9z', '', '', '');
INSERT INTO copies (video_id, kind, state, crawler_id, data, sha256, size_bytes, info, evidence)
VALUES ('v', 'exact', 'merged', 'kept', '{"source_id": "2", "detail_url": "https://a.test/c?k=finishedKey4x9z"}', 'h', 1, '{}', '{}');
`

func TestAnUpgradeKeepsOnlyTheSecretsThatAreNeeded(t *testing.T) {
	t.Parallel()
	ctx, url := t.Context(), testenv.Database(t)
	old, err := sql.Open("pgx", url)
	require.NoError(t, err)
	provider, err := goose.NewProvider(goose.DialectPostgres, old, os.DirFS("migrations"))
	require.NoError(t, err)
	_, err = provider.UpTo(ctx, 5)
	require.NoError(t, err)
	_, err = old.ExecContext(ctx, oldRuns)
	require.NoError(t, err)
	require.NoError(t, provider.Close())

	pool, err := db.Open(ctx, url)
	require.NoError(t, err)
	defer pool.Close()
	dump := testenv.Dump(t, pool)
	assert.Empty(t, regexp.MustCompile(`.*(finishedKey|removedKey|(Traceback |GET /\?k=)\w)`).FindString(dump))
	assert.True(t, strings.Contains(dump, "https://a.test/v?k=***"))
	for run, secret := range map[string]string{"c": "runningKey4x9z", "d": "importKey4x9z"} {
		var secrets, link, referer string
		require.NoError(t, pool.QueryRow(ctx, `SELECT secrets::text, data ->> 'media_url', data #>> '{media_headers,Referer}'
			FROM plans JOIN items USING (run_id) WHERE run_id = $1`, run).Scan(&secrets, &link, &referer))
		for _, needed := range []string{secrets, link, referer} {
			assert.Contains(t, needed, secret)
		}
	}
}
