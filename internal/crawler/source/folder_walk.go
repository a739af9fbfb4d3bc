package source

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/h2non/filetype"

	"github.com/reelin-dev/reelin/internal/crawler/sidecar"
)

var (
	// videoExtensions are taken on trust in a folder. A file with another is
	// taken if it begins like a video, and one that is named outright always is.
	videoExtensions = strings.Fields(".3g2 .3gp .asf .avi .divx .dv .f4v .flv .m2t .m2ts .m2v .m4v .mkv .mov .mp4 .mpeg .mpg " +
		".mts .mxf .ogm .ogv .qt .rm .rmvb .ts .vob .webm .wmv")
	// unfinishedExtensions are what downloaders call a file until it is whole.
	unfinishedExtensions = strings.Fields(".part .partial .crdownload .download .!qb .!ut .ytdl")
	// systemFolders hold a NAS's thumbnails, or what was deleted. Hidden folders are left out too.
	systemFolders = strings.Fields("@eaDir #recycle #snapshot @Recycle $RECYCLE.BIN lost+found")
)

// foundFile is a file that may be a video.
type foundFile struct {
	path string
	// root is the folder that it was found under, or empty if it was named outright.
	root     string
	sidecars *sidecar.Set
}

// walker finds the videos in folders.
type walker struct {
	// skipped are folders not to enter, with their symbolic links resolved.
	skipped []string
	visit   func(foundFile) error
	warn    func(error)

	// named are files that were named outright, all in one folder, which is then read only once.
	named []string
}

// walk visits the videos at or under each root, in the order of their names.
// It enters a symbolic link only if that is a root.
func (w *walker) walk(ctx context.Context, roots []string) error {
	for _, root := range roots {
		info, err := os.Stat(root)
		isFolder := err == nil && info.IsDir()
		if len(w.named) > 0 && (isFolder || filepath.Dir(root) != filepath.Dir(w.named[0])) {
			if err := w.visitNamed(); err != nil {
				return err
			}
		}
		if !isFolder {
			w.named = append(w.named, root)
		} else if err := w.folder(ctx, root, root); err != nil {
			return err
		}
	}
	return w.visitNamed()
}

func (w *walker) visitNamed() error {
	if len(w.named) == 0 {
		return nil
	}
	dir := filepath.Dir(w.named[0])
	entries, _ := os.ReadDir(dir) // a file that cannot be read says so itself
	var videos, others []string
	for _, path := range w.named {
		videos = append(videos, filepath.Base(path))
	}
	for _, entry := range entries {
		if name := entry.Name(); sidecar.Is(name) {
			others = append(others, name)
		} else if hasVideoExtension(name) && !isHidden(name) {
			videos = append(videos, name)
		}
	}
	slices.Sort(videos)
	sidecars := sidecar.Find(dir, slices.Compact(videos), others)
	for _, path := range w.named {
		if err := w.visit(foundFile{path: path, sidecars: sidecars[filepath.Base(path)]}); err != nil {
			return err
		}
	}
	w.named = nil
	return nil
}

func (w *walker) folder(ctx context.Context, root, dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		w.warn(err)
	}
	var videos, others []string
	for _, entry := range entries {
		switch name := entry.Name(); {
		case ctx.Err() != nil:
			return ctx.Err()
		case entry.IsDir() || isHidden(name):
		case sidecar.Is(name):
			others = append(others, name)
		case looksLikeVideo(dir, name):
			videos = append(videos, name)
		}
	}
	sidecars := sidecar.Find(dir, videos, others)
	for _, entry := range entries {
		if err := w.entry(ctx, root, dir, entry, sidecars[entry.Name()]); err != nil {
			return err
		}
	}
	return nil
}

// entry visits a video, which has a set of sidecars, or enters a folder.
func (w *walker) entry(ctx context.Context, root, dir string, entry fs.DirEntry, sidecars *sidecar.Set) error {
	name := entry.Name()
	if sidecars != nil {
		return w.visit(foundFile{path: filepath.Join(dir, name), root: root, sidecars: sidecars})
	}
	if !entry.IsDir() || isHidden(name) || slices.Contains(systemFolders, name) {
		return nil
	}
	path := filepath.Join(dir, name)
	if slices.Contains(w.skipped, resolved(path)) {
		return nil
	}
	return w.folder(ctx, root, path)
}

func isHidden(name string) bool { return strings.HasPrefix(name, ".") }

func hasVideoExtension(name string) bool { return slices.Contains(videoExtensions, extension(name)) }

func looksLikeVideo(dir, name string) bool {
	if hasVideoExtension(name) {
		return true
	}
	if slices.Contains(unfinishedExtensions, extension(name)) {
		return false
	}
	// Opening a named pipe would block.
	path := filepath.Join(dir, name)
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	kind, err := filetype.MatchFile(path)
	return err == nil && kind.MIME.Type == "video"
}

func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}
