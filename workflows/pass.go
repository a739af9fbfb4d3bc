package workflows

import (
	"cmp"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/workflow"

	"github.com/reelin-dev/reelin/activities"
	"github.com/reelin-dev/reelin/internal/config/taskqueue"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/runs"
)

// window bounds a run's items in flight. It is what keeps a large run from
// filling the task queues ahead of a small one.
const window = 8

// pass is one execution of the crawler, with the import of what it finds.
type pass struct {
	*crawl
	outcome protocol.Outcome
	// scriptErr is why the crawler has no outcome.
	scriptErr error

	cursor  int64
	waiting []runs.Ticket
}

// pass imports items while the crawler is still printing them. It returns with
// the crawler ended and no item in flight. whole is false if it was cut short
// by the target, a pause or the length of the history.
func (c *crawl) pass(ctx workflow.Context) (outcome protocol.Outcome, whole bool, err error) {
	p := &pass{crawl: c}
	stopScript := p.startScript(ctx)
	whole, err = p.importAll(ctx)
	stopScript()

	// Even a cancelled run waits, so that no script outlives it.
	patient, _ := workflow.NewDisconnectedContext(ctx)
	if err := workflow.Await(patient, func() bool { return !c.Crawling && c.InFlight == 0 }); err != nil {
		return outcome, false, err
	}
	if whole {
		err = cmp.Or(err, p.scriptErr)
	}
	return p.outcome, whole, cmp.Or(ctx.Err(), err)
}

func (p *pass) startScript(ctx workflow.Context) workflow.CancelFunc {
	scriptCtx, stop := workflow.WithCancel(workflow.WithWaitForCancellation(on(ctx, taskqueue.Crawl), true))
	script := workflow.ExecuteActivity(scriptCtx, p.do.RunScript, p.round())
	p.Crawling = true
	workflow.Go(ctx, func(ctx workflow.Context) {
		p.scriptErr = script.Get(ctx, &p.outcome)
		p.Crawling = false
	})
	return stop
}

func (p *pass) importAll(ctx workflow.Context) (whole bool, err error) {
	for {
		if len(p.waiting) == 0 {
			if drained, err := p.refill(ctx); drained || err != nil {
				return drained, err
			}
		}
		// Items in flight count against the target, so that the run never
		// imports too many and downloads nothing that it cannot keep.
		hasRoom := func() bool { return p.InFlight < min(window, p.Target-p.Imported) }
		if err := workflow.Await(ctx, func() bool { return hasRoom() || p.mustStop(ctx) }); err != nil || p.mustStop(ctx) {
			return false, err
		}
		if len(p.waiting) > 0 {
			p.startItem(ctx, p.waiting[0])
			p.waiting = p.waiting[1:]
		}
	}
}

// mustStop lets a long history pass once the crawler has ended, since few items
// can then be waiting.
func (p *pass) mustStop(ctx workflow.Context) bool {
	return p.targetMet() || p.Paused || (p.Crawling && historyIsLong(ctx))
}

// refill waits for more items, or for a reason to stop waiting. drained means
// that the crawler has ended and left none.
func (p *pass) refill(ctx workflow.Context) (drained bool, err error) {
	cursor := activities.Cursor{RunID: p.RunID, After: p.cursor}
	var batch activities.Batch
	if p.Crawling {
		pollCtx, stopPoll := workflow.WithCancel(on(ctx, taskqueue.Workflows))
		defer stopPoll()
		poll := workflow.ExecuteActivity(pollCtx, p.do.NextItems, cursor)
		if err := workflow.Await(ctx, func() bool { return poll.IsReady() || !p.Crawling || p.mustStop(ctx) }); err != nil || !poll.IsReady() {
			return false, err
		}
		err = poll.Get(ctx, &batch)
	} else {
		err = local(ctx, p.do.LastItems, cursor, &batch)
	}
	p.waiting, p.cursor = batch.Tickets, batch.Next
	return err == nil && len(batch.Tickets) == 0, err
}

func (p *pass) startItem(ctx workflow.Context, ticket runs.Ticket) {
	child := workflow.ExecuteChildWorkflow(childNamed(ctx, ticket.String()), ItemWorkflow, ticket)
	p.InFlight++
	workflow.Go(ctx, func(ctx workflow.Context) {
		var status model.ItemStatus
		// One item's end, however abrupt, is never the run's.
		if err := child.Get(ctx, &status); err != nil && ctx.Err() == nil {
			_ = local(ctx, p.do.AbandonItem, ticket, &status) // fails only when cancelled
		}
		p.InFlight--
		switch status {
		case model.ItemStatusImported:
			p.Imported++
		case model.ItemStatusDuplicate:
			p.Duplicates++
		case model.ItemStatusFailed:
			p.Failed++
		}
	})
}

// childNamed returns a context for a child workflow that ends with its parent.
func childNamed(ctx workflow.Context, name string) workflow.Context {
	return workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
		WorkflowID:          workflow.GetInfo(ctx).WorkflowExecution.ID + "-" + name,
		WorkflowTaskTimeout: TaskTimeout,
		ParentClosePolicy:   enums.PARENT_CLOSE_POLICY_REQUEST_CANCEL,
	})
}
