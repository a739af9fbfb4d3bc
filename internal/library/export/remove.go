package export

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/reelin-dev/reelin/internal/model"
)

// Others lists the videos that have files here, and that Add has not been given.
// They may be another library's, or newer than a backup that was restored, so
// remove only those that the library knows.
func (f *Folder) Others() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f.journal.names)), func(owner string) bool { return f.added[owner] || isSeries(owner) })
}

func isSeries(owner string) bool { return strings.HasSuffix(owner, "/") }

// Remove takes videos out of the folder, and then every series that has none.
// It returns the paths of the files that it left, because the user had changed them.
func (f *Folder) Remove(videoIDs []string) (kept []string, err error) {
	remove := func(owner string) {
		left, failure := f.prune(owner)
		kept, err = append(kept, left...), errors.Join(err, failure)
	}
	for _, id := range videoIDs {
		remove(id)
	}
	inUse := map[string]bool{}
	for _, e := range f.journal.entries {
		if e.Episode != nil {
			inUse[e.Episode.Series+"/"] = true
		}
	}
	for owner := range f.journal.names {
		if isSeries(owner) && !inUse[owner] && !f.added[owner] {
			remove(owner)
		}
	}
	return kept, err
}

// prune removes an owner's files other than the wanted ones, and the folders
// that this empties. One that the user has changed is the user's from now on.
func (f *Folder) prune(owner string, wanted ...string) (kept []string, err error) {
	for _, name := range f.journal.names[owner] {
		if slices.Contains(wanted, name) {
			continue
		}
		path := filepath.Join(f.dir, name)
		switch _, err := os.Lstat(path); {
		case errors.Is(err, fs.ErrNotExist), f.isAnotherSpelling(name, wanted):
		case err != nil:
			return kept, err
		case !f.journal.unchanged(name):
			kept = append(kept, path)
		default:
			if err := os.Remove(path); err != nil {
				return kept, err
			}
			f.changed = true
		}
		f.journal.forget(name)
		f.removeEmptyFolders(filepath.Dir(name))
	}
	return kept, nil
}

// isAnotherSpelling reports whether name leads to a wanted file, on a disk that
// ignores letter case.
func (f *Folder) isAnotherSpelling(name string, wanted []string) bool {
	i := slices.IndexFunc(wanted, func(w string) bool { return strings.EqualFold(w, name) })
	if i < 0 {
		return false
	}
	old, _ := os.Lstat(filepath.Join(f.dir, name))
	current, _ := os.Lstat(filepath.Join(f.dir, wanted[i]))
	return os.SameFile(old, current)
}

func (f *Folder) removeEmptyFolders(dir string) {
	for dir != "." && syscall.Rmdir(filepath.Join(f.dir, dir)) == nil {
		dir = filepath.Dir(dir)
	}
}

// disownLibraryFiles forgets a file that has been imported from this very
// folder. The library has no other, so it must never be moved or removed.
func (f *Folder) disownLibraryFiles(v model.Video) {
	if v.MediaPath == nil {
		return
	}
	for _, name := range f.journal.names[v.ID] {
		if filepath.Base(name) != filepath.Base(*v.MediaPath) {
			continue
		}
		ours, _ := os.Stat(filepath.Dir(filepath.Join(f.dir, name)))
		theirs, _ := os.Stat(filepath.Dir(*v.MediaPath))
		if os.SameFile(ours, theirs) {
			f.journal.forget(name)
		}
	}
}
