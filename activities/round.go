package activities

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"go.temporal.io/sdk/activity"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/crawler/source"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/runs"
	"github.com/reelin-dev/reelin/internal/text/textfile"
	"github.com/reelin-dev/reelin/workflows/contract"
)

// maxTitleBytes keeps a batch of items small.
const maxTitleBytes = 120

// Round names one round of a run.
type Round struct {
	RunID  string `json:"run_id"`
	Number int    `json:"round"`
	Budget int    `json:"candidate_budget"`
}

// BeginRound records a round and its budget.
func (a *Crawl) BeginRound(ctx context.Context, round Round) error {
	if err := a.Ledger.BeginRound(ctx, round.RunID, round.Number, round.Budget); err != nil {
		return fmt.Errorf("record round %d of run %s: %w", round.Number, round.RunID, err)
	}
	return nil
}

// CrawlerResult is how a round's crawler ended. Its own error quotes its log,
// and so stays in the database.
type CrawlerResult struct {
	// Ending is empty if the crawler was stopped because the target is met.
	Ending  protocol.Ending `json:"ending"`
	Emitted int             `json:"emitted"`
	// HeldUp means that a full queue cost a crawler that timed out much of its time.
	HeldUp bool `json:"held_up,omitempty"`
	// Counts is set if Ending is empty.
	Counts contract.Counts `json:"counts,omitzero"`
}

// RunCrawler runs the crawler, whatever its kind, and queues what it finds.
func (a *Crawl) RunCrawler(ctx context.Context, round Round) (CrawlerResult, error) {
	plan, err := a.Ledger.Plan(ctx, round.RunID)
	if err != nil {
		return CrawlerResult{}, fmt.Errorf("read the settings of run %s: %w", round.RunID, err)
	}
	if err := a.Ledger.RequireStore(plan.Settings); err != nil {
		return CrawlerResult{}, err
	}
	if needless, err := a.needsNoCrawler(ctx, round.RunID); needless || err != nil {
		return a.stoppedCrawler(ctx, round.RunID)
	}

	// Hearing of the target from the database is quicker than hearing of the
	// workflow's cancellation, which comes with a heartbeat.
	crawling, stop := context.WithCancel(ctx)
	var watching sync.WaitGroup
	defer watching.Wait()
	defer stop()
	watching.Go(func() {
		a.awaitNoNeedForCrawler(crawling, round.RunID)
		stop()
	})

	var outcome protocol.Outcome
	err = a.showOutage(ctx, round.RunID, func() (err error) {
		outcome, err = a.Runner.Run(crawling, source.Round{RunID: round.RunID, Number: round.Number, Budget: round.Budget})
		return err
	})
	switch {
	case err == nil:
		return CrawlerResult{Ending: outcome.Ending, Emitted: outcome.Emitted, HeldUp: outcome.HeldUp}, nil
	case crawling.Err() != nil, errors.Is(err, runs.ErrRunOver):
		return a.stoppedCrawler(ctx, round.RunID)
	}
	return CrawlerResult{}, fmt.Errorf("run the crawler: %w", err)
}

func (a *Crawl) needsNoCrawler(ctx context.Context, runID string) (bool, error) {
	run, err := a.Ledger.Record(ctx, runID)
	return err == nil && (run.FinishedAt != nil || run.Imported >= run.UniqueTarget), err
}

func (a *Crawl) awaitNoNeedForCrawler(ctx context.Context, runID string) {
	watch := a.Ledger.Watch(runID)
	defer watch.Close()
	for watch.Wait(ctx) == nil {
		// The crawler may outlast a restart of the database.
		if needless, _ := a.needsNoCrawler(ctx, runID); needless {
			return
		}
	}
}

func (a *Crawl) stoppedCrawler(ctx context.Context, runID string) (CrawlerResult, error) {
	run, err := a.Ledger.Record(ctx, runID)
	if err != nil {
		return CrawlerResult{}, fmt.Errorf("read run %s: %w", runID, err)
	}
	if run.FinishedAt != nil {
		return CrawlerResult{}, problem.Conflict("run %s is over: it is %s", runID, run.Status)
	}
	return CrawlerResult{Counts: countsOf(run)}, nil
}

