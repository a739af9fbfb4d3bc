package activities

import (
	"context"
	"fmt"
	"net/url"

	"go.temporal.io/sdk/activity"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/runs"
	"github.com/reelin-dev/reelin/workflows/contract"
)

// StartRunInput is a workflow's request, and which workflow makes it.
type StartRunInput struct {
	Request contract.CrawlInput `json:"request"`
	// FirstExecution stays the same when the workflow continues as new or is reset.
	FirstExecution string `json:"first_execution"`
}

// RunState is where a run stands.
type RunState struct {
	// ID is empty if a schedule came due and no run was called for.
	ID        string `json:"run_id"`
	CrawlerID string `json:"crawler_id"`
	contract.Counts
	Target int `json:"unique_target"`
	// All means that Target is only the limit.
	All       bool `json:"all,omitempty"`
	MaxRounds int  `json:"max_rounds"`
	Round     int  `json:"round"`
	Budget    int  `json:"candidate_budget"`
	Paused    bool `json:"paused,omitempty"`
	// PreviewsLater means that the run's videos get their previews at its end.
	PreviewsLater bool `json:"previews_later,omitempty"`
	// Searchable means that the namespace has reelin's search attributes.
	Searchable bool   `json:"searchable,omitempty"`
	PageURL    string `json:"page_url"`
	// Execution is the execution of the workflow that last read the run's items.
	// Unlike the workflow's own info, it is the same in a replay after a reset.
	Execution string `json:"execution"`
}

// StartRun records the run that a workflow asks for, unless that has been done,
// and says where it stands.
func (a *Crawl) StartRun(ctx context.Context, in StartRunInput) (RunState, error) {
	workflow := runs.Workflow{ID: activity.GetInfo(ctx).WorkflowExecution.ID, FirstExecution: in.FirstExecution}
	runID := in.Request.RunID
	if runID == "" {
		var err error
		runID, err = a.createRun(ctx, in.Request, workflow)
		if _, refused := problem.As(err); refused && in.Request.Scheduled {
			return RunState{}, nil
		} else if err != nil {
			return RunState{}, err
		}
	}
	run, err := a.Ledger.Lock(ctx, runID)
	switch {
	case db.NoRows(err):
		return RunState{}, problem.NotFound("run", runID)
	case err != nil:
		return RunState{}, fmt.Errorf("read run %s: %w", runID, err)
	case runs.WorkflowID(run) != workflow.ID:
		return RunState{}, problem.Conflict("run %s belongs to workflow %s", runID, runs.WorkflowID(run))
	}
	// Items of a workflow that was lost or replaced start again. Those from
	// before a reset still have their workflows, and NextItems tells of them.
	if activity.GetInfo(ctx).WorkflowExecution.RunID == in.FirstExecution {
		if err := a.RequeueItems(ctx, RunRef{runID}); err != nil {
			return RunState{}, err
		}
	}
	state, err := a.runState(ctx, run)
	state.Execution = in.FirstExecution
	return state, err
}

func (a *Crawl) createRun(ctx context.Context, in contract.CrawlInput, workflow runs.Workflow) (runID string, err error) {
	if in.CrawlerID == "" {
		return "", problem.Invalid("crawler_id", `the input needs a crawler_id, as in {"crawler_id": "birds", "unique_target": 10}`)
	}
	trigger := model.TriggerManual
	if in.Scheduled {
		trigger = model.TriggerSchedule
	}
	run, err := a.Ledger.NewCrawl(ctx, in.CrawlerID, trigger, model.RunInput{
		UniqueTarget: unlessZero(in.UniqueTarget), CandidateBudget: unlessZero(in.CandidateBudget), MaxRounds: unlessZero(in.MaxRounds),
		All: &in.All, Recrawl: &in.Recrawl, AllowPrivate: &in.AllowPrivate,
	})
	if err != nil {
		return "", err
	}
	run.Key, run.Workflow = "workflow "+workflow.FirstExecution, workflow
	run.Settings.AllowPrivate = run.Settings.AllowPrivate || a.AllowPrivate
	return a.Ledger.Create(ctx, run)
}

func unlessZero(n int) *int {
	if n == 0 {
		return nil
	}
	return &n
}

