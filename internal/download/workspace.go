package download

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/storage/backend"
	"github.com/reelin-dev/reelin/internal/storage/scratch"
)

const (
	// finishedPrefix starts the name of a finished file; its SHA-256 follows.
	finishedPrefix = "video-"
	// extrasName is the file that holds its [Extras], if it has any.
	extrasName = "extras.json"
)

var (
	errBusy       = errors.New("the download is in use")
	workspaceName = regexp.MustCompile(`^[0-9a-f]{32}$`)
)

// workspace is the locked folder that holds all of one key's files.
type workspace struct {
	dir  string
	lock *os.File
}

func (d *Downloader) path(key string) string {
	sum := sha256.Sum256([]byte(key))
	return filepath.Join(d.dir, hex.EncodeToString(sum[:16]))
}

// Discard removes what Fetch has kept for key, unless a Fetch is working on it.
func (d *Downloader) Discard(key string) error { return removeIdle(d.path(key), time.Time{}) }

// Sweep removes the downloads that no Fetch has touched for olderThan.
func (d *Downloader) Sweep(olderThan time.Duration) error {
	cutoff := time.Now().Add(-olderThan)
	return scratch.Sweep(d.dir, scratch.Leftovers{Name: workspaceName, Remove: func(dir string) error { return removeIdle(dir, cutoff) }})
}

// removeIdle removes a workspace that is not in use and, if cutoff is set, has
// not been since then.
func removeIdle(dir string, cutoff time.Time) error {
	lock, err := lockDir(dir)
	if errors.Is(err, errBusy) || errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer unlock(lock)
	if info, err := lock.Stat(); err != nil || !cutoff.IsZero() && info.ModTime().After(cutoff) {
		return err
	}
	return os.RemoveAll(dir)
}

// openWorkspace waits until no other Fetch, in any process, is using dir.
func openWorkspace(ctx context.Context, dir string) (*workspace, error) {
	for {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, err
		}
		lock, err := lockDir(dir)
		if err == nil {
			return &workspace{dir: dir, lock: lock}, nil
		}
		if !errors.Is(err, errBusy) && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if err := httpx.Sleep(ctx, 50*time.Millisecond); err != nil {
			return nil, err
		}
	}
}

// lockDir locks the folder itself, so that removing it leaves nothing behind.
func lockDir(dir string) (*os.File, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		_ = f.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, errBusy
		}
		return nil, fmt.Errorf("lock %s: %w", dir, err)
	}
	// The previous holder may have removed the folder before letting go.
	held, _ := f.Stat()
	if current, _ := os.Stat(dir); !os.SameFile(held, current) {
		unlock(f)
		return nil, errBusy
	}
	return f, nil
}

// unlock does not rely on Close, since a child between fork and exec shares
// the descriptor.
func unlock(f *os.File) {
	_ = syscall.Flock(int(f.Fd()), syscall.LOCK_UN)
	_ = f.Close()
}

func (w *workspace) join(name string) string { return filepath.Join(w.dir, name) }

// close removes the folder if it is empty, and otherwise dates it for Sweep.
func (w *workspace) close() {
	if os.Remove(w.dir) != nil {
		_ = os.Chtimes(w.dir, time.Time{}, time.Now())
	}
	unlock(w.lock)
}

// finished returns the file that an earlier Fetch completed. It hashes it
// again, because nothing here is flushed and the power may have failed since.
func (w *workspace) finished() (File, bool) {
	entries, _ := os.ReadDir(w.dir)
	for _, entry := range entries {
		want, ok := strings.CutPrefix(entry.Name(), finishedPrefix)
		if !ok {
			continue
		}
		path := w.join(entry.Name())
		extras, ok := w.extras()
		if sum, size, err := backend.HashFile(path); ok && err == nil && sum == want {
			return File{Path: path, SHA256: sum, Size: size, Extras: extras}, true
		}
		_ = os.Remove(path)
	}
	return File{}, false
}

func (w *workspace) extras() (extras Extras, ok bool) {
	data, err := os.ReadFile(w.join(extrasName))
	if err == nil {
		err = json.Unmarshal(data, &extras)
	}
	return extras, err == nil || errors.Is(err, fs.ErrNotExist)
}

func (w *workspace) saveExtras(extras Extras) error {
	if len(extras.Subtitles)+len(extras.Losses) == 0 {
		return os.RemoveAll(w.join(extrasName))
	}
	data, err := json.Marshal(extras)
	if err != nil {
		return fmt.Errorf("encode the subtitles: %w", err)
	}
	return os.WriteFile(w.join(extrasName), data, 0o600)
}

// finish gives file its final name and removes everything else.
func (w *workspace) finish(file *File) error {
	if err := w.saveExtras(file.Extras); err != nil {
		return err
	}
	name := finishedPrefix + file.SHA256
	if err := os.Rename(file.Path, w.join(name)); err != nil {
		return err
	}
	file.Path = w.join(name)
	entries, _ := os.ReadDir(w.dir)
	for _, entry := range entries {
		if entry.Name() != name && entry.Name() != extrasName {
			_ = os.RemoveAll(w.join(entry.Name())) // failing that, Discard will
		}
	}
	return nil
}
