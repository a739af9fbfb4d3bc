package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/reelin-dev/reelin/activities"
	"github.com/reelin-dev/reelin/internal/config/taskqueue"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/runs"
)

// ItemWorkflow takes one item from its link to a video, and stops at the first
// step that settles it as a copy or a failure.
func ItemWorkflow(ctx workflow.Context, ticket runs.Ticket) (model.ItemStatus, error) {
	var do *activities.Crawl
	steps := []struct {
		queue    string
		activity any
	}{
		{taskqueue.Download, do.Download},
		{taskqueue.Media, do.Deduplicate},
		{taskqueue.Media, do.Publish},
	}
	var status model.ItemStatus
	for _, step := range steps {
		err := workflow.ExecuteActivity(on(ctx, step.queue), step.activity, ticket).Get(ctx, &status)
		if err != nil || status != model.ItemStatusRunning {
			return status, err
		}
	}
	return status, nil
}
