package app

import (
	"cmp"
	"context"
	"fmt"

	"github.com/reelin-dev/reelin/db"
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
	definition, _, err := a.readSource(ctx, in.Crawler)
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
		if err := a.prepareReplay(ctx, &trial, *options.Replay); err != nil {
			return model.CheckReport{}, err
		}
	}
	return a.Checker.Check(ctx, trial)
}

// maxReplayItems is how many of a run's items a replay compares.
const maxReplayItems = 10_000

// prepareReplay sets a trial up to be played against a run's archive. What the
// trial leaves unset, it takes from the run and its crawler.
func (a *App) prepareReplay(ctx context.Context, t *source.Trial, runID string) error {
	run, err := a.storedRun(ctx, runID)
	if err != nil {
		return err
	}
	if t.Past, err = a.readPast(ctx, run, cmp.Or(t.Items, maxReplayItems)); err != nil {
		return err
	}
	plan, err := a.Ledger.Plan(ctx, runID)
	if err != nil {
		return fmt.Errorf("read the settings of run %s: %w", runID, err)
	}
	t.CrawlerID = run.CrawlerID
	t.Settings.Python = cmp.Or(t.Settings.Python, plan.Settings.Python)
	t.Settings.Feed = cmp.Or(t.Settings.Feed, plan.Settings.Feed)
	if len(t.Secrets.Config) > 0 {
		return nil
	}
	// A finished run has no secrets, but its crawler may still be there.
	c, err := a.queries().GetCrawler(ctx, run.CrawlerID)
	if db.NoRows(err) {
		return nil
	}
	t.Secrets.Config = c.Secrets.Config
	return crawlerError(err, run.CrawlerID)
}

// readPast reads a run's archive, and up to limit of its items.
func (a *App) readPast(ctx context.Context, run model.Run, limit int) (*source.Past, error) {
	id := run.RunID
	archive, err := a.Shelf.Open(ctx, id, func(err error) { a.Log.Warn("the archive is damaged", "run", id, "error", err) })
	if err != nil {
		return nil, fmt.Errorf("open the archive of run %s: %w", id, err)
	}
	if archive.Empty() || len(run.Rounds) == 0 {
		return nil, problem.Conflict("run %s has no archive to replay; crawl with --archive pages, and replay that run", id)
	}
	past := &source.Past{RunID: id, Archive: archive, Target: run.UniqueTarget}
	if past.Items, err = a.queries().ListItemData(ctx, id, limit); err != nil {
		return nil, fmt.Errorf("read the items of run %s: %w", id, err)
	}
	if past.Seen, err = a.queries().ListSeenBeforeRun(ctx, id); err != nil {
		return nil, fmt.Errorf("read the seen list as it was before run %s: %w", id, err)
	}
	candidates, err := a.queries().ListCandidatesOf(ctx, run.CrawlerID, past.Seen)
	if err != nil {
		return nil, fmt.Errorf("read which candidates were seen before run %s: %w", id, err)
	}
	past.Seen = append(past.Seen, candidates...)
	past.Cut = run.StopReason != model.StopReasonSourceExhausted || len(past.Items) == limit
	// One round stands in for all of the run's.
	for _, round := range run.Rounds {
		past.Budget = min(past.Budget+round.CandidateBudget, 2*maxReplayItems)
	}
	return past, nil
}
