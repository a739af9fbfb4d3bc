package app

import (
	"context"
	"errors"
	"time"

	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/workflows"
)

// Stores lists the configured stores and what the library has in each.
func (a *App) Stores(ctx context.Context) (model.StoreList, error) {
	held, err := a.queries().SummarizeStores(ctx)
	var list model.StoreList
	for _, name := range a.Vault.Stores().Names() {
		store := model.Store{Name: name, Type: a.StoreTypes[name], Default: name == a.Vault.StoreName("")}
		for _, row := range held {
			if row.Store == name {
				store.Files, store.SizeBytes = row.Files, row.SizeBytes
			}
		}
		list.Stores = append(list.Stores, store)
	}
	return list, err
}

// StartJob starts a storage job, or returns the same one if it is under way.
func (a *App) StartJob(ctx context.Context, in model.JobInput) (model.Job, error) {
	return a.startJob(ctx, in, false)
}

func (a *App) startJob(ctx context.Context, in model.JobInput, scheduled bool) (model.Job, error) {
	if err := a.requireTemporal(); err != nil {
		return model.Job{}, err
	}
	job, err := a.Jobs.Create(ctx, in, scheduled)
	if err != nil {
		return job, err
	}
	return job, a.launch(ctx, job.ID, workflows.StorageWorkflow, job.ID)
}

// CancelJob stops a storage job. What it has done stays done.
func (a *App) CancelJob(ctx context.Context, id string) (model.Job, error) {
	if err := a.Jobs.Finish(ctx, id, model.JobStatusCancelled, ""); err != nil {
		return model.Job{}, err
	}
	// The job would notice after its batch, but a batch can be many gigabytes.
	if a.Temporal != nil {
		if err := a.Temporal.CancelWorkflow(ctx, id, ""); err != nil && !isNotFound(err) {
			return model.Job{}, err
		}
	}
	return a.Jobs.Get(ctx, id)
}

// CollectIfDue starts gc unless one has started within the interval.
func (a *App) CollectIfDue(ctx context.Context, interval time.Duration) error {
	if recently, err := a.queries().CollectedSince(ctx, time.Now().Add(-interval)); recently || err != nil {
		return err
	}
	_, err := a.startJob(ctx, model.JobInput{Kind: model.JobKindGc}, true)
	return err
}

func (a *App) reconcileJobs(ctx context.Context) error {
	jobs, err := a.queries().ListRunningJobs(ctx)
	for _, job := range jobs {
		ended, checkErr := a.ensure(ctx, job.ID, workflows.StorageWorkflow, job.ID)
		if ended != "" {
			checkErr = a.Jobs.Finish(ctx, job.ID, model.JobStatusFailed, ended)
		}
		err = errors.Join(err, checkErr)
	}
	return err
}

// AddWebhook registers a webhook.
func (a *App) AddWebhook(ctx context.Context, in model.WebhookInput) (model.Webhook, error) {
	if a.AllowPrivate {
		in.AllowPrivate = new(true)
	}
	return a.Hooks.Add(ctx, in)
}

// DispatchWebhooks starts a workflow for each delivery, until ctx ends or something fails.
func (a *App) DispatchWebhooks(ctx context.Context) error {
	return a.Hooks.Dispatch(ctx, func(ctx context.Context, id string) error {
		return a.launch(ctx, id, workflows.WebhookWorkflow, id)
	})
}
