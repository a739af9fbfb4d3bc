package workflows

import (
	"cmp"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/reelin-dev/reelin/activities"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/crawler/source"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/runs"
)

// play is what a scripted crawler does in one pass. Each letter of items is an
// item and its fate: imported, duplicate, failed, or expired.
type play struct {
	items  string
	ending protocol.Ending
	// hangs keeps the crawler running until it is stopped.
	hangs bool
}

// world stands in for the activities. The last play is repeated with no items.
type world struct {
	*testsuite.TestWorkflowEnvironment
	plays []play

	mu                sync.Mutex
	standing          activities.Standing
	fates             []byte
	rounds            []int
	started           map[int64]bool
	budgets           []int
	inFlight, busiest int
	ending            activities.Ending
}

func newWorld(target, budget int, plays ...play) *world {
	suite := &testsuite.WorkflowTestSuite{}
	suite.SetLogger(slog.New(slog.DiscardHandler))
	w := &world{
		TestWorkflowEnvironment: suite.NewTestWorkflowEnvironment(), plays: plays, started: map[int64]bool{},
		standing: activities.Standing{Target: target, Budget: budget, Round: 1, MaxRounds: 3},
	}
	w.SetTestTimeout(time.Minute)
	w.SetWorkerOptions(worker.Options{DeadlockDetectionTimeout: time.Minute})
	w.RegisterWorkflowWithOptions(w.item, workflow.RegisterOptions{Name: "ItemWorkflow"})
	for name, fn := range map[string]any{
		"ResumeRun": w.resume, "BeginRound": w.beginRound, "RunScript": w.runScript, "NextItems": w.nextItems,
		"LastItems": w.lastItems, "ReviewRound": w.review, "FinishRun": w.finishRun, "AbandonItem": w.abandon,
	} {
		w.RegisterActivityWithOptions(fn, activity.RegisterOptions{Name: name})
	}
	return w
}

func (w *world) crawl(t *testing.T) CrawlStatus {
	t.Helper()
	w.ExecuteWorkflow(CrawlWorkflow, CrawlInput{RunID: "run"})
	var status CrawlStatus
	require.NoError(t, w.GetWorkflowResult(&status))
	require.Equal(t, status.StopReason, w.ending.Reason)
	return status
}

func (w *world) resume(string) (activities.Standing, error) { return w.standing, nil }

func (w *world) beginRound(source.Round) error { return nil }

func (w *world) finishRun(end activities.Ending) error {
	w.ending = end
	return nil
}

func (w *world) abandon(runs.Ticket) (model.ItemStatus, error) { return model.ItemStatusFailed, nil }

func (w *world) runScript(round source.Round) (protocol.Outcome, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	p := w.plays[0]
	if w.plays[0].items = ""; len(w.plays) > 1 {
		w.plays = w.plays[1:]
	}
	w.budgets = append(w.budgets, round.Budget)
	for _, fate := range []byte(p.items) {
		w.fates, w.rounds = append(w.fates, fate), append(w.rounds, round.Number)
	}
	if p.hangs {
		return protocol.Outcome{}, activity.ErrResultPending
	}
	return protocol.Outcome{Ending: cmp.Or(p.ending, protocol.Finished), Emitted: len(p.items)}, nil
}

func (w *world) lastItems(cursor activities.Cursor) (batch activities.Batch, _ error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for batch.Next = cursor.After; batch.Next < int64(len(w.fates)); batch.Next++ {
		if !w.started[batch.Next] {
			batch.Tickets = append(batch.Tickets, runs.Ticket{ID: batch.Next, Attempt: 1})
		}
	}
	return batch, nil
}

func (w *world) nextItems(cursor activities.Cursor) (activities.Batch, error) {
	if batch, _ := w.lastItems(cursor); len(batch.Tickets) > 0 {
		return batch, nil
	}
	return activities.Batch{}, temporal.NewApplicationError("nothing yet", "")
}

func (w *world) review(round source.Round) (activities.Review, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	review := activities.Review{Tally: w.standing.Tally}
	for i, number := range w.rounds {
		if number == round.Number {
			review.Fresh++
			review.Expired += strings.Count(string(w.fates[i]), "e")
		}
	}
	return review, nil
}

