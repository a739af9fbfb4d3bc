package library

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/library/internal/librarydb"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
	"github.com/reelin-dev/reelin/internal/model/page"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/text/searchterm"
)

// walkRows is how many videos a search looks at, in order, before it changes its method.
const walkRows = 3000

// Search selects videos. A zero field does not filter.
type Search struct {
	// Text is words that must all begin a word of the title, tags or author.
	Text                     string
	CrawlerID, Tag, Author   string
	Pinned                   *bool
	MinDuration, MaxDuration float64
	// MinHeight is of the picture's shorter side.
	MinHeight int
	// These are days, as 2024-05-01, by the site's own clock. The first counts, and the second does not.
	PublishedAfter, PublishedBefore string
	Sort                            model.VideoSort
}

// SearchOf returns the search that the API's filter stands for.
func SearchOf(f model.VideoFilter) Search {
	return Search{
		Text: tidy(optional.Value(f.Q)), CrawlerID: optional.Value(f.CrawlerID),
		Tag: tidy(optional.Value(f.Tag)), Author: tidy(optional.Value(f.Author)), Pinned: f.Pinned,
		MinDuration: optional.Value(f.MinDurationSeconds), MaxDuration: optional.Value(f.MaxDurationSeconds),
		MinHeight:      optional.Value(f.MinHeight),
		PublishedAfter: optional.Value(f.PublishedAfter), PublishedBefore: optional.Value(f.PublishedBefore),
	}
}

// Filters reports whether the search may leave some videos out.
func (s Search) Filters() bool { return s != Search{Sort: s.Sort} }

// termQuery returns the tsquery for the text, the tag and the author. Text that
// has no word in it is not possible to find.
func (s Search) termQuery() (query string, possible bool) {
	var parts []string
	if tidy(s.Text) != "" {
		parts = append(parts, searchterm.Words(s.Text))
	}
	if s.Tag != "" {
		parts = append(parts, searchterm.Tag(s.Tag))
	}
	if s.Author != "" {
		parts = append(parts, searchterm.Author(s.Author))
	}
	return strings.Join(parts, " & "), !slices.Contains(parts, "")
}

// position is a video's place in one of the sort orders.
type position struct {
	Sort     model.VideoSort `json:"o"`
	Seq      int64           `json:"n"`
	Text     string          `json:"t,omitempty"`
	Duration float64         `json:"d,omitempty"`
	Size     int64           `json:"s,omitempty"`
}

// Search returns one page of the library.
func (l *Library) Search(ctx context.Context, s Search, req page.Request) (model.VideoList, error) {
	found, next, err := l.searchListings(ctx, s, req)
	if err != nil {
		return model.VideoList{}, err
	}
	videos, err := l.describeListed(ctx, found)
	return model.VideoList{Videos: videos, NextCursor: next}, err
}

func (l *Library) searchListings(ctx context.Context, s Search, req page.Request) (found []listing, next *string, err error) {
	sort := cmp.Or(s.Sort, model.VideoSortNewest)
	after, err := page.Key(req, position{Sort: sort})
	if err != nil {
		return nil, nil, err
	}
	if after.Sort != sort {
		return nil, nil, problem.Invalid("cursor", "cursor belongs to a list in another order")
	}
	query, possible := s.termQuery()
	if !possible {
		return nil, nil, nil
	}
	found, err = l.find(ctx, librarydb.SearchListingsParams{
		Query: query, CrawlerID: s.CrawlerID, Pinned: s.Pinned, MinDuration: s.MinDuration, MaxDuration: s.MaxDuration,
		MinHeight: s.MinHeight, PublishedAfter: s.PublishedAfter, PublishedBefore: s.PublishedBefore, Sort: string(sort),
		Seq: after.Seq, SortText: after.Text, DurationSeconds: after.Duration, SizeBytes: after.Size,
		MaxRows: req.Rows(),
	})
	found, next = page.Cut(req, found, func(v listing) position {
		return position{Sort: sort, Seq: v.Seq, Text: v.SortText, Duration: v.DurationSeconds, Size: v.SizeBytes}
	})
	return found, next, err
}

func terms(m protocol.Metadata) []string { return searchterm.Of(m.Title, m.Author, m.Tags) }

func sortTitle(title string) string { return searchterm.SortKey(title) }

// Summary is enough of a video to link to it.
type Summary = librarydb.ListNewestOfCrawlersRow

// Newest returns up to n of each crawler's latest videos, by the crawler's id.
func (l *Library) Newest(ctx context.Context, crawlerIDs []string, n int) (map[string][]Summary, error) {
	rows, err := l.q.ListNewestOfCrawlers(ctx, librarydb.ListNewestOfCrawlersParams{CrawlerIds: crawlerIDs, Each: n})
	if err != nil {
		return nil, fmt.Errorf("list the crawlers' newest videos: %w", err)
	}
	newest := map[string][]Summary{}
	for _, v := range rows {
		newest[v.CrawlerID] = append(newest[v.CrawlerID], v)
	}
	return newest, nil
}

type listing = librarydb.SearchListingsRow

// find walks the library in order, which fills a page at once if hits are common.
// If they are not, it gathers them all through the indexes and sorts them. Left to
// choose, Postgres takes hits for evenly spread, and may walk the whole library.
func (l *Library) find(ctx context.Context, params librarydb.SearchListingsParams) (found []listing, err error) {
	err = l.tailored(ctx, func(r reader) error {
		// Length and picture are in the orders' indexes, which are quick to walk to their end.
		if params.Query+params.CrawlerID+params.PublishedAfter+params.PublishedBefore != "" || params.Pinned != nil {
			params.Walk = max(walkRows, params.MaxRows)
		}
		if found, err = r.q.SearchListings(ctx, params); err != nil || len(found) == 0 {
			return err
		}
		if last := found[len(found)-1]; !last.AtLimit || last.Hit && len(found) == params.MaxRows {
			return nil
		}
		if err := r.shared.PlanToGather(ctx); err != nil {
			return err
		}
		params.Walk = 0
		found, err = r.q.SearchListings(ctx, params)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("search the library: %w", err)
	}
	return found, nil
}

// tailored runs queries whose filters are optional. Each is planned for its
// actual arguments, so that the filters left out cost nothing.
func (l *Library) tailored(ctx context.Context, fn func(reader) error) error {
	return pgx.BeginFunc(ctx, l.pool, func(tx pgx.Tx) error {
		r := newReader(tx)
		if err := r.shared.PlanForArguments(ctx); err != nil {
			return err
		}
		return fn(r)
	})
}

// describeListed keeps the order, and leaves out a video that has just gone.
func (l *Library) describeListed(ctx context.Context, found []listing) ([]model.Video, error) {
	seqs, places := make([]int64, len(found)), make(map[int64]int, len(found))
	for i, v := range found {
		seqs[i], places[v.Seq] = v.Seq, i
	}
	rows, err := l.q.GetVideosBySeq(ctx, seqs)
	if err != nil {
		return nil, fmt.Errorf("read the videos found: %w", err)
	}
	slices.SortFunc(rows, func(a, b librarydb.Video) int { return places[a.Seq] - places[b.Seq] })
	return l.describe(ctx, slices.DeleteFunc(rows, func(v librarydb.Video) bool { return !Entry{v}.Kept() }))
}
