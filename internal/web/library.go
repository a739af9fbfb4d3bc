package web

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/problem"
)

const (
	// gridSize fills the last row of a grid of one to six columns.
	gridSize = 60
	// maxShown is how far "Show more" grows a page, before it leads to the next.
	maxShown = 20 * gridSize
	// listPoll is how often a list is renewed while a run adds to it.
	listPoll = 3 * time.Second
)

var libraryParameters = []string{
	"q", "crawler_id", "tag", "author", "pinned", "length", "picture", "published_after", "published_before", "sort", "cursor", "show",
}

type libraryPage struct {
	model.VideoList
	// Filtered means that some videos may be left out.
	Filtered bool
	// Selection is the API's JSON for all that the page's filters find.
	Selection string
	// More is the link to this page with more videos on it, if it may have more.
	More string
	// Ignored lists the parameters that this page does not know.
	Ignored []string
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

var libraryMenus = []menu{
	{"length", "Length", []option{{"", "Any length"}, {"short", "Under 4 min"}, {"medium", "4 to 20 min"}, {"long", "Over 20 min"}}},
	{"picture", "Picture", []option{{"", "Any picture"}, {"720p", "720p or more"}, {"1080p", "1080p or more"}, {"2160p", "2160p or more"}}},
	{"sort", "Order", []option{
		{"", "Newest first"}, {"oldest", "Oldest first"}, {"published", "Last published"},
		{"title", "By title"}, {"longest", "Longest first"}, {"largest", "Largest first"},
	}},
}

func (p *Pages) library(r *http.Request) (view, error) {
	filter, err := filterOf(r)
	if err != nil {
		return view{}, err
	}
	search := library.SearchOf(filter)
	if search.Sort, err = choice[model.VideoSort](r, "sort"); err != nil {
		return view{}, err
	}
	selection, err := json.Marshal(model.VideoSelection{Filter: &filter, All: new(!search.Filters())})
	if err != nil {
		return view{}, err
	}
	data := libraryPage{
		Filtered: search.Filters(), Selection: string(selection), Menus: libraryMenus,
		Ignored: slices.DeleteFunc(slices.Sorted(maps.Keys(r.URL.Query())), func(name string) bool { return slices.Contains(libraryParameters, name) }),
		Chips: slices.DeleteFunc([]chip{
			{"crawler_id", "Crawler", search.CrawlerID}, {"author", "Author", search.Author}, {"tag", "Tag", search.Tag},
		}, func(c chip) bool { return c.Value == "" }),
	}
	v := view{name: "library", Title: "Library", Section: "library", Data: &data}

	// The address says how many videos are shown, so that Back leads to the same place.
	shown, _ := strconv.Atoi(r.URL.Query().Get("show"))
	req := pageOf(r, min(max(shown, gridSize), maxShown))
	if data.VideoList, err = p.app.Library.Search(r.Context(), search, req); err != nil {
		return view{}, err
	}
	if data.NextCursor != nil && req.Limit < maxShown {
		query := r.URL.Query()
		query.Set("show", strconv.Itoa(req.Limit+gridSize))
		data.More = "/?" + query.Encode()
	}
	if data.Filtered || req.Cursor != "" {
		return v, nil
	}
	status, err := p.app.Status(r.Context())
	if err != nil {
		return view{}, err
	}
	data.Status = &status
	if status.ActiveRuns > 0 && req.Limit == gridSize {
		v.Poll = listPoll
	}
	return v, nil
}

func filterOf(r *http.Request) (f model.VideoFilter, err error) {
	query := r.URL.Query()
	given := func(name string) *string {
		if strings.TrimSpace(query.Get(name)) == "" {
			return nil
		}
		return new(query.Get(name))
	}
	f = model.VideoFilter{
		Q: given("q"), CrawlerID: given("crawler_id"), Tag: given("tag"), Author: given("author"),
		PublishedAfter: given("published_after"), PublishedBefore: given("published_before"),
	}
	for _, name := range []string{"published_after", "published_before"} {
		if _, err := time.Parse(time.DateOnly, query.Get(name)); err != nil && given(name) != nil {
			return f, problem.Invalid(name, "%q is no date; write it like 2024-05-01", query.Get(name))
		}
	}
	f.MinHeight = map[string]*int{"720p": new(720), "1080p": new(1080), "2160p": new(2160)}[query.Get("picture")]
	const short, long = 4 * 60.0, 20 * 60.0
	switch query.Get("length") {
	case "short":
		f.MaxDurationSeconds = new(short)
	case "medium":
		f.MinDurationSeconds, f.MaxDurationSeconds = new(short), new(long)
	case "long":
		f.MinDurationSeconds = new(long)
	}
	if given("pinned") != nil {
		f.Pinned = new(true)
	}
	return f, nil
}
