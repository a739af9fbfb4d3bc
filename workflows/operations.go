package workflows

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/reelin-dev/reelin/activities"
	"github.com/reelin-dev/reelin/internal/config/taskqueue"
)

// StorageWorkflow drives a migration, verification or collection to its end.
// The job's place is in the database, so any turn can run on any worker.
func StorageWorkflow(ctx workflow.Context, jobID string) error {
	var do *activities.Operations
	for !historyIsLong(ctx) {
		var over bool
		if err := workflow.ExecuteActivity(on(ctx, taskqueue.Download), do.AdvanceJob, jobID).Get(ctx, &over); err != nil || over {
			return err
		}
	}
	return workflow.NewContinueAsNewError(ctx, StorageWorkflow, jobID)
}

// WebhookWorkflow makes a delivery, and keeps trying for about three days.
// Attempts are counted, not time, so that our own downtime loses none.
func WebhookWorkflow(ctx workflow.Context, deliveryID string) error {
	var do *activities.Operations
	patient := workflow.WithRetryPolicy(on(ctx, taskqueue.Workflows), temporal.RetryPolicy{
		InitialInterval: time.Second, BackoffCoefficient: 2, MaximumInterval: time.Hour, MaximumAttempts: 84,
	})
	failure := workflow.ExecuteActivity(patient, do.Deliver, deliveryID).Get(ctx, nil)
	if failure == nil {
		return nil
	}
	if err := local(ctx, do.DropDelivery, deliveryID, nil); err != nil {
		return err
	}
	return failure
}
