package runs

import (
	"cmp"
	"context"
	"fmt"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/crawler/health"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/model"
)

// WorkflowVersion is the shape of CrawlWorkflow and its children. Raise it with
// a change that old histories cannot replay: an upgrade then ends the workflow
// of each unfinished run, and starts a new one that carries on from the database.
const WorkflowVersion = 2

// Workflow names a workflow that existed before its run.
type Workflow struct {
	ID string
	// FirstExecution tells it from others that have had the same id.
	FirstExecution string
}

// WorkflowID returns the id of a run's workflow.
func WorkflowID(run dbgen.Run) string { return cmp.Or(run.WorkflowID, run.ID) }

// Unfinished returns the runs under way, oldest first.
func (l *Ledger) Unfinished(ctx context.Context) ([]dbgen.Run, error) {
	return l.q.ListUnfinishedRuns(ctx)
}

// ReplaceWorkflow calls start, which gives the run a workflow of today's shape
// that is named after it, and records that. It does nothing if the run has
// ended, or has been given another workflow since it was read.
func (l *Ledger) ReplaceWorkflow(ctx context.Context, run dbgen.Run, start func() error) error {
	return db.InTx(ctx, l.pool, func(q *dbgen.Queries) error {
		now, err := q.LockRun(ctx, run.ID)
		if err != nil {
			return err
		}
		if now.FinishedAt != nil || now.WorkflowID != run.WorkflowID || now.WorkflowVersion != run.WorkflowVersion {
			return nil
		}
		if err := start(); err != nil {
			return err
		}
		return q.SetRunWorkflow(ctx, dbgen.SetRunWorkflowParams{ID: run.ID, WorkflowVersion: WorkflowVersion})
	})
}

// Lock returns a run's row once no other transaction is changing it.
func (l *Ledger) Lock(ctx context.Context, runID string) (dbgen.Run, error) {
	return l.q.LockRun(ctx, runID)
}

// SetWaiting says why a run is not getting on, or with "" that it is again.
func (l *Ledger) SetWaiting(ctx context.Context, runID, cause string) error {
	return l.q.SetRunWaiting(ctx, storable(cause), runID)
}

// Running returns a run's items that have been started and have not ended.
func (l *Ledger) Running(ctx context.Context, runID string) (tickets []Ticket, err error) {
	items, err := l.q.ListRunningItems(ctx, runID)
	for _, item := range items {
		tickets = append(tickets, Ticket{ID: item.ID, Attempt: item.Attempt})
	}
	return tickets, err
}

// Titles returns what to call each of the tickets' items, by id.
func (l *Ledger) Titles(ctx context.Context, tickets []Ticket) (map[int64]string, error) {
	ids := make([]int64, len(tickets))
	for i, ticket := range tickets {
		ids[i] = ticket.ID
	}
	rows, err := l.q.ListItemTitles(ctx, ids)
	if err != nil {
		return nil, fmt.Errorf("read the items' titles: %w", err)
	}
	titles := map[int64]string{}
	for _, row := range rows {
		titles[row.ID] = row.Title
	}
	return titles, nil
}

// ItemResult returns what has become of an item, with its run's counts.
func (l *Ledger) ItemResult(ctx context.Context, itemID int64) (dbgen.GetItemResultRow, error) {
	return l.q.GetItemResult(ctx, itemID)
}

// HealthProblem returns what a run that has ended has shown to be wrong with its
// crawler, or "". It quotes neither the crawler nor its site.
func (l *Ledger) HealthProblem(ctx context.Context, run dbgen.Run) (string, error) {
	found, err := health.Of(ctx, l.q, run.CrawlerID)
	if db.NoRows(err) {
		return "", nil
	}
	if err != nil || found.RunID != run.ID || found.State == model.HealthStateOk {
		return "", err
	}
	return fmt.Sprintf("%s. %s", found.State, found.Message), nil
}
