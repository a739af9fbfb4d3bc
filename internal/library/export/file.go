package export

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/reelin-dev/reelin/internal/storage/backend"
)

// partName is a file that is being written. One name will do under the lock, and
// what a crash leaves there goes next time.
const partName = journalName + ".part"

// rereadMargin dates a rewritten NFO ahead. Jellyfin reads one again only if it
// is over a minute newer than its own record.
const rereadMargin = 61 * time.Second

// file is one file that the folder should have.
type file struct {
	owner string
	name  string // relative to the folder
	// version changes when the file needs writing again.
	version string
	episode *numbering
	size    int64
	sha256  string
	// original may be linked to; open serves for a copy.
	original string
	open     func() (io.ReadCloser, error)
}

func inMemory(owner, name string, data []byte) file {
	hash := fmt.Sprintf("%x", sha256.Sum256(data))
	return file{
		owner: owner, name: name, version: hash, size: int64(len(data)), sha256: hash,
		open: func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil },
	}
}

// place brings one file up to date. It replaces only what the journal knows.
func (f *Folder) place(ctx context.Context, want file) (Outcome, error) {
	if f.journal.current(want.name, want.version) {
		return Unchanged, nil
	}
	path := filepath.Join(f.dir, want.name)
	found, err := os.Lstat(path)
	exists := err == nil
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return "", err
	case want.matches(path, found): // written just before a crash, or moved here
		return Unchanged, f.journal.record(want)
	case !f.journal.unchanged(want.name):
		return "", ErrForeign
	}

	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	if !exists && f.moveHere(want) {
		f.changed = true
		return Renamed, f.journal.record(want)
	}
	temp := filepath.Join(filepath.Dir(path), partName)
	_ = os.Remove(temp)
	defer os.Remove(temp)
	outcome := Linked
	if !want.link(temp) {
		outcome = Copied
		if err := want.copy(ctx, temp); err != nil {
			return "", err
		}
	}
	if exists && filepath.Ext(path) == ".nfo" {
		_ = os.Chtimes(temp, time.Time{}, time.Now().Add(rereadMargin)) // not every share allows it
	}
	// A long copy gives others time to take the name.
	if now, err := os.Lstat(path); err == nil && (!exists || !now.ModTime().Equal(found.ModTime())) {
		return "", ErrForeign
	}
	if err := os.Rename(temp, path); err != nil {
		return "", err
	}
	f.changed = true
	return outcome, f.journal.record(want)
}

// moveHere renames a file that the folder has under another name, as it does
// after an edit of the video's title.
func (f *Folder) moveHere(want file) bool {
	if want.version != want.sha256 { // two subtitles may have one version
		return false
	}
	for _, old := range f.journal.names[want.owner] {
		if f.journal.current(old, want.version) && os.Rename(filepath.Join(f.dir, old), filepath.Join(f.dir, want.name)) == nil {
			return true
		}
	}
	return false
}

// matches reports whether the file found at path already has the right content.
func (w file) matches(path string, found fs.FileInfo) bool {
	if !found.Mode().IsRegular() || found.Size() != w.size {
		return false
	}
	if original, err := os.Stat(w.original); err == nil && os.SameFile(original, found) {
		return true
	}
	hash, _, err := backend.HashFile(path)
	return err == nil && hash == w.sha256
}

func (w file) link(path string) bool {
	original, err := filepath.EvalSymlinks(w.original)
	if err != nil {
		return false
	}
	stat, err := os.Stat(original)
	return err == nil && stat.Mode().IsRegular() && stat.Size() == w.size && os.Link(original, path) == nil
}

func (w file) copy(ctx context.Context, path string) error {
	r, err := w.open()
	if err != nil {
		return err
	}
	defer r.Close()
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	defer out.Close()
	if _, err := io.Copy(out, backend.Verified(ctx, r, w.size, w.sha256)); err != nil {
		return err
	}
	return errors.Join(out.Sync(), out.Close())
}
