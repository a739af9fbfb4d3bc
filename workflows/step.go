package workflows

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/reelin-dev/reelin/activities"
	"github.com/reelin-dev/reelin/internal/config/taskqueue"
	"github.com/reelin-dev/reelin/internal/fault"
)

const (
	// TaskTimeout is how long a killed worker's workflow tasks stay lost.
	TaskTimeout = 6 * time.Second
	// unlimited stands in where Temporal requires a timeout. The steps have
	// their own limits, and heartbeats detect a dead worker.
	unlimited = 365 * 24 * time.Hour
	// historyLimit leaves room for the work in flight to finish well below
	// the 10,240 events at which Temporal starts to warn.
	historyLimit = 7000

	// Each wait for the same reason is at least delayStep longer than the last,
	// up to maxDelay. That makes defaultTries about a day.
	delayStep    = 250 * time.Millisecond
	maxDelay     = 30 * time.Second
	defaultTries = 3000
)

// step is an activity, where it runs, and what the Web UI calls it.
type step struct {
	activity any
	queue    string
	summary  string
	// awaitCancel makes a cancelled step return only once the activity has stopped.
	awaitCancel bool
}

// record returns a step that only reads or writes the database.
func record(activity any, summary string) step {
	return step{activity: activity, queue: taskqueue.Workflows, summary: summary}
}

// untilServiceIsBack is the retry policy of every step. Only an outage, a lost
// worker or a wait for a turn comes to it: all other failures are marked as not retryable.
func untilServiceIsBack() *temporal.RetryPolicy {
	return &temporal.RetryPolicy{InitialInterval: 500 * time.Millisecond, MaximumInterval: 5 * time.Second}
}

func (s step) options() workflow.ActivityOptions {
	return workflow.ActivityOptions{
		TaskQueue:           s.queue,
		Summary:             s.summary,
		StartToCloseTimeout: unlimited,
		HeartbeatTimeout:    activities.HeartbeatTimeout,
		WaitForCancellation: s.awaitCancel,
		RetryPolicy:         untilServiceIsBack(),
	}
}

// try executes the step until it succeeds, fails for good or asks for a wait.
func (s step) try(ctx workflow.Context, input, result any) error {
	ctx = workflow.WithActivityOptions(ctx, s.options())
	return workflow.ExecuteActivity(ctx, s.activity, input).Get(ctx, result)
}

// run executes the step, and sleeps through the waits that it asks for.
func (s step) run(ctx workflow.Context, input, result any) error {
	return withWaits(ctx, func() error { return s.try(ctx, input, result) })
}

func withWaits(ctx workflow.Context, try func() error) error {
	tries := Tries{}
	for {
		err := try()
		wait, ok := activities.AsWait(err)
		if !ok {
			return err
		}
		delay, err := tries.count(wait)
		if err != nil {
			return err
		}
		if err := sleep(ctx, delay, wait.Cause); err != nil {
			return err
		}
	}
}

// Tries counts the tries of one piece of work that have ended in a wait, by the
// wait's reason.
type Tries map[fault.Reason]TryCount

// TryCount counts the tries since the work last got further than before.
type TryCount struct {
	Count    int   `json:"count"`
	Progress int64 `json:"progress,omitempty"`
}

// count counts a try, and returns the delay before the next. When there is to
// be no next, it returns the work's final failure.
func (t Tries) count(wait activities.Wait) (time.Duration, error) {
	tries := t[wait.Reason]
	if wait.Progress > tries.Progress {
		tries = TryCount{Progress: wait.Progress}
	}
	tries.Count++
	t[wait.Reason] = tries
	if tries.Count >= cmp.Or(wait.Tries, defaultTries) {
		message := fmt.Sprintf("gave up after %d tries: %s", tries.Count, wait.Cause)
		return 0, temporal.NewNonRetryableApplicationError(message, string(cmp.Or(wait.Reason, fault.InternalError)), nil)
	}
	asked := time.Duration(wait.Seconds * float64(time.Second))
	return max(asked, min(time.Duration(tries.Count)*delayStep, maxDelay)), nil
}

// sleep is a timer that says why in the Web UI.
func sleep(ctx workflow.Context, delay time.Duration, cause string) error {
	return workflow.NewTimerWithOptions(ctx, delay, workflow.TimerOptions{Summary: Summary(cause)}).Get(ctx, nil)
}

// causeOf returns an activity's or a child's own failure, without Temporal's
// wrapping, so that a workflow which fails with it has its type.
func causeOf(err error) error {
	if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		return failure
	}
	return err
}

// messageOf returns a failure as a sentence for a person.
func messageOf(err error) string {
	if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		return failure.Message()
	}
	return err.Error()
}

// historyIsLong also heeds the server, whose limits may be lower than ours.
func historyIsLong(ctx workflow.Context) bool {
	info := workflow.GetInfo(ctx)
	return info.GetCurrentHistoryLength() > historyLimit || info.GetContinueAsNewSuggested()
}
