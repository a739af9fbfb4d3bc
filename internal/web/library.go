package web

import (
	"net/http"
	"slices"
	"time"

	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/model"
)

const (
	// gridSize fills the last row of a grid of one to six columns.
	gridSize = 60
	// listPoll is how often a list is renewed while a run adds to it.
	listPoll = 3 * time.Second
)

type libraryPage struct {
	model.VideoList
	// Filtered means that some videos may be left out.
	Filtered bool
	// Status is set only for the first page of the whole library, since it counts every video.
	Status *model.Status
	// Chips are the filters that have no control of their own.
	Chips []chip
	Menus []menu
}

type chip struct{ Name, Label, Value string }

// menu is a <select> for one parameter. The first option stands for its absence.
type menu struct {
	Name, Label string
	Options     []option
}

type option struct{ Value, Label string }

func (p *Pages) library(r *http.Request) (view, error) {
	search, err := searchOf(r)
	if err != nil {
		return view{}, err
	}
	data := libraryPage{
		Filtered: search != library.Search{Sort: search.Sort},
		Chips: slices.DeleteFunc([]chip{
			{"crawler_id", "Crawler", search.CrawlerID}, {"author", "Author", search.Author}, {"tag", "Tag", search.Tag},
		}, func(c chip) bool { return c.Value == "" }),
		Menus: []menu{
			{"length", "Length", []option{{"", "Any length"}, {"short", "Under 4 min"}, {"medium", "4 to 20 min"}, {"long", "Over 20 min"}}},
			{"picture", "Picture", []option{{"", "Any picture"}, {"720p", "720p or more"}, {"1080p", "1080p or more"}, {"2160p", "2160p or more"}}},
			{"sort", "Order", []option{{"", "Newest first"}, {"oldest", "Oldest first"}, {"title", "By title"}, {"longest", "Longest first"}, {"largest", "Largest first"}}},
		},
	}
	v := view{name: "library", Title: "Library", Section: "library", Data: &data}
	req := pageOf(r, gridSize)
	if data.VideoList, err = p.app.Library.Search(r.Context(), search, req); err != nil {
		return view{}, err
	}
	if data.Filtered || req.Cursor != "" {
		return v, nil
	}
	status, err := p.app.Status(r.Context())
	if err != nil {
		return view{}, err
	}
	data.Status = &status
	if status.ActiveRuns > 0 {
		v.Poll = listPoll
	}
	return v, nil
}

func searchOf(r *http.Request) (s library.Search, err error) {
	query := r.URL.Query()
	s = library.Search{Text: query.Get("q"), CrawlerID: query.Get("crawler_id"), Tag: query.Get("tag"), Author: query.Get("author")}
	s.MinHeight = map[string]int{"720p": 720, "1080p": 1080, "2160p": 2160}[query.Get("picture")]
	switch query.Get("length") {
	case "short":
		s.MaxDuration = 4 * 60
	case "medium":
		s.MinDuration, s.MaxDuration = 4*60, 20*60
	case "long":
		s.MinDuration = 20 * 60
	}
	if query.Get("pinned") != "" {
		s.Pinned = new(true)
	}
	s.Sort, err = choice[model.VideoSort](r, "sort")
	return s, err
}
