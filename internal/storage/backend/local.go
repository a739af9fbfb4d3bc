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
)

// local keeps files in a folder, which the first Put makes.
type local struct {
	reporter
	root string
}

func newLocal(name, dir string) (Store, error) {
	if dir == "" {
		return nil, errors.New("a local store needs a path")
	}
	root, err := filepath.Abs(dir)
	if err != nil {
		return nil, fmt.Errorf("path %s: %w", dir, err)
	}
	return &local{reporter{name: name, place: root}, root}, nil
}

// fail types an error of the file system. EACCES and EIO stop every write to
// a folder, but may stop the reading of one file alone.
func (l *local) fail(ctx context.Context, doing, key string, err error) error {
	errno, _ := errors.AsType[syscall.Errno](err)
	kind := outage
	switch {
	case errno == syscall.EFBIG:
		kind = tooLarge
	case errno == syscall.EMFILE, errno == syscall.ENFILE:
		kind = unclear
	case doing == "storing" && (errno == syscall.EISDIR || errno == syscall.EEXIST):
		kind = refused // a folder has taken the file's name
	case doing == "storing":
	case errors.Is(err, fs.ErrNotExist), errno == syscall.ENOTDIR:
		kind = absent
	case errno == syscall.EACCES, errno == syscall.EPERM, errno == syscall.EIO:
		kind = refused
	}
	return l.report(ctx, kind, doing, key, err)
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

func (l *local) Put(ctx context.Context, u Upload, r io.Reader) error {
	return l.install(ctx, u, func(temp string) error {
		f, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if err != nil {
			return err
		}
		defer f.Close()
		if _, err := io.Copy(f, source{Verified(ctx, r, u.Size, u.SHA256)}); err != nil {
			return err
		}
		return errors.Join(f.Sync(), f.Close())
	})
}

var errCannotLink = errors.New("cannot link")

// link leaves the file's times alone, since another key may be the same file.
func (l *local) link(ctx context.Context, u Upload, f *os.File) error {
	return l.install(ctx, u, func(temp string) error {
		path, err := filepath.EvalSymlinks(f.Name())
		if err != nil {
			return errCannotLink
		}
		if err := os.Link(path, temp); err != nil {
			return errCannotLink
		}
		if err := f.Chmod(0o644); err != nil {
			return errCannotLink
		}
		return f.Sync()
	})
}

// install has create make a durable file at a temporary path, then moves it
// into place.
func (l *local) install(ctx context.Context, u Upload, create func(temp string) error) error {
	path, err := l.path(u.Key)
	if err != nil {
		return err
	}
	temp, err := l.path(u.TempKey)
	if err != nil {
		return err
	}
	if err := createAndRename(temp, path, create); err != nil {
		return l.fail(ctx, "storing", u.Key, err)
	}
	return nil
}

func createAndRename(temp, path string, create func(temp string) error) error {
	// Also after a rename, which does nothing if both names are one file.
	defer os.Remove(temp)
	if err := makeDir(filepath.Dir(temp)); err != nil {
		return err
	}
	if err := create(temp); err != nil {
		return err
	}
	if err := makeDir(filepath.Dir(path)); err != nil {
		return err
	}
	if err := os.Rename(temp, path); err != nil {
		return err
	}
	return syncDir(filepath.Dir(path))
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
		return nil, l.fail(ctx, "reading", key, err)
	}
	return f, nil
}

func (l *local) Stat(ctx context.Context, key string) (Entry, error) {
	path, err := l.path(key)
	if err != nil {
		return Entry{}, err
	}
	stat, err := os.Stat(path)
	if err == nil && !stat.Mode().IsRegular() {
		err = fs.ErrNotExist
	}
	if err != nil {
		return Entry{}, l.fail(ctx, "finding", key, err)
	}
	return Entry{Key: key, Size: stat.Size(), Modified: stat.ModTime()}, nil
}

func (l *local) Delete(ctx context.Context, key string) error {
	_, err := l.Stat(ctx, key)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if err := os.Remove(filepath.Join(l.root, key)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return l.fail(ctx, "deleting", key, err)
	}
	return nil
}

func (l *local) List(ctx context.Context) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		err := fs.WalkDir(os.DirFS(l.root), ".", func(key string, d fs.DirEntry, err error) error {
			switch {
			case ctx.Err() != nil:
				return ctx.Err()
			case errors.Is(err, fs.ErrNotExist): // deleted meanwhile
				return nil
			case errors.Is(err, fs.ErrPermission) && key != ".": // somebody else's folder
				return nil
			case err != nil:
				return l.fail(ctx, "listing", "", err)
			case d.IsDir() && key != "." && checkKey(key) != nil:
				return fs.SkipDir
			case !d.Type().IsRegular() || checkKey(key) != nil:
				return nil
			}
			entry, err := l.Stat(ctx, key)
			if errors.Is(err, fs.ErrNotExist) {
				return nil
			}
			if err == nil && !yield(entry, nil) {
				return fs.SkipAll
			}
			return err
		})
		if err != nil {
			yield(Entry{}, err)
		}
	}
}
