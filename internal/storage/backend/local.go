package backend

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// local keeps files in a folder, which the first Put makes.
type local struct{ root string }

// NewLocal returns a store in the given folder.
func NewLocal(dir string) (Store, error) {
	if dir == "" {
		return nil, errors.New("a local store needs a path")
	}
	root, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	return &local{root: root}, nil
}

// LocalPath returns the absolute path of a key if the store is a folder.
func LocalPath(s Store, key string) (string, bool) {
	l, ok := s.(*local)
	if !ok {
		return "", false
	}
	path, err := l.path(key)
	return path, err == nil
}

func (l *local) path(key string) (string, error) {
	if err := checkKey(key); err != nil {
		return "", err
	}
	return filepath.Join(l.root, key), nil
}

func (l *local) Put(ctx context.Context, key string, r io.Reader, size int64, sha256hex string) error {
	return l.install(key, func(temp string) error {
		f, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if err != nil {
			return err
		}
		defer f.Close()
		if _, err := io.Copy(f, Verified(ctx, r, size, sha256hex)); err != nil {
			return err
		}
		return errors.Join(f.Sync(), f.Close())
	})
}

var errCannotLink = errors.New("cannot link")

func (l *local) link(key string, f *os.File) error {
	return l.install(key, func(temp string) error {
		// A link shares the file's times and mode. An old time would have the
		// garbage collector take a new file for an old orphan.
		source, err := filepath.EvalSymlinks(f.Name())
		now := time.Now()
		if err != nil || os.Link(source, temp) != nil || os.Chtimes(temp, now, now) != nil || f.Chmod(0o644) != nil {
			return errCannotLink
		}
		return f.Sync()
	})
}

// install has create make a durable file at a temporary path, then moves it
// into place.
func (l *local) install(key string, create func(temp string) error) error {
	path, err := l.path(key)
	if err != nil {
		return err
	}
	temp := filepath.Join(l.root, tempKey())
	// Also after a rename, which does nothing if both names are one file.
	defer os.Remove(temp)
	for _, step := range []func() error{
		func() error { return makeDir(filepath.Dir(temp)) },
		func() error { return create(temp) },
		func() error { return makeDir(filepath.Dir(path)) },
		func() error { return os.Rename(temp, path) },
		func() error { return syncDir(filepath.Dir(path)) },
	} {
		if err := step(); err != nil {
			return fmt.Errorf("storing %s: %w", key, err)
		}
	}
	return nil
}

// makeDir is os.MkdirAll that survives a power cut.
func makeDir(dir string) error {
	err := os.Mkdir(dir, 0o755)
	if errors.Is(err, fs.ErrNotExist) {
		if err = makeDir(filepath.Dir(dir)); err == nil {
			err = os.Mkdir(dir, 0o755)
		}
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return syncDir(filepath.Dir(dir))
}

func syncDir(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer f.Close()
	// Some network file systems cannot sync a folder.
	if err := f.Sync(); !errors.Is(err, errors.ErrUnsupported) && !errors.Is(err, syscall.EINVAL) {
		return err
	}
	return nil
}

// Open returns an *os.File, which lets net/http use sendfile.
func (l *local) Open(ctx context.Context, key string) (io.ReadSeekCloser, error) {
	if _, err := l.Stat(ctx, key); err != nil {
		return nil, err
	}
	f, err := os.Open(filepath.Join(l.root, key))
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (l *local) Stat(_ context.Context, key string) (Entry, error) {
	path, err := l.path(key)
	if err != nil {
		return Entry{}, err
	}
	stat, err := os.Stat(path)
	if err != nil {
		return Entry{}, err
	}
	if !stat.Mode().IsRegular() {
		return Entry{}, &fs.PathError{Op: "stat", Path: path, Err: fs.ErrNotExist}
	}
	return Entry{Key: key, Size: stat.Size(), Modified: stat.ModTime()}, nil
}

func (l *local) Delete(ctx context.Context, key string) error {
	_, err := l.Stat(ctx, key)
	if err == nil {
		err = os.Remove(filepath.Join(l.root, key))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (l *local) List(ctx context.Context) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		err := fs.WalkDir(os.DirFS(l.root), ".", func(key string, d fs.DirEntry, err error) error {
			if err == nil && key != "." && checkKey(key) != nil {
				if d.IsDir() {
					return fs.SkipDir
				}
				return nil
			}
			if err == nil && d.Type().IsRegular() {
				var entry Entry
				if entry, err = l.Stat(ctx, key); err == nil && !yield(entry, nil) {
					return fs.SkipAll
				}
			}
			if err != nil && !errors.Is(err, fs.ErrNotExist) { // else deleted meanwhile
				return fmt.Errorf("listing %s: %w", l.root, err)
			}
			return ctx.Err()
		})
		if err != nil {
			yield(Entry{}, err)
		}
	}
}
