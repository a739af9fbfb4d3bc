// Package sidecar finds and reads the files that describe a video beside them:
// yt-dlp's .info.json, the NFO of Kodi, Jellyfin and Stash's tools, subtitles and
// posters. It also reads the tags of the video's container.
package sidecar

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/reelin-dev/reelin/internal/storage"
)

const infoExtension = ".info.json"

var (
	subtitleExtensions = []string{".srt", ".vtt", ".ass", ".ssa", ".ttml", ".dfxp"}
	pictureExtensions  = []string{".jpg", ".jpeg", ".png", ".webp", ".avif", ".tbn"}
	// posterSuffixes follow a video's name. Those of wide pictures, which suit the library's grid, come first.
	posterSuffixes = []string{"-thumb", "-landscape", "", "-poster", "-cover", "-fanart"}
	// folderPosters, like folderNFO, describe a video that is alone in its folder.
	folderPosters = []string{"thumb", "landscape", "poster", "folder", "cover", "movie", "fanart"}
	// extraSuffixes mark a video that does not keep another from being alone.
	extraSuffixes = []string{"-trailer", "-sample"}
)

const folderNFO = "movie"

// Is reports whether a file's name has the extension of a sidecar.
func Is(name string) bool {
	ext := strings.ToLower(filepath.Ext(name))
	return ext == ".json" || ext == ".nfo" || slices.Contains(subtitleExtensions, ext) || slices.Contains(pictureExtensions, ext)
}

// Set is the paths of one video's sidecars. Any may be empty.
type Set struct {
	InfoJSON, NFO, Poster string
	// Subtitles holds what each one's name has between the video's and its extension.
	Subtitles map[string]string

	// posterPlace is lower for a better kind of poster.
	posterPlace int
}

// Stamp returns a text that changes whenever a sidecar is added, changed or
// removed. It is empty if there is none.
func (s Set) Stamp() string {
	var stamps []byte
	for _, path := range append(slices.Sorted(maps.Keys(s.Subtitles)), s.InfoJSON, s.NFO, s.Poster) {
		if path != "" {
			stamp, _ := storage.Stamp(path) // reading it will say why it has none
			stamps = fmt.Appendf(stamps, "%s\x00%s\x00", filepath.Base(path), stamp)
		}
	}
	if stamps == nil {
		return ""
	}
	return fmt.Sprintf("%.12x", sha256.Sum256(stamps))
}

// Find gives each of a folder's videos its sidecars among the other files. All
// are named without the folder.
func Find(dir string, videos, others []string) map[string]*Set {
	f := finder{sets: make(map[string]*Set, len(videos)), exact: map[string][]*Set{}, folded: map[string][]*Set{}}
	var features []*Set
	for _, name := range videos {
		set := &Set{}
		f.sets[name] = set
		if len(others) == 0 {
			continue
		}
		for _, stem := range slices.Compact([]string{name, stemOf(name)}) {
			f.exact[stem] = append(f.exact[stem], set)
			f.folded[fold(stem)] = append(f.folded[fold(stem)], set)
		}
		if !slices.ContainsFunc(extraSuffixes, func(suffix string) bool { return strings.HasSuffix(fold(stemOf(name)), suffix) }) {
			features = append(features, set)
		}
	}
	if len(features) == 1 {
		f.alone = features[0]
	}
	for _, name := range others {
		f.place(filepath.Join(dir, name), name)
	}
	return f.sets
}

// finder has the sets of a folder's videos, by the videos' names with and
// without their extensions.
type finder struct {
	sets          map[string]*Set
	exact, folded map[string][]*Set
	// alone is nil unless the folder has just one video.
	alone *Set
}

func stemOf(name string) string { return strings.TrimSuffix(name, filepath.Ext(name)) }

// fold evens out letter case, and the two ways in which disks spell an accent.
func fold(name string) string { return strings.ToLower(norm.NFC.String(name)) }

func (f finder) named(stem string) []*Set {
	if sets := f.exact[stem]; sets != nil {
		return sets
	}
	return f.folded[fold(stem)]
}

func (f finder) place(path, name string) {
	stem, ext := stemOf(name), strings.ToLower(filepath.Ext(name))
	switch {
	case strings.HasSuffix(strings.ToLower(name), infoExtension):
		for _, set := range f.named(stemOf(stem)) {
			set.InfoJSON = path
		}
	case ext == ".nfo":
		for _, set := range f.named(stem) {
			set.NFO = path
		}
		if f.alone != nil && fold(stem) == folderNFO {
			f.alone.NFO = cmp.Or(f.alone.NFO, path)
		}
	case slices.Contains(pictureExtensions, ext):
		f.placePoster(path, stem)
	case slices.Contains(subtitleExtensions, ext):
		f.placeSubtitle(path, stem)
	}
}

func (f finder) placePoster(path, stem string) {
	// A picture with the very name of a video is no other's.
	if sets := f.named(stem); sets != nil {
		offerPoster(sets, path, slices.Index(posterSuffixes, ""))
		return
	}
	if dash := strings.LastIndexByte(stem, '-'); dash > 0 {
		if i := slices.Index(posterSuffixes, fold(stem[dash:])); i >= 0 {
			offerPoster(f.named(stem[:dash]), path, i)
		}
	}
	if i := slices.Index(folderPosters, fold(stem)); i >= 0 && f.alone != nil {
		offerPoster([]*Set{f.alone}, path, len(posterSuffixes)+i)
	}
}

func offerPoster(sets []*Set, path string, place int) {
	for _, set := range sets {
		if set.Poster == "" || place < set.posterPlace {
			set.Poster, set.posterPlace = path, place
		}
	}
}

// placeSubtitle gives "a.b.en.srt" to the video "a.b" if there is one, and else to "a".
func (f finder) placeSubtitle(path, stem string) {
	for end := len(stem); end > 0; end = strings.LastIndexByte(stem[:end], '.') {
		sets := f.named(stem[:end])
		for _, set := range sets {
			if set.Subtitles == nil {
				set.Subtitles = map[string]string{}
			}
			set.Subtitles[path] = strings.TrimPrefix(stem[end:], ".")
		}
		if sets != nil {
			return
		}
	}
}
