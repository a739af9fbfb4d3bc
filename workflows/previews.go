package workflows

import (
	"cmp"
	"fmt"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/reelin-dev/reelin/activities"
	"github.com/reelin-dev/reelin/internal/config/taskqueue"
	"github.com/reelin-dev/reelin/internal/fault"
)

const (
	// PreviewsName is the name of [PreviewsWorkflow].
	PreviewsName = "PreviewsWorkflow"

	previewsAtOnce = 2 * minWindow
	// previewsPriority puts this backlog behind the items of every run.
	previewsPriority = 4
	// maxFailedPreviews is how many failures are passed over for the sake of the other videos.
	maxFailedPreviews = 100
)

// generatePreviews cancels its child for the length of a pause.
func (c *crawl) generatePreviews(ctx workflow.Context) error {
	input := PreviewsInput{RunID: c.Run.ID, Round: c.Run.Round}
	for turn := 1; ; turn++ {
		if err := workflow.Await(ctx, func() bool { return !c.Run.Paused }); err != nil {
			return err
		}
		options := c.childOptions(fmt.Sprintf("all-previews-%d", turn), "Generate thumbnails and previews")
		options.Priority.PriorityKey = previewsPriority
		childCtx, cancel := workflow.WithCancel(workflow.WithChildOptions(ctx, options))
		child := workflow.ExecuteChildWorkflow(childCtx, PreviewsName, input)
		if err := workflow.Await(ctx, func() bool { return child.IsReady() || c.Run.Paused }); err != nil {
			return err
		}
		if child.IsReady() {
			return child.Get(ctx, nil)
		}
		cancel()
	}
}

// PreviewsInput names the run that waits for the previews.
type PreviewsInput struct {
	RunID string `json:"run_id"`
	Round int    `json:"round"`
	// Failed lists the videos that have been given up, and Cause is why the first was.
	Failed []string `json:"failed,omitempty"`
	Cause  string   `json:"cause,omitempty"`
}

// PreviewsWorkflow makes the previews that folder imports put off, those of
// cancelled imports included. If some cannot be made, it fails after the others.
func PreviewsWorkflow(ctx workflow.Context, in PreviewsInput) error {
	for len(in.Failed) < maxFailedPreviews {
		if historyIsLong(ctx) {
			return workflow.NewContinueAsNewError(ctx, PreviewsName, in)
		}
		next := activities.NextPreviewsInput{RunID: in.RunID, Round: in.Round, Limit: previewsAtOnce, Except: in.Failed}
		var videoIDs []string
		if err := record(crawlSteps.NextPreviews, "Take the next videos").run(ctx, next, &videoIDs); err != nil {
			return causeOf(err)
		}
		if len(videoIDs) == 0 {
			break
		}
		generating := workflow.NewWaitGroup(ctx)
		for _, id := range videoIDs {
			generating.Go(ctx, func(ctx workflow.Context) {
				generate := step{activity: crawlSteps.GeneratePreviews, queue: taskqueue.Media, summary: "Generate the previews of video " + id}
				if err := generate.run(ctx, activities.GeneratePreviewsInput{RunID: in.RunID, VideoID: id}, nil); err != nil {
					in.Failed = append(in.Failed, id)
					in.Cause = cmp.Or(in.Cause, messageOf(err))
				}
			})
		}
		generating.Wait(ctx)
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	if len(in.Failed) > 0 {
		return temporal.NewNonRetryableApplicationError(in.Cause, string(fault.InternalError), nil)
	}
	return nil
}
