package jobs_test

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/archive/capture"
	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/model"
)

func TestOldHistoryIsPruned(t *testing.T) {
	t.Parallel()
	r, ctx := setup(t), t.Context()
	exec := func(statement string, args ...any) {
		_, err := r.Pool.Exec(ctx, statement, args...)
		require.NoError(t, err)
	}
	column := func(query string) (values []string) {
		require.NoError(t, r.Pool.QueryRow(ctx, "SELECT ARRAY("+query+")::text[]").Scan(&values))
		return values
	}
	finishedRun := func(crawlerID string) string {
		id := r.Run(crawlerID, model.CrawlerKindList, crawler.Settings{})
		require.NoError(t, r.Ledger.Finish(ctx, id, model.StopReasonSourceExhausted, ""))
		return id
	}
	gc := model.JobInput{Kind: model.JobKindGc}
	require.NoError(t, dbgen.New(r.Pool).SaveCrawler(ctx, dbgen.SaveCrawlerParams{ID: "site", Kind: "script", Source: []byte{}}))

	video := r.Video(1)
	archived, latest := finishedRun("site"), finishedRun("site")
	finishedRun("removed")
	unfinished := r.Run("slow", model.CrawlerKindList, crawler.Settings{})
	warc := capture.Run(archived).File("pages.warc", "local", fmt.Sprintf("%x", sha256.Sum256([]byte("warc"))), "warc", 4)
	require.NoError(t, r.Vault.Write(ctx, warc, strings.NewReader("warc")))
	exec("INSERT INTO log_lines (run_id, round, text) SELECT id, 1, 'line' FROM runs, generate_series(1, 1500)")
	oldJob := r.run(t, gc, true)
	exec("UPDATE runs SET started_at = started_at - interval '100 days', finished_at = finished_at - interval '100 days'")
	exec("UPDATE jobs SET finished_at = finished_at - interval '100 days'")
	exec(`INSERT INTO scans (id, question, status, paths, delay_ms, archive, allow_private, total, warnings, finished_at)
		SELECT age, age, 'completed', '{}', 0, false, false, 0, '{}', now() - age::interval FROM unnest('{40 days,100 days}'::text[]) AS age`)
	recent := finishedRun("removed")

	assert.Zero(t, r.run(t, gc, true).PrunedRuns, "with no limit, history stays")
	r.jobs.KeepHistory = 90 * 24 * time.Hour
	assert.Equal(t, 2, r.run(t, model.JobInput{Kind: model.JobKindGc, DryRun: new(true)}, false).PrunedRuns)
	assert.Len(t, column("SELECT id FROM runs"), 6)
	assert.Equal(t, 2, r.run(t, gc, true).PrunedRuns)

	left := []string{archived, latest, unfinished, recent}
	assert.ElementsMatch(t, left, column("SELECT id FROM runs"))
	assert.ElementsMatch(t, left, column("SELECT run_id FROM plans"))
	assert.ElementsMatch(t, []string{latest, unfinished}, column("SELECT DISTINCT run_id FROM log_lines"))
	assert.Empty(t, column("SELECT id FROM items"))
	assert.Equal(t, []string{"40 days"}, column("SELECT id FROM scans"))
	assert.NotContains(t, column("SELECT id FROM jobs"), oldJob.ID)
	assert.Equal(t, []string{video.SourceID}, column("SELECT source_id FROM seen"))
	assert.Equal(t, []model.Video{video}, r.Videos())
	assert.False(t, r.Vault.Missing(ctx, warc))
}
