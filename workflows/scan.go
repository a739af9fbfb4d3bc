package workflows

import (
	"cmp"

	"go.temporal.io/sdk/workflow"

	"github.com/reelin-dev/reelin/activities"
	"github.com/reelin-dev/reelin/internal/config/taskqueue"
)

const defaultParallelBatches = 4

// ScanInput names a scan, and how many of its batches may run at once.
type ScanInput struct {
	ScanID   string
	Parallel int
}

// ScanWorkflow probes a list of domains, batch by batch, on whichever workers
// are free. The database knows which batches are done, so a new workflow
// carries on where any earlier one stopped.
func ScanWorkflow(ctx workflow.Context, in ScanInput) error {
	var do *activities.Scan
	var batches []int
	if err := local(ctx, do.NextBatches, in.ScanID, &batches); err != nil || len(batches) == 0 {
		return err
	}
	var failure error
	finished := workflow.NewSelector(ctx)
	for running := 0; failure == nil && running+len(batches) > 0; {
		if len(batches) == 0 || running == cmp.Or(in.Parallel, defaultParallelBatches) {
			finished.Select(ctx)
			running--
			continue
		}
		probe := workflow.ExecuteActivity(on(ctx, taskqueue.Crawl), do.ProbeBatch, activities.ScanBatch{ScanID: in.ScanID, Number: batches[0]})
		finished.AddFuture(probe, func(f workflow.Future) { failure = f.Get(ctx, nil) })
		batches, running = batches[1:], running+1
	}
	if failure != nil {
		return failure
	}
	return workflow.NewContinueAsNewError(ctx, ScanWorkflow, in)
}
