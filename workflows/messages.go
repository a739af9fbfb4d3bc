package workflows

import (
	"errors"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/reelin-dev/reelin/activities"
	"github.com/reelin-dev/reelin/workflows/contract"
)

// handleMessages answers the status query, and the updates that pause and resume.
func (c *crawl) handleMessages(ctx workflow.Context) error {
	oneAtATime := workflow.NewMutex(ctx)
	setPaused := func(paused bool) func(workflow.Context) (contract.CrawlStatus, error) {
		return func(ctx workflow.Context) (contract.CrawlStatus, error) {
			if err := oneAtATime.Lock(ctx); err != nil {
				return contract.CrawlStatus{}, err
			}
			defer oneAtATime.Unlock()
			if err := c.setPaused(ctx, paused); err != nil {
				return contract.CrawlStatus{}, err
			}
			return c.status()
		}
	}
	return errors.Join(
		workflow.SetQueryHandlerWithOptions(ctx, contract.StatusQuery, c.status, workflow.QueryHandlerOptions{
			Description: "The run's round, budget and counts",
		}),
		workflow.SetUpdateHandlerWithOptions(ctx, contract.PauseUpdate, setPaused(true), workflow.UpdateHandlerOptions{
			Description: "Stop the crawler, and let the items in flight finish",
			Validator:   c.refuseIfEnding,
		}),
		workflow.SetUpdateHandlerWithOptions(ctx, contract.ResumeUpdate, setPaused(false), workflow.UpdateHandlerOptions{
			Description: "Carry on a paused run",
			Validator:   c.refuseIfEnding,
		}),
	)
}

func (c *crawl) refuseIfEnding(workflow.Context) error {
	if c.ending {
		return temporal.NewNonRetryableApplicationError("the run is ending", contract.Refused, nil)
	}
	return nil
}

// setPaused writes to the database first, so that it and the workflow agree
// when the update returns.
func (c *crawl) setPaused(ctx workflow.Context, paused bool) error {
	if err := workflow.Await(ctx, func() bool { return c.Run.ID != "" }); err != nil {
		return err
	}
	summary := "Resume the run"
	if paused {
		summary = "Pause the run"
	}
	input := activities.SetPausedInput{RunID: c.Run.ID, Paused: paused}
	if err := record(crawlSteps.SetPaused, summary).run(ctx, input, nil); err != nil {
		return err
	}
	c.Run.Paused = paused
	c.showStatus(ctx)
	return nil
}

func (c *crawl) status() (contract.CrawlStatus, error) {
	return contract.CrawlStatus{
		RunID: c.Run.ID, Counts: c.Run.Counts, UniqueTarget: c.Run.Target,
		Round: c.Run.Round, CandidateBudget: c.Run.Budget, Paused: c.Run.Paused,
		Crawling: c.crawling, InFlight: c.inFlight, Waiting: len(c.Waiting),
	}, nil
}
