package source

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/reelin-dev/reelin/internal/check"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/protocol"
	"github.com/reelin-dev/reelin/internal/recipe"
)

// trialURLs bounds the dry run of a recipe that has no items to stop at.
const trialURLs = 20

func (c Checker) checkRecipe(ctx context.Context, t trial) (model.CheckReport, error) {
	var round *recipeRound
	rows := 0
	report, err := check.Run(ctx, check.Options{
		Name: t.Name, Client: t.HTTP, Items: t.Items,
		Round: func(ctx context.Context, sink protocol.Sink) (_ protocol.Outcome, err error) {
			if round, err = c.newTrialRound(t, sink); err != nil {
				return protocol.Outcome{Ending: protocol.Failed, Error: err.Error()}, nil
			}
			if !round.recipe.YieldsItems() {
				round.recipe.Quota.URLs = trialURLs
			}
			round.env.Row = func(context.Context, recipe.Row) error { rows++; return nil }
			round.env.Document = func(ctx context.Context, d recipe.Document) error { return round.env.Row(ctx, d.Row) }
			return round.play(ctx, func(crawl *recipe.Crawl) error { return crawl.Run(ctx) })
		},
	})
	if err != nil || round.recipe == nil || round.recipe.YieldsItems() || round.pages.Load() == 0 {
		return report, err
	}
	report.Ok, report.Problems = true, []model.CheckProblem{{
		Severity: model.SeverityWarning,
		Message:  fmt.Sprintf("the recipe looks for no videos; its first %d URLs gave %d rows and documents", round.pages.Load(), rows),
		Fix:      "If that is meant, `reelin spider` shows what it yields. Otherwise add `videos: true`, or a rule with item.",
	}}
	return report, nil
}

func (c Checker) newTrialRound(t trial, sink protocol.Sink) (*recipeRound, error) {
	round, err := newRecipeRound(t.Source, t.Settings, t.Trial.Secrets, sink)
	round.env.HTTP, round.env.Chromium = t.HTTP, c.Chromium
	return round, err
}

// replayRecipe plays a recipe against a past run, whose archive t.HTTP answers from.
func (c Checker) replayRecipe(ctx context.Context, t trial, sink protocol.Sink) (protocol.Outcome, error) {
	round, err := c.newTrialRound(t, sink)
	if err != nil {
		return protocol.Outcome{Ending: protocol.Failed, Error: err.Error()}, nil
	}
	seen := slices.Sorted(slices.Values(t.Past.Seen))
	round.skipped = func(_ context.Context, sourceID string) (bool, error) {
		_, found := slices.BinarySearch(seen, sourceID)
		return found, nil
	}
	round.env.Through, round.recipe.Politeness.Delay = nil, new(time.Duration)
	return round.play(ctx, func(crawl *recipe.Crawl) error { return crawl.Run(ctx) })
}
