package ingest

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/page"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/storage/backend"
)

const trashPage = 200

// EraseTrash erases what is in the trash with a hold that ends before the given
// time, and calls erased for each entry. A dry run only does the latter.
//
// A copy goes only if its video can still do without it. Otherwise it is ranked
// again, and may so become a version or the main file. An entry that fails stays,
// and does not keep the others from going.
func (v *Versions) EraseTrash(ctx context.Context, before time.Time, dryRun bool, erased func(model.TrashEntry)) error {
	var failures error
	request := page.Request{Limit: trashPage}
	for {
		trash, err := v.Library.Trash(ctx, before, request)
		if err != nil {
			return err
		}
		for _, entry := range trash.Videos {
			gone := dryRun
			if !dryRun {
				gone, err = v.erase(ctx, entry, before)
			}
			if gone {
				erased(entry)
			}
			if err != nil && failures == nil {
				failures = fmt.Errorf("erase %q from the trash: %w", entry.Title, err)
			}
		}
		if trash.NextCursor == nil || ctx.Err() != nil {
			return errors.Join(failures, ctx.Err())
		}
		request.Cursor = *trash.NextCursor
	}
}

func (v *Versions) erase(ctx context.Context, entry model.TrashEntry, before time.Time) (gone bool, err error) {
	if entry.CopyID == nil {
		return v.Library.EraseVideo(ctx, entry.ID, before)
	}
	err = untilUnchanged(func() error {
		files, file, err := v.Library.FilesOfCopy(ctx, *entry.CopyID)
		if _, left := problem.As(err); left || (err == nil && !file.InTrash()) {
			return nil
		} else if err != nil {
			return err
		}
		switch {
		case file.Missing:
		case files.Covers(file):
			err = v.checkCover(ctx, files.CoverFor(file))
		default:
			file.Missing, err = v.reconsider(ctx, files, file)
		}
		if err != nil {
			return err
		}
		err = v.Library.Update(ctx, func(tx *library.Tx) error { return tx.EraseCopy(ctx, files, file) })
		gone = err == nil
		return err
	})
	return gone, err
}

// eraseUnheld erases discarded copies at once where the trash holds nothing.
// What it cannot erase is left to gc, which says why.
func (v *Versions) eraseUnheld(ctx context.Context) {
	if v.Library.HoldFor() <= 0 {
		_ = v.EraseTrash(ctx, time.Now(), false, func(model.TrashEntry) {})
	}
}

// checkCover reads the file that is about to be the only one, to see that it is whole.
func (v *Versions) checkCover(ctx context.Context, cover library.File) error {
	err := v.Vault.Check(ctx, cover.File)
	if errors.Is(err, backend.ErrMismatch) {
		return library.ErrChanged
	}
	return err
}

// reconsider finds a new place for a copy that its video may need after all,
// and then returns [library.ErrChanged], unless the copy is damaged and of no use.
func (v *Versions) reconsider(ctx context.Context, files library.VideoFiles, file library.File) (damaged bool, err error) {
	if files.Main.Missing {
		replaced, err := v.replaceMain(ctx, files)
		if err == nil && !replaced {
			err = errors.New("its video's file is missing, and no copy can take over")
		}
		if err != nil {
			return false, err
		}
		return false, library.ErrChanged
	}
	err = v.rerank(ctx, files, file)
	if _, failed := fault.As(err); failed && errors.Is(v.Vault.Check(ctx, file.File), backend.ErrMismatch) {
		return true, nil
	}
	if err != nil {
		return false, err
	}
	return false, library.ErrChanged
}
