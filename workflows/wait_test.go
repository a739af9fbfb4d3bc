package workflows

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/workflow"

	"github.com/reelin-dev/reelin/activities"
	"github.com/reelin-dev/reelin/internal/config/taskqueue"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/workflows/contract"
)

var hostPause = activities.Wait{Cause: "site asked for a pause", Seconds: 600, Tries: 3, Reason: fault.HTTPError, Host: "site"}

// withWaitingItems adds the fates p, which waits once, and w, which always does.
func withWaitingItems(w *world) *world {
	w.waits = map[byte]func(int) *activities.Wait{
		'w': func(int) *activities.Wait { return &hostPause },
		'p': func(try int) *activities.Wait {
			if try == 1 {
				return &hostPause
			}
			return nil
		},
	}
	return w
}

func TestItemsThatWaitLetOthersGoAhead(t *testing.T) {
	t.Parallel()
	w := withWaitingItems(newWorld(100, 100, play{items: strings.Repeat("p", 3*minWindow) + "ii"}))
	w.RegisterDelayedCallback(func() {
		status := w.status(t)
		assert.Equal(t, [3]int{2, 0, 3 * minWindow}, [3]int{status.Imported, status.InFlight, status.Waiting})
	}, 5*time.Minute)
	assert.Equal(t, 3*minWindow+2, w.crawl(t).Imported)
}

func TestAnItemThatWaitsHoldsNoPartOfTheTarget(t *testing.T) {
	t.Parallel()
	w := withWaitingItems(newWorld(1, 100, play{items: "pii"}))
	start := w.Now()
	assert.Equal(t, 1, w.crawl(t).Imported)
	assert.Less(t, w.Now().Sub(start), time.Minute)
	assert.Equal(t, 2, w.tried())
}

func TestAWaitEndsInTheItemsFailureWithItsCause(t *testing.T) {
	t.Parallel()
	w := withWaitingItems(newWorld(5, 100, play{items: "wi"}))
	assert.Equal(t, contract.Counts{Imported: 1, Failed: 1}, w.crawl(t).Counts)
	item := w.items[0]
	assert.Equal(t, hostPause.Tries, item.tries)
	assert.Equal(t, fault.HTTPError, item.failure.Reason)
	assert.Equal(t, "gave up after 3 tries: site asked for a pause", item.failure.Message)
}

func TestProgressRestoresAnItemsTries(t *testing.T) {
	t.Parallel()
	w := newWorld(5, 100, play{items: "s"})
	w.waits = map[byte]func(int) *activities.Wait{'s': func(try int) *activities.Wait {
		wait := hostPause
		wait.Progress = int64(min(try, 5))
		return &wait
	}}
	w.crawl(t)
	assert.Equal(t, 4+hostPause.Tries, w.items[0].tries)
}

func TestAWaitWithNoLimitOfItsOwnLastsAboutADay(t *testing.T) {
	t.Parallel()
	var waited time.Duration
	tries := Tries{}
	for {
		delay, err := tries.count(activities.Wait{Cause: "a rival"})
		if err != nil {
			assert.Equal(t, string(fault.InternalError), failureType(t, err))
			break
		}
		waited += delay
	}
	assert.InDelta(t, 24, waited.Hours(), 1)
}

func TestWaitingItemsOutliveALongHistory(t *testing.T) {
	t.Parallel()
	w := withWaitingItems(newWorld(5, 100, play{items: "w"}))
	w.RegisterDelayedCallback(func() { w.SetCurrentHistoryLength(historyLimit + 1) }, time.Minute)
	require.True(t, workflow.IsContinueAsNewError(w.execute()))
	w.continueAsNew(t)
	assert.Equal(t, model.StopReasonSourceExhausted, w.ending.StopReason)
	assert.Equal(t, hostPause.Tries, w.items[0].tries, "its tries are still counted")
	assert.Len(t, w.budgets, 1, "a crawler that has ended is not run again")
}

func TestAPausedRunsWaitingItemsHoldNothing(t *testing.T) {
	t.Parallel()
	w := withWaitingItems(newWorld(5, 100, play{items: "p"}))
	w.updateAt(t, time.Minute, contract.PauseUpdate)
	w.RegisterDelayedCallback(func() { assert.Equal(t, model.ItemStatusPending, w.items[0].status) }, time.Hour)
	w.updateAt(t, 2*time.Hour, contract.ResumeUpdate)
	assert.Equal(t, 1, w.crawl(t).Imported)
}

func TestARunCanBeCancelledWhileItsItemsWait(t *testing.T) {
	t.Parallel()
	w := withWaitingItems(newWorld(5, 100, play{items: "ww"}))
	w.RegisterDelayedCallback(w.CancelWorkflow, time.Minute)
	assert.True(t, temporal.IsCanceledError(w.execute()))
	assert.Equal(t, model.StopReasonCancelled, w.ending.StopReason)
}

func TestACrawlerThatCannotBeRunFailsTheRunWithTheCause(t *testing.T) {
	t.Parallel()
	w := newWorld(5, 100, play{err: waitFailure(activities.Wait{Cause: "no such folder", Tries: 4})})
	assert.Equal(t, "internal_error", failureType(t, w.execute()))
	assert.Len(t, w.budgets, 4)
	assert.Equal(t, "gave up after 4 tries: no such folder", w.ending.Error)
}

func TestAStorageJobThatCannotGoOnFailsWithTheCause(t *testing.T) {
	t.Parallel()
	env := new(testsuite.WorkflowTestSuite).NewTestWorkflowEnvironment()
	var failed activities.FailInput
	env.RegisterActivityWithOptions(func(string) (bool, error) {
		return false, waitFailure(activities.Wait{Cause: "odd", Tries: 2})
	}, activity.RegisterOptions{Name: "AdvanceJob"})
	env.RegisterActivityWithOptions(func(in activities.FailInput) error {
		failed = in
		return nil
	}, activity.RegisterOptions{Name: "FailJob"})
	env.ExecuteWorkflow(StorageWorkflow, "job")
	assert.Error(t, env.GetWorkflowError())
	assert.Equal(t, activities.FailInput{ID: "job", Cause: "gave up after 2 tries: odd"}, failed)
}

func TestAStorageJobsRepairsRunWhereFFmpegIsLimited(t *testing.T) {
	t.Parallel()
	env := new(testsuite.WorkflowTestSuite).NewTestWorkflowEnvironment()
	var repairedOn []string
	env.RegisterActivityWithOptions(func(string) (bool, error) {
		if len(repairedOn) == 0 {
			return false, temporal.NewNonRetryableApplicationError("", activities.RepairsFailure, nil)
		}
		return true, nil
	}, activity.RegisterOptions{Name: "AdvanceJob"})
	env.RegisterActivityWithOptions(func(ctx context.Context, _ string) error {
		repairedOn = append(repairedOn, activity.GetInfo(ctx).TaskQueue)
		return nil
	}, activity.RegisterOptions{Name: "RepairFiles"})
	env.ExecuteWorkflow(StorageWorkflow, "job")
	assert.NoError(t, env.GetWorkflowError())
	assert.Equal(t, []string{taskqueue.Media}, repairedOn)
}
