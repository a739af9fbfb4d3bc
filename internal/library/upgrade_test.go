package library_test

import (
	"database/sql"
	"os"
	"testing"
	"time"

	"github.com/pressly/goose/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/model/page"
	"github.com/reelin-dev/reelin/internal/testenv"
)

// firstFormat is a library as the first release stored it. The crawler "birds"
// has a retention that none of its videos fits.
const firstFormat = `
INSERT INTO crawlers (id, name, kind, protocol, file_name, origin, source, settings, created_at) VALUES
    ('birds', '', 'script', '', '', '', '', '{"keep_days": 1}', now() - interval '10 days'),
    ('other', '', 'script', '', '', '', '', '{}', now() - interval '10 days');
INSERT INTO videos (id, state, item_id, run_id, crawler_id, source_id, sha256, size_bytes, duration_seconds, height, info,
    title, author, tags, category, description, detail_url, published_at, quality, sort_title, terms, created_at)
SELECT id, state::video_state, 1, 'run', 'birds', id, id, 1, 1, 1, '{}',
    id, 'Noor', '{heron,"a b"}', 'Nature', 'At dawn', 'https://a.test/v', '2024-05-01T21:30:00Z', '720p', id, '', now() - age::interval
FROM (VALUES ('own', 'ready', '5 days'), ('shared', 'ready', '5 days'), ('imported', 'ready', '5 days'),
             ('inherited', 'ready', '20 days'), ('deleted', 'deleted', '5 days')) AS v (id, state, age);
INSERT INTO copies (id, video_id, kind, state, crawler_id, data, sha256, size_bytes, info, evidence, held_until)
OVERRIDING SYSTEM VALUE VALUES
    (1, 'shared', 'perceptual', 'merged', 'other', '{"source_id": "s", "title": "held"}', 'a', 7, '{}', '{}', now()),
    (2, 'imported', 'perceptual', 'merged', 'import', '{"source_id": "i", "title": "mine"}', 'b', 9, '{}', '{}', now());
INSERT INTO files (owner_kind, owner_id, role, store, key, sha256, size_bytes) VALUES
    ('copy', '1', 'media', 'local', 'a.mp4', 'a', 7), ('copy', '2', 'media', '', '/videos/b.mp4', 'b', 9);
`

func TestALibraryOfTheFirstFormatKeepsItsMetadataAndGainsClaims(t *testing.T) {
	t.Parallel()
	ctx, url := t.Context(), testenv.Database(t)
	old, err := sql.Open("pgx", url)
	require.NoError(t, err)
	provider, err := goose.NewProvider(goose.DialectPostgres, old, os.DirFS("../../db/migrations"))
	require.NoError(t, err)
	_, err = provider.UpTo(ctx, 5)
	require.NoError(t, err)
	_, err = old.ExecContext(ctx, firstFormat)
	require.NoError(t, err)
	require.NoError(t, provider.Close())

	pool, err := db.Open(ctx, url)
	require.NoError(t, err)
	defer pool.Close()
	videos := library.New(pool, nil, time.Hour)

	found, err := videos.Search(ctx, library.Search{Tag: "a b", Author: "Noor"}, page.Request{})
	require.NoError(t, err)
	require.Len(t, found.Videos, 4)
	v := found.Videos[0]
	assert.Equal(t, []any{v.ID, []string{"heron", "a b"}, "Nature", "At dawn", "https://a.test/v", "720p"},
		[]any{v.Title, v.Tags, v.Category, v.Description, v.DetailURL, v.Quality})
	assert.Equal(t, time.Date(2024, 5, 1, 21, 30, 0, 0, time.UTC), v.PublishedAt.UTC())

	surplus, err := videos.ApplyRetention(ctx, "", true)
	require.NoError(t, err)
	require.Len(t, surplus, 1)
	assert.Equal(t, "own", surplus[0].ID)

	trash, err := videos.Trash(ctx, library.EndOfTime, page.Request{})
	require.NoError(t, err)
	require.Len(t, trash.Videos, 1)
	assert.Equal(t, "held", trash.Videos[0].Title)
	mine, err := videos.Copy(ctx, "2")
	require.NoError(t, err)
	assert.Equal(t, new("/videos/b.mp4"), mine.Path)

	match, err := videos.MatchByHash(ctx, library.Candidate{SHA256: "deleted"}, true)
	require.NoError(t, err)
	assert.Equal(t, library.Barred, match.Effect)
}
