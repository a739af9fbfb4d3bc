package activities

import (
	"context"
	"errors"

	"go.temporal.io/sdk/temporal"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/crawler/source"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/runs"
)

// Tally counts a run's settled items.
type Tally struct {
	Imported, Duplicates, Failed int
}

func tallyOf(run dbgen.Run) Tally { return Tally{run.Imported, run.Duplicates, run.Failed} }

// Standing is where a run stands.
type Standing struct {
	Tally
	Target, MaxRounds int
	Round, Budget     int
	Paused            bool
	// PreviewsLater means that imported videos still lack their previews.
	PreviewsLater bool
}

// ResumeRun tells a workflow where its run stands.
func (a *Crawl) ResumeRun(ctx context.Context, runID string) (Standing, error) {
	run, round, err := a.Ledger.Resume(ctx, runID)
	if db.NoRows(err) || run.FinishedAt != nil {
		return Standing{}, temporal.NewNonRetryableApplicationError("the database has no such run under way", "RunOver", nil)
	} else if err != nil {
		return Standing{}, err
	}
	plan, err := a.Ledger.Plan(ctx, runID)
	return Standing{
		Tally: tallyOf(run), Target: run.UniqueTarget, MaxRounds: run.MaxRounds, Round: round.Number, Budget: round.CandidateBudget,
		Paused: run.Status == model.RunStatusPaused, PreviewsLater: plan.Kind == dbgen.PlanKindFolder,
	}, err
}

// BeginRound records a round and its budget.
func (a *Crawl) BeginRound(ctx context.Context, round source.Round) error {
	return a.Ledger.BeginRound(ctx, round.RunID, round.Number, round.Budget)
}

// RunScript runs the crawler, whatever its kind, and queues what it finds.
func (a *Crawl) RunScript(ctx context.Context, round source.Round) (protocol.Outcome, error) {
	ctx, stop := beatEvery(ctx, fastHeartbeatEvery, nil)
	defer stop()
	outcome, err := a.Runner.Run(ctx, round)
	// The error quotes the script's log. It is in the ledger.
	outcome.Error = ""
	switch {
	case errors.Is(err, runs.ErrRunOver):
		return outcome, temporal.NewNonRetryableApplicationError(err.Error(), "RunOver", nil)
	case err != nil && ctx.Err() == nil:
		a.Log.Warn("a round was interrupted and will be run again", "run", round.RunID, "error", err)
	}
	return outcome, err
}

// Cursor is a place in a run's queue.
type Cursor struct {
	RunID string
	After int64
}

// Batch is some waiting items and the place after them.
type Batch struct {
	Tickets []runs.Ticket
	Next    int64
}

// NextItems waits until the queue has items after the cursor.
func (a *Crawl) NextItems(ctx context.Context, cursor Cursor) (Batch, error) {
	ctx, stop := beat(ctx, nil)
	defer stop()
	tickets, next, err := a.Ledger.Await(ctx, cursor.RunID, cursor.After)
	return Batch{tickets, next}, err
}

// LastItems is NextItems once the crawler has ended: it does not wait.
func (a *Crawl) LastItems(ctx context.Context, cursor Cursor) (Batch, error) {
	tickets, next, err := a.Ledger.Waiting(ctx, cursor.RunID, cursor.After)
	return Batch{tickets, next}, err
}

// Review is what a round came to.
type Review struct {
	Tally
	// Fresh counts the source ids that the round was the first to print.
	Fresh int
	// Expired counts those of them that await a fresh link.
	Expired int
}

// ReviewRound counts what a round came to, once its items have settled.
func (a *Crawl) ReviewRound(ctx context.Context, round source.Round) (Review, error) {
	run, err := a.Ledger.Record(ctx, round.RunID)
	if err != nil {
		return Review{}, err
	}
	fresh, expired, err := a.Ledger.ReviewRound(ctx, round.RunID, round.Number)
	return Review{tallyOf(run), fresh, expired}, err
}

// Ending is why a run is over.
type Ending struct {
	RunID  string
	Reason model.StopReason
	// Error explains an internal error.
	Error string
}

// FinishRun applies the crawler's retention, then ends the run and skips what it
// left unsettled.
func (a *Crawl) FinishRun(ctx context.Context, end Ending) error {
	run, err := a.Ledger.Record(ctx, end.RunID)
	if _, unknown := problem.As(err); unknown {
		return nil
	} else if err != nil {
		return err
	}
	if err := a.Jobs.Retain(ctx, run.CrawlerID); err != nil {
		return err
	}
	return a.Ledger.Finish(ctx, end.RunID, end.Reason, end.Error)
}

// Firing is one time that a crawler's schedule came due.
type Firing struct {
	CrawlerID string
	Key       string
}

// CreateScheduledRun records the run for a firing and returns its id, or ""
// if the crawler is busy or is no longer scheduled.
func (a *Crawl) CreateScheduledRun(ctx context.Context, firing Firing) (string, error) {
	crawler, err := dbgen.New(a.Pool).GetCrawler(ctx, firing.CrawlerID)
	switch {
	case db.NoRows(err):
		return "", nil
	case err != nil || crawler.Schedule == nil || crawler.Schedule.Paused:
		return "", err
	}
	run := runs.Crawl(crawler, model.TriggerSchedule, model.RunInput{AllowPrivate: new(a.AllowPrivate || crawler.Schedule.AllowPrivate)})
	run.Key = firing.Key
	id, err := a.Ledger.Create(ctx, run)
	if _, busy := problem.As(err); busy {
		return "", nil
	}
	return id, err
}
