package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/storage/backend"
)

// Put stores the scratch file at path as f, in place of what f's owner had in
// that role. The file may be linked to, so it must never change afterwards.
func (v *Vault) Put(ctx context.Context, f File, path string) error {
	return v.save(ctx, f, func(s backend.Store, upload backend.Upload) error {
		if _, local := backend.LocalPath(s, f.Key); !local && finalRole(f) == Media {
			v.keepCached(f, path)
		}
		return backend.PutFile(ctx, s, upload, path)
	})
}

// Write is Put for content that is not ours to link to. It fails with
// [backend.ErrMismatch] unless r yields what f describes.
func (v *Vault) Write(ctx context.Context, f File, r io.Reader) error {
	return v.save(ctx, f, func(s backend.Store, upload backend.Upload) error { return s.Put(ctx, upload, r) })
}

// save records the reference and the upload, and only then writes the file.
func (v *Vault) save(ctx context.Context, f File, write func(backend.Store, backend.Upload) error) error {
	owned, err := v.own(ctx, f.Store)
	if err != nil {
		return err
	}
	upload := backend.NewUpload(f.Key, f.SizeBytes, f.SHA256)
	var exclusive bool
	err = v.InTx(ctx, func(tx *Tx) (err error) {
		if err := tx.Refer(ctx, f); err != nil {
			return err
		}
		if exclusive, err = owned.willBeExclusive(ctx, tx.q, f.Key); err != nil {
			return err
		}
		return tx.q.BeginUpload(ctx, dbgen.BeginUploadParams{
			TempKey: upload.TempKey, Store: f.Store, Key: f.Key, SizeBytes: f.SizeBytes, Exclusive: exclusive,
		})
	})
	if err != nil {
		return fmt.Errorf("prepare to write %s: %w", f.Key, err)
	}

	if err := write(owned.Store, upload); err != nil {
		return v.explainRefusal(ctx, f, err)
	}
	// A disk that went away meanwhile has left the file under its mount point.
	if _, local := backend.LocalPath(owned.Store, f.Key); local {
		if _, err := v.own(ctx, f.Store); err != nil {
			return err
		}
	}
	written, err := owned.Stat(ctx, f.Key)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // deleted or being replaced; gc ends the upload
	} else if err != nil {
		return err
	}
	err = v.queries().EndUpload(ctx, dbgen.EndUploadParams{
		TempKey: upload.TempKey, Store: f.Store, Key: f.Key, SizeBytes: f.SizeBytes, Exclusive: exclusive, Modified: written.Modified,
	})
	if err != nil {
		return fmt.Errorf("record the writing of %s: %w", f.Key, err)
	}
	return nil
}

// willBeExclusive reports whether a file that the library is about to write will
// be its alone. It is not if somebody else has put it there. The caller has the
// lock on the key.
func (o ownedStore) willBeExclusive(ctx context.Context, q *dbgen.Queries, key string) (bool, error) {
	entry, err := o.Stat(ctx, key)
	if errors.Is(err, fs.ErrNotExist) {
		return true, nil
	} else if err != nil {
		return false, err
	}
	record, err := q.GetWrittenFile(ctx, o.row.Name, key)
	if db.NoRows(err) {
		return false, nil
	} else if err != nil {
		return false, fmt.Errorf("look up who wrote it: %w", err)
	}
	return record.Exclusive && !rewritten(record, entry), nil
}

// explainRefusal tells an outage from a server that refuses one file with 403, or
// by hanging up: that one still takes the mark.
func (v *Vault) explainRefusal(ctx context.Context, f File, err error) error {
	if refusal := backend.IfOthersWork(f.Store, err); refusal != nil && v.Mark(ctx, f.Store) == nil {
		return refusal
	}
	return err
}
