package app

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/reelin-dev/reelin/internal/crawler/frontier"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/page"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/runs"
	"github.com/reelin-dev/reelin/workflows/contract"
)

const (
	// queryTimeout is short because the database's account does nearly as well.
	queryTimeout = 500 * time.Millisecond
	// answerTimeout outlasts the timeouts that notice a worker that has died.
	answerTimeout = 30 * time.Second
)

// StartRun starts a run of a crawler. key is an idempotency key, or empty.
func (a *App) StartRun(ctx context.Context, crawlerID string, in model.RunInput, key string) (model.Run, error) {
	run, err := a.Ledger.NewCrawl(ctx, crawlerID, model.TriggerManual, in)
	if err != nil {
		return model.Run{}, err
	}
	run.Key = key
	return a.start(ctx, run)
}

// start records a run, then starts its workflow. If this process dies between
// the two, [App.Reconcile] does the second.
func (a *App) start(ctx context.Context, run runs.NewRun) (model.Run, error) {
	if err := a.requireTemporal(); err != nil {
		return model.Run{}, err
	}
	run.Settings.AllowPrivate = run.Settings.AllowPrivate || a.AllowPrivate
	id, err := a.Ledger.Create(ctx, run)
	if err != nil {
		return model.Run{}, err
	}
	started, err := a.storedRun(ctx, id)
	if err != nil {
		return model.Run{}, err
	}
	if err := a.ensureWorkflow(ctx, id); err != nil {
		a.Log.Warn("the run will start when Temporal answers", "run", id, "error", err)
	}
	return started, nil
}

// ensureWorkflow gives a run that is under way its workflow, if it has none.
func (a *App) ensureWorkflow(ctx context.Context, runID string) error {
	run, err := a.Ledger.Record(ctx, runID)
	if err != nil || run.FinishedAt != nil {
		return err
	}
	return a.reconcileRun(ctx, run)
}

// Run describes a run, with its workflow's own word if it is under way.
func (a *App) Run(ctx context.Context, id string) (model.Run, error) {
	run, err := a.storedRun(ctx, id)
	if err != nil || run.FinishedAt != nil || a.Temporal == nil {
		return run, err
	}
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	var status contract.CrawlStatus
	answer, err := a.Temporal.QueryWorkflow(ctx, run.WorkflowID, "", contract.StatusQuery)
	if err == nil && answer.Get(&status) == nil && status.RunID == id {
		run.Live = &model.Live{
			Round: status.Round, CandidateBudget: status.CandidateBudget, Crawling: status.Crawling, InFlight: status.InFlight, Imported: status.Imported,
		}
	}
	return run, nil
}

func (a *App) storedRun(ctx context.Context, id string) (model.Run, error) {
	run, err := a.Ledger.Run(ctx, id)
	run.TemporalURL = a.workflowURL(run.WorkflowID)
	return run, err
}

func (a *App) workflowURL(workflowID string) string {
	if a.WorkflowsURL == "" {
		return ""
	}
	return a.WorkflowsURL + "/" + url.PathEscape(workflowID)
}

// Runs lists runs, newest first. An empty crawlerID or status means any.
func (a *App) Runs(ctx context.Context, crawlerID string, status model.RunStatus, req page.Request) (model.RunList, error) {
	list, err := a.Ledger.Runs(ctx, crawlerID, status, req)
	for i, run := range list.Runs {
		list.Runs[i].TemporalURL = a.workflowURL(run.WorkflowID)
	}
	return list, err
}

// PauseRun stops a run's crawler and starts no more items. Those in flight finish.
func (a *App) PauseRun(ctx context.Context, id string) (model.Run, error) {
	return a.updateRun(ctx, id, contract.PauseUpdate)
}

// ResumeRun carries on a paused run.
func (a *App) ResumeRun(ctx context.Context, id string) (model.Run, error) {
	return a.updateRun(ctx, id, contract.ResumeUpdate)
}

// updateRun sends an update to a run's workflow, which writes the change to the database.
func (a *App) updateRun(ctx context.Context, id, update string) (model.Run, error) {
	run, err := a.storedRun(ctx, id)
	if err != nil {
		return model.Run{}, err
	}
	if run.FinishedAt != nil {
		return model.Run{}, problem.Conflict("run %s is over: it is %s", id, run.Status)
	}
	if err := a.requireTemporal(); err != nil {
		return model.Run{}, err
	}
	if err := a.ensureWorkflow(ctx, id); err != nil {
		return model.Run{}, err
	}
	if run, err = a.storedRun(ctx, id); err != nil { // its workflow may be a new one
		return model.Run{}, err
	}

	answering, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	handle, err := a.Temporal.UpdateWorkflow(answering, client.UpdateWorkflowOptions{
		WorkflowID: run.WorkflowID, UpdateName: update, WaitForStage: client.WorkflowUpdateStageCompleted,
	})
	if err == nil {
		err = handle.Get(answering, nil)
	}
	_, refused := errors.AsType[*temporal.ApplicationError](err)
	switch {
	case err == nil:
		return a.storedRun(ctx, id)
	case refused, isNotFound(err), temporal.IsCanceledError(err):
		return model.Run{}, problem.Conflict("run %s has just ended", id)
	case answering.Err() != nil:
		return model.Run{}, problem.Unavailable("the workflow of run %s does not answer; try again", id)
	}
	return model.Run{}, fmt.Errorf("%s run %s: %w", update, id, err)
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
	if err := a.Temporal.CancelWorkflow(ctx, run.WorkflowID, ""); err == nil {
		answering, cancel := context.WithTimeout(ctx, answerTimeout)
		defer cancel()
		_ = a.Temporal.GetWorkflow(answering, run.WorkflowID, "").Get(answering, nil) // how it ended is in the ledger
	} else if !isNotFound(err) {
		return run, fmt.Errorf("cancel the workflow of run %s: %w", id, err)
	}
	// The workflow has done this, unless it never ran or has no worker.
	if err := a.Ledger.Finish(ctx, id, model.StopReasonCancelled, ""); err != nil {
		return run, fmt.Errorf("end run %s: %w", id, err)
	}
	return a.storedRun(ctx, id)
}

// AddSeeds adds start URLs to a recipe's run that is under way, and counts the new ones.
func (a *App) AddSeeds(ctx context.Context, id string, urls []string) (model.Count, error) {
	added, err := frontier.AddSeeds(ctx, a.Pool, id, urls)
	return model.Count{Count: added}, err
}
