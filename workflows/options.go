// Package workflows is reelin's orchestration, deterministic and free of I/O.
// Start with [CrawlWorkflow].
//
// Running workflows outlive releases. A change to the order or kind of a
// workflow's commands needs workflow.GetVersion, and the histories in testdata
// must still replay.
package workflows

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

const (
	// heartbeatTimeout is how long a killed worker's activities stay lost.
	heartbeatTimeout = 8 * time.Second
	// TaskTimeout is the same for its workflow tasks.
	TaskTimeout = 6 * time.Second
	// unlimited stands in where Temporal requires a timeout. The steps have
	// their own limits, and heartbeats detect a dead worker.
	unlimited = 365 * 24 * time.Hour
	// historyLimit leaves room for the work in flight to finish well below
	// the 10,240 events at which Temporal starts to warn.
	historyLimit = 7000
)

// persistently retries without end. An activity reports what is the item's or
// the script's fault as a result, so an error means that a worker, the database
// or a store is away, and that costs nobody an attempt.
func persistently() *temporal.RetryPolicy {
	return &temporal.RetryPolicy{InitialInterval: 500 * time.Millisecond, MaximumInterval: 5 * time.Second}
}

// on returns a context for heartbeating activities on the given task queue.
func on(ctx workflow.Context, taskQueue string) workflow.Context {
	return workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue:           taskQueue,
		StartToCloseTimeout: unlimited,
		HeartbeatTimeout:    heartbeatTimeout,
		RetryPolicy:         persistently(),
	})
}

// local runs a short database step in the workflow's own worker and waits for it.
func local(ctx workflow.Context, activity, input, result any) error {
	ctx = workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{
		StartToCloseTimeout:    time.Minute,
		ScheduleToCloseTimeout: unlimited,
		RetryPolicy:            persistently(),
	})
	return workflow.ExecuteLocalActivity(ctx, activity, input).Get(ctx, result)
}

// historyIsLong also heeds the server, whose limits may be lower than ours.
func historyIsLong(ctx workflow.Context) bool {
	info := workflow.GetInfo(ctx)
	return info.GetCurrentHistoryLength() > historyLimit || info.GetContinueAsNewSuggested()
}
