package workflows

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/reelin-dev/reelin/activities"
	"github.com/reelin-dev/reelin/internal/config/taskqueue"
	"github.com/reelin-dev/reelin/internal/text/textfile"
	"github.com/reelin-dev/reelin/workflows/contract"
)

const (
	// A run's window is how many items it may have in flight. Between these
	// bounds it is what the live workers take at once.
	minWindow = 8
	maxWindow = 128
	// maxWaiting bounds the items that have stepped aside, and with them the checkpoint.
	maxWaiting = 500

	// A run's first items go ahead of all others in the task queues, so that a
	// small run does not wait for a large one. Temporal's default priority is 3.
	firstItems    = 8
	firstPriority = 2

	// otherWorkflowDelay is how long to leave an item to a workflow that a reset has left running.
	otherWorkflowDelay = 5 * time.Second
)

// round is one execution of the crawler, with the import of what it finds.
type round struct {
	*crawl
	// queue holds the items that are next, and drained means that no more will come.
	queue   []activities.QueuedItem
	drained bool
	window  int
	// crawlerErr fails the run once the items found so far have ended, and
	// queueErr as soon as those in flight have.
	crawlerErr, queueErr error
}

// playRound imports items while the crawler is still finding them. It returns
// with the crawler ended and no item in flight. whole is false if the round was
// cut short: by the target, a pause or the length of the history. It can then be
// played again, and the seen file carries it forward.
func (c *crawl) playRound(ctx workflow.Context) (whole bool, err error) {
	r := &round{crawl: c, window: minWindow}
	helpers, stopHelpers := workflow.WithCancel(ctx)
	crawlerEnded := func() {}
	workflow.Go(helpers, func(ctx workflow.Context) {
		var whileCrawling workflow.Context
		whileCrawling, crawlerEnded = workflow.WithCancel(ctx)
		r.queueErr = r.fillQueue(ctx, whileCrawling)
	})
	if c.Crawler == nil {
		c.crawling = true
		workflow.Go(helpers, func(ctx workflow.Context) {
			r.crawlerErr = r.runCrawler(ctx)
			c.crawling = false
			crawlerEnded()
		})
	}

	whole, err = r.startItems(ctx)
	stopHelpers()

	// Even a cancelled run waits, so that no script outlives it.
	patient, _ := workflow.NewDisconnectedContext(ctx)
	if err := workflow.Await(patient, func() bool { return !c.crawling && c.inFlight == 0 }); err != nil {
		return false, err
	}
	if whole {
		err = r.crawlerErr
	}
	return whole && c.Crawler != nil, cmp.Or(ctx.Err(), err)
}

func (r *round) runCrawler(ctx workflow.Context) error {
	crawler := step{
		activity: crawlSteps.RunCrawler, queue: taskqueue.Crawl, awaitCancel: true,
		summary: fmt.Sprintf("Round %d: run the crawler, for up to %d items", r.Run.Round, r.Run.Budget),
	}
	var result activities.CrawlerResult
	if err := crawler.run(ctx, r.round(), &result); err != nil {
		return err
	}
	r.noteCounts(result.Counts)
	if result.Ending != "" {
		r.Crawler = &result
	}
	return nil
}

// fillQueue fetches more items whenever the queue is empty, until the crawler
// has ended and left none.
func (r *round) fillQueue(ctx, whileCrawling workflow.Context) error {
	next := record(crawlSteps.NextItems, "Take the next items")
	input := activities.NextItemsInput{RunID: r.Run.ID}
	for !r.drained {
		if err := workflow.Await(ctx, func() bool { return len(r.queue) == 0 }); err != nil {
			return err
		}
		input.Wait, input.Execution = r.crawling, r.Run.Execution
		stepCtx := ctx
		if input.Wait {
			stepCtx = whileCrawling
		}
		var batch activities.NextItemsResult
		err := next.run(stepCtx, input, &batch)
		if temporal.IsCanceledError(err) && ctx.Err() == nil {
			continue // the crawler has ended
		} else if err != nil {
			return err
		}
		// Items that a reset has left running come first, to take their share of the target.
		r.queue = append(slices.DeleteFunc(batch.Running, r.isWaiting), batch.Items...)
		r.drained = len(r.queue) == 0 && !input.Wait
		input.After, r.Run.Execution = batch.Next, batch.Execution
		r.noteCounts(batch.Counts)
		r.window = min(max(batch.Capacity, minWindow), maxWindow)
	}
	return nil
}

// startItems starts each item when there is room for it. whole means that all have ended.
func (r *round) startItems(ctx workflow.Context) (whole bool, err error) {
	for {
		r.showStatus(ctx)
		switch {
		case r.queueErr != nil:
			return false, r.queueErr
		case r.mustStop(ctx):
			return false, nil
		case r.allEnded():
			return true, nil
		case r.hasRoom() && r.firstDue(ctx) >= 0:
			i := r.firstDue(ctx)
			r.startItem(ctx, r.Waiting[i].Item)
			r.Waiting = slices.Delete(r.Waiting, i, i+1)
		case r.canStartNew():
			item := r.queue[0]
			r.queue = r.queue[1:]
			r.startItem(ctx, ItemInput{Title: item.Title, ItemRef: activities.ItemRef{RunID: r.Run.ID, ItemID: item.ID, Attempt: item.Attempt}})
		default:
			if err := r.awaitChange(ctx); err != nil {
				return false, err
			}
		}
	}
}

