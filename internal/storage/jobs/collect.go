package jobs

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
	"github.com/reelin-dev/reelin/internal/storage"
)

// defaultGrace is how old an unfinished upload must be to count as abandoned.
const defaultGrace = 24 * time.Hour

// collection is one run of gc.
type collection struct {
	*Jobs
	job    dbgen.Job
	dryRun bool
	// stale is the time before which unfinished work was abandoned.
	stale time.Time
	tally
}

func (j *Jobs) collect(ctx context.Context, job dbgen.Job) error {
	grace := defaultGrace
	if seconds := job.Request.GraceSeconds; seconds != nil {
		grace = time.Duration(*seconds) * time.Second
	}
	c := &collection{Jobs: j, job: job, dryRun: optional.Value(job.Request.DryRun), stale: time.Now().Add(-grace)}
	phases := []func(context.Context) error{c.eraseTrash, c.catchUp, c.applyRetention, c.dropAbandoned, c.pruneHistory, c.forgetIdleHosts, c.sweepStores}
	for _, phase := range phases {
		if err := phase(ctx); err != nil {
			if !c.dryRun { // the next try will not meet again what this one removed
				_ = c.save(ctx, j.queries(), job.ID)
			}
			return err
		}
	}
	return c.save(ctx, j.queries(), job.ID)
}

// dropAbandoned gives up the files of work that was killed or came too late.
func (c *collection) dropAbandoned(ctx context.Context) error {
	files, err := c.queries().ListAbandonedFiles(ctx, c.stale)
	if err != nil {
		return fmt.Errorf("list the files of abandoned work: %w", err)
	}
	for _, f := range files {
		if !c.dryRun {
			owner := storage.Owner{Kind: f.OwnerKind, ID: f.OwnerID}
			if err := c.Vault.InTx(ctx, func(tx *storage.Tx) error { return tx.Drop(ctx, owner, f.Role) }); err != nil {
				return err
			}
		}
		if f.Store != storage.InPlace {
			c.countRemoved(model.JobEntry{Store: f.Store, Key: f.Key, SizeBytes: f.SizeBytes, Reason: "left by work that did not finish"})
		}
	}
	return nil
}

func (c *collection) forgetIdleHosts(ctx context.Context) error {
	if err := c.queries().ForgetIdleHosts(ctx); err != nil {
		return fmt.Errorf("forget idle hosts: %w", err)
	}
	return nil
}

// sweepStores reports a store that fails, and goes on to the next. One that the
// library has moved out of may be gone for good, which is no failure.
func (c *collection) sweepStores(ctx context.Context) error {
	held, err := c.queries().SummarizeStores(ctx)
	if err != nil {
		return fmt.Errorf("list the stores in use: %w", err)
	}
	inUse := func(name string) bool {
		return slices.ContainsFunc(held, func(row dbgen.SummarizeStoresRow) bool { return row.Store == name })
	}
	fail := func(err error) { c.report(storage.File{}, err.Error(), false) }
	for _, name := range c.Vault.Stores().Names() {
		listed, advice, err := c.Vault.Sweep(ctx, storage.Sweep{
			Store: name, Abandoned: c.stale, Force: optional.Value(c.job.Request.Force), DryRun: c.dryRun,
			Found: c.countLeftover, Failed: fail,
		})
		c.done += listed
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil && name != c.Vault.StoreName("") && !inUse(name):
			c.advise(err.Error())
		case err != nil:
			fail(err)
		case advice != "":
			c.advise(advice)
		}
	}
	return nil
}
