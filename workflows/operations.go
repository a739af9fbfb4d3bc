package workflows

import (
	"cmp"
	"errors"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/reelin-dev/reelin/activities"
	"github.com/reelin-dev/reelin/internal/config/taskqueue"
)

// The names of [StorageWorkflow] and [WebhookWorkflow].
const (
	StorageName = "StorageWorkflow"
	WebhookName = "WebhookWorkflow"
)

// operationSteps only names activities. It is never called.
var operationSteps *activities.Operations

// StorageWorkflow drives a migration, verification or collection to its end.
// The job's place is in the database, so any turn can run on any worker.
func StorageWorkflow(ctx workflow.Context, jobID string) error {
	advance := step{activity: operationSteps.AdvanceJob, queue: taskqueue.Storage, summary: "Work on the next files"}
	repair := step{activity: operationSteps.RepairFiles, queue: taskqueue.Media, summary: "Repair the next files"}
	for !historyIsLong(ctx) {
		var over bool
		err := advance.run(ctx, jobID, &over)
		if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok && failure.Type() == activities.RepairsFailure {
			err = repair.run(ctx, jobID, nil)
		}
		if err != nil {
			return failJob(ctx, operationSteps.FailJob, jobID, err)
		}
		if over {
			return nil
		}
	}
	return workflow.NewContinueAsNewError(ctx, StorageName, jobID)
}

// failJob records why a storage job or a scan has failed, and returns that cause.
func failJob(ctx workflow.Context, activity any, id string, cause error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	err := record(activity, "Record the failure").run(ctx, activities.FailInput{ID: id, Cause: messageOf(cause)}, nil)
	return causeOf(cmp.Or(err, cause))
}

// WebhookWorkflow makes a delivery, and keeps trying for about three days.
// Attempts are counted, not time, so that our own downtime loses none.
func WebhookWorkflow(ctx workflow.Context, deliveryID string) error {
	options := step{queue: taskqueue.Workflows, summary: "Deliver the event"}.options()
	options.RetryPolicy = &temporal.RetryPolicy{
		InitialInterval: time.Second, BackoffCoefficient: 2, MaximumInterval: time.Hour, MaximumAttempts: 84,
	}
	failure := workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, options), operationSteps.Deliver, deliveryID).Get(ctx, nil)
	if failure == nil {
		return nil
	}
	err := record(operationSteps.DropDelivery, "Give the delivery up").run(ctx, deliveryID, nil)
	return causeOf(cmp.Or(err, failure))
}