// awaitChange waits until startItems may have something to do.
func (r *round) awaitChange(ctx workflow.Context) error {
	inFlight, crawling := r.inFlight, r.crawling
	changed := func() bool {
		return r.inFlight != inFlight || r.crawling != crawling || r.canStartNew() || r.allEnded() || r.mustStop(ctx) || r.queueErr != nil
	}
	if !r.hasRoom() || len(r.Waiting) == 0 {
		return workflow.Await(ctx, changed)
	}
	next := slices.MinFunc(r.Waiting, func(a, b WaitingItem) int { return a.Until.Compare(b.Until) })
	timerCtx, cancelTimer := workflow.WithCancel(ctx)
	defer cancelTimer()
	timer := workflow.NewTimerWithOptions(timerCtx, next.Until.Sub(workflow.Now(ctx)), workflow.TimerOptions{Summary: Summary(next.Cause)})
	return workflow.Await(ctx, func() bool { return timer.IsReady() || changed() })
}

func (r *round) mustStop(ctx workflow.Context) bool {
	return ctx.Err() != nil || r.targetMet() || r.Run.Paused || historyIsLong(ctx)
}

func (r *round) allEnded() bool { return r.drained && r.inFlight == 0 && len(r.Waiting) == 0 }

// hasRoom counts the items in flight against the target, so that the run never
// imports too many and downloads nothing that it cannot keep.
func (r *round) hasRoom() bool { return r.inFlight < min(r.window, r.Run.Target-r.Run.Imported) }

func (r *round) canStartNew() bool {
	return len(r.queue) > 0 && r.hasRoom() && len(r.Waiting) < maxWaiting
}

func (r *round) isWaiting(item activities.QueuedItem) bool {
	return slices.ContainsFunc(r.Waiting, func(waiting WaitingItem) bool { return waiting.Item.ItemID == item.ID })
}

// firstDue returns the index of the first waiting item whose time has come, or -1.
func (r *round) firstDue(ctx workflow.Context) int {
	now := workflow.Now(ctx)
	return slices.IndexFunc(r.Waiting, func(item WaitingItem) bool { return !item.Until.After(now) })
}

func (c *crawl) startItem(ctx workflow.Context, item ItemInput) {
	name := fmt.Sprintf("item-%d", item.ItemID)
	if item.Attempt > 1 {
		name += fmt.Sprintf("-attempt-%d", item.Attempt)
	}
	options := c.childOptions(name, item.Title)
	if c.Started < firstItems {
		options.Priority.PriorityKey = firstPriority
	}
	child := workflow.ExecuteChildWorkflow(workflow.WithChildOptions(ctx, options), contract.ItemWorkflow, item)
	c.Started++
	c.inFlight++
	workflow.Go(ctx, func(ctx workflow.Context) {
		c.awaitItem(ctx, item, child)
		c.inFlight--
		c.showStatus(ctx)
	})
}

// awaitItem notes how an item's workflow ends. However abrupt that is, the run goes on.
func (c *crawl) awaitItem(ctx workflow.Context, item ItemInput, child workflow.Future) {
	var result ItemResult
	err := child.Get(ctx, &result)
	if temporal.IsWorkflowExecutionAlreadyStartedError(err) {
		// It is in flight all the same, so it keeps its place, and is the next to be started.
		const cause = "a workflow from before the reset still has the item"
		if sleep(ctx, otherWorkflowDelay, cause) == nil {
			c.Waiting = slices.Insert(c.Waiting, 0, WaitingItem{Item: item, Cause: cause})
		}
		return
	}
	if err != nil {
		result, err = failItem(ctx, item.ItemRef, err)
	}
	if failed, ok := recordedFailure(err); ok {
		result.StepResult = failed
	}
	c.noteCounts(result.RunCounts)
	if result.Waiting != nil {
		c.setAside(*result.Waiting)
	}
}

// setAside keeps an item until its wait is over. The other items of a host that
// has asked for a pause wait as long, and need not find that out one by one.
func (c *crawl) setAside(item WaitingItem) {
	item.Cause = textfile.Cut(item.Cause, maxSummaryBytes)
	for i, other := range c.Waiting {
		if item.Host != "" && other.Host == item.Host && other.Until.Before(item.Until) {
			c.Waiting[i].Until, c.Waiting[i].Cause = item.Until, item.Cause
		}
	}
	c.Waiting = append(c.Waiting, item)
}

// noteCounts takes counts from the database, which may arrive out of order. The
// workflow counts nothing itself, so that a reset cannot make it count twice.
func (c *crawl) noteCounts(counts contract.Counts) {
	c.Run.Imported = max(c.Run.Imported, counts.Imported)
	c.Run.Duplicates = max(c.Run.Duplicates, counts.Duplicates)
	c.Run.Failed = max(c.Run.Failed, counts.Failed)
}

// childOptions are for a child workflow that ends with its parent. Its
// activities inherit the fairness key, so runs take turns in the task queues.
func (c *crawl) childOptions(name, summary string) workflow.ChildWorkflowOptions {
	return workflow.ChildWorkflowOptions{
		WorkflowID:            c.Run.ID + "-" + name,
		WorkflowTaskTimeout:   TaskTimeout,
		ParentClosePolicy:     enums.PARENT_CLOSE_POLICY_REQUEST_CANCEL,
		StaticSummary:         Summary(summary),
		StaticDetails:         c.pageLink(),
		TypedSearchAttributes: temporal.NewSearchAttributes(c.searchAttributes()...),
		Priority:              temporal.Priority{FairnessKey: c.Run.ID},
	}
}
