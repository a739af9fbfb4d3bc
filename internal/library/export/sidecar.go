package export

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/reelin-dev/reelin/internal/model"
)

const maxSidecarBytes = 64 << 20

// sidecar is a small file that goes with a video. It is read only if the folder
// lacks this version.
type sidecar struct {
	owner, name, version string
	open                 func() (io.ReadCloser, error)
}

func text(owner, name string, data []byte) sidecar {
	return sidecar{owner, name, fmt.Sprintf("%x", sha256.Sum256(data)), func() (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(data)), nil
	}}
}

func (f *Folder) poster(ctx context.Context, v model.Video, owner, name string) sidecar {
	version := "poster of " + v.SHA256
	if v.ThumbnailPath != nil { // its name is its hash
		version = "poster " + filepath.Base(*v.ThumbnailPath)
	}
	return sidecar{owner, name, version, func() (io.ReadCloser, error) { return f.opts.Thumbnail(ctx, v) }}
}

// seriesFiles returns the NFO and the poster of a series, for its first video.
func (f *Folder) seriesFiles(ctx context.Context, v model.Video, title, folder string) []sidecar {
	owner := folder + "/"
	if f.added[owner] {
		return nil
	}
	f.added[owner] = true
	return []sidecar{text(owner, owner+"tvshow.nfo", seriesNFO(title, folder)), f.poster(ctx, v, owner, owner+"poster.jpg")}
}

// subtitles names each as NAME.LABEL.LANGUAGE.forced.vtt, which both players read from the end.
func (f *Folder) subtitles(ctx context.Context, v model.Video, base string) []sidecar {
	var sidecars []sidecar
	taken := map[string]int{}
	for _, s := range v.Subtitles {
		parts := []string{safeName(strings.ReplaceAll(s.Label, ".", " "), maxLabelBytes)}
		if s.Language != "und" {
			parts = append(parts, safeName(s.Language, maxLabelBytes))
		}
		if s.Forced {
			parts = append(parts, "forced")
		}
		key := strings.ToLower(strings.Join(parts, "."))
		if taken[key]++; taken[key] > 1 {
			parts = slices.Insert(parts, 0, strconv.Itoa(taken[key]))
		}
		parts = slices.DeleteFunc(slices.Concat([]string{base}, parts, []string{"vtt"}), func(part string) bool { return part == "" })
		sidecars = append(sidecars, sidecar{v.ID, strings.Join(parts, "."), "subtitle " + s.ID, func() (io.ReadCloser, error) {
			return f.opts.Subtitle(ctx, v, s.ID)
		}})
	}
	return sidecars
}

// placeSidecar passes over one that the library does not have yet, or any more.
func (f *Folder) placeSidecar(ctx context.Context, s sidecar) error {
	if f.journal.current(s.name, s.version) {
		return nil
	}
	r, err := s.open()
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer r.Close()
	data, err := io.ReadAll(io.LimitReader(r, maxSidecarBytes+1))
	if err != nil {
		return err
	}
	if len(data) > maxSidecarBytes {
		return fmt.Errorf("it is over the limit of %d MiB", maxSidecarBytes>>20)
	}
	want := inMemory(s.owner, s.name, data)
	want.version = s.version
	_, err = f.place(ctx, want)
	return err
}
