package activities

import (
	"context"
	"log/slog"
	"runtime/debug"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/interceptor"

	"github.com/reelin-dev/reelin/internal/fault"
)

const (
	// HeartbeatEvery is the period of every activity's heartbeats. Their answers
	// are how a cancellation arrives.
	HeartbeatEvery = 3 * time.Second
	// HeartbeatTimeout is how long a killed worker's activities stay lost.
	HeartbeatTimeout = 8 * time.Second
)

// Interceptor wraps every activity of a worker: it sends the heartbeats, and
// turns an error into the failure that its type calls for. See [failure].
func Interceptor(log *slog.Logger) interceptor.WorkerInterceptor { return &workerInterceptor{log: log} }

type workerInterceptor struct {
	interceptor.WorkerInterceptorBase
	log *slog.Logger
}

func (w *workerInterceptor) InterceptActivity(_ context.Context, next interceptor.ActivityInboundInterceptor) interceptor.ActivityInboundInterceptor {
	wrapper := &activityInterceptor{log: w.log}
	wrapper.Next = next
	return wrapper
}

type activityInterceptor struct {
	interceptor.ActivityInboundInterceptorBase
	log *slog.Logger
}

func (a *activityInterceptor) ExecuteActivity(ctx context.Context, in *interceptor.ExecuteActivityInput) (any, error) {
	ctx, stop := startHeartbeats(ctx)
	defer stop()
	result, err := a.execute(ctx, in)
	if err == nil {
		return result, nil
	}
	if ctx.Err() != nil {
		// Cancelled, or the worker is stopping. Neither costs the work a try.
		return nil, ctx.Err()
	}
	a.logFailure(activity.GetInfo(ctx), err)
	return nil, failure(err)
}

// execute makes a panic permanent. Temporal would retry it without end.
func (a *activityInterceptor) execute(ctx context.Context, in *interceptor.ExecuteActivityInput) (result any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			a.log.Error("an activity panicked", "panic", cause, "stack", string(debug.Stack()))
			err = fault.New(fault.InternalError, "reelin has a bug: %v", cause)
		}
	}()
	return a.Next.ExecuteActivity(ctx, in)
}

// logFailure logs what nobody planned for. Of an outage it logs attempts 1, 2,
// 4, 8 and so on, so that a long one does not flood the log.
func (a *activityInterceptor) logFailure(info activity.Info, err error) {
	powerOfTwo := info.Attempt&(info.Attempt-1) == 0
	if isUnknown(err) || isOutage(err) && powerOfTwo {
		a.log.Warn("a step failed and will be tried again",
			"step", info.ActivityType.Name, "workflow", info.WorkflowExecution.ID, "error", err)
	}
}

type detailsKey struct{}

// setHeartbeatDetails sets what the activity's next heartbeats carry.
func setHeartbeatDetails(ctx context.Context, details ...any) {
	if latest, ok := ctx.Value(detailsKey{}).(*atomic.Value); ok {
		latest.Store(details)
	}
}

// startHeartbeats sends heartbeats until stop is called. They come from a
// ticker, not from progress, so that a timeout of seconds can mean a dead
// worker and nothing else.
//
// The returned context also ends when the worker is asked to stop, which hands
// the activity back to Temporal without waiting for the timeout. Heartbeats
// outlast it, so that an activity has time to wind down.
func startHeartbeats(ctx context.Context) (_ context.Context, stop func()) {
	beating, stopBeating := context.WithCancel(context.WithoutCancel(ctx))
	var latest atomic.Value
	ctx, cancel := context.WithCancel(context.WithValue(ctx, detailsKey{}, &latest))
	go func() {
		ticker := time.NewTicker(HeartbeatEvery)
		defer ticker.Stop()
		workerStopping := activity.GetWorkerStopChannel(ctx)
		for {
			select {
			case <-ticker.C:
				details, _ := latest.Load().([]any)
				activity.RecordHeartbeat(beating, details...)
			case <-workerStopping:
				cancel()
				workerStopping = nil
			case <-beating.Done():
				return
			}
		}
	}()
	return ctx, func() {
		cancel()
		stopBeating()
	}
}
