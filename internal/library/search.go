package library

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/reelin-dev/reelin/internal/library/internal/librarydb"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/page"
	"github.com/reelin-dev/reelin/internal/problem"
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
	MinHeight                int
	Sort                     model.VideoSort
}

// position is a video's place in one of the sort orders.
type position struct {
	Sort     model.VideoSort `json:"o"`
	Seq      int64           `json:"n"`
	Title    string          `json:"t,omitempty"`
	Duration float64         `json:"d,omitempty"`
	Size     int64           `json:"s,omitempty"`
}

// Search returns one page of the library.
func (l *Library) Search(ctx context.Context, s Search, req page.Request) (model.VideoList, error) {
	sort := cmp.Or(s.Sort, model.VideoSortNewest)
	after, err := page.Key(req, position{Sort: sort})
	if err != nil {
		return model.VideoList{}, err
	}
	if after.Sort != sort {
		return model.VideoList{}, problem.Invalid("cursor", "cursor belongs to a list in another order")
	}
	query := termQuery(s.Text)
	if query == "" && tidy(s.Text) != "" {
		return model.VideoList{Videos: []model.Video{}}, nil
	}
	found, err := l.find(ctx, librarydb.SearchListingsParams{
		Query: query, CrawlerID: s.CrawlerID, Tag: s.Tag, Author: s.Author, Pinned: s.Pinned,
		MinDuration: s.MinDuration, MaxDuration: s.MaxDuration, MinHeight: s.MinHeight, Sort: string(sort),
		Seq: after.Seq, SortTitle: after.Title, DurationSeconds: after.Duration, SizeBytes: after.Size,
		MaxRows: req.Rows(),
	})
	if err != nil {
		return model.VideoList{}, err
	}
	found, next := page.Cut(req, found, func(v listing) position {
		last := position{Sort: sort, Seq: v.Seq, Duration: v.DurationSeconds, Size: v.SizeBytes}
		if sort == model.VideoSortTitle {
			last.Title = v.SortTitle
		}
		return last
	})
	videos, err := l.describeListed(ctx, found)
	return model.VideoList{Videos: videos, NextCursor: next}, err
}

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
		params.Walk = max(walkRows, params.MaxRows)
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
