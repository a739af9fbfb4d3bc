package manifest

import (
	"cmp"
	"net/url"
	"slices"

	"github.com/reelin-dev/reelin/internal/text/lang"
	"github.com/reelin-dev/reelin/internal/text/textfile"
)

// The most renditions that are taken from one manifest.
const (
	maxSounds    = 64
	maxSubtitles = 200

	maxLabelBytes = 200
)

// Rendition describes sound or subtitles that a viewer can choose.
type Rendition struct {
	// Language is a tag of package lang, or empty.
	Language string
	Label    string
	// Forced subtitles translate only a few lines.
	Forced bool
}

func newRendition(language, label string) (r Rendition) {
	r.Language, r.Label = lang.Describe(language, textfile.Cut(textfile.Clean(label), maxLabelBytes))
	return r
}

// Alternative is a rendition in an HLS master playlist.
type Alternative struct {
	Rendition
	// URL is nil for sound that is inside the variant, and for subtitles with no usable link.
	URL *url.URL

	group string
	rank  int
}

// Sound is a rendition of a DASH period's sound.
type Sound struct {
	Rendition
	Track
	// Problem is set if its segments cannot be listed, which is never so for the first.
	Problem error
}

// Subtitle is a rendition of a DASH period's subtitles.
type Subtitle struct {
	Rendition
	Track
	// Delay is how far into the period its window starts, in seconds.
	Delay float64
	// Problem is set if its segments cannot be listed.
	Problem error
}

// byLanguage groups renditions. Each group holds those of the highest rank in one
// language, and the group of the highest rank comes first.
func byLanguage[T any](renditions []T, describe func(T) (language string, rank int)) [][]T {
	rankOf := func(r T) int {
		_, rank := describe(r)
		return rank
	}
	var groups [][]T
	groupOf := map[string]int{}
	for _, r := range slices.SortedStableFunc(slices.Values(renditions), func(a, b T) int { return cmp.Compare(rankOf(b), rankOf(a)) }) {
		language, rank := describe(r)
		if i, found := groupOf[language]; !found && len(groups) < maxSounds {
			groupOf[language] = len(groups)
			groups = append(groups, []T{r})
		} else if found && rank == rankOf(groups[i][0]) {
			groups[i] = append(groups[i], r)
		}
	}
	return groups
}
