package workflows

import (
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/reelin-dev/reelin/activities"
	"github.com/reelin-dev/reelin/internal/config/taskqueue"
)

// ScheduledWorkflow is what a crawler's schedule starts. It records a run, with
// the crawler as it is now, and lasts as long as the run does, so that the
// schedule skips the times that come due meanwhile.
func ScheduledWorkflow(ctx workflow.Context, crawlerID string) error {
	var do *activities.Crawl
	firing := activities.Firing{CrawlerID: crawlerID, Key: workflow.GetInfo(ctx).WorkflowExecution.ID}
	var runID string
	if err := local(ctx, do.CreateScheduledRun, firing, &runID); err != nil || runID == "" {
		return err
	}
	ctx = workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
		WorkflowID:            runID,
		TaskQueue:             taskqueue.Workflows,
		WorkflowTaskTimeout:   TaskTimeout,
		WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE,
		ParentClosePolicy:     enums.PARENT_CLOSE_POLICY_ABANDON,
	})
	err := workflow.ExecuteChildWorkflow(ctx, CrawlWorkflow, CrawlInput{RunID: runID}).Get(ctx, nil)
	if temporal.IsCanceledError(err) || temporal.IsWorkflowExecutionAlreadyStartedError(err) {
		return nil
	}
	return err
}
