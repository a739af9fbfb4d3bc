package app

import (
	"context"

	"github.com/reelin-dev/reelin/internal/crawler/source"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
)

// CheckCrawler makes a dry run of a crawler.
func (a *App) CheckCrawler(ctx context.Context, id string, options model.CheckOptions) (model.CheckReport, error) {
	c, err := a.crawler(ctx, id)
	if err != nil {
		return model.CheckReport{}, err
	}
	return a.check(ctx, source.Trial{Definition: definitionOf(c), CrawlerID: id, Settings: c.Settings, Secrets: c.Secrets}, options)
}

// CheckSource makes a dry run of a crawler that is not registered.
func (a *App) CheckSource(ctx context.Context, in model.CheckInput) (model.CheckReport, error) {
	definition, _, err := a.define(ctx, in.Crawler)
	if err != nil {
		return model.CheckReport{}, err
	}
	trial := source.Trial{Definition: definition}
	if err := a.configure(&trial.Settings, &trial.Secrets, in.Crawler.Settings, in.Crawler.Secrets); err != nil {
		return model.CheckReport{}, err
	}
	return a.check(ctx, trial, optional.Value(in.Options))
}

func (a *App) check(ctx context.Context, trial source.Trial, options model.CheckOptions) (model.CheckReport, error) {
	trial.Items = optional.Value(options.Items)
	trial.Settings.AllowPrivate = a.AllowPrivate || optional.Value(options.AllowPrivate)
	if options.Replay != nil {
		if err := a.rewind(ctx, &trial, *options.Replay); err != nil {
			return model.CheckReport{}, err
		}
	}
	return a.Checker.Check(ctx, trial)
}
