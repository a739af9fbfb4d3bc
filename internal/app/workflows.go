package app

import (
	"context"
	"errors"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"github.com/reelin-dev/reelin/internal/config/taskqueue"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/workflows"
)

// Work is first recorded in the database and then given a workflow with the
// same id. Reconcile mends what a crash between the two leaves.

// launch starts a workflow, unless there is or was one with its id.
func (a *App) launch(ctx context.Context, id string, workflow, input any) error {
	_, err := a.Temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID:                    id,
		TaskQueue:             taskqueue.Workflows,
		WorkflowTaskTimeout:   workflows.TaskTimeout,
		WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE,
	}, workflow, input)
	return err
}

// ensure launches a workflow that is missing. If it has ended, ensure says how.
func (a *App) ensure(ctx context.Context, id string, workflow, input any) (ended string, err error) {
	described, err := a.Temporal.DescribeWorkflowExecution(ctx, id, "")
	if isNotFound(err) {
		return "", a.launch(ctx, id, workflow, input)
	} else if err != nil {
		return "", err
	}
	status := described.GetWorkflowExecutionInfo().GetStatus()
	if status == enums.WORKFLOW_EXECUTION_STATUS_RUNNING || status == enums.WORKFLOW_EXECUTION_STATUS_CONTINUED_AS_NEW {
		return "", nil
	}
	return "its workflow was ended from outside: " + status.String(), nil
}

func isNotFound(err error) bool {
	_, ok := errors.AsType[*serviceerror.NotFound](err)
	return ok
}

// Reconcile makes sure that every run and job under way has a workflow. It
// starts those that never started, and fails those that were ended from outside.
func (a *App) Reconcile(ctx context.Context) error {
	ids, err := a.Ledger.Active(ctx)
	for _, id := range ids {
		ended, checkErr := a.ensure(ctx, id, workflows.CrawlWorkflow, workflows.CrawlInput{RunID: id})
		if ended != "" {
			checkErr = a.Ledger.Finish(ctx, id, model.StopReasonInternalError, ended)
		}
		err = errors.Join(err, checkErr)
	}
	return errors.Join(err, a.reconcileJobs(ctx))
}
