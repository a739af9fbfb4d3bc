package activities

import (
	"context"
	"errors"
	"fmt"

	"go.temporal.io/sdk/temporal"

	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/notify/webhook"
	"github.com/reelin-dev/reelin/internal/storage/jobs"
)

// Operations holds the activities of storage jobs and webhooks.
type Operations struct {
	Jobs    *jobs.Jobs
	Rebuild jobs.Rebuild
	Hooks   *webhook.Hooks
}

// RepairsFailure is the type of AdvanceJob's failure if RepairFiles must come first.
const RepairsFailure = "needs_repairs"

// AdvanceJob works on a storage job for a while and reports whether it is over.
func (a *Operations) AdvanceJob(ctx context.Context, jobID string) (over bool, err error) {
	over, err = a.Jobs.Advance(ctx, jobID)
	if errors.Is(err, jobs.ErrNeedsRepair) {
		return false, temporal.NewApplicationErrorWithOptions(err.Error(), RepairsFailure, temporal.ApplicationErrorOptions{
			NonRetryable: true,
			Category:     temporal.ApplicationErrorCategoryBenign,
		})
	}
	return over, err
}

// RepairFiles does a storage job's next batch, with the repairs that take ffmpeg.
func (a *Operations) RepairFiles(ctx context.Context, jobID string) error {
	return a.Jobs.Repair(ctx, jobID, a.Rebuild)
}

// FailInput is why a storage job or a scan has failed.
type FailInput struct {
	ID    string `json:"id"`
	Cause string `json:"cause"`
}

// FailJob ends a storage job. What it has done stays done.
func (a *Operations) FailJob(ctx context.Context, in FailInput) error {
	if err := a.Jobs.Finish(ctx, in.ID, model.JobStatusFailed, in.Cause); err != nil {
		return fmt.Errorf("record the failure of job %s: %w", in.ID, err)
	}
	return nil
}

// Deliver makes one attempt at a webhook delivery. Whatever its error, the
// retry policy of its workflow decides whether another follows.
func (a *Operations) Deliver(ctx context.Context, deliveryID string) error {
	err := a.Hooks.Deliver(ctx, deliveryID)
	if err == nil {
		return nil
	}
	var options temporal.ApplicationErrorOptions
	if wait, ok := fault.AsWait(err); ok {
		options.NextRetryDelay = wait.For
	}
	return temporal.NewApplicationErrorWithOptions(message(err), "undelivered", options)
}

// DropDelivery gives a delivery up.
func (a *Operations) DropDelivery(ctx context.Context, deliveryID string) error {
	if err := a.Hooks.Drop(ctx, deliveryID); err != nil {
		return fmt.Errorf("give up delivery %s: %w", deliveryID, err)
	}
	return nil
}
