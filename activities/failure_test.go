package activities_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"

	"github.com/reelin-dev/reelin/activities"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/problem"
)

// newEnvironment runs activities as a worker does.
func newEnvironment() *testsuite.TestActivityEnvironment {
	quiet := slog.New(slog.DiscardHandler)
	suite := &testsuite.WorkflowTestSuite{}
	suite.SetLogger(quiet)
	env := suite.NewTestActivityEnvironment()
	env.SetWorkerOptions(worker.Options{Interceptors: []interceptor.WorkerInterceptor{activities.Interceptor(quiet)}})
	return env
}

func asFailure(t *testing.T, err error) (failure *temporal.ApplicationError) {
	t.Helper()
	require.ErrorAs(t, err, &failure)
	return failure
}

func failureOf(t *testing.T, env *testsuite.TestActivityEnvironment, fn func(context.Context) error) *temporal.ApplicationError {
	t.Helper()
	env.RegisterActivityWithOptions(fn, activity.RegisterOptions{Name: "Step"})
	_, err := env.ExecuteActivity("Step")
	return asFailure(t, err)
}

func TestWhatFollowsAnError(t *testing.T) {
	t.Parallel()
	pause := &fault.Wait{Cause: "a pause", For: time.Minute, Tries: 3, Reason: fault.HTTPError, Host: "site", Progress: 7}
	for name, c := range map[string]struct {
		err  error
		want string
		// tries is that of a wait.
		tries int
	}{
		"a fault is permanent":               {fault.New(fault.StoreError, "413"), "store_error", 0},
		"so is a refusal":                    {problem.NotFound("crawler", "birds"), "refused", 0},
		"and a value that Postgres refuses":  {&pgconn.PgError{Code: "22P05"}, "internal_error", 0},
		"a store that is down is retried":    {fault.NewOutage("the store is down"), "outage", 0},
		"so is a database that restarts":     {&pgconn.PgError{Code: "57P01"}, "outage", 0},
		"and work that waits for its turn":   {&fault.Wait{Cause: "a queue", ForTurn: true}, "turn", 0},
		"a wait keeps its terms":             {pause, "wait", 3},
		"a full disk waits for long":         {&os.PathError{Op: "write", Err: syscall.ENOSPC}, "wait", 180},
		"an unknown error has a few tries":   {errors.New("odd"), "wait", 6},
		"so has an unknown one of Postgres":  {&pgconn.PgError{Code: "23505"}, "wait", 6},
		"and a context of the step's making": {context.DeadlineExceeded, "wait", 6},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			failure := failureOf(t, newEnvironment(), func(context.Context) error { return fmt.Errorf("do a thing: %w", c.err) })
			assert.Equal(t, c.want, failure.Type())
			assert.Equal(t, c.want == "outage" || c.want == "turn", !failure.NonRetryable(), "whether Temporal itself retries")
			assert.Contains(t, failure.Message(), c.err.Error())
			wait, _ := activities.AsWait(failure)
			assert.Equal(t, c.tries, wait.Tries)
		})
	}
}

func TestNoLinkEntersAHistory(t *testing.T) {
	t.Parallel()
	failure := failureOf(t, newEnvironment(), func(context.Context) error {
		return errors.New(`Get "HTTPS://me:word@cdn.example:8443/token/abc/v.mp4?sig=1": refused, as was http://other.example?key=1`)
	})
	assert.Equal(t, `Get "cdn.example:8443": refused, as was other.example`, failure.Message())
}

func TestAPanicIsPermanent(t *testing.T) {
	t.Parallel()
	failure := failureOf(t, newEnvironment(), func(context.Context) error { panic("oops") })
	assert.True(t, failure.NonRetryable())
	assert.Contains(t, failure.Message(), "oops")
}

func TestAWorkerThatStopsCostsNoTry(t *testing.T) {
	t.Parallel()
	env, stopping := newEnvironment(), make(chan struct{})
	env.SetWorkerStopChannel(stopping)
	failure := failureOf(t, env, func(ctx context.Context) error {
		close(stopping)
		<-ctx.Done()
		return fault.New(fault.MediaError, "ffmpeg was interrupted")
	})
	assert.False(t, failure.NonRetryable())
}
