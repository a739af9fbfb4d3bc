package jobs

import (
	"context"
	"fmt"
	"time"

	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/storage"
)

// pruneSize is the most rows that one statement deletes, so that none holds its locks for long.
const pruneSize = 1000

// pruneHistory removes the runs, jobs and scans that ended longer ago than KeepHistory.
// Seen lists and videos do not depend on them.
func (c *collection) pruneHistory(ctx context.Context) error {
	if c.KeepHistory == 0 {
		return nil
	}
	before := time.Now().Add(-c.KeepHistory)
	if err := c.pruneRuns(ctx, before); err != nil || c.dryRun {
		return err
	}
	if err := untilNone(func() (int64, error) { return c.queries().PruneJobs(ctx, before, pruneSize) }); err != nil {
		return fmt.Errorf("prune old jobs: %w", err)
	}
	return c.pruneScans(ctx, before)
}

func (c *collection) pruneScans(ctx context.Context, before time.Time) error {
	return c.Vault.InTx(ctx, func(tx *storage.Tx) error {
		ids, err := dbgen.New(tx.Conn()).DeleteOldScans(ctx, before)
		if err != nil {
			return fmt.Errorf("prune old scans: %w", err)
		}
		for _, id := range ids {
			if err := tx.Drop(ctx, storage.Owner{Kind: dbgen.OwnerKindScan, ID: id}); err != nil {
				return err
			}
		}
		return nil
	})
}

func (c *collection) pruneRuns(ctx context.Context, before time.Time) error {
	for after := int64(0); ; {
		runs, err := c.queries().ListOldRuns(ctx, before, after, pruneSize)
		if err != nil {
			return fmt.Errorf("list old runs: %w", err)
		}
		if len(runs) == 0 {
			return nil
		}
		for _, run := range runs {
			if err := c.pruneRun(ctx, run); err != nil {
				return fmt.Errorf("prune run %s: %w", run.ID, err)
			}
			if !run.HasFiles {
				c.prunedRuns++
			}
		}
		after = runs[len(runs)-1].Seq
	}
}

// pruneRun takes only the log of a run that has archives or saved files.
func (c *collection) pruneRun(ctx context.Context, run dbgen.ListOldRunsRow) error {
	if c.dryRun {
		return nil
	}
	q := c.queries()
	if err := untilNone(func() (int64, error) { return q.PruneLogLines(ctx, run.ID, pruneSize) }); err != nil || run.HasFiles {
		return err
	}
	if err := untilNone(func() (int64, error) { return q.PruneItems(ctx, run.ID, pruneSize) }); err != nil {
		return err
	}
	return q.PruneRun(ctx, run.ID)
}

// untilNone repeats a deletion until it has left no row.
func untilNone(deleteBatch func() (int64, error)) error {
	for {
		deleted, err := deleteBatch()
		if err != nil || deleted < pruneSize {
			return err
		}
	}
}
