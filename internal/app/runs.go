package app

import (
	"context"
	"net/url"
	"time"

	"github.com/reelin-dev/reelin/internal/crawler/frontier"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
	"github.com/reelin-dev/reelin/internal/model/page"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/runs"
	"github.com/reelin-dev/reelin/workflows"
)

const (
	// queryTimeout is short because the database's account does nearly as well.
	queryTimeout = 500 * time.Millisecond
	// cancelTimeout outlasts the heartbeat timeout of a worker that has died.
	cancelTimeout = 30 * time.Second
)

// StartRun starts a run of a crawler. key is an idempotency key, or empty.
func (a *App) StartRun(ctx context.Context, crawlerID string, in model.RunInput, key string) (model.Run, error) {
	if optional.Value(in.All) && in.UniqueTarget != nil {
		return model.Run{}, problem.Invalid("all", "give unique_target or all, not both")
	}
	c, err := a.crawler(ctx, crawlerID)
	if err != nil {
		return model.Run{}, err
	}
	run := runs.Crawl(c, model.TriggerManual, in)
	run.Key = key
	return a.start(ctx, run)
}

// start records a run, then starts its workflow. If this process dies between
// the two, [App.Reconcile] does the second.
func (a *App) start(ctx context.Context, run runs.NewRun) (model.Run, error) {
	if err := a.requireTemporal(); err != nil {
		return model.Run{}, err
	}
	if err := a.Vault.Require("settings.store", a.Vault.StoreName(run.Settings.Store)); err != nil {
		return model.Run{}, err
	}
	run.Settings.AllowPrivate = run.Settings.AllowPrivate || a.AllowPrivate
	id, err := a.Ledger.Create(ctx, run)
	if err != nil {
		return model.Run{}, err
	}
	started, err := a.storedRun(ctx, id)
	if err == nil && started.FinishedAt == nil {
		if err := a.startWorkflow(ctx, id); err != nil {
			a.Log.Warn("the run will start when Temporal answers", "run", id, "error", err)
		}
	}
	return started, err
}

func (a *App) startWorkflow(ctx context.Context, runID string) error {
	return a.launch(ctx, runID, workflows.CrawlWorkflow, workflows.CrawlInput{RunID: runID})
}

// Run describes a run, with its workflow's own word if it is under way.
func (a *App) Run(ctx context.Context, id string) (model.Run, error) {
	run, err := a.storedRun(ctx, id)
	if err != nil || run.FinishedAt != nil || a.Temporal == nil {
		return run, err
	}
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	var status workflows.CrawlStatus
	if answer, err := a.Temporal.QueryWorkflow(ctx, id, "", workflows.StatusQuery); err == nil && answer.Get(&status) == nil {
		run.Live = &model.Live{
			Round: status.Round, CandidateBudget: status.Budget, Crawling: status.Crawling, InFlight: status.InFlight, Imported: status.Imported,
		}
	}
	return run, nil
}

func (a *App) storedRun(ctx context.Context, id string) (model.Run, error) {
	run, err := a.Ledger.Run(ctx, id)
	run.TemporalURL = a.workflowURL(id)
	return run, err
}

func (a *App) workflowURL(id string) string {
	if a.WorkflowsURL == "" {
		return ""
	}
	return a.WorkflowsURL + "/" + url.PathEscape(id)
}

// Runs lists runs, newest first. An empty crawlerID or status means any.
func (a *App) Runs(ctx context.Context, crawlerID string, status model.RunStatus, req page.Request) (model.RunList, error) {
	list, err := a.Ledger.Runs(ctx, crawlerID, status, req)
	for i := range list.Runs {
		list.Runs[i].TemporalURL = a.workflowURL(list.Runs[i].RunID)
	}
	return list, err
}

// A workflow that starts or continues as new reads from the database whether it
// is paused. So the database says "paused" only after the signal to pause, and
// no longer before the signal to resume.

// PauseRun stops a run's crawler and starts no more items. Those in flight finish.
func (a *App) PauseRun(ctx context.Context, id string) (model.Run, error) {
	return a.steer(ctx, id, func() error {
		if err := a.Temporal.SignalWorkflow(ctx, id, "", workflows.PauseSignal, true); err != nil {
			return err
		}
		return a.Ledger.SetStatus(ctx, id, model.RunStatusPaused)
	})
}

// ResumeRun carries on a paused run.
func (a *App) ResumeRun(ctx context.Context, id string) (model.Run, error) {
	return a.steer(ctx, id, func() error {
		if err := a.Ledger.SetStatus(ctx, id, model.RunStatusRunning); err != nil {
			return err
		}
		return a.Temporal.SignalWorkflow(ctx, id, "", workflows.PauseSignal, false)
	})
}

func (a *App) steer(ctx context.Context, id string, change func() error) (model.Run, error) {
	run, err := a.Ledger.Record(ctx, id)
	if err != nil {
		return model.Run{}, err
	}
	if run.FinishedAt != nil {
		return model.Run{}, problem.Conflict("run %s is over: it is %s", id, run.Status)
	}
	if err := a.requireTemporal(); err != nil {
		return model.Run{}, err
	}
	if err := a.startWorkflow(ctx, id); err != nil {
		return model.Run{}, err
	}
	if err := change(); isNotFound(err) {
		return model.Run{}, problem.Conflict("run %s has just ended", id)
	} else if err != nil {
		return model.Run{}, err
	}
	return a.storedRun(ctx, id)
}

// CancelRun cancels a run and waits until its script is gone. A run that is
// over stays as it is.
func (a *App) CancelRun(ctx context.Context, id string) (model.Run, error) {
	run, err := a.storedRun(ctx, id)
	if err != nil || run.FinishedAt != nil {
		return run, err
	}
	if err := a.requireTemporal(); err != nil {
		return run, err
	}
	if err := a.Temporal.CancelWorkflow(ctx, id, ""); err == nil {
		patience, cancel := context.WithTimeout(ctx, cancelTimeout)
		defer cancel()
		_ = a.Temporal.GetWorkflow(patience, id, "").Get(patience, nil) // how it ended is in the ledger
	} else if !isNotFound(err) {
		return run, err
	}
	// The workflow has done this, unless it never ran or has no worker.
	if err := a.Ledger.Finish(ctx, id, model.StopReasonCancelled, ""); err != nil {
		return run, err
	}
	return a.storedRun(ctx, id)
}

// AddSeeds adds start URLs to a recipe's run that is under way, and counts the new ones.
func (a *App) AddSeeds(ctx context.Context, id string, urls []string) (model.Count, error) {
	added, err := frontier.AddSeeds(ctx, a.Pool, id, urls)
	return model.Count{Count: added}, err
}
