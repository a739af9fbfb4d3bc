package jobs

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/storage"
)

// copiesAtOnce hides a remote store's latency without flooding it.
const copiesAtOnce = 4

// migrate moves a batch. A file that is missing, damaged or refused is reported
// and stays where it is.
func (j *Jobs) migrate(ctx context.Context, job dbgen.Job, files []storage.File) (counts tally, err error) {
	failures := make([]error, len(files))
	var group errgroup.Group
	group.SetLimit(copiesAtOnce)
	started := map[[2]string]bool{}
	for i, f := range files {
		// Moving a file moves it for all its owners.
		if place := [2]string{f.Store, f.Key}; !started[place] {
			started[place] = true
			group.Go(func() error {
				failures[i] = tryFile(ctx, func() error { return j.move(ctx, job, f) })
				return nil
			})
		}
	}
	_ = group.Wait() // the errors are in failures
	for i, f := range files {
		defect, err := j.defect(ctx, f, failures[i], "was not moved")
		if err != nil {
			return counts, err
		}
		if defect != "" {
			counts.done++
			counts.report(f, defect, false)
		}
	}
	return counts, nil
}

// move copies a file, reads the copy back, switches the references, and only
// then lets the source go. At every moment the references name a whole file.
func (j *Jobs) move(ctx context.Context, job dbgen.Job, f storage.File) error {
	source, err := j.Vault.Open(ctx, f)
	if err != nil {
		return err
	}
	defer source.Close()
	moved := storage.Draft(f)
	moved.OwnerKind, moved.OwnerID, moved.Store = dbgen.OwnerKindJob, job.ID, *job.Request.To
	if err := j.Vault.Write(ctx, moved, source); err != nil {
		return err
	}
	if err := j.Vault.Check(ctx, moved); stopsJob(ctx, err) {
		return err
	} else if err != nil {
		// Not wrapped: this is no defect of the source, and is worth another try.
		return fmt.Errorf("the copy in store %q does not read back: %s", moved.Store, err.Error())
	}
	return j.Vault.InTx(ctx, func(tx *storage.Tx) error {
		switched, err := tx.Switch(ctx, f, moved)
		if err != nil {
			return err
		}
		counts := tally{done: switched, changed: switched, bytes: f.SizeBytes}
		return counts.save(ctx, dbgen.New(tx.Conn()), job.ID)
	})
}
