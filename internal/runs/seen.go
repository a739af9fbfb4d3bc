package runs

import (
	"bufio"
	"context"
	"fmt"
	"io"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/model"
)

// seenPage bounds the memory that a seen list of any length takes to write.
const seenPage = 20_000

// WriteSeen writes a crawler's seen list, one source id a line.
func (l *Ledger) WriteSeen(ctx context.Context, w io.Writer, crawlerID string) error {
	return writeIDs(w, func(after string) (ids []string, err error) {
		err = db.InTx(ctx, l.pool, func(q *dbgen.Queries) (err error) {
			if err := q.PlanInOrder(ctx); err != nil {
				return err
			}
			ids, err = q.PageSeen(ctx, crawlerID, after, seenPage)
			return err
		})
		return ids, err
	})
}

// WriteSkipped writes the source ids that a round should not print: the seen
// list, and the run's failed and filtered items, which would eat every round's budget.
func (l *Ledger) WriteSkipped(ctx context.Context, w io.Writer, plan Plan, round int) error {
	if err := l.WriteSeen(ctx, w, plan.CrawlerID); err != nil {
		return err
	}
	return writeIDs(w, func(after string) ([]string, error) {
		return l.q.PageSkippedSourceIDs(ctx, dbgen.PageSkippedSourceIDsParams{RunID: plan.RunID, After: after, Round: round, MaxRows: seenPage})
	})
}

// Skipped reports whether WriteSkipped would list the source id.
func (l *Ledger) Skipped(ctx context.Context, plan Plan, round int, sourceID string) (bool, error) {
	_, err := l.q.GetSeen(ctx, plan.CrawlerID, sourceID)
	if err == nil {
		return true, nil
	}
	if !db.NoRows(err) {
		return false, fmt.Errorf("read the seen list of %s: %w", plan.CrawlerID, err)
	}
	item, err := l.q.FindItem(ctx, plan.RunID, sourceID)
	if db.NoRows(err) {
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("look for an item in run %s: %w", plan.RunID, err)
	}
	awaitsLink := item.Reason == fault.LinkExpired && item.Attempt == 1 && item.Round+1 == round
	return item.Status == model.ItemStatusSkipped || item.Status == model.ItemStatusFailed && !awaitsLink, nil
}

func writeIDs(w io.Writer, next func(after string) ([]string, error)) error {
	out := bufio.NewWriterSize(w, 64<<10)
	for after := ""; ; {
		ids, err := next(after)
		if err != nil {
			return fmt.Errorf("read the source ids to skip: %w", err)
		}
		for _, id := range ids {
			if _, err := out.WriteString(id + "\n"); err != nil {
				return fmt.Errorf("write the seen list: %w", err)
			}
		}
		if len(ids) < seenPage {
			return out.Flush()
		}
		after = ids[len(ids)-1]
	}
}