// NextItemsInput is a place in a run's queue.
type NextItemsInput struct {
	RunID string `json:"run_id"`
	After int64  `json:"after"`
	// Wait asks to wait until there is an item.
	Wait bool `json:"wait"`
	// Execution is as in [RunState].
	Execution string `json:"execution"`
}

// NextItemsResult is some queued items, and the place after them.
type NextItemsResult struct {
	Items []QueuedItem `json:"items"`
	Next  int64        `json:"next"`
	// Capacity is how many items of one run the live workers take at once.
	Capacity int `json:"capacity"`
	contract.Counts
	// Execution is the workflow's present one. If the input names another, the
	// workflow may have been reset, and Running lists the items that are under way.
	Execution string       `json:"execution"`
	Running   []QueuedItem `json:"running,omitempty"`
}

// QueuedItem is an item that is ready to be started.
type QueuedItem struct {
	ID      int64  `json:"item_id"`
	Attempt int    `json:"attempt"`
	Title   string `json:"title"`
}

// NextItems returns the items that have been in the queue for longest.
func (a *Crawl) NextItems(ctx context.Context, in NextItemsInput) (NextItemsResult, error) {
	result := NextItemsResult{Execution: activity.GetInfo(ctx).WorkflowExecution.RunID}
	if result.Execution != in.Execution {
		running, err := a.Ledger.Running(ctx, in.RunID)
		if err != nil {
			return NextItemsResult{}, fmt.Errorf("list the running items of run %s: %w", in.RunID, err)
		}
		if result.Running, err = a.withTitles(ctx, running); err != nil {
			return NextItemsResult{}, err
		}
	}
	read := a.Ledger.Waiting
	if in.Wait && len(result.Running) == 0 {
		read = a.Ledger.Await
	}
	tickets, next, err := read(ctx, in.RunID, in.After)
	if err != nil {
		return NextItemsResult{}, fmt.Errorf("read the queue of run %s: %w", in.RunID, err)
	}
	result.Next = next
	if result.Items, err = a.withTitles(ctx, tickets); err != nil {
		return NextItemsResult{}, err
	}
	if result.Capacity, err = a.Ledger.Capacity(ctx); err != nil {
		return NextItemsResult{}, fmt.Errorf("count the workers: %w", err)
	}
	// Read last, so that an item which ends meanwhile is not missed.
	run, err := a.Ledger.Record(ctx, in.RunID)
	if err != nil {
		return NextItemsResult{}, fmt.Errorf("read run %s: %w", in.RunID, err)
	}
	result.Counts = countsOf(run)
	return result, nil
}

func (a *Crawl) withTitles(ctx context.Context, tickets []runs.Ticket) (items []QueuedItem, err error) {
	titles, err := a.Ledger.Titles(ctx, tickets)
	if err != nil {
		return nil, err
	}
	for _, ticket := range tickets {
		title := textfile.Cut(forHistory(titles[ticket.ID]), maxTitleBytes)
		items = append(items, QueuedItem{ID: ticket.ID, Attempt: ticket.Attempt, Title: title})
	}
	return items, nil
}

// Review is what a round came to.
type Review struct {
	contract.Counts
	// Fresh counts the source ids that the round was the first to print, and
	// Expired those of them that await a fresh link.
	Fresh   int `json:"fresh"`
	Expired int `json:"expired"`
	// Unfinished counts the items that the workflow has lost track of.
	Unfinished int `json:"unfinished,omitempty"`
}

// ReviewRound counts what a round came to, once its items have ended.
func (a *Crawl) ReviewRound(ctx context.Context, round Round) (Review, error) {
	run, err := a.Ledger.Record(ctx, round.RunID)
	if err != nil {
		return Review{}, fmt.Errorf("read run %s: %w", round.RunID, err)
	}
	found, err := a.Ledger.ReviewRound(ctx, round.RunID, round.Number)
	if err != nil {
		return Review{}, fmt.Errorf("count the items of round %d: %w", round.Number, err)
	}
	return Review{Counts: countsOf(run), Fresh: found.Fresh, Expired: found.Expired, Unfinished: found.Unfinished}, nil
}
