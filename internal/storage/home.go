package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/storage/backend"
)

// home is where a library lives, as seen from one store. Nothing that is saved
// can tell a copy of the library from the original, but this can.
type home struct {
	// database changes with a restore, and folder with a copy or a move of the data folder.
	database, folder string
	// private means that the store is in the data folder, and is copied with it.
	private bool
}

func (v *Vault) homeOf(ctx context.Context, q *dbgen.Queries, s backend.Store) (home, error) {
	database, err := q.IdentifyDatabase(ctx)
	if err != nil {
		return home{}, fmt.Errorf("identify the database: %w", err)
	}
	if v.cfg.DataDir == "" {
		return home{database: database}, nil
	}
	path, stat, err := resolve(v.cfg.DataDir)
	if err != nil {
		return home{}, fmt.Errorf("identify the data folder: %w", err)
	}
	h := home{database: database, folder: fmt.Sprintf("%s %d", path, stat.Ino)}

	markPath, local := backend.LocalPath(s, MarkKey)
	if !local {
		return h, nil
	}
	root := filepath.Dir(markPath)
	rootPath, rootStat, err := resolve(root)
	if errors.Is(err, fs.ErrNotExist) {
		h.private = filepath.Dir(root) == v.cfg.DataDir
	} else if err == nil {
		// A link or a mount leads out of the data folder.
		h.private = filepath.Dir(rootPath) == path && rootStat.Dev == stat.Dev
	}
	return h, nil
}

// resolve returns the real path of a folder, and its status.
func resolve(dir string) (string, unix.Stat_t, error) {
	var stat unix.Stat_t
	path, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return "", stat, err
	}
	err = unix.Stat(path, &stat)
	return path, stat, err
}

// isCopyOf reports whether the library that saved row may live on elsewhere, or
// may have gone on to want what this one has given up.
func (h home) isCopyOf(row dbgen.Store) bool {
	storeCameAlong := h.private && row.Private
	return h.database != row.Database || (h.folder != row.Folder && !storeCameAlong)
}
