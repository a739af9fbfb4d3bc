package app

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/ingest/ingesttest"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/page"
	"github.com/reelin-dev/reelin/internal/runs"
)

func TestARetryIsLinkedAndStaysWithinTheTarget(t *testing.T) {
	t.Parallel()
	r, ctx := ingesttest.New(t), t.Context()
	a := &App{Pool: r.Pool, Ledger: r.Ledger, Library: r.Library, Vault: r.Vault}
	r.SaveCrawler("birds", crawler.Settings{})
	// play ends a run with so many videos, and one failure.
	play := func(run runs.NewRun, imported int, failed string, reason fault.Reason) string {
		id, err := r.Ledger.Create(ctx, run)
		require.NoError(t, err)
		ticket := r.Queue(id, protocol.Item{SourceID: failed, MediaURL: "https://example.org/" + failed, Metadata: protocol.Metadata{Title: failed}})
		_, err = r.Ledger.Fail(ctx, ticket, reason, "")
		require.NoError(t, err)
		_, err = r.Pool.Exec(ctx, `UPDATE runs SET imported = $1 WHERE id = $2`, imported, id)
		require.NoError(t, err)
		require.NoError(t, r.Ledger.Finish(ctx, id, model.StopReasonSourceExhausted, ""))
		return id
	}
	crawl, err := r.Ledger.NewCrawl(ctx, "birds", model.TriggerManual, model.RunInput{UniqueTarget: new(5)})
	require.NoError(t, err)

	first := play(crawl, 2, "owl", fault.HTTPError)
	retry, err := a.planRetry(ctx, first)
	require.NoError(t, err)
	assert.Equal(t, 3, retry.Target)
	second := play(retry, 1, "wren", fault.HTTPError)
	list, err := a.Runs(ctx, "birds", "", page.Request{})
	require.NoError(t, err)
	assert.Equal(t, []*string{&first, &second}, []*string{list.Runs[0].RetryOf, list.Runs[1].RetriedBy})

	retry, err = a.planRetry(ctx, first)
	require.NoError(t, err)
	assert.Equal(t, 2, retry.Target)
	assert.Contains(t, string(retry.Source), "wren")
	assert.NotContains(t, string(retry.Source), "owl")
	play(retry, 2, "tit", fault.HTTPError)
	why, err := a.WhyNoRetry(ctx, first)
	require.NoError(t, err)
	assert.Contains(t, why, "has met its target")

	why, err = a.WhyNoRetry(ctx, play(crawl, 0, "lan", fault.PrivateAddress))
	require.NoError(t, err)
	assert.Contains(t, why, "no failed item that can be tried again")
}
