package runs_test

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/ingest/ingesttest"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/runs"
)

func link(id, url string) runs.NewItem {
	return runs.NewItem{Item: protocol.Item{SourceID: id, MediaURL: url, Metadata: protocol.Metadata{Title: id}}}
}

func skipped(t *testing.T, r *ingesttest.Rig, runID string, round int) []string {
	t.Helper()
	p, err := r.Ledger.Plan(t.Context(), runID)
	require.NoError(t, err)
	var file strings.Builder
	require.NoError(t, r.Ledger.WriteSkipped(t.Context(), &file, p, round))
	return strings.Fields(file.String())
}

func TestACrawlerHasOneRunAtATime(t *testing.T) {
	t.Parallel()
	r, ctx := ingesttest.New(t), t.Context()
	run := runs.Import("site", model.TriggerManual, model.CrawlerKindList, nil)
	run.Key = "k"
	ids := make([]string, 6)
	var starting sync.WaitGroup
	for i := range ids {
		starting.Go(func() {
			var err error
			ids[i], err = r.Ledger.Create(ctx, run)
			assert.NoError(t, err)
		})
	}
	starting.Wait()
	require.Len(t, slices.Compact(ids), 1, "one idempotency key is one run")
	assert.Regexp(t, `^\d{8}T\d{6}Z`, ids[0])

	run.Key = ""
	_, err := r.Ledger.Create(ctx, run)
	busy, ok := problem.As(err)
	require.True(t, ok)
	assert.Equal(t, ids[0], busy.RunID)

	require.NoError(t, r.Ledger.Finish(ctx, ids[0], model.StopReasonCancelled, ""))
	_, err = r.Ledger.Create(ctx, run)
	assert.NoError(t, err)
}

func TestARepeatedItemOnlyRefreshesItsLink(t *testing.T) {
	t.Parallel()
	r, ctx := ingesttest.New(t), t.Context()
	runID := r.Run("site", model.CrawlerKindScript, crawler.Settings{})
	for _, url := range []string{"http://site.test/old", "http://site.test/new"} {
		require.NoError(t, r.Ledger.Enqueue(ctx, runID, 1, link("a", url)))
	}
	tickets, cursor, err := r.Ledger.Waiting(ctx, runID, 0)
	require.NoError(t, err)
	require.Len(t, tickets, 1)
	item, err := r.Ledger.UpdateItem(ctx, tickets[0], func(*runs.ItemTx) error { return nil })
	require.NoError(t, err)
	assert.Equal(t, "http://site.test/new", item.Data.MediaURL)
	tickets, _, err = r.Ledger.Waiting(ctx, runID, cursor)
	require.NoError(t, err)
	assert.Empty(t, tickets)
}

func TestAnExpiredLinkGetsOneMoreRoundAndOtherFailuresNone(t *testing.T) {
	t.Parallel()
	r, ctx := ingesttest.New(t), t.Context()
	runID := r.Run("site", model.CrawlerKindScript, crawler.Settings{})
	play := func(round int) []runs.Ticket {
		require.NoError(t, r.Ledger.Enqueue(ctx, runID, round, link("expired", "http://site.test/a")))
		require.NoError(t, r.Ledger.Enqueue(ctx, runID, round, link("dead", "http://site.test/b")))
		tickets, _, err := r.Ledger.Waiting(ctx, runID, 0)
		require.NoError(t, err)
		for i, ticket := range tickets {
			_, err := r.Ledger.Fail(ctx, ticket, []fault.Reason{fault.LinkExpired, fault.HTTPError}[i], "no")
			require.NoError(t, err)
		}
		return tickets
	}
	first := play(1)
	review, err := r.Ledger.ReviewRound(ctx, runID, 1)
	require.NoError(t, err)
	assert.Equal(t, runs.Review{Fresh: 2, Expired: 1}, review)
	assert.Equal(t, []string{"dead"}, skipped(t, r, runID, 2))

	assert.Equal(t, []runs.Ticket{{ID: first[0].ID, Attempt: 2}}, play(2))
	assert.Equal(t, []string{"dead", "expired"}, skipped(t, r, runID, 3))
	assert.Empty(t, play(3))
	run, err := r.Ledger.Run(ctx, runID)
	require.NoError(t, err)
	assert.Equal(t, [2]int{2, 0}, [2]int{run.Failed, run.Pending})
}

