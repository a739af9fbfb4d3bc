package activities

import (
	"context"

	"github.com/reelin-dev/reelin/internal/notify/webhook"
	"github.com/reelin-dev/reelin/internal/storage/jobs"
)

// Operations holds the activities of storage jobs and webhooks.
type Operations struct {
	Jobs    *jobs.Jobs
	Rebuild jobs.Rebuild
	Hooks   *webhook.Hooks
}

// AdvanceJob works on a storage job for a while and reports whether it is over.
func (a *Operations) AdvanceJob(ctx context.Context, jobID string) (bool, error) {
	ctx, stop := beat(ctx, nil)
	defer stop()
	return a.Jobs.Advance(ctx, jobID, a.Rebuild)
}

// Deliver makes one attempt at a webhook delivery.
func (a *Operations) Deliver(ctx context.Context, deliveryID string) error {
	ctx, stop := beat(ctx, nil)
	defer stop()
	return a.Hooks.Deliver(ctx, deliveryID)
}

// DropDelivery gives a delivery up.
func (a *Operations) DropDelivery(ctx context.Context, deliveryID string) error {
	return a.Hooks.Drop(ctx, deliveryID)
}
