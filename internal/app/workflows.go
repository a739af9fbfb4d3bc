package app

import (
	"context"
	"errors"
	"fmt"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/sdk/client"

	"github.com/reelin-dev/reelin/internal/config/taskqueue"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/runs"
	"github.com/reelin-dev/reelin/workflows"
	"github.com/reelin-dev/reelin/workflows/contract"
)

// upgraded is why a workflow of an older shape was terminated.
const upgraded = "reelin was upgraded; a new workflow carries on"

// startOptions start a workflow, unless there is or was one with its id.
func startOptions(id, summary string) client.StartWorkflowOptions {
	return client.StartWorkflowOptions{
		ID:                    id,
		StaticSummary:         workflows.Summary(summary),
		TaskQueue:             taskqueue.Workflows,
		WorkflowTaskTimeout:   workflows.TaskTimeout,
		WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE,
	}
}

func (a *App) startWorkflow(ctx context.Context, options client.StartWorkflowOptions, name string, input any) error {
	if _, err := a.Temporal.ExecuteWorkflow(ctx, options, name, input); err != nil {
		return fmt.Errorf("start workflow %s: %w", options.ID, err)
	}
	return nil
}

func crawlOptions(run dbgen.Run) client.StartWorkflowOptions {
	if run.TakeAll {
		return startOptions(run.ID, run.CrawlerID+": all new videos")
	}
	return startOptions(run.ID, fmt.Sprintf("%s: a target of %d", run.CrawlerID, run.UniqueTarget))
}

func (a *App) startCrawl(ctx context.Context, run dbgen.Run, options client.StartWorkflowOptions) error {
	return a.startWorkflow(ctx, options, contract.CrawlWorkflow, contract.CrawlInput{CrawlerID: run.CrawlerID, RunID: run.ID})
}

// Reconcile makes the database and Temporal agree on every run, storage job and
// scan under way. Such work is recorded in one and has its workflow in the other,
// so a crash, a restore, an upgrade or an operator can part the two.
func (a *App) Reconcile(ctx context.Context) error {
	unfinished, err := a.Ledger.Unfinished(ctx)
	if err != nil {
		return fmt.Errorf("list the runs under way: %w", err)
	}
	for _, run := range unfinished {
		err = errors.Join(err, a.reconcileRun(ctx, run))
	}
	return errors.Join(err, a.reconcileJobs(ctx), a.reconcileScans(ctx))
}

// UpgradeWorkflows is the part of Reconcile that should come before a worker
// starts, since no worker can replay a workflow of an older shape.
func (a *App) UpgradeWorkflows(ctx context.Context) error {
	unfinished, err := a.Ledger.Unfinished(ctx)
	if err != nil {
		return fmt.Errorf("list the runs under way: %w", err)
	}
	for _, run := range unfinished {
		if run.WorkflowVersion < runs.WorkflowVersion {
			err = errors.Join(err, a.upgradeWorkflow(ctx, run))
		}
	}
	return err
}

// reconcileRun starts a run's workflow if it is missing, and ends the run if its
// workflow was ended from outside.
func (a *App) reconcileRun(ctx context.Context, run dbgen.Run) error {
	if run.WorkflowVersion < runs.WorkflowVersion {
		return a.upgradeWorkflow(ctx, run)
	}
	info, err := a.describe(ctx, runs.WorkflowID(run))
	switch {
	case isNotFound(err):
		return a.Ledger.ReplaceWorkflow(ctx, run, func() error { return a.startCrawl(ctx, run, crawlOptions(run)) })
	case err != nil:
		return err
	case run.WorkflowExecution != "" && run.WorkflowExecution != info.GetFirstRunId():
		return a.Ledger.Finish(ctx, run.ID, model.StopReasonInternalError, "its workflow was ended from outside, and another has taken its id")
	case isOpen(info):
		return nil
	case info.GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_CANCELED:
		return a.Ledger.Finish(ctx, run.ID, model.StopReasonCancelled, "")
	}
	return a.Ledger.Finish(ctx, run.ID, model.StopReasonInternalError, endedFromOutside(info))
}

// upgradeWorkflow ends a run's workflow and its children, and starts one of
// today's shape. All that the run has done is in the database.
func (a *App) upgradeWorkflow(ctx context.Context, run dbgen.Run) error {
	return a.Ledger.ReplaceWorkflow(ctx, run, func() error {
		old, err := a.Temporal.DescribeWorkflowExecution(ctx, runs.WorkflowID(run), "")
		if err != nil && !isNotFound(err) {
			return fmt.Errorf("look up the workflow of run %s: %w", run.ID, err)
		}
		for _, child := range old.GetPendingChildren() {
			if err := a.terminate(ctx, child.GetWorkflowId(), upgraded); err != nil {
				return err
			}
		}
		if err := a.terminate(ctx, runs.WorkflowID(run), upgraded); err != nil {
			return err
		}
		options := crawlOptions(run)
		options.WorkflowIDReusePolicy = enums.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE
		return a.startCrawl(ctx, run, options)
	})
}

// terminate ends a workflow at once, if it is open.
func (a *App) terminate(ctx context.Context, id, reason string) error {
	if err := a.Temporal.TerminateWorkflow(ctx, id, "", reason); err != nil && !isNotFound(err) {
		return fmt.Errorf("terminate workflow %s: %w", id, err)
	}
	return nil
}

func (a *App) describe(ctx context.Context, id string) (*workflowpb.WorkflowExecutionInfo, error) {
	described, err := a.Temporal.DescribeWorkflowExecution(ctx, id, "")
	if err != nil {
		return nil, fmt.Errorf("look up workflow %s: %w", id, err)
	}
	return described.GetWorkflowExecutionInfo(), nil
}

func isOpen(info *workflowpb.WorkflowExecutionInfo) bool {
	switch info.GetStatus() {
	case enums.WORKFLOW_EXECUTION_STATUS_RUNNING, enums.WORKFLOW_EXECUTION_STATUS_PAUSED, enums.WORKFLOW_EXECUTION_STATUS_CONTINUED_AS_NEW:
		return true
	}
	return false
}

func endedFromOutside(info *workflowpb.WorkflowExecutionInfo) string {
	return "its workflow was ended from outside: " + info.GetStatus().String()
}

func isNotFound(err error) bool {
	_, ok := errors.AsType[*serviceerror.NotFound](err)
	return ok
}
