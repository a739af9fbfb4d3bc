package jobs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
	"github.com/reelin-dev/reelin/internal/storage"
	"github.com/reelin-dev/reelin/internal/storage/backend"
)

// verify hashes a batch, and rebuilds the previews that are missing or damaged.
// The files of a store that is unavailable count as failed, but not as missing.
func (t *turn) verify(ctx context.Context, job dbgen.Job, files []storage.File) (counts tally, err error) {
	counts.done = len(files)
	defects := make([]string, len(files))
	for i, f := range files {
		if t.down[f.Store] {
			counts.failed++
			continue
		}
		failure := tryFile(ctx, func() error { return t.Vault.Check(ctx, f) })
		if fault.IsOutage(failure) {
			t.down[f.Store] = true
			counts.failed++
			if !slices.ContainsFunc(job.Problems, func(p model.JobProblem) bool { return p.Message == notChecked(f.Store) }) {
				counts.advise(failure.Error())
				counts.advise(notChecked(f.Store))
			}
			continue
		}
		if defects[i], err = t.defect(ctx, f, failure, "cannot be read"); err != nil {
			return counts, err
		}
	}
	return counts, t.repair(ctx, job, files, defects, &counts)
}

func notChecked(store string) string {
	return fmt.Sprintf("files in store %q were not checked; verify again when it is back", store)
}

// repair reports each defect, after rebuilding what can be made from the video.
func (t *turn) repair(ctx context.Context, job dbgen.Job, files []storage.File, defects []string, counts *tally) error {
	rebuilt := map[string]error{}
	for i, f := range files {
		if defects[i] == "" {
			continue
		}
		if f.OwnerKind != dbgen.OwnerKindVideo || optional.Value(job.Request.DryRun) {
			counts.report(f, defects[i], false)
			continue
		}
		if t.rebuild == nil {
			return ErrNeedsRepair
		}
		if f.Role == storage.Media {
			if err := t.replaceMain(ctx, f, defects[i], counts); err != nil {
				return err
			}
			continue
		}
		failure, tried := rebuilt[f.OwnerID]
		if !tried {
			failure = tryFile(ctx, func() error { return t.rebuild(ctx, f.OwnerID) })
			rebuilt[f.OwnerID] = failure
		}
		switch {
		case failure == nil:
			counts.report(f, defects[i], true)
		case stopsJob(ctx, failure) && !fault.IsOutage(failure):
			return fmt.Errorf("rebuild the previews of video %s: %w", f.OwnerID, failure)
		default:
			counts.report(f, defects[i]+", and cannot be rebuilt: "+failure.Error(), false)
		}
	}
	return nil
}

// replaceMain reports a defect of a video's main file, after letting another of
// the video's files take the place of one that is gone.
func (t *turn) replaceMain(ctx context.Context, f storage.File, defect string, counts *tally) error {
	if !t.Vault.Missing(ctx, f) {
		counts.report(f, defect, false)
		return nil
	}
	plays, err := t.Versions.ReplaceMissing(ctx, f.OwnerID)
	switch {
	case stopsJob(ctx, err) && !fault.IsOutage(err):
		return fmt.Errorf("replace the file of video %s: %w", f.OwnerID, err)
	case err != nil:
		defect += ", and no copy could take its place: " + err.Error()
	case plays:
		defect += "; a copy has taken its place"
	}
	counts.report(f, defect, plays)
	return nil
}

// isDefect reports whether an error shows a file to be missing or damaged.
func isDefect(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, backend.ErrMismatch)
}

// defect says what a failure shows to be wrong with f; otherwise is its words for
// one of no known kind. It returns the failure itself if that stops the job.
func (j *Jobs) defect(ctx context.Context, f storage.File, failure error, otherwise string) (string, error) {
	where := fmt.Sprintf("%s in store %q", f.Key, f.Store)
	if f.Store == storage.InPlace {
		where = f.Key
	}
	var defect string
	_, replaced := errors.AsType[*storage.ReplacedError](failure)
	switch {
	case failure == nil:
		return "", nil
	case stopsJob(ctx, failure):
		return "", failure
	case replaced:
		defect = where + " has been replaced by another file"
	case errors.Is(failure, fs.ErrNotExist):
		defect = where + " is missing"
	case errors.Is(failure, backend.ErrMismatch):
		defect = where + " is damaged: its size or hash has changed"
	default:
		defect = fmt.Sprintf("%s %s: %v", where, otherwise, failure)
	}
	// It may have been deleted, moved or replaced since it was listed.
	now, err := j.queries().GetFile(ctx, f.OwnerKind, f.OwnerID, f.Role)
	if db.NoRows(err) {
		return "", nil
	} else if err != nil {
		return "", fmt.Errorf("look up %s again: %w", where, err)
	}
	if now.Store != f.Store || now.Key != f.Key {
		return "", nil
	}
	return defect, nil
}
