package web

import (
	"cmp"
	"context"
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
