package workflows

import (
	"cmp"
	"errors"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/reelin-dev/reelin/activities"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/workflows/contract"
)

// itemTakes is how long each start of an item lasts.
const itemTakes = 10 * time.Second

// play is what a scripted crawler does when it is run once.
type play struct {
	// items has a letter for each item's fate: imported, duplicate, failed or
	// expired. The workflow of ! ends abruptly. Any other letter is in world.waits.
	items  string
	ending protocol.Ending
	// hangs keeps the crawler running until it is stopped.
	hangs bool
	err   error
}

type worldItem struct {
	fate         byte
	round, tries int
	status       model.ItemStatus
	failure      activities.FailItemInput
}

// world stands in for the activities. The last play is repeated with no items.
type world struct {
	*testsuite.TestWorkflowEnvironment
	plays []play
	// waits gives the wait of an item's nth try. With none, it is imported.
	waits    map[byte]func(try int) *activities.Wait
	capacity int

	mu                sync.Mutex
	run               activities.RunState
	items             []*worldItem
	budgets           []int
	inFlight, busiest int
	ending            activities.FinishRunInput
}

func newWorld(target, budget int, plays ...play) *world {
	w := &world{plays: plays, run: activities.RunState{ID: "run", Target: target, Budget: budget, Round: 1, MaxRounds: 3}}
	w.restart()
	return w
}

// restart prepares for another execution of the workflow.
func (w *world) restart() {
	suite := &testsuite.WorkflowTestSuite{}
	suite.SetLogger(slog.New(slog.DiscardHandler))
	w.TestWorkflowEnvironment = suite.NewTestWorkflowEnvironment()
	w.SetTestTimeout(time.Minute)
	w.SetWorkerOptions(worker.Options{DeadlockDetectionTimeout: time.Minute})
	w.RegisterWorkflow(CrawlWorkflow)
	w.RegisterWorkflowWithOptions(w.itemWorkflow, workflow.RegisterOptions{Name: contract.ItemWorkflow})
	for name, fn := range map[string]any{
		"StartRun": w.startRun, "SetPaused": w.setPaused, "FinishRun": w.finishRun, "BeginRound": w.beginRound,
		"RunCrawler": w.runCrawler, "NextItems": w.nextItems, "RequeueItems": w.requeue, "ReviewRound": w.review,
		"Download": w.download, "FailItem": w.failItem,
	} {
		w.RegisterActivityWithOptions(fn, activity.RegisterOptions{Name: name})
	}
}

// execute runs the workflow as a caller would, and returns its error.
func (w *world) execute() error {
	w.ExecuteWorkflow(contract.CrawlWorkflow, contract.CrawlInput{CrawlerID: "birds"})
	return w.GetWorkflowError()
}

func (w *world) crawl(t *testing.T) (result contract.CrawlResult) {
	t.Helper()
	require.NoError(t, w.execute())
	require.NoError(t, w.GetWorkflowResult(&result))
	return result
}

func (w *world) status(t *testing.T) (status contract.CrawlStatus) {
	answer, err := w.QueryWorkflow(contract.StatusQuery)
	require.NoError(t, err)
	require.NoError(t, answer.Get(&status))
	return status
}

func (w *world) updateAt(t *testing.T, at time.Duration, name string) {
	w.RegisterDelayedCallback(func() { w.UpdateWorkflowNoRejection(name, name, t) }, at)
}

// tried counts the items that have been tried.
func (w *world) tried() (count int) {
	for _, item := range w.items {
		count += min(item.tries, 1)
	}
	return count
}

func (w *world) startRun(activities.StartRunInput) (activities.RunState, error) { return w.run, nil }

func (w *world) beginRound(activities.Round) error { return nil }

func (w *world) setPaused(in activities.SetPausedInput) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.run.Paused = in.Paused
	return nil
}

func (w *world) finishRun(in activities.FinishRunInput) (activities.FinishRunResult, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.ending = in
	status := map[model.StopReason]model.RunStatus{
		"cancelled": "cancelled", "script_failed": "failed", "script_timeout": "failed", "internal_error": "failed",
	}[in.StopReason]
	result := contract.CrawlResult{RunID: w.run.ID, Counts: w.run.Counts, StopReason: string(in.StopReason)}
	return activities.FinishRunResult{CrawlResult: result, Status: cmp.Or(status, "completed"), Error: in.Error}, nil
}

