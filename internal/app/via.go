package app

import (
	"bytes"
	"context"
	"fmt"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/crawler/source"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
)

func (a *App) chooser() source.Chooser {
	return source.Chooser{Checker: a.Checker, Warn: func(err error) { a.Log.Warn(err.Error()) }}
}

// withSavedVia has a site that is saved already keep its kind, unless the input
// asks for another. Its seen list is of that kind's ids.
func (a *App) withSavedVia(ctx context.Context, in model.CrawlerInput, origin string) (model.CrawlerInput, error) {
	if in.Via != nil || optional.Value(in.Render) || optional.Value(in.New) {
		return in, nil
	}
	site, err := source.ForSite(*in.SiteURL, false)
	if err != nil {
		return in, nil // it is refused when its definition is made
	}
	var saved dbgen.Crawler
	if in.ID != nil {
		saved, err = a.queries().GetCrawler(ctx, *in.ID)
	} else {
		saved, err = a.queries().FindCrawler(ctx, site.Name, site.Source, origin)
	}
	switch {
	case db.NoRows(err):
	case err != nil:
		return in, fmt.Errorf("look for a crawler of %s: %w", origin, err)
	case saved.Kind == model.CrawlerKindYtDlp && saved.Origin == origin:
		in.Via = new(model.ViaYtDlp)
	case saved.Origin == origin || bytes.Equal(saved.Source, site.Source):
		in.Via = new(model.ViaFinder)
	}
	return in, nil
}