func TestAFullQueueHoldsTheCrawlerUntilHalfIsTaken(t *testing.T) {
	t.Parallel()
	r, ctx := ingesttest.New(t), t.Context()
	runID := r.Run("site", model.CrawlerKindScript, crawler.Settings{})
	for i := range 50 {
		require.NoError(t, r.Ledger.Enqueue(ctx, runID, 1, link(strconv.Itoa(i), "http://site.test/")))
	}
	tickets, cursor, err := r.Ledger.Waiting(ctx, runID, 0)
	require.NoError(t, err)
	returned := make(chan error, 1)
	go func() { returned <- r.Ledger.Enqueue(ctx, runID, 1, link("last", "http://site.test/")) }()
	last, _, err := r.Ledger.Await(ctx, runID, cursor)
	require.NoError(t, err)
	require.Len(t, last, 1)

	for _, ticket := range tickets[:26] {
		require.Empty(t, returned)
		_, err := r.Ledger.Fail(ctx, ticket, fault.HTTPError, "no")
		require.NoError(t, err)
	}
	require.NoError(t, <-returned)
}

func TestFinishSkipsWhatIsLeftAndIsFinal(t *testing.T) {
	t.Parallel()
	r, ctx := ingesttest.New(t), t.Context()
	runID := r.Run("site", model.CrawlerKindScript, crawler.Settings{})
	require.NoError(t, r.Ledger.Enqueue(ctx, runID, 1, link("waiting", "http://site.test/")))
	require.NoError(t, r.Ledger.Enqueue(ctx, runID, 1, runs.NewItem{Item: protocol.Item{SourceID: "bad"}, Problem: errors.New("title is missing")}))
	require.NoError(t, r.Ledger.ReportRound(ctx, runs.RoundReport{RunID: runID, Number: 1, Emitted: 2, Error: "KeyError: 'next'"}))
	require.NoError(t, r.Ledger.Finish(ctx, runID, model.StopReasonScriptFailed, ""))
	require.NoError(t, r.Ledger.Finish(ctx, runID, model.StopReasonCancelled, ""))
	require.ErrorIs(t, r.Ledger.Enqueue(ctx, runID, 1, link("late", "http://site.test/")), runs.ErrRunOver)

	run, err := r.Ledger.Run(ctx, runID)
	require.NoError(t, err)
	assert.Equal(t, model.RunStatusFailed, run.Status)
	assert.Equal(t, "KeyError: 'next'", run.Error)
	assert.Equal(t, [3]int{1, 1, 0}, [3]int{run.Failed, run.Skipped, run.Pending})
	settled, err := r.Ledger.EndedAfter(ctx, runID, 0)
	require.NoError(t, err)
	require.Len(t, settled, 2)
	assert.Equal(t, []string{"invalid_item", "run_ended"}, []string{settled[0].Item.Reason, settled[1].Item.Reason})
}

func TestASeenListLongerThanOnePageIsWrittenWhole(t *testing.T) {
	t.Parallel()
	r := ingesttest.New(t)
	ids := []string{"视频/1", "A", "a"}
	for i := range 40_000 - len(ids) {
		ids = append(ids, strconv.Itoa(i))
	}
	_, err := dbgen.New(r.Pool).AddSeen(t.Context(), "site", ids)
	require.NoError(t, err)
	slices.Sort(ids)
	assert.Equal(t, ids, skipped(t, r, r.Run("site", model.CrawlerKindScript, crawler.Settings{}), 1))
}
