// Package runs records runs: their rounds, their log and their items. The
// items double as the queue between a crawler and its workflow.
package runs

import (
	"context"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/crawler/health"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/storage"
	"github.com/reelin-dev/reelin/internal/text/textfile"
)

// Ledger is safe for concurrent use, by several processes too. Every method
// that writes may be called twice with one effect.
type Ledger struct {
	pool     *pgxpool.Pool
	q        *dbgen.Queries
	listener *db.Listener
	vault    *storage.Vault
	library  *library.Library
}

// New returns a ledger.
func New(pool *pgxpool.Pool, listener *db.Listener, files *storage.Vault, videos *library.Library) *Ledger {
	return &Ledger{pool: pool, q: dbgen.New(pool), listener: listener, vault: files, library: videos}
}

// Record returns a run's row.
func (l *Ledger) Record(ctx context.Context, runID string) (dbgen.Run, error) {
	run, err := l.q.GetRun(ctx, runID)
	if db.NoRows(err) {
		return run, problem.NotFound("run", runID)
	}
	return run, err
}

// Plan is what a run started with.
type Plan = dbgen.GetPlanRow

// Plan returns what a run started with.
func (l *Ledger) Plan(ctx context.Context, runID string) (Plan, error) {
	return l.q.GetPlan(ctx, runID)
}

// Active returns the ids of the runs under way, oldest first.
func (l *Ledger) Active(ctx context.Context) ([]string, error) { return l.q.ListActiveRunIDs(ctx) }

// SetStatus marks a run that is under way as paused or running.
func (l *Ledger) SetStatus(ctx context.Context, runID string, status model.RunStatus) error {
	return l.q.SetRunStatus(ctx, status, runID)
}

// Finish ends a run. Its unfinished items are skipped, and give up their files
// and their claims. A run that has ended stays as it is. Where the script is to
// blame, the last round's error takes the place of detail.
func (l *Ledger) Finish(ctx context.Context, runID string, reason model.StopReason, detail string) error {
	return l.vault.InTx(ctx, func(tx *storage.Tx) error {
		q := dbgen.New(tx.Conn())
		run, err := q.LockRun(ctx, runID)
		if err != nil || run.FinishedAt != nil {
			return err
		}
		items, err := q.ListUnfinishedItems(ctx, runID)
		if err != nil {
			return err
		}
		for _, item := range items {
			step := &ItemTx{Tx: tx, Item: item, CrawlerID: run.CrawlerID}
			if err := step.End(ctx, Outcome{Status: model.ItemStatusSkipped, Reason: fault.RunEnded, Message: "The run ended first."}); err != nil {
				return err
			}
		}
		if err := unseePlaceholders(ctx, tx, run); err != nil {
			return err
		}
		if reason == model.StopReasonScriptFailed || reason == model.StopReasonScriptTimeout {
			round, err := q.GetLastRound(ctx, runID)
			if err != nil {
				return err
			}
			detail = round.Error
		}
		if err := health.Record(ctx, q, run, statusAfter(reason), reason); err != nil {
			return err
		}
		return q.FinishRun(ctx, dbgen.FinishRunParams{
			ID: runID, Status: statusAfter(reason), StopReason: reason, Error: textfile.Clean(detail),
		})
	})
}

func statusAfter(reason model.StopReason) model.RunStatus {
	switch reason {
	case model.StopReasonTargetMet, model.StopReasonSourceExhausted, model.StopReasonRoundLimit:
		return model.RunStatusCompleted
	case model.StopReasonCancelled:
		return model.RunStatusCancelled
	default:
		return model.RunStatusFailed
	}
}

// BeginRound records a round's budget.
func (l *Ledger) BeginRound(ctx context.Context, runID string, round, budget int) error {
	return l.q.BeginRound(ctx, runID, round, budget)
}

// ReportRound records how far a round's crawler is.
func (l *Ledger) ReportRound(ctx context.Context, report RoundReport) error {
	return l.q.ReportRound(ctx, report)
}

// RoundReport is how far a round's crawler is, and why it failed if it has.
type RoundReport = dbgen.ReportRoundParams

// LastRound returns the round that a run is in.
func (l *Ledger) LastRound(ctx context.Context, runID string) (dbgen.Round, error) {
	return l.q.GetLastRound(ctx, runID)
}

// Requeue puts a run's running items back in its queue. Call it only when none
// of them has a workflow.
func (l *Ledger) Requeue(ctx context.Context, runID string) error {
	return l.vault.InTx(ctx, func(tx *storage.Tx) error {
		q := dbgen.New(tx.Conn())
		if _, err := q.LockRun(ctx, runID); err != nil {
			return err
		}
		requeued, err := q.RequeueRunningItems(ctx, runID)
		if err != nil {
			return err
		}
		// Or else the items now ahead of them could wait for them for ever.
		return library.Release(ctx, tx.Conn(), requeued...)
	})
}

// Review is what a round came to.
type Review struct {
	// Fresh counts the source ids that the round was the first to print, and
	// Expired those of them that await a fresh link.
	Fresh, Expired int
	// Unfinished counts the run's items that are pending or running.
	Unfinished int
}

// ReviewRound counts what a round came to.
func (l *Ledger) ReviewRound(ctx context.Context, runID string, round int) (Review, error) {
	found, err := l.q.ReviewRound(ctx, runID, round)
	if err != nil {
		return Review{}, err
	}
	unfinished, err := l.q.CountUnfinishedItems(ctx, runID)
	return Review{Fresh: found.Fresh, Expired: found.Expired, Unfinished: unfinished}, err
}

// Log adds lines to a run's log.
func (l *Ledger) Log(ctx context.Context, runID string, round int, lines []string) error {
	return l.q.AddLogLines(ctx, runID, round, lines)
}
