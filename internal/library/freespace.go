package library

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/library/internal/librarydb"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/storage"
	"github.com/reelin-dev/reelin/internal/storage/backend"
)

// This is the only code that touches a file of the user's, and it only renames.
//
// A move is recorded before it is made, and the disk says whether it was: a
// record counts while there is a file at its trash path. The copy's reference
// keeps the old path, where the library finds the file again once it is back.
// So there is no moment at which a crash leaves anything to repair.

// spareFile is a file that has been judged spare.
type spareFile struct {
	File
	files  VideoFiles
	keeper File
}

// FreeSpace moves the user's file at path to a trash folder on its disk, if it is
// a spare copy. It first reads all of it and of the file that stays. A dry run
// reads only a file that seems to have changed.
func (l *Library) FreeSpace(ctx context.Context, path string, dryRun bool) (model.MovedFile, error) {
	spare, err := l.spareAt(ctx, path)
	if err != nil {
		return model.MovedFile{}, err
	}
	root, err := l.q.GetRootOfPath(ctx, path)
	if err != nil && !db.NoRows(err) {
		return model.MovedFile{}, fmt.Errorf("look up the folder that %s came from: %w", path, err)
	}
	trashPath, err := storage.TrashPath(path, root)
	if err != nil {
		return model.MovedFile{}, stays(path, "It cannot be moved: %v.", err)
	}
	moved := model.MovedFile{Path: path, TrashPath: trashPath, SizeBytes: spare.SizeBytes, VideoID: &spare.files.Video.ID}
	if dryRun {
		return moved, nil
	}
	if err := l.checkWhole(ctx, spare); err != nil {
		return model.MovedFile{}, err
	}
	err = l.q.RecordMove(ctx, librarydb.RecordMoveParams{CopyID: &spare.copy.ID, Path: path, TrashPath: trashPath, SizeBytes: spare.SizeBytes})
	if err != nil {
		return model.MovedFile{}, fmt.Errorf("record the move of %s: %w", path, err)
	}
	err = l.Update(ctx, func(tx *Tx) error { return l.move(ctx, tx, spare, trashPath) })
	if errors.Is(err, ErrChanged) {
		return model.MovedFile{}, stays(path, "It or its video changed while it was being checked.")
	}
	moved.MovedAt = new(time.Now())
	return moved, err
}

// stays is the refusal to move a file.
func stays(path, format string, args ...any) error {
	return problem.Conflict("%s stays. %s", path, fmt.Sprintf(format, args...))
}

// spareAt returns the file at path if it is spare, and otherwise says why it stays.
func (l *Library) spareAt(ctx context.Context, path string) (spareFile, error) {
	copyID, err := l.copyAt(ctx, path)
	if err != nil {
		return spareFile{}, err
	}
	files, file, err := l.FilesOfCopy(ctx, copyID)
	if err != nil {
		return spareFile{}, err
	}
	onDisk := l.lookAt(files)
	own, found := onDisk.disk[file.OwnerID]
	if !found {
		return spareFile{}, stays(path, "It is no longer the file that was compared.")
	}
	if role, why := onDisk.judge(file); role != model.FileRoleSpare {
		return spareFile{}, stays(path, "%s", why)
	}
	others, err := l.q.ListFilesInPlaceByHash(ctx, librarydb.ListFilesInPlaceByHashParams{SHA256: file.SHA256, ExceptVideoID: files.Video.ID})
	if err != nil {
		return spareFile{}, fmt.Errorf("look up hash %s: %w", file.SHA256, err)
	}
	for _, other := range others {
		if found, err := storage.Look(other.Key); err == nil && found.ID == own.ID {
			return spareFile{}, stays(path, "It is also a file of another video, which may be in the trash.")
		}
	}
	return spareFile{File: file, files: files, keeper: onDisk.CoverFor(file)}, nil
}

// copyAt returns the id of the copy whose bytes are at path.
func (l *Library) copyAt(ctx context.Context, path string) (string, error) {
	refs, err := l.q.ListFilesAtPath(ctx, path)
	if err != nil {
		return "", fmt.Errorf("look up %s: %w", path, err)
	}
	if len(refs) == 0 || !storage.Exists(path) {
		return "", problem.Missing("there is no file at %s that was imported in place", path)
	}
	copyID := ""
	for _, ref := range refs {
		file := storage.File{Store: storage.InPlace, Key: path, SHA256: ref.SHA256, SizeBytes: ref.SizeBytes, Stamp: ref.Stamp}
		switch {
		case l.vault.Missing(ctx, file):
		case dbgen.OwnerKind(ref.OwnerKind) == dbgen.OwnerKindVideo:
			return "", stays(path, "It is the file that video %s plays.", ref.OwnerID)
		default:
			copyID = ref.OwnerID
		}
	}
	if copyID == "" {
		return "", stays(path, "It is no longer the file that was compared. Import its folder again.")
	}
	return copyID, nil
}

