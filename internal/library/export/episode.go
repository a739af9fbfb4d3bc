package export

import (
	"fmt"

	"github.com/reelin-dev/reelin/internal/model"
)

// episode is a video's place in its series. The season is the year, and the
// number is the month, the day and a count: S2024E050102 is the second video of
// 1 May 2024. So a video that is found late renumbers no other.
type episode struct {
	Series string `json:"series"`
	Season int    `json:"season"`
	Number int    `json:"number"`
}

func (e episode) String() string { return fmt.Sprintf("S%dE%06d", e.Season, e.Number) }

// numbering is what the journal keeps of a video's episode.
type numbering struct {
	episode
	// First is the first number of the video's day.
	First int `json:"first"`
}

// episodes gives each video a number of its own, since Jellyfin merges files that share one.
type episodes struct {
	byVideo map[string]numbering
	taken   map[episode]bool
	// latest is the last number given for each day's first.
	latest map[episode]int
}

func newEpisodes(j *journal) *episodes {
	e := &episodes{byVideo: map[string]numbering{}, taken: map[episode]bool{}, latest: map[episode]int{}}
	for _, entry := range j.entries {
		if entry.Episode != nil {
			e.byVideo[entry.Video], e.taken[entry.Episode.episode] = *entry.Episode, true
		}
	}
	return e
}

// of returns the number that a video has had, unless its series or its day has
// changed. A day with over 99 videos runs on into the next.
func (e *episodes) of(v model.Video, series string) numbering {
	year, month, day := dayOf(v).Date()
	first := episode{Series: series, Season: year, Number: int(month)*10000 + day*100 + 1}
	if had := e.byVideo[v.ID]; had.Series == series && had.Season == year && had.First == first.Number {
		return had
	}
	given := numbering{episode: first, First: first.Number}
	given.Number = max(first.Number, e.latest[first])
	for e.taken[given.episode] {
		given.Number++
	}
	e.byVideo[v.ID], e.taken[given.episode], e.latest[first] = given, true, given.Number
	return given
}
