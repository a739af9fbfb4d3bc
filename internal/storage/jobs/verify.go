package jobs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/model/optional"
	"github.com/reelin-dev/reelin/internal/storage"
	"github.com/reelin-dev/reelin/internal/storage/backend"
)

// verify hashes a batch, and rebuilds the previews that are missing or damaged.
func (j *Jobs) verify(ctx context.Context, job dbgen.Job, files []storage.File, rebuild Rebuild) (counts tally, err error) {
	defects := make([]string, len(files))
	for i, f := range files {
		if defects[i], err = j.defect(ctx, f, j.read(ctx, f)); err != nil {
			return counts, err
		}
	}
	counts.done = len(files)
	rebuilt := map[string]error{}
	for i, f := range files {
		if defects[i] == "" {
			continue
		}
		if f.OwnerKind != dbgen.OwnerKindVideo || f.Role == storage.Media || optional.Value(job.Request.DryRun) {
			counts.report(f, defects[i], false)
			continue
		}
		if _, tried := rebuilt[f.OwnerID]; !tried {
			rebuilt[f.OwnerID] = rebuild(ctx, f.OwnerID)
		}
		failure := rebuilt[f.OwnerID]
		if _, hopeless := fault.As(failure); hopeless {
			defects[i] += ", and cannot be rebuilt: " + failure.Error()
		} else if failure != nil {
			return counts, failure
		}
		counts.report(f, defects[i], failure == nil)
	}
	return counts, nil
}

// read fails unless all of a file is there with the right hash.
func (j *Jobs) read(ctx context.Context, f storage.File) error {
	r, err := j.Vault.Open(ctx, f)
	if err != nil {
		return err
	}
	defer r.Close()
	_, err = io.Copy(io.Discard, backend.Verified(ctx, r, f.SizeBytes, f.SHA256))
	return err
}

// defect says what a failure to read f shows to be wrong with it. It returns
// the failure itself if that says nothing about the file, as when a store is away.
func (j *Jobs) defect(ctx context.Context, f storage.File, failure error) (string, error) {
	where := fmt.Sprintf("%s in store %q", f.Key, f.Store)
	if f.Store == storage.InPlace {
		where = f.Key
	}
	var defect string
	switch {
	case failure == nil || ctx.Err() != nil:
		return "", ctx.Err()
	case errors.Is(failure, fs.ErrNotExist):
		defect = where + " is missing"
	case errors.Is(failure, backend.ErrMismatch):
		defect = where + " is damaged: its size or hash has changed"
	case errors.Is(failure, backend.ErrUnknown):
		defect = where + " is out of reach: the store is not configured"
	case f.Store == storage.InPlace:
		defect = fmt.Sprintf("%s cannot be read: %v", where, failure)
	default:
		return "", failure
	}
	// It may have been deleted, moved or replaced since it was listed.
	now, err := j.queries().GetFile(ctx, f.OwnerKind, f.OwnerID, f.Role)
	if db.NoRows(err) || (err == nil && (now.Store != f.Store || now.Key != f.Key)) {
		return "", nil
	}
	return defect, err
}
