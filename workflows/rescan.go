package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/reelin-dev/reelin/internal/config/taskqueue"
)

const (
	// RescanName is the name of [RescanWorkflow].
	RescanName = "RescanWorkflow"
	// RescanPriority is the lowest, so that imports and their previews go first.
	RescanPriority = 5
)

// RescanWorkflow drives a job that decodes the library's videos: a rescan, or
// the remaking of old prints. It takes one video at a time, oldest first.
func RescanWorkflow(ctx workflow.Context, jobID string) error {
	advance := step{activity: crawlSteps.AdvanceRescan, queue: taskqueue.Media, summary: "Work on the next videos"}
	for !historyIsLong(ctx) {
		var over bool
		if err := advance.run(ctx, jobID, &over); err != nil {
			return failJob(ctx, operationSteps.FailJob, jobID, err)
		}
		if over {
			return nil
		}
	}
	return workflow.NewContinueAsNewError(ctx, RescanName, jobID)
}
