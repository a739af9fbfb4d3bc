package frontier

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/spider"
)

// NoteFind records which request gave an item.
func (f *Frontier) NoteFind(ctx context.Context, sourceID string, by *spider.Request) error {
	if err := f.q.NoteFind(ctx, f.crawl.ID, sourceID, f.key(by.Key)); err != nil {
		return fmt.Errorf("record the page of an item: %w", err)
	}
	return nil
}

// ReopenExpired makes the requests unfinished again whose items wait for a fresh
// link in this round, and returns those items' source ids.
func (f *Frontier) ReopenExpired(ctx context.Context, round int) ([]string, error) {
	return f.q.ReopenExpiredFinds(ctx, f.crawl.ID, f.crawl.RunID, round)
}

// Name implements recipe.Names, over all of the crawler's runs.
func (f *Frontier) Name(ctx context.Context, asks, answers []string, proposed string) (string, error) {
	keys := func(names []string) (keys []pgtype.UUID) {
		for _, name := range names {
			keys = append(keys, hash(f.crawl.CrawlerID, name))
		}
		return keys
	}
	id, err := f.q.NameSource(ctx, dbgen.NameSourceParams{CrawlerID: f.crawl.CrawlerID, Asks: keys(asks), Answers: keys(answers), Proposed: proposed})
	if err != nil {
		return "", fmt.Errorf("look up the id of a link: %w", err)
	}
	return id, nil
}

// NoteDetailPage records that the page at url exists for one video.
func (f *Frontier) NoteDetailPage(ctx context.Context, url, sourceID string) error {
	if err := f.q.NoteDetailPage(ctx, f.crawl.CrawlerID, hash(url), sourceID); err != nil {
		return fmt.Errorf("record a video's own page: %w", err)
	}
	return nil
}

// SeenDetailPages returns a test of whether a URL is the only page of a video on
// the seen list. It asks the database only about the pages that were known by now
// to have a video, which spares most of a crawl's pages a query.
func (f *Frontier) SeenDetailPages(ctx context.Context) (func(ctx context.Context, url string) (bool, error), error) {
	pages, err := f.q.ListDetailPages(ctx, f.crawl.CrawlerID)
	if err != nil {
		return nil, fmt.Errorf("list the pages that had a video: %w", err)
	}
	compare := func(a, b pgtype.UUID) int { return bytes.Compare(a.Bytes[:], b.Bytes[:]) }
	slices.SortFunc(pages, compare)
	return func(ctx context.Context, url string) (bool, error) {
		page := hash(url)
		if _, known := slices.BinarySearchFunc(pages, page, compare); !known {
			return false, nil
		}
		seen, err := f.q.IsSeenDetailPage(ctx, page, f.crawl.CrawlerID)
		if err != nil {
			return false, fmt.Errorf("look up whether a page's video is seen: %w", err)
		}
		return seen, nil
	}, nil
}

// AddLeads queues what detail pages have led to in the earlier runs of this
// recipe, and reports whether any of it was new.
func (f *Frontier) AddLeads(ctx context.Context) (anyNew bool, err error) {
	page := dbgen.PageLeadsParams{CrawlerID: f.crawl.CrawlerID, Recipe: f.crawl.Recipe, After: pgtype.UUID{Valid: true}, MaxRows: batch}
	for {
		rows, err := f.q.PageLeads(ctx, page)
		if err != nil || len(rows) == 0 {
			return anyNew, err
		}
		leads := make([]spider.Request, len(rows))
		for i, row := range rows {
			if err := json.Unmarshal(row.Request, &leads[i]); err != nil {
				return false, err
			}
			page.After = row.Key
		}
		added, err := f.Commit(ctx, leads, nil)
		if err != nil {
			return false, err
		}
		anyNew = anyNew || slices.Contains(added, true)
	}
}

// AddLine adds a line to one of the run's files, or replaces the one with its key.
func (f *Frontier) AddLine(ctx context.Context, file, key, line string) error {
	return f.q.AddCrawlLine(ctx, dbgen.AddCrawlLineParams{Key: f.key(file + " " + key), Crawl: f.crawl.ID, File: file, Line: []byte(line + "\n")})
}

// WriteLines writes one of the run's files as it stands.
func (f *Frontier) WriteLines(ctx context.Context, w io.Writer, file string) error {
	page := dbgen.PageCrawlLinesParams{Crawl: f.crawl.ID, File: file, MaxRows: batch}
	for {
		rows, err := f.q.PageCrawlLines(ctx, page)
		if err != nil || len(rows) == 0 {
			return err
		}
		for _, row := range rows {
			if _, err := w.Write(row.Line); err != nil {
				return err
			}
			page.After = row.ID
		}
	}
}
