package activities_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/activities"
	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/ingest/ingesttest"
	"github.com/reelin-dev/reelin/internal/media/mediatest"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/runs"
)

func TestAStepShowsWhyItIsNotGettingOn(t *testing.T) {
	t.Parallel()
	r, env := ingesttest.New(t), newEnvironment()
	env.RegisterActivity(&activities.Crawl{Ledger: r.Ledger, Pipeline: r.Pipeline})
	require.NoError(t, r.Ledger.AnnounceWorker(t.Context(), runs.Worker{ID: "this", Kinds: []string{"crawl", "download", "media"}}))
	runID := r.Run("site", model.CrawlerKindList, crawler.Settings{VirusScan: true})
	ticket := r.Queue(runID, r.Link("clip", mediatest.Clip(t, mediatest.Spec{Seed: 1, Seconds: 1})))
	downloadWith := func(scanErr error) (failureType string, item model.Item, runWaits string) {
		r.Scan = func(context.Context, string) error { return scanErr }
		_, err := env.ExecuteActivity("Download", activities.ItemRef{RunID: runID, ItemID: ticket.ID, Attempt: 1})
		run, readErr := r.Ledger.Run(t.Context(), runID)
		require.NoError(t, readErr)
		return asFailure(t, err).Type(), r.Items(runID)[0], run.Waiting
	}

	failure, item, runWaits := downloadWith(fault.NewOutage("the scanner is down"))
	assert.Equal(t, []string{"outage", "the scanner is down", "the scanner is down"}, []string{failure, item.Message, runWaits})

	failure, item, runWaits = downloadWith(errors.New("odd"))
	assert.Equal(t, []string{"wait", ""}, []string{failure, runWaits})
	assert.Regexp(t, "^trying again after: .*odd", item.Message)
	assert.Equal(t, model.ItemStatusRunning, item.Status)

	failure, item, _ = downloadWith(fault.New(fault.Infected, "a virus"))
	assert.Equal(t, []string{"infected", "infected"}, []string{failure, item.Reason})
	assert.Equal(t, model.ItemStatusFailed, item.Status)
}

func TestAScheduledRunWhoseStoreHasLeftTheConfigFails(t *testing.T) {
	t.Parallel()
	r, env := ingesttest.New(t), newEnvironment()
	env.RegisterActivity(&activities.Crawl{Ledger: r.Ledger})
	run := runs.Import("site", model.TriggerSchedule, model.CrawlerKindList, nil)
	run.Settings.Store = "gone"
	runID, err := r.Ledger.Create(t.Context(), run)
	require.NoError(t, err, "it is recorded, so that its failure can be seen")

	_, err = env.ExecuteActivity("RunCrawler", activities.Round{RunID: runID, Number: 1, Budget: 1})
	failure := asFailure(t, err)
	assert.Equal(t, "refused", failure.Type())
	assert.Contains(t, failure.Message(), `no store "gone"`)
}
