// Package ledger records runs: their rounds, their log and their items. The
// items double as the queue between a crawler and its workflow.
package ledger

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/dbgen"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/plan"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/textfile"
	"github.com/reelin-dev/reelin/internal/vault"
)

// Ledger is safe for concurrent use, by several processes too. Every method
// that writes may be called twice with one effect.
type Ledger struct {
	pool     *pgxpool.Pool
	q        *dbgen.Queries
	listener *db.Listener
	vault    *vault.Vault
	library  *library.Library
}

// New returns a ledger.
func New(pool *pgxpool.Pool, listener *db.Listener, files *vault.Vault, videos *library.Library) *Ledger {
	return &Ledger{pool: pool, q: dbgen.New(pool), listener: listener, vault: files, library: videos}
}

// NewRun is all that a run starts with.
type NewRun struct {
	CrawlerID string
	Trigger   model.Trigger
	// Key, if set, makes a second run of this crawler with it return the first.
	Key string

	Target, FirstBudget, MaxRounds int
	// All means that Target is only the limit.
	All bool

	Kind     dbgen.PlanKind
	FileName string
	Source   []byte
	Settings plan.Settings
	Secrets  plan.Secrets

	// Given is an item that the run has from its start, if any.
	Given *Find
}

// Create records a run and returns its id. A crawler has one crawl at a time:
// another is refused with [problem.Busy].
func (l *Ledger) Create(ctx context.Context, run NewRun) (id string, err error) {
	err = l.vault.InTx(ctx, func(tx *vault.Tx) error {
		if err := LockCrawler(ctx, tx.Queries, run.CrawlerID); err != nil {
			return err
		}
		var key *string
		if run.Key != "" {
			key = &run.Key
			if id, err = tx.GetRunIDByKey(ctx, run.CrawlerID, key); !db.NoRows(err) {
				return err
			}
		}
		if crawls(run.Trigger) {
			if err := RequireIdle(ctx, tx.Queries, run.CrawlerID); err != nil {
				return err
			}
		}
		id = time.Now().UTC().Format("20060102T150405Z-") + strings.ToLower(rand.Text()[:6])
		err := tx.CreateRun(ctx, dbgen.CreateRunParams{
			ID: id, CrawlerID: run.CrawlerID, Trigger: run.Trigger, IdempotencyKey: key,
			UniqueTarget: run.Target, TakeAll: run.All, FirstBudget: run.FirstBudget, MaxRounds: run.MaxRounds,
		})
		if err != nil {
			return err
		}
		err = tx.CreatePlan(ctx, dbgen.CreatePlanParams{
			RunID: id, Kind: run.Kind, FileName: run.FileName, Source: append([]byte{}, run.Source...),
			Settings: run.Settings, Secrets: run.Secrets,
		})
		if err != nil || run.Given == nil {
			return err
		}
		_, err = enqueue(ctx, tx, id, 1, *run.Given)
		return err
	})
	return id, err
}

// crawls tells a crawler's own runs from imports, which may overlap and pay no
// heed to the seen list.
func crawls(trigger model.Trigger) bool {
	return trigger != model.TriggerImport && trigger != model.TriggerKeep
}

// LockCrawler keeps a crawler's runs from starting until the transaction ends.
func LockCrawler(ctx context.Context, q *dbgen.Queries, crawlerID string) error {
	return q.Lock(ctx, "crawler "+crawlerID)
}

// RequireIdle returns [problem.Busy] if the crawler has a run under way.
func RequireIdle(ctx context.Context, q *dbgen.Queries, crawlerID string) error {
	active, err := q.GetActiveRunID(ctx, crawlerID)
	switch {
	case db.NoRows(err):
		return nil
	case err != nil:
		return err
	}
	return problem.Busy(crawlerID, active)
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

// Finish ends a run. Its unsettled items are skipped, and give up their files
// and their claims. A run that has ended stays as it is.
func (l *Ledger) Finish(ctx context.Context, runID string, reason model.StopReason, detail string) error {
	return l.vault.InTx(ctx, func(tx *vault.Tx) error {
		run, err := tx.LockRun(ctx, runID)
		if err != nil || run.FinishedAt != nil {
			return err
		}
		items, err := tx.ListUnsettledItems(ctx, runID)
		if err != nil {
			return err
		}
		for _, item := range items {
			step := &Step{Tx: tx, Item: item, CrawlerID: run.CrawlerID}
			if err := step.settle(ctx, model.ItemStatusSkipped, fault.RunEnded, "The run ended first.", nil); err != nil {
				return err
			}
		}
		return tx.FinishRun(ctx, dbgen.FinishRunParams{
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
func (l *Ledger) ReportRound(ctx context.Context, runID string, round, emitted int, progress model.Progress) error {
	return l.q.ReportRound(ctx, dbgen.ReportRoundParams{RunID: runID, Number: round, Emitted: emitted, Progress: progress})
}

// ReviewRound counts the source ids that a round was the first to print, and
// those of them whose link has expired.
func (l *Ledger) ReviewRound(ctx context.Context, runID string, round int) (fresh, expired int, err error) {
	review, err := l.q.ReviewRound(ctx, runID, round)
	return review.Fresh, review.Expired, err
}

// Log adds lines to a run's log.
func (l *Ledger) Log(ctx context.Context, runID string, round int, lines []string) error {
	return l.q.AddLogLines(ctx, runID, round, lines)
}
