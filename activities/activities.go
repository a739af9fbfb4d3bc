// Package activities adapts reelin's steps to Temporal: it adds heartbeats and
// decides which errors are retried. Arguments and results are ids and counts,
// so that nothing secret enters a workflow's history.
//
// The package is exported for Temporal's tooling. Only reelin can construct its
// activities, since they work with its internal parts.
package activities

import (
	"context"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"go.temporal.io/sdk/activity"

	"github.com/reelin-dev/reelin/internal/crawler/source"
	"github.com/reelin-dev/reelin/internal/ingest"
	"github.com/reelin-dev/reelin/internal/runs"
	"github.com/reelin-dev/reelin/internal/storage/jobs"
)

// Each heartbeat is a write to Temporal's database, and its answer is how a
// cancellation arrives. Only a crawler's end is waited for, so only it beats fast.
const (
	heartbeatEvery     = 2 * time.Second
	fastHeartbeatEvery = time.Second
)

// Crawl holds the activities of crawls and imports.
type Crawl struct {
	Pool     *pgxpool.Pool
	Ledger   *runs.Ledger
	Runner   *source.Runner
	Pipeline *ingest.Pipeline
	Jobs     *jobs.Jobs
	// AllowPrivate lifts the private-address rule for every run that a schedule starts.
	AllowPrivate bool
	Log          *slog.Logger
}

// beat sends heartbeats until the returned function is called. They come from a
// ticker, not from progress, so that a timeout of seconds can mean a dead
// worker and nothing else. details may be nil.
//
// The returned context also ends when the worker is asked to stop, which hands
// the activity back to Temporal without waiting for the timeout. Heartbeats
// outlast it, so that an activity has time to wind down.
func beat(ctx context.Context, details func() any) (context.Context, func()) {
	return beatEvery(ctx, heartbeatEvery, details)
}

func beatEvery(ctx context.Context, interval time.Duration, details func() any) (context.Context, func()) {
	beating, stop := context.WithCancel(context.WithoutCancel(ctx))
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for stopping := activity.GetWorkerStopChannel(ctx); ; {
			select {
			case <-ticker.C:
				if details == nil {
					activity.RecordHeartbeat(beating)
				} else {
					activity.RecordHeartbeat(beating, details())
				}
			case <-stopping:
				cancel()
				stopping = nil
			case <-beating.Done():
				return
			}
		}
	}()
	return ctx, func() {
		cancel()
		stop()
	}
}
