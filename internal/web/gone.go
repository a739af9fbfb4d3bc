package web

import (
	"cmp"
	"context"

	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/model/page"
)

// prunedRun is where a video's link leads once its run has left the history.
// For an id that no video names, it returns notFound.
func (p *Pages) prunedRun(ctx context.Context, id string, notFound error) (view, error) {
	crawlerID, err := p.app.CrawlerOfPrunedRun(ctx, id)
	if crawlerID == "" || err != nil {
		return view{}, cmp.Or(err, notFound)
	}
	return view{name: "pruned-run", Title: "Run of " + crawlerID, Section: "runs", Data: crawlerID}, nil
}

// removedCrawler is where the links of its videos and runs lead. For an id that
// has neither, it returns notFound.
func (p *Pages) removedCrawler(ctx context.Context, id string, notFound error) (view, error) {
	videos, err := p.app.Library.Search(ctx, library.Search{CrawlerID: id}, page.Request{Limit: 1})
	if err != nil {
		return view{}, err
	}
	runs, err := p.app.Runs(ctx, id, "", page.Request{Limit: 1})
	if len(videos.Videos)+len(runs.Runs) == 0 || err != nil {
		return view{}, cmp.Or(err, notFound)
	}
	return view{name: "removed-crawler", Title: id, Section: "crawlers", Data: id}, nil
}
