// Package export takes videos out of the library: as a folder that Jellyfin and
// Kodi can read, or as a table of their metadata.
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
	"slices"
	"strings"

	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/storage/backend"
)

const maxPosterBytes = 16 << 20

// Options says where a [Folder] gets its files.
type Options struct {
	// Media and Thumbnail open a video's files. A video with no thumbnail yet
	// answers [fs.ErrNotExist], and gets its poster from a later export.
	Media, Thumbnail func(context.Context, model.Video) (io.ReadCloser, error)
	// Copy forbids hard links to a video's MediaPath. Set it when that path is
	// another machine's.
	Copy bool
}

// Outcome is what became of a video's media file.
type Outcome string

// The outcomes of [Folder.Add].
const (
	Linked    Outcome = "linked"
	Copied    Outcome = "copied"
	Unchanged Outcome = "unchanged"
)

// Result describes one exported video.
type Result struct {
	VideoID string  `json:"video_id"`
	Path    string  `json:"path"`
	Outcome Outcome `json:"outcome"`
	// Kept lists sidecars left as they were, because someone else wrote them.
	Kept []string `json:"kept,omitempty"`
}

// ErrForeign means that a name is taken by a file that no export wrote, or
// that has been changed since.
var ErrForeign = errors.New("another file has this name; move it away and export again")

// Folder is an export directory, locked against other exports. It is not safe
// for concurrent use.
type Folder struct {
	dir     string
	opts    Options
	journal *journal
}

// OpenFolder makes dir if need be, and picks up where earlier exports left off.
func OpenFolder(dir string, opts Options) (*Folder, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, fmt.Errorf("cannot export to %s: %w", dir, err)
	}
	journal, err := openJournal(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot export to %s: %w", dir, err)
	}
	return &Folder{dir: dir, opts: opts, journal: journal}, nil
}

// Close releases the folder.
func (f *Folder) Close() error { return f.journal.close() }

// file is one file that a video should have in the folder.
type file struct {
	video string
	name  string // relative to the folder
	// version changes when the file needs writing again.
	version string
	size    int64
	sha256  string
	// original may be linked to; open serves for a copy.
	original string
	open     func() (io.ReadCloser, error)
}

// Add exports one video with its NFO and poster, and removes what earlier
// exports wrote for it under another name. An error concerns this video alone.
func (f *Folder) Add(ctx context.Context, v model.Video) (Result, error) {
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	base := baseName(v)
	media := file{
		video: v.ID, name: base + "." + extension(v), version: v.SHA256, size: v.SizeBytes, sha256: v.SHA256,
		open: func() (io.ReadCloser, error) { return f.opts.Media(ctx, v) },
	}
	if v.MediaPath != nil && !f.opts.Copy {
		media.original = *v.MediaPath
	}
	result := Result{VideoID: v.ID, Path: filepath.Join(f.dir, media.name)}
	var err error
	if result.Outcome, err = f.place(ctx, media); err != nil {
		return result, fmt.Errorf("exporting %s: %w", result.Path, err)
	}

	nfoName, posterName := base+".nfo", base+"-poster.jpg"
	sidecars := []file{inMemory(v, nfoName, nfo(v))}
	if !f.journal.current(posterName, v.SHA256) {
		switch data, err := f.thumbnail(ctx, v); {
		case err == nil:
			poster := inMemory(v, posterName, data)
			poster.version = v.SHA256
			sidecars = append(sidecars, poster)
		case !errors.Is(err, fs.ErrNotExist):
			return result, fmt.Errorf("reading the thumbnail of %s: %w", result.Path, err)
		}
	}
	for _, sidecar := range sidecars {
		path := filepath.Join(f.dir, sidecar.name)
		if _, err := f.place(ctx, sidecar); errors.Is(err, ErrForeign) {
			result.Kept = append(result.Kept, path)
		} else if err != nil {
			return result, fmt.Errorf("exporting %s: %w", path, err)
		}
	}
	return result, f.prune(v.ID, media.name, nfoName, posterName)
}

func (f *Folder) thumbnail(ctx context.Context, v model.Video) ([]byte, error) {
	r, err := f.opts.Thumbnail(ctx, v)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	data, err := io.ReadAll(io.LimitReader(r, maxPosterBytes+1))
	if len(data) > maxPosterBytes {
		return nil, fmt.Errorf("it is over the limit of %d MiB", maxPosterBytes>>20)
	}
	return data, err
}

func inMemory(v model.Video, name string, data []byte) file {
	hash := fmt.Sprintf("%x", sha256.Sum256(data))
	return file{
		video: v.ID, name: name, version: hash, size: int64(len(data)), sha256: hash,
		open: func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil },
	}
}

// place brings one file up to date. It replaces only what the journal knows.
func (f *Folder) place(ctx context.Context, want file) (Outcome, error) {
	if f.journal.current(want.name, want.version) {
		return Unchanged, nil
	}
	path := filepath.Join(f.dir, want.name)
	switch found, err := os.Lstat(path); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return "", err
	case f.journal.untouched(want.name):
	case want.matches(path, found): // written just before a crash, or moved here
		return Unchanged, f.journal.record(want)
	default:
		return "", ErrForeign
	}

	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	// One name will do under the lock, and what a crash leaves there goes next time.
	temp := filepath.Join(filepath.Dir(path), journalName+".part")
	_ = os.Remove(temp)
	defer os.Remove(temp)
	outcome := Linked
	if !want.link(temp) {
		outcome = Copied
		if err := want.copy(ctx, temp); err != nil {
			return "", err
		}
	}
	// A long copy gives others time to take the name.
	if _, err := os.Lstat(path); err == nil && !f.journal.untouched(want.name) {
		return "", ErrForeign
	}
	if err := os.Rename(temp, path); err != nil {
		return "", err
	}
	return outcome, f.journal.record(want)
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

// prune removes a video's untouched files other than the ones to keep.
func (f *Folder) prune(video string, keep ...string) error {
	for _, name := range f.journal.names[video] {
		// Where case is ignored, an old name can be the same file as a new one.
		kept := slices.ContainsFunc(keep, func(k string) bool { return strings.EqualFold(k, name) })
		if !kept && f.journal.untouched(name) {
			if err := os.Remove(filepath.Join(f.dir, name)); err != nil {
				return err
			}
		}
	}
	return nil
}