func (w *world) runCrawler(round activities.Round) (activities.CrawlerResult, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	p := w.plays[0]
	w.plays[0].items = ""
	if len(w.plays) > 1 {
		w.plays = w.plays[1:]
	}
	w.budgets = append(w.budgets, round.Budget)
	for _, fate := range []byte(p.items) {
		w.items = append(w.items, &worldItem{fate: fate, round: round.Number, status: model.ItemStatusPending})
	}
	if p.hangs {
		return activities.CrawlerResult{}, activity.ErrResultPending
	}
	return activities.CrawlerResult{Ending: cmp.Or(p.ending, protocol.Finished), Emitted: len(p.items)}, p.err
}

func (w *world) nextItems(in activities.NextItemsInput) (activities.NextItemsResult, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	batch := activities.NextItemsResult{Next: int64(len(w.items)), Capacity: w.capacity}
	for id := in.After; id < batch.Next; id++ {
		if w.items[id].status == model.ItemStatusPending {
			batch.Items = append(batch.Items, activities.QueuedItem{ID: id, Attempt: 1})
		}
	}
	switch {
	case len(batch.Items) > 0 || !in.Wait:
		return batch, nil
	case len(w.budgets) == 0:
		return batch, errors.New("the crawler has not run yet")
	}
	return batch, activity.ErrResultPending
}

func (w *world) requeue(activities.RunRef) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, item := range w.items {
		if item.status == model.ItemStatusRunning {
			item.status = model.ItemStatusPending
		}
	}
	return nil
}

func (w *world) review(round activities.Round) (activities.Review, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	review := activities.Review{Counts: w.run.Counts}
	for _, item := range w.items {
		if item.status == model.ItemStatusRunning {
			review.Unfinished++
		}
		if item.round == round.Number {
			review.Fresh++
		}
		if item.round == round.Number && item.fate == 'e' {
			review.Expired++
		}
	}
	return review, nil
}

// itemWorkflow is the real one, after a delay.
func (w *world) itemWorkflow(ctx workflow.Context, in ItemInput) (ItemResult, error) {
	w.mu.Lock()
	fate := w.items[in.ItemID].fate
	w.inFlight++
	w.busiest = max(w.busiest, w.inFlight)
	w.mu.Unlock()
	err := workflow.Sleep(ctx, itemTakes)
	w.mu.Lock()
	w.inFlight--
	w.mu.Unlock()
	if fate == '!' {
		err = temporal.NewCanceledError()
	}
	if err != nil {
		return ItemResult{}, err
	}
	return ItemWorkflow(ctx, in)
}

func (w *world) download(ref activities.ItemRef) (activities.StepResult, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	item := w.items[ref.ItemID]
	item.status = model.ItemStatusRunning
	item.tries++
	if waits := w.waits[item.fate]; waits != nil {
		if wait := waits(item.tries); wait != nil {
			return activities.StepResult{}, waitFailure(*wait)
		}
	}
	switch item.fate {
	case 'f', 'e':
		return w.fail(activities.FailItemInput{ItemRef: ref, Reason: fault.HTTPError})
	case 'd':
		item.status = model.ItemStatusDuplicate
		w.run.Duplicates++
	default:
		item.status = model.ItemStatusImported
		w.run.Imported++
	}
	return activities.StepResult{Status: item.status, RunCounts: w.run.Counts}, nil
}

func waitFailure(wait activities.Wait) error {
	return temporal.NewNonRetryableApplicationError(wait.Cause, activities.WaitFailure, nil, wait)
}

func (w *world) failItem(in activities.FailItemInput) (activities.StepResult, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.fail(in)
}

func (w *world) fail(in activities.FailItemInput) (activities.StepResult, error) {
	w.items[in.ItemID].status, w.items[in.ItemID].failure = model.ItemStatusFailed, in
	w.run.Failed++
	result := activities.StepResult{Status: model.ItemStatusFailed, Reason: in.Reason, RunCounts: w.run.Counts}
	return activities.StepResult{}, temporal.NewNonRetryableApplicationError(in.Message, string(in.Reason), nil, result)
}
