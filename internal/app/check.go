package app

import (
	"context"

	"github.com/reelin-dev/reelin/internal/crawler/source"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
	"github.com/reelin-dev/reelin/internal/problem"
)

// CheckCrawler makes a dry run of a crawler, with any changes that are not saved yet.
func (a *App) CheckCrawler(ctx context.Context, id string, options model.CheckOptions) (model.CheckReport, error) {
	c, err := a.crawler(ctx, id)
	if err != nil {
		return model.CheckReport{}, err
	}
	changes := optional.Value(options.Changes)
	trial := source.Trial{CrawlerID: id, Settings: c.Settings, Secrets: c.Secrets}
	if trial.Definition, err = changedDefinition(c, changes); err != nil {
		return model.CheckReport{}, err
	}
	if err := a.configure(&trial.Settings, &trial.Secrets, changes.Settings, changes.Secrets); err != nil {
		return model.CheckReport{}, err
	}
	return a.check(ctx, trial, options)
}

// CheckSource makes a dry run of a crawler that is not registered.
func (a *App) CheckSource(ctx context.Context, in model.CheckInput) (model.CheckReport, error) {
	if optional.Value(in.Options).Changes != nil {
		return model.CheckReport{}, problem.Invalid("options.changes", "changes are for a saved crawler; here, put them in crawler")
	}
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