// checkWhole reads both files, whatever their times say.
func (l *Library) checkWhole(ctx context.Context, spare spareFile) error {
	for _, f := range []File{spare.keeper, spare.File} {
		err := l.vault.Check(ctx, f.File)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, backend.ErrMismatch):
			return stays(spare.Key, "%s is damaged, or has changed since it was compared.", whereIs(f))
		case err != nil:
			return stays(spare.Key, "%s cannot be read: %v.", whereIs(f), err)
		}
	}
	return nil
}

func whereIs(f File) string {
	if f.Store == storage.InPlace {
		return f.Key
	}
	return fmt.Sprintf("The video's file in store %q", f.Store)
}

// move renames the file under the library's lock, so that the keeper is still
// the keeper, and no second request moves that at the same time.
func (l *Library) move(ctx context.Context, tx *Tx, spare spareFile, trashPath string) error {
	if _, err := tx.verify(ctx, spare.files); err != nil {
		return err
	}
	if !tx.isAsChecked(ctx, spare.File) || !tx.isAsChecked(ctx, spare.keeper) {
		return ErrChanged
	}
	if err := storage.Rename(spare.Key, trashPath); err != nil {
		storage.TidyTrashFolder(trashPath)
		return stays(spare.Key, "It cannot be moved: %v.", err)
	}
	// Two mounts of one share hide that two paths are one file, until one is gone.
	if path, local := l.vault.Path(spare.keeper.File); !local || storage.Exists(path) {
		return nil
	}
	if err := storage.Rename(trashPath, spare.Key); err != nil {
		return fmt.Errorf("put %s back, since the file that was to stay went with it: %w", trashPath, err)
	}
	storage.TidyTrashFolder(trashPath)
	return stays(spare.Key, "It and %s are one file under two names.", whereIs(spare.keeper))
}

// isAsChecked reports whether a file of the user's still has the stamp that it
// had when its bytes were last found to be right.
func (tx *Tx) isAsChecked(ctx context.Context, f File) bool {
	if f.Store != storage.InPlace {
		return true
	}
	ref, err := tx.mediaOf(ctx, storage.Owner{Kind: f.OwnerKind, ID: f.OwnerID})
	if err != nil {
		return false
	}
	stamp, err := storage.Stamp(f.Key)
	return err == nil && stamp == ref.Stamp
}

// MovedFiles lists the files that are in trash folders, the latest first.
func (l *Library) MovedFiles(ctx context.Context) (model.MovedFileList, error) {
	list := model.MovedFileList{Files: []model.MovedFile{}}
	rows, err := l.q.ListMoves(ctx)
	if err != nil {
		return list, fmt.Errorf("list the files in trash folders: %w", err)
	}
	videos, err := l.videosWithOwnCopies(ctx)
	if err != nil {
		return list, err
	}
	for _, row := range rows {
		if !storage.Exists(row.MovedFile.TrashPath) {
			continue
		}
		moved := describeMove(row.MovedFile)
		if h, kept := videos[row.VideoID]; kept {
			moved.VideoID = &row.VideoID
			moved.Needed = l.lookAt(h).needs(*row.MovedFile.CopyID)
		}
		list.Files = append(list.Files, moved)
		list.SizeBytes += moved.SizeBytes
	}
	return list, nil
}

// needs reports whether the video has lost the file that stayed instead of a copy's.
func (h filesOnDisk) needs(copyID int64) bool {
	for _, f := range h.Copies {
		if f.copy.ID == copyID {
			return !h.Covers(f)
		}
	}
	return false
}

func describeMove(row librarydb.MovedFile) model.MovedFile {
	return model.MovedFile{Path: row.Path, TrashPath: row.TrashPath, SizeBytes: row.SizeBytes, MovedAt: &row.MovedAt}
}

// PutBack moves a file from a trash folder to where it was, unless another file is there.
func (l *Library) PutBack(ctx context.Context, trashPath string) (moved model.MovedFile, err error) {
	err = l.Update(ctx, func(tx *Tx) error {
		row, err := tx.q.GetMove(ctx, trashPath)
		if db.NoRows(err) {
			return problem.Missing("reelin has moved no file to %s", trashPath)
		} else if err != nil {
			return fmt.Errorf("look up %s: %w", trashPath, err)
		}
		moved = describeMove(row)
		if !storage.Exists(trashPath) {
			return problem.Missing("%s has been erased, or its disk is not mounted", trashPath)
		}
		if err := storage.Rename(trashPath, row.Path); err != nil {
			return problem.Conflict("%s cannot be put back: %v", trashPath, err)
		}
		storage.TidyTrashFolder(trashPath)
		return nil
	})
	return moved, err
}

// locate gives the description of a copy the place where the user's file is now.
func locate(described *model.Copy, f storage.File, moves []librarydb.MovedFile) {
	described.Path = &f.Key
	found, err := storage.Look(f.Key)
	if (err == nil && found.SizeBytes == f.SizeBytes) || errors.Is(err, fs.ErrPermission) {
		return
	}
	for _, move := range moves {
		if storage.Copy(*move.CopyID).ID == f.OwnerID && storage.Exists(move.TrashPath) {
			described.Path, described.MovedFrom = &move.TrashPath, &move.Path
			return
		}
	}
	described.Missing = new(true)
}