func (a *Crawl) runState(ctx context.Context, run dbgen.Run) (RunState, error) {
	round, err := a.Ledger.LastRound(ctx, run.ID)
	if err != nil {
		return RunState{}, fmt.Errorf("read the last round of run %s: %w", run.ID, err)
	}
	plan, err := a.Ledger.Plan(ctx, run.ID)
	if err != nil {
		return RunState{}, fmt.Errorf("read the settings of run %s: %w", run.ID, err)
	}
	return RunState{
		ID: run.ID, CrawlerID: run.CrawlerID, Counts: countsOf(run),
		Target: run.UniqueTarget, All: run.TakeAll, MaxRounds: run.MaxRounds, Round: round.Number, Budget: round.CandidateBudget,
		Paused: run.Status == model.RunStatusPaused, PreviewsLater: plan.Kind == model.CrawlerKindFolder,
		Searchable: a.Searchable, PageURL: a.PagesURL + "/runs/" + url.PathEscape(run.ID),
	}, nil
}

func countsOf(run dbgen.Run) contract.Counts {
	return contract.Counts{Imported: run.Imported, Duplicates: run.Duplicates, Failed: run.Failed}
}

// RunRef names a run.
type RunRef struct {
	RunID string `json:"run_id"`
}

// RequeueItems puts a run's running items back in its queue, so that they hold
// nothing that another item could wait for. None of them may have a workflow.
func (a *Crawl) RequeueItems(ctx context.Context, run RunRef) error {
	if err := a.Ledger.Requeue(ctx, run.RunID); err != nil {
		return fmt.Errorf("put the items of run %s back in its queue: %w", run.RunID, err)
	}
	return nil
}

// SetPausedInput pauses or resumes a run.
type SetPausedInput struct {
	RunID  string `json:"run_id"`
	Paused bool   `json:"paused"`
}

// SetPaused records that a run is paused, or is running again.
func (a *Crawl) SetPaused(ctx context.Context, in SetPausedInput) error {
	status := model.RunStatusRunning
	if in.Paused {
		status = model.RunStatusPaused
	}
	if err := a.Ledger.SetStatus(ctx, in.RunID, status); err != nil {
		return fmt.Errorf("mark run %s as %s: %w", in.RunID, status, err)
	}
	return nil
}

// FinishRunInput is why a run is over.
type FinishRunInput struct {
	RunID      string           `json:"run_id"`
	StopReason model.StopReason `json:"stop_reason"`
	// Error explains an internal error.
	Error string `json:"error,omitempty"`
}

// FinishRunResult is how the run ended by the database's account, which stands
// if the run had ended before.
type FinishRunResult struct {
	contract.CrawlResult
	Status model.RunStatus `json:"status"`
	// Error explains an internal error. A crawler's own error quotes its log,
	// and so stays out of the history.
	Error string `json:"error,omitempty"`
}

// FinishRun applies the crawler's retention, then ends the run and skips the
// items that it has left.
func (a *Crawl) FinishRun(ctx context.Context, in FinishRunInput) (FinishRunResult, error) {
	run, err := a.Ledger.Record(ctx, in.RunID)
	if err != nil {
		return FinishRunResult{}, fmt.Errorf("read run %s: %w", in.RunID, err)
	}
	// The internal error may be retention's own.
	if run.FinishedAt == nil && in.StopReason != model.StopReasonInternalError {
		err := a.showOutage(ctx, run.ID, func() error { return a.Jobs.Retain(ctx, run.CrawlerID) })
		if err != nil {
			return FinishRunResult{}, fmt.Errorf("apply the retention of crawler %q: %w", run.CrawlerID, err)
		}
	}
	if err := a.Ledger.Finish(ctx, in.RunID, in.StopReason, in.Error); err != nil {
		return FinishRunResult{}, fmt.Errorf("end run %s: %w", in.RunID, err)
	}
	if run, err = a.Ledger.Record(ctx, in.RunID); err != nil {
		return FinishRunResult{}, fmt.Errorf("read run %s: %w", in.RunID, err)
	}
	result := FinishRunResult{
		CrawlResult: contract.CrawlResult{RunID: run.ID, Counts: countsOf(run), StopReason: string(run.StopReason)},
		Status:      run.Status,
	}
	if run.StopReason == model.StopReasonInternalError {
		result.Error = run.Error
	}
	if result.HealthProblem, err = a.Ledger.HealthProblem(ctx, run); err != nil {
		return FinishRunResult{}, err
	}
	return result, nil
}
