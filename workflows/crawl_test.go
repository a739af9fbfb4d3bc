package workflows

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/workflows/contract"
)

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
			err := w.execute()
			assert.Equal(t, c.want, w.ending.StopReason)
			assert.Equal(t, c.budgets, w.budgets)
			assert.Equal(t, c.imported, w.run.Imported)
			if strings.HasPrefix(string(c.want), "script_") {
				assert.Equal(t, string(c.want), failureType(t, err))
			} else {
				assert.NoError(t, err)
			}
		})
	}
}

func failureType(t *testing.T, err error) string {
	t.Helper()
	var failure *temporal.ApplicationError
	require.ErrorAs(t, err, &failure)
	return failure.Type()
}

func TestItemsAreImportedWhileTheScriptRunsAndNeverBeyondTheTarget(t *testing.T) {
	t.Parallel()
	w := newWorld(10, 100, play{items: strings.Repeat("idi", 20), hangs: true})
	want := contract.CrawlResult{RunID: "run", Counts: contract.Counts{Imported: 10, Duplicates: 5}, StopReason: "target_met"}
	assert.Equal(t, want, w.crawl(t))
	assert.Equal(t, 15, w.tried(), "nothing is downloaded that could not be kept")
	assert.Equal(t, minWindow, w.busiest)
}

func TestTheWindowGrowsWithTheWorkers(t *testing.T) {
	t.Parallel()
	w := newWorld(100, 100, play{items: strings.Repeat("i", 30)})
	w.capacity = 24
	w.crawl(t)
	assert.Equal(t, 24, w.busiest)
}

func TestAPausedRunStartsNothingUntilResumed(t *testing.T) {
	t.Parallel()
	w := newWorld(20, 100, play{items: strings.Repeat("i", 20)})
	w.updateAt(t, 8*time.Second, contract.PauseUpdate)
	w.RegisterDelayedCallback(func() {
		status := w.status(t)
		assert.True(t, status.Paused && w.run.Paused, "in the workflow and in the database")
		assert.Equal(t, [2]int{minWindow, 0}, [2]int{status.Imported, status.InFlight})
	}, time.Hour)
	w.updateAt(t, 2*time.Hour, contract.ResumeUpdate)
	assert.Equal(t, 20, w.crawl(t).Imported)
	assert.False(t, w.run.Paused)
}

func TestACancelledRunIsRecordedAsSuch(t *testing.T) {
	t.Parallel()
	w := newWorld(20, 100, play{items: "iii", hangs: true})
	w.RegisterDelayedCallback(w.CancelWorkflow, 8*time.Second)
	assert.True(t, temporal.IsCanceledError(w.execute()))
	assert.Equal(t, model.StopReasonCancelled, w.ending.StopReason)
}

// continueAsNew runs the execution that the last one has asked for.
func (w *world) continueAsNew(t *testing.T) {
	t.Helper()
	var next *workflow.ContinueAsNewError
	require.ErrorAs(t, w.GetWorkflowError(), &next)
	var in contract.CrawlInput
	var checkpoint *Checkpoint
	require.NoError(t, converter.GetDefaultDataConverter().FromPayloads(next.Input, &in, &checkpoint))
	now := w.Now()
	w.restart()
	w.SetStartTime(now)
	w.ExecuteWorkflow(contract.CrawlWorkflow, in, checkpoint)
}

func TestALongHistoryContinuesAsNewOnceItsItemsHaveEnded(t *testing.T) {
	t.Parallel()
	w := newWorld(20, 100, play{items: strings.Repeat("i", 20), hangs: true})
	w.RegisterDelayedCallback(func() { w.SetCurrentHistoryLength(historyLimit + 1) }, 8*time.Second)
	assert.True(t, workflow.IsContinueAsNewError(w.execute()))
	assert.Equal(t, [2]int{minWindow, 0}, [2]int{w.run.Imported, w.inFlight})
	assert.Empty(t, w.ending.StopReason)

	w.continueAsNew(t)
	assert.Equal(t, model.StopReasonTargetMet, w.ending.StopReason)
	assert.Equal(t, 20, w.run.Imported)
}

func TestItemsThatAResetLeftRunningAreTakenUpAgain(t *testing.T) {
	t.Parallel()
	w := newWorld(5, 100, play{items: "i"})
	w.items = []*worldItem{{fate: 'i', round: 1, status: model.ItemStatusRunning}}
	assert.Equal(t, 2, w.crawl(t).Imported)
}

func TestSummariesAreTextThatFitsTheServersLimit(t *testing.T) {
	t.Parallel()
	assert.Equal(t, `\[a\](b) \<i\> c`, Summary("[a](b) <i>\nc"))
	assert.Equal(t, "Wren_song [live] | #2", Summary("Wren_song [live] | #2"))
	for _, letter := range []string{"a", "<", `"`, `\`, "鳥", "\u2028"} {
		payload, err := converter.GetDefaultDataConverter().ToPayload(Summary(strings.Repeat(letter, 1000)))
		require.NoError(t, err)
		assert.Less(t, payload.Size(), 400, "%q", letter)
	}
}
