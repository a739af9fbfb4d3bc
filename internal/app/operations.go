package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
	"github.com/reelin-dev/reelin/internal/storage/jobs"
	"github.com/reelin-dev/reelin/workflows"
)

// Stores lists the stores, their states, and what the library has in each.
func (a *App) Stores(ctx context.Context) (model.StoreList, error) {
	stores, err := a.Vault.ListStores(ctx)
	for i, store := range stores {
		stores[i].Type = a.StoreConfigs[store.Name].Type
	}
	return model.StoreList{Stores: stores}, err
}

// AdoptStore takes the user's word that only this library uses a store.
func (a *App) AdoptStore(ctx context.Context, name string, in model.AdoptInput) (model.Store, error) {
	if err := a.Vault.Adopt(ctx, name, optional.Value(in.Empty)); err != nil {
		return model.Store{}, err
	}
	list, err := a.Stores(ctx)
	if err != nil {
		return model.Store{}, err
	}
	return list.Stores[slices.IndexFunc(list.Stores, func(s model.Store) bool { return s.Name == name })], nil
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
	return job, a.startJobWorkflow(ctx, job.ID, job.Kind)
}

func (a *App) startJobWorkflow(ctx context.Context, id string, kind model.JobKind) error {
	if jobs.OverVideos(kind) {
		options := startOptions(id, string(kind)+" the library")
		options.Priority.PriorityKey = workflows.RescanPriority
		return a.startWorkflow(ctx, options, workflows.RescanName, id)
	}
	return a.startWorkflow(ctx, startOptions(id, "storage "+string(kind)), workflows.StorageName, id)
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

// RemakeOldPrints starts a job if some videos have fingerprints of an older version.
func (a *App) RemakeOldPrints(ctx context.Context) error {
	if due, err := a.Jobs.PrintsAreDue(ctx); !due || err != nil {
		return err
	}
	_, err := a.startJob(ctx, model.JobInput{Kind: model.JobKindFingerprint}, true)
	return err
}

// CrawlerOfPrunedRun returns what the videos of a run that gc has removed still
// know of it. It is empty if no video names the run.
func (a *App) CrawlerOfPrunedRun(ctx context.Context, runID string) (string, error) {
	crawlerID, err := a.queries().GetCrawlerOfVideosRun(ctx, runID)
	if err != nil && !db.NoRows(err) {
		return "", fmt.Errorf("look for videos of run %s: %w", runID, err)
	}
	return crawlerID, nil
}

func (a *App) reconcileJobs(ctx context.Context) error {
	running, err := a.queries().ListRunningJobs(ctx)
	if err != nil {
		return fmt.Errorf("list the storage jobs under way: %w", err)
	}
	for _, job := range running {
		err = errors.Join(err, a.reconcileJob(ctx, job.ID, job.Request.Kind))
	}
	return err
}

// reconcileJob starts a job's workflow if it is missing, and ends the job if its
// workflow was ended from outside.
func (a *App) reconcileJob(ctx context.Context, id string, kind model.JobKind) error {
	info, err := a.describe(ctx, id)
	switch {
	case isNotFound(err):
		return a.startJobWorkflow(ctx, id, kind)
	case err != nil || isOpen(info):
		return err
	case info.GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_CANCELED:
		return a.Jobs.Finish(ctx, id, model.JobStatusCancelled, "")
	}
	return a.Jobs.Finish(ctx, id, model.JobStatusFailed, endedFromOutside(info))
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
		return a.startWorkflow(ctx, startOptions(id, "webhook delivery"), workflows.WebhookName, id)
	})
}