func (w *world) item(ctx workflow.Context, ticket runs.Ticket) (model.ItemStatus, error) {
	w.mu.Lock()
	w.started[ticket.ID] = true
	w.inFlight++
	w.busiest = max(w.busiest, w.inFlight)
	w.mu.Unlock()
	if err := workflow.Sleep(ctx, 10*time.Second); err != nil {
		return "", err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.inFlight--
	switch w.fates[ticket.ID] {
	case 'i':
		w.standing.Imported++
		return model.ItemStatusImported, nil
	case 'd':
		w.standing.Duplicates++
		return model.ItemStatusDuplicate, nil
	case '!':
		return "", errors.New("terminated")
	}
	w.standing.Failed++
	return model.ItemStatusFailed, nil
}

func TestHowARunEnds(t *testing.T) {
	t.Parallel()
	crash, timeout := play{ending: protocol.Failed}, play{ending: protocol.TimedOut}
	for name, c := range map[string]struct {
		plays    []play
		want     model.StopReason
		budgets  []int
		imported int
	}{
		"copies call for a larger budget":        {[]play{{items: "iddf"}, {items: "diiiiiii"}}, "target_met", []int{4, 8}, 3},
		"ending under budget is exhaustion":      {[]play{{items: "id"}}, "source_exhausted", []int{4}, 1},
		"a full round of duplicates is not":      {[]play{{items: "dddd"}, {items: "i"}}, "source_exhausted", []int{4, 8}, 1},
		"printing nothing new is":                {[]play{{items: "dddd"}, {ending: protocol.OverBudget}}, "source_exhausted", []int{4, 8}, 0},
		"an expired link gets an extra round":    {[]play{{items: "ie"}, {}}, "source_exhausted", []int{4, 8}, 1},
		"rounds run out":                         {[]play{{items: "dddd"}, {items: "dddddddd"}, {items: "d", ending: protocol.OverBudget}}, "round_limit", []int{4, 8, 16}, 0},
		"three crashes in a row":                 {[]play{crash}, "script_failed", []int{4, 4, 4}, 0},
		"a new item forgives earlier crashes":    {[]play{crash, crash, {items: "i", ending: protocol.Failed}, crash}, "script_failed", []int{4, 4, 4, 4, 4, 4}, 1},
		"items before a crash count":             {[]play{{items: "iii", ending: protocol.Failed}}, "target_met", []int{4}, 3},
		"a crash at the budget ends the round":   {[]play{{items: "dddd", ending: protocol.Failed}, {}}, "source_exhausted", []int{4, 8}, 0},
		"a timeout with new items gets a round":  {[]play{{items: "i", ending: protocol.TimedOut}, timeout}, "script_timeout", []int{4, 8}, 1},
		"a terminated item does not end the run": {[]play{{items: "!iii"}}, "target_met", []int{4}, 3},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(3, 4, c.plays...)
			status := w.crawl(t)
			assert.Equal(t, c.want, status.StopReason)
			assert.Equal(t, c.budgets, w.budgets)
			assert.Equal(t, c.imported, w.standing.Imported)
		})
	}
}

func TestItemsAreImportedWhileTheScriptRunsAndNeverBeyondTheTarget(t *testing.T) {
	t.Parallel()
	w := newWorld(10, 100, play{items: strings.Repeat("idi", 20), hangs: true})
	assert.Equal(t, model.StopReasonTargetMet, w.crawl(t).StopReason)
	assert.Equal(t, 10, w.standing.Imported)
	assert.Len(t, w.started, 15, "nothing is downloaded that could not be kept")
	assert.Equal(t, window, w.busiest)
}

func TestAPausedRunStartsNothingUntilResumed(t *testing.T) {
	t.Parallel()
	w := newWorld(20, 100, play{items: strings.Repeat("i", 20)})
	w.RegisterDelayedCallback(func() { w.SignalWorkflow(PauseSignal, true) }, 8*time.Second)
	w.RegisterDelayedCallback(func() {
		answer, err := w.QueryWorkflow(StatusQuery)
		require.NoError(t, err)
		var status CrawlStatus
		require.NoError(t, answer.Get(&status))
		assert.True(t, status.Paused)
		assert.Equal(t, [2]int{window, 0}, [2]int{status.Imported, status.InFlight})
		w.SignalWorkflow(PauseSignal, false)
	}, time.Hour)
	assert.Equal(t, 20, w.crawl(t).Imported)
}

func TestACancelledRunIsRecordedAsSuch(t *testing.T) {
	t.Parallel()
	w := newWorld(20, 100, play{items: "iii", hangs: true})
	w.RegisterDelayedCallback(w.CancelWorkflow, 8*time.Second)
	w.ExecuteWorkflow(CrawlWorkflow, CrawlInput{RunID: "run"})
	assert.True(t, temporal.IsCanceledError(w.GetWorkflowError()))
	assert.Equal(t, model.StopReasonCancelled, w.ending.Reason)
}

func TestALongHistoryContinuesAsNewOnceItsItemsHaveSettled(t *testing.T) {
	t.Parallel()
	w := newWorld(20, 100, play{items: strings.Repeat("i", 20), hangs: true})
	w.RegisterDelayedCallback(func() { w.SetCurrentHistoryLength(historyLimit + 1) }, 8*time.Second)
	w.ExecuteWorkflow(CrawlWorkflow, CrawlInput{RunID: "run"})
	assert.True(t, workflow.IsContinueAsNewError(w.GetWorkflowError()))
	assert.Equal(t, [2]int{window, 0}, [2]int{w.standing.Imported, w.inFlight})
	assert.Empty(t, w.ending.Reason)
}
