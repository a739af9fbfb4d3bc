package workflows

import (
	"cmp"
	"strconv"

	"go.temporal.io/sdk/workflow"

	"github.com/reelin-dev/reelin/activities"
	"github.com/reelin-dev/reelin/internal/config/taskqueue"
	"github.com/reelin-dev/reelin/internal/crawler/source"
)

// makePreviews cancels its child for the length of a pause.
func (c *crawl) makePreviews(ctx workflow.Context) error {
	batch := source.Round{RunID: c.RunID, Number: c.Round, Budget: 2 * window}
	for turn := 1; ; turn++ {
		if err := workflow.Await(ctx, func() bool { return !c.Paused }); err != nil {
			return err
		}
		childCtx, cancel := workflow.WithCancel(childNamed(ctx, "previews-"+strconv.Itoa(turn)))
		child := workflow.ExecuteChildWorkflow(childCtx, PreviewsWorkflow, batch)
		if err := workflow.Await(ctx, func() bool { return child.IsReady() || c.Paused }); err != nil || child.IsReady() {
			return cmp.Or(err, child.Get(ctx, nil))
		}
		cancel()
	}
}

// PreviewsWorkflow makes the previews that folder imports put off, those of
// cancelled imports included. The round's budget is how many to make at once.
func PreviewsWorkflow(ctx workflow.Context, round source.Round) error {
	var do *activities.Crawl
	for !historyIsLong(ctx) {
		var videos []string
		if err := local(ctx, do.NextPreviews, round, &videos); err != nil || len(videos) == 0 {
			return err
		}
		var started []workflow.Future
		for _, id := range videos {
			started = append(started, workflow.ExecuteActivity(on(ctx, taskqueue.Media), do.Illustrate, id))
		}
		for _, previews := range started {
			if err := previews.Get(ctx, nil); err != nil {
				return err
			}
		}
	}
	return workflow.NewContinueAsNewError(ctx, PreviewsWorkflow, round)
}
