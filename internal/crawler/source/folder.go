package source

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/h2non/filetype"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/storage/backend"
	"github.com/reelin-dev/reelin/internal/text/textfile"
)

// videoExtensions are taken on trust in a folder. A file with another is
// taken if it begins like a video, and one that is named outright always is.
const videoExtensions = ".3g2 .3gp .asf .avi .divx .dv .f4v .flv .m2t .m2ts .m2v .m4v .mkv .mov .mp4 .mpeg .mpg " +
	".mts .mxf .ogm .ogv .qt .rm .rmvb .ts .vob .webm .wmv"

// Folders is the source of a run that imports the given absolute paths.
func Folders(paths []string) []byte { return []byte(strings.Join(paths, "\x00")) }

// walk is one pass over a run's folders.
type walk struct {
	*Runner
	job      job
	sink     protocol.Sink
	progress protocol.Progress
	// ours are the product's own folders, which may lie inside the user's.
	ours []string
}

// folderSource yields the video files in some of the user's folders.
type folderSource struct{}

func (folderSource) Kind() model.CrawlerKind { return model.CrawlerKindFolder }

func (folderSource) Play(ctx context.Context, r *Runner, j job, sink protocol.Sink) (protocol.Outcome, error) {
	w := &walk{Runner: r, job: j, sink: sink, ours: []string{resolved(filepath.Dir(r.Dir))}}
	for _, name := range r.Vault.Stores().Names() {
		if s, err := r.Vault.Stores().Get(name); err == nil {
			if path, ok := backend.LocalPath(s, "key"); ok {
				w.ours = append(w.ours, resolved(filepath.Dir(path)))
			}
		}
	}
	for root := range strings.FieldsFuncSeq(string(j.Source), func(r rune) bool { return r == 0 }) {
		if err := w.root(ctx, root); err != nil {
			return protocol.Outcome{Emitted: w.progress.Emitted}, err
		}
	}
	return protocol.Outcome{Ending: protocol.Finished, Emitted: w.progress.Emitted}, nil
}

func (w *walk) root(ctx context.Context, root string) error {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return w.file(ctx, root)
	}
	// The slash makes the walk enter a root that is a symbolic link. It enters no other.
	return filepath.WalkDir(root+"/", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			w.sink.Log("warning: " + err.Error())
			return nil
		}
		path = filepath.Clean(path)
		hidden := path != root && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "@eaDir")
		switch {
		case entry.IsDir() && (hidden || (path != root && slices.Contains(w.ours, resolved(path)))):
			return fs.SkipDir
		case entry.IsDir() || hidden || !looksLikeVideo(path):
			return ctx.Err()
		}
		return w.file(ctx, path)
	})
}

func looksLikeVideo(path string) bool {
	if slices.Contains(strings.Fields(videoExtensions), strings.ToLower(filepath.Ext(path))) {
		return true
	}
	// Opening a named pipe would block.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	kind, err := filetype.MatchFile(path)
	return err == nil && kind.MIME.Type == "video"
}

func (w *walk) file(ctx context.Context, path string) error {
	info, problem := os.Stat(path)
	identity := path
	switch {
	case problem != nil:
	case !info.Mode().IsRegular():
		problem = fmt.Errorf("%s is not a regular file", path)
	case !w.job.Settings.CopyFiles && w.isOurs(path):
		problem = fmt.Errorf("%s is in a folder that reelin cleans up, so it cannot be used in place; import it with --copy", path)
	case !utf8.ValidString(path):
		problem = errors.New("the path is not UTF-8; rename it, with convmv for instance")
	default:
		// An unchanged file keeps its id, so a rescan finds it on the seen list.
		identity = fmt.Sprint(path, info.Size(), info.ModTime().UnixNano())
	}
	item := protocol.Item{
		SourceID:       fmt.Sprintf("file-%.12x", sha256.Sum256([]byte(identity))),
		MediaLocalFile: textfile.Clean(path),
		Metadata:       protocol.Metadata{Title: titleOf(filepath.Base(path))},
	}
	w.progress.Checked++
	defer func() { w.sink.Progress(w.progress) }()
	if skip, err := w.done(ctx, item.MediaLocalFile, item.SourceID); skip || err != nil {
		return err
	}
	w.progress.Emitted++
	if problem != nil {
		return w.sink.Invalid(ctx, item, problem)
	}
	return w.sink.Item(ctx, item)
}

// done reports whether importing a file would change nothing.
func (w *walk) done(ctx context.Context, path, sourceID string) (bool, error) {
	keepsFirst := w.job.Settings.Duplicates == model.DuplicatePolicyFirst
	if !w.job.Settings.CopyFiles {
		return w.Library.HasFileAt(ctx, path, keepsFirst)
	}
	seen, err := dbgen.New(w.Pool).GetSeen(ctx, w.job.CrawlerID, sourceID)
	if db.NoRows(err) || (err == nil && seen.VideoID == nil) {
		return false, nil
	} else if err != nil {
		return false, fmt.Errorf("look for %s on the seen list: %w", path, err)
	}
	return w.Library.HasStored(ctx, *seen.VideoID, library.Origin{CrawlerID: w.job.CrawlerID, SourceID: sourceID}, keepsFirst)
}

func (w *walk) isOurs(path string) bool {
	path = resolved(path)
	return slices.ContainsFunc(w.ours, func(dir string) bool { return strings.HasPrefix(path, dir+"/") })
}

func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}
