package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/storage/backend"
)

// deleteTimeout bounds the deletions after a commit, so that a store that is
// down does not hold up work that is already done.
const deleteTimeout = 10 * time.Second

// Leftover is a file in a store that nothing in this library refers to.
type Leftover struct {
	Store, Key string
	Size       int64
	// Kept means that the file stays, since another library may need it.
	Kept bool
	// Reason says why it stays or goes.
	Reason string
}

// deleteDropped deletes those of the files that nothing refers to any more. The
// record of one that it cannot delete stays, and gc tries again.
func (v *Vault) deleteDropped(ctx context.Context, files []File) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), deleteTimeout)
	defer cancel()
	stores := map[string]ownedStore{}
	for _, f := range files {
		if f.Store == InPlace {
			continue
		}
		if err := v.deleteOneDropped(ctx, stores, f); err != nil {
			v.cfg.Log.Warn("an unused file is left for gc", "store", f.Store, "key", f.Key, "error", err)
		}
		if ctx.Err() != nil {
			return
		}
	}
}

// deleteOneDropped adds to stores the one that it had to ask for its mark.
func (v *Vault) deleteOneDropped(ctx context.Context, stores map[string]ownedStore, f File) error {
	// Most dropped files have only changed hands, which takes no store to find out.
	referenced, err := v.queries().IsKeyReferenced(ctx, f.Key, f.Store)
	if referenced || err != nil {
		return err
	}
	owned, asked := stores[f.Store]
	if !asked {
		if owned, err = v.own(ctx, f.Store); err != nil {
			return err
		}
		stores[f.Store] = owned
	}
	leftover, err := v.deleteWritten(ctx, owned, f.Key, false)
	if leftover != nil && leftover.Kept {
		v.warnOfKeeping(owned)
	}
	return err
}

// warnOfKeeping says, once for each store, why a deletion has freed no space.
func (v *Vault) warnOfKeeping(o ownedStore) {
	if _, warned := v.warned.LoadOrStore(o.row.Name, true); !warned {
		v.cfg.Log.Warn("unused files were kept: " + o.adviceOnKept())
	}
}

// adviceOnKept says what to do about unused files that the library wrote, and kept.
func (o ownedStore) adviceOnKept() string {
	if _, detail := o.state(); detail != "" {
		return detail
	}
	return fmt.Sprintf("store %q has unused files that something else has written too. "+
		"If no other library uses it, run `reelin storage adopt %[1]s`", o.row.Name)
}

// deleteWritten deletes a file if this library wrote it, nothing refers to it, and
// no other library can need it. It returns nil if the file is no leftover.
func (v *Vault) deleteWritten(ctx context.Context, o ownedStore, key string, dryRun bool) (leftover *Leftover, err error) {
	name := o.row.Name
	err = db.InTx(ctx, v.cfg.Pool, func(q *dbgen.Queries) error {
		if err := lockKey(ctx, q, key); err != nil {
			return err
		}
		if referenced, err := q.IsKeyReferenced(ctx, key, name); referenced || err != nil {
			return err
		}
		record, err := q.GetWrittenFile(ctx, name, key)
		if db.NoRows(err) {
			return nil
		} else if err != nil {
			return err
		}
		entry, err := o.Stat(ctx, key)
		if err == nil {
			leftover = o.judge(record, entry)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if dryRun || (leftover != nil && leftover.Kept) {
			return nil
		}
		if leftover != nil {
			if err := o.Delete(ctx, key); err != nil {
				return err
			}
		}
		return q.ForgetWrittenFile(ctx, name, key)
	})
	if err != nil {
		return nil, fmt.Errorf("delete %s: %w", key, err)
	}
	return leftover, nil
}

// judge decides on a file that this library wrote and no longer needs.
func (o ownedStore) judge(record dbgen.GetWrittenFileRow, entry backend.Entry) *Leftover {
	leftover := &Leftover{Store: o.row.Name, Key: entry.Key, Size: entry.Size, Kept: true}
	switch {
	case o.shared:
		leftover.Reason = "another library uses the store too"
	case !record.Exclusive:
		leftover.Reason = "another library may have the same file"
	case rewritten(record, entry):
		leftover.Reason = "something else has written it since"
	default:
		leftover.Kept, leftover.Reason = false, "nothing needs it"
	}
	return leftover
}

// rewritten reports whether a file was written after this library last wrote it.
// That is the only trace of a library whose version marks no stores.
func rewritten(record dbgen.GetWrittenFileRow, entry backend.Entry) bool {
	if record.Uploading || record.Modified == nil {
		return false
	}
	return entry.Modified.Truncate(time.Microsecond).After(*record.Modified) // Postgres keeps microseconds
}

// lockKey ignores the store, whose name is only an alias for a place.
func lockKey(ctx context.Context, q *dbgen.Queries, key string) error {
	if err := q.Lock(ctx, "file "+key); err != nil {
		return fmt.Errorf("lock the file %s: %w", key, err)
	}
	return nil
}
