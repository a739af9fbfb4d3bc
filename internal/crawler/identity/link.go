package identity

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reelin-dev/reelin/internal/crawler/finder"
)

// Candidate is an item whose source id is a guess.
type Candidate struct {
	Guess string
	Title string
	// URLs lead to its video, the best first. For a file that a script made,
	// there is one: the file's hash.
	URLs []string
	// OwnPage says that it was found on a page that has only this video.
	OwnPage bool
}

// link is what is stored of a candidate. Every string in it is a hash.
type link struct {
	URLs []string `json:"urls"`
	// Unsigned is of the title and the best URL without its expiry and signature.
	Unsigned string `json:"unsigned"`
	// Parts are the title and the best URL's host, folders, file and query
	// parameters, each under a name.
	Parts   map[string]string `json:"parts"`
	OwnPage bool              `json:"own_page,omitempty"`
}

const (
	titlePart = "title"
	// queryPart begins the name of each query parameter.
	queryPart = "?"
)

func newLink(c Candidate) link {
	l := link{
		Unsigned: hash(c.Title, finder.UnsignedKey(c.URLs[0])),
		Parts:    map[string]string{titlePart: hash(c.Title)},
		OwnPage:  c.OwnPage,
	}
	for _, url := range c.URLs {
		l.URLs = append(l.URLs, hash(finder.PageKey(url)))
	}
	path, query, _ := strings.Cut(finder.PageKey(c.URLs[0]), "?")
	for i, segment := range strings.Split(path, "/") {
		l.Parts[fmt.Sprint("/", i)] = hash(segment)
	}
	for pair := range strings.SplitSeq(query, "&") {
		name, value, hasValue := strings.Cut(pair, "=")
		if !hasValue {
			name, value = "", pair
		}
		name = queryPart + hash(name)
		l.Parts[name] = hash(l.Parts[name], value) // A name may be repeated.
	}
	return l
}

func hash(parts ...string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
}

func (l link) sameTitle(other link) bool { return l.Parts[titlePart] == other.Parts[titlePart] }

// sameURL reports whether the best URL of either is among the other's. A shared
// fallback is not enough.
func (l link) sameURL(other link) bool {
	return slices.Contains(l.URLs, other.URLs[0]) || slices.Contains(other.URLs, l.URLs[0])
}

// differences returns the sorted names of the parts in which two links differ.
func (l link) differences(other link) []string {
	both := maps.Clone(l.Parts)
	maps.Copy(both, other.Parts)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(both)), func(name string) bool { return l.Parts[name] == other.Parts[name] })
}

// without returns a key of all parts but the named ones.
func (l link) without(names []string) string {
	var kept []string
	for _, name := range slices.Sorted(maps.Keys(l.Parts)) {
		if !slices.Contains(names, name) {
			kept = append(kept, name, l.Parts[name])
		}
	}
	return hash(kept...)
}
