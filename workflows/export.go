package workflows

import (
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/reelin-dev/reelin/activities"
	"github.com/reelin-dev/reelin/internal/config/taskqueue"
)

// ExportName is the name of [ExportWorkflow].
const ExportName = "ExportWorkflow"

// exportSteps only names activities. It is never called.
var exportSteps *activities.Export

// ExportWorkflow brings a saved export's folder up to date, and tells Jellyfin.
// Workers start it whenever the library has changed, and again after a failure.
func ExportWorkflow(ctx workflow.Context, exportID string) (activities.ExportResult, error) {
	write := step{activity: exportSteps.WriteFolder, queue: taskqueue.Storage, summary: "Write the folder"}
	refresh := step{activity: exportSteps.RefreshJellyfin, queue: taskqueue.Storage, summary: "Have Jellyfin scan"}

	var result activities.ExportResult
	if err := write.run(ctx, exportID, &result); err != nil {
		return result, causeOf(err)
	}
	if result.RefreshDue {
		if err := refresh.run(ctx, exportID, nil); err != nil {
			return result, causeOf(err)
		}
	}
	if result.Problem != "" {
		return result, temporal.NewNonRetryableApplicationError(result.Problem, "not_exported", nil, result)
	}
	return result, nil
}
