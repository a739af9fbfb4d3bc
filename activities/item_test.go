package activities

import (
	"context"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/ingest/ingesttest"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/runs"
)

func TestAnItemThatKeepsKillingItsWorkerFails(t *testing.T) {
	t.Parallel()
	r := ingesttest.New(t)
	a := &Crawl{Ledger: r.Ledger}
	ticket := r.Queue(r.Run("site", model.CrawlerKindList, crawler.Settings{}), protocol.Item{SourceID: "a"})
	afterDeaths := func(deaths int) error {
		for range deaths {
			var worker sync.WaitGroup
			worker.Go(func() {
				_, _ = a.countingLostTries(t.Context(), ticket, func(context.Context, runs.Ticket) (model.ItemStatus, error) {
					runtime.Goexit()
					return "", nil
				})
			})
			worker.Wait()
		}
		_, err := a.countingLostTries(t.Context(), ticket, func(context.Context, runs.Ticket) (model.ItemStatus, error) {
			return model.ItemStatusRunning, nil
		})
		return err
	}
	assert.NoError(t, afterDeaths(maxLostTries-1))
	assert.NoError(t, afterDeaths(maxLostTries-1), "a try that returns starts the count anew")
	assert.True(t, fault.Is(afterDeaths(maxLostTries), fault.MediaError))
}
