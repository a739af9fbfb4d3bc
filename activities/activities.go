// Package activities adapts reelin's steps to Temporal. Inputs and results hold
// ids, counts, titles and messages, so that nothing secret enters a history.
//
// The activities are plain functions. [Interceptor] gives each of them its
// heartbeats, and decides what follows its errors.
//
// Only reelin can construct these activities, since they work with its internal
// parts. Other programs use package workflows/contract.
package activities

import (
	"context"
	"time"

	"github.com/reelin-dev/reelin/internal/crawler/source"
	"github.com/reelin-dev/reelin/internal/ingest"
	"github.com/reelin-dev/reelin/internal/runs"
	"github.com/reelin-dev/reelin/internal/storage/jobs"
)

// recoveredAfter is how long a step must work for its run to count as no longer waiting.
const recoveredAfter = 10 * time.Second

// Crawl holds the activities of crawls and imports.
type Crawl struct {
	Ledger   *runs.Ledger
	Runner   *source.Runner
	Pipeline *ingest.Pipeline
	Jobs     *jobs.Jobs
	// AllowPrivate lifts the private-address rule for every run that is recorded here.
	AllowPrivate bool
	// Searchable means that the namespace has reelin's search attributes.
	Searchable bool
	// PagesURL is put before the path of one of reelin's pages to link to it.
	PagesURL string
}

// showOutage runs a step. While an outage holds it up, the run says why.
func (a *Crawl) showOutage(ctx context.Context, runID string, step func() error) error {
	show := func(cause string) {
		_ = a.Ledger.SetWaiting(ctx, runID, cause) // the database may be what is down
	}
	recovered := time.AfterFunc(recoveredAfter, func() { show("") })
	err := step()
	recovered.Stop()
	if isOutage(err) {
		show(err.Error())
	} else {
		show("")
	}
	return err
}
