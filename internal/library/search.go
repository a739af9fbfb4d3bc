package library

import (
	"cmp"
	"context"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/dbgen"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/page"
	"github.com/reelin-dev/reelin/internal/problem"
)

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
	var rows []dbgen.Video
	err = db.Tailored(ctx, l.pool, func(q *dbgen.Queries) (err error) {
		rows, err = q.SearchVideos(ctx, dbgen.SearchVideosParams{
			Query: query, CrawlerID: s.CrawlerID, Tag: s.Tag, Author: s.Author, Pinned: s.Pinned,
			MinDuration: s.MinDuration, MaxDuration: s.MaxDuration, MinHeight: s.MinHeight, Sort: string(sort),
			Seq: after.Seq, SortTitle: after.Title, DurationSeconds: after.Duration, SizeBytes: after.Size,
			MaxRows: req.Rows(),
		})
		return err
	})
	if err != nil {
		return model.VideoList{}, err
	}
	rows, next := page.Cut(req, rows, func(v dbgen.Video) position {
		last := position{Sort: sort, Seq: v.Seq, Duration: v.DurationSeconds, Size: v.SizeBytes}
		if sort == model.VideoSortTitle {
			last.Title = v.SortTitle
		}
		return last
	})
	videos, err := l.describe(ctx, rows)
	return model.VideoList{Videos: videos, NextCursor: next}, err
}
