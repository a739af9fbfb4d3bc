// Package export takes videos out of the library: as a folder that Jellyfin and
// Kodi can read, or as a table of their metadata.
package export

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
)

// Options says how a [Folder] is laid out, and where it gets its files.
type Options struct {
	Template Template
	// Media and Thumbnail open a video's files. A video with no thumbnail yet
	// answers [fs.ErrNotExist], and gets its poster from a later export.
	Media, Thumbnail func(context.Context, model.Video) (io.ReadCloser, error)
	// Subtitle opens one of a video's subtitles, as WebVTT.
	Subtitle func(ctx context.Context, v model.Video, id string) (io.ReadCloser, error)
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
	Renamed   Outcome = "renamed"
	Unchanged Outcome = "unchanged"
)

// Result describes one exported video.
type Result struct {
	VideoID string  `json:"video_id"`
	Path    string  `json:"path"`
	Outcome Outcome `json:"outcome"`
	// Kept lists files left as they were, because someone else wrote them.
	Kept []string `json:"kept,omitempty"`
}

// ErrForeign means that a name is taken by a file that no export wrote, or
// that has been changed since.
var ErrForeign = errors.New("another file has this name; move it away and export again")

// ErrNoFolder means that a folder is not one that [MakeFolder] made.
var ErrNoFolder = errors.New("the folder, or its file " + journalName + ", is gone")

// Folder is an export directory, locked against other exports. It is not safe
// for concurrent use.
type Folder struct {
	dir      string
	opts     Options
	journal  *journal
	episodes *episodes
	// added holds the videos and the series that Add has been given.
	added   map[string]bool
	changed bool
}

// MakeFolder makes dir an export's folder, unless it is one.
func MakeFolder(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return fmt.Errorf("cannot export to %s: %w", dir, err)
	}
	file, err := os.OpenFile(filepath.Join(dir, journalName), os.O_WRONLY|os.O_CREATE|syscall.O_NOFOLLOW, 0o644)
	if err != nil {
		return fmt.Errorf("cannot export to %s: %w", dir, err)
	}
	return file.Close()
}

// OpenFolder picks up where earlier exports left off.
func OpenFolder(dir string, opts Options) (*Folder, error) {
	journal, err := openJournal(dir)
	if errors.Is(err, fs.ErrNotExist) {
		err = ErrNoFolder
	}
	if err != nil {
		return nil, fmt.Errorf("cannot export to %s: %w", dir, err)
	}
	return &Folder{dir: dir, opts: opts, journal: journal, episodes: newEpisodes(journal), added: map[string]bool{}}, nil
}

// Changed reports whether a file has been written or removed since the folder was opened.
func (f *Folder) Changed() bool { return f.changed }

// Close releases the folder.
func (f *Folder) Close() error { return f.journal.close() }

// Add exports one video with its NFO, poster and subtitles, and removes what
// earlier exports wrote for it under other names. An error concerns this video alone.
func (f *Folder) Add(ctx context.Context, v model.Video) (Result, error) {
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	f.added[v.ID] = true
	f.disownLibraryFiles(v)
	media, sidecars := f.plan(ctx, v)
	result := Result{VideoID: v.ID, Path: filepath.Join(f.dir, media.name)}
	var err error
	if result.Outcome, err = f.place(ctx, media); err != nil {
		return result, fmt.Errorf("exporting %s: %w", result.Path, err)
	}
	f.disownLibraryFiles(v)

	wanted := []string{media.name}
	for _, s := range sidecars {
		wanted = append(wanted, s.name)
		path := filepath.Join(f.dir, s.name)
		if err := f.placeSidecar(ctx, s); errors.Is(err, ErrForeign) {
			result.Kept = append(result.Kept, path)
		} else if err != nil {
			return result, fmt.Errorf("exporting %s: %w", path, err)
		}
	}
	kept, err := f.prune(v.ID, wanted...)
	result.Kept = append(result.Kept, kept...)
	return result, err
}

// plan returns the files that a video should have.
func (f *Folder) plan(ctx context.Context, v model.Video) (media file, sidecars []sidecar) {
	media = file{
		owner: v.ID, version: v.SHA256, size: v.SizeBytes, sha256: v.SHA256,
		open: func() (io.ReadCloser, error) { return f.opts.Media(ctx, v) },
	}
	if !f.opts.Copy {
		media.original = optional.Value(v.MediaPath)
	}
	var base string
	if template := f.opts.Template; template.shows {
		title, folder := template.series(v)
		media.episode = new(f.episodes.of(v, folder))
		base = template.base(v, media.episode.episode, "")
		sidecars = append(f.seriesFiles(ctx, v, title, folder),
			text(v.ID, base+".nfo", episodeNFO(v, title, media.episode.episode)), f.poster(ctx, v, v.ID, base+"-thumb.jpg"))
	} else {
		top, _ := filepath.Abs(f.dir) // without it, only a name in the top folder is at risk
		base = template.base(v, episode{}, filepath.Base(top))
		sidecars = []sidecar{text(v.ID, base+".nfo", movieNFO(v)), f.poster(ctx, v, v.ID, base+"-poster.jpg")}
	}
	media.name = base + "." + extension(v)
	return media, append(sidecars, f.subtitles(ctx, v, base)...)
}
