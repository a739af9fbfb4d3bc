package workflows

import (
	"cmp"
	"fmt"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/reelin-dev/reelin/activities"
	"github.com/reelin-dev/reelin/internal/config/taskqueue"
)

const (
	// ScanName is the name of [ScanWorkflow].
	ScanName = "ScanWorkflow"

	defaultParallelBatches = 4
)

// scanSteps only names activities. It is never called.
var scanSteps *activities.Scan

// ScanInput names a scan, and how many of its batches may run at once. The keys
// are those of the scans that earlier releases left under way.
type ScanInput struct {
	ScanID   string `json:"ScanID"`
	Parallel int    `json:"Parallel"`
}

// ScanWorkflow probes a list of domains, batch by batch, on whichever workers
// are free. The database knows which batches are done, so a new workflow
// carries on where any earlier one stopped.
func ScanWorkflow(ctx workflow.Context, in ScanInput) error {
	batches, err := nextBatches(ctx, in.ScanID)
	if err == nil && len(batches) == 0 {
		return nil
	}
	if err == nil {
		err = probeBatches(ctx, in, batches)
	}
	if err != nil {
		return failJob(ctx, scanSteps.FailScan, in.ScanID, err)
	}
	return workflow.NewContinueAsNewError(ctx, ScanName, in)
}

// nextBatches is a local activity because it is one in the histories of released scans.
func nextBatches(ctx workflow.Context, scanID string) (batches []int, err error) {
	ctx = workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{
		StartToCloseTimeout:    time.Minute,
		ScheduleToCloseTimeout: unlimited,
		RetryPolicy:            untilServiceIsBack(),
	})
	err = withWaits(ctx, func() error {
		return workflow.ExecuteLocalActivity(ctx, scanSteps.NextBatches, scanID).Get(ctx, &batches)
	})
	return batches, err
}

// probeBatches starts no more batches once one has failed.
func probeBatches(ctx workflow.Context, in ScanInput, batches []int) (failure error) {
	probing := workflow.NewWaitGroup(ctx)
	for range min(cmp.Or(in.Parallel, defaultParallelBatches), len(batches)) {
		probing.Go(ctx, func(ctx workflow.Context) {
			for failure == nil && len(batches) > 0 {
				batch := activities.ScanBatch{ScanID: in.ScanID, Number: batches[0]}
				batches = batches[1:]
				probe := step{activity: scanSteps.ProbeBatch, queue: taskqueue.Scans, summary: fmt.Sprintf("Probe batch %d", batch.Number)}
				if err := probe.run(ctx, batch, nil); err != nil {
					failure = err
				}
			}
		})
	}
	probing.Wait(ctx)
	return failure
}
