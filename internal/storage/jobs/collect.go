package jobs

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/model/optional"
	"github.com/reelin-dev/reelin/internal/storage"
	"github.com/reelin-dev/reelin/internal/storage/backend"
)

const (
	// defaultGrace is how old an unfinished upload must be to count as abandoned.
	defaultGrace = 24 * time.Hour
	// fewOrphans is how many a collection removes from a store without a
	// second thought. See [collection.sweep].
	fewOrphans = 25
	lookUpSize = 1000
)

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
	for _, phase := range []func(context.Context) error{c.eraseTrash, c.applyRetention, c.dropAbandoned, c.sweepAll, j.queries().ForgetIdleHosts} {
		if err := phase(ctx); err != nil {
			return err
		}
	}
	return c.save(ctx, j.queries(), job.ID)
}

// remove counts one removal, and carries it out unless this is a dry run.
func (c *collection) remove(ctx context.Context, size int64, fn func(*storage.Tx) error) error {
	c.change(size)
	if c.dryRun {
		return nil
	}
	return c.Vault.InTx(ctx, fn)
}

func (c *collection) dropAbandoned(ctx context.Context) error {
	files, err := c.queries().ListAbandonedFiles(ctx, c.stale)
	for _, f := range files {
		if err == nil {
			err = c.remove(ctx, f.SizeBytes, func(tx *storage.Tx) error {
				return tx.Drop(ctx, storage.Owner{Kind: f.OwnerKind, ID: f.OwnerID}, f.Role)
			})
		}
	}
	return err
}

// sweepAll reports a store that fails, and goes on to the next.
func (c *collection) sweepAll(ctx context.Context) error {
	for _, name := range c.Vault.Stores().Names() {
		if err := c.sweep(ctx, name); err != nil {
			c.report(storage.File{}, fmt.Sprintf("store %q: %v", name, err), false)
		}
	}
	return ctx.Err()
}

// sweep removes a store's orphans. Many at once more likely mean a lost or
// restored database, or a store that two libraries share, than that many
// crashes; then it takes a person's word to remove them.
func (c *collection) sweep(ctx context.Context, name string) error {
	orphans, listed, err := c.findOrphans(ctx, name)
	if err != nil {
		return err
	}
	most, err := c.mostOrphans(ctx, listed)
	if err != nil {
		return err
	}
	if len(orphans) > most {
		return fmt.Errorf("%d of its %d files are unknown to this library and were left alone; "+
			"if no other library uses the store, `reelin storage gc --force` removes them", len(orphans), listed)
	}
	for _, orphan := range orphans {
		deleted := c.dryRun
		if !c.dryRun {
			if deleted, err = c.Vault.Collect(ctx, name, orphan.Key); err != nil {
				return err
			}
		}
		if deleted {
			c.change(orphan.Size)
		}
	}
	return nil
}

// mostOrphans returns how many of a store's files may be removed unasked.
func (c *collection) mostOrphans(ctx context.Context, listed int) (int, error) {
	if optional.Value(c.job.Request.Force) {
		return listed, nil
	}
	switch used, err := c.queries().AnyRun(ctx); {
	case err != nil, !used:
		return 0, err
	case c.job.Scheduled:
		return min(max(fewOrphans, listed/100), listed/2), nil
	}
	return max(fewOrphans, listed/2), nil
}

// findOrphans looks only at files that are named as reelin names them.
func (c *collection) findOrphans(ctx context.Context, name string) (orphans []backend.Entry, listed int, err error) {
	s, err := c.Vault.Stores().Get(name)
	if err != nil {
		return nil, 0, err
	}
	// A file that is referred to in another store is a leftover of a migration,
	// unless that store is this one by another name or may be.
	aliases := sync.OnceValues(func() ([]string, error) { return c.aliases(ctx, name) })
	var batch []backend.Entry
	lookUp := func() error {
		keys := make([]string, len(batch))
		for i, entry := range batch {
			keys[i] = entry.Key
		}
		references, err := c.queries().ListStoresOfKeys(ctx, keys)
		needed := map[string]bool{}
		for _, ref := range references {
			if ref.Store == name || !slices.Contains(c.Vault.Stores().Names(), ref.Store) {
				needed[ref.Key] = true
			} else if same, err := aliases(); err != nil {
				return err
			} else if slices.Contains(same, ref.Store) {
				needed[ref.Key] = true
			}
		}
		orphans = append(orphans, slices.DeleteFunc(batch, func(entry backend.Entry) bool { return needed[entry.Key] })...)
		batch = nil
		return err
	}
	for entry, err := range s.List(ctx) {
		if err == nil && backend.Managed(entry.Key) && (!backend.Temporary(entry.Key) || entry.Modified.Before(c.stale)) {
			listed, c.done = listed+1, c.done+1
			if batch = append(batch, entry); len(batch) == lookUpSize {
				err = lookUp()
			}
		}
		if err != nil {
			return nil, 0, err
		}
	}
	err = lookUp()
	return orphans, listed, err
}
