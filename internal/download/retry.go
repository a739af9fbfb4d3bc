package download

import (
	"context"
	"errors"
	"time"

	"github.com/reelin-dev/reelin/internal/httpx"
)

// A resource is given up when failures in a row have cost a job's patience:
// after five ordinary ones, three timeouts or ten short Retry-Afters.
const (
	fullPatience = 10

	costRetryAfter = 1
	costFailure    = 2
	costTimeout    = 4

	firstBackoff = 400 * time.Millisecond

	// shortPause is the longest Retry-After that Fetch sits out. A longer one
	// is returned as a wait, which may come pauseTries times without progress.
	shortPause = 2 * time.Second
	pauseTries = 10
)

// passingError wraps a fault that another attempt may not meet.
type passingError struct {
	error
	cost int
}

func (e *passingError) Unwrap() error { return e.error }

func passing(err error) error { return &passingError{error: err, cost: costFailure} }

// persist calls attempt until it succeeds, fails for good or wears out the
// job's patience. An attempt that takes reached past its earlier best restores
// the patience. reached may be nil.
func (j *job) persist(ctx context.Context, reached func() int64, attempt func() error) error {
	var spent, failures int
	var best int64
	if reached != nil {
		best = reached()
	}
	for {
		err := attempt()
		if err == nil {
			return nil
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		p, ok := errors.AsType[*passingError](err)
		if !ok {
			return err
		}
		wait := j.backoff / 32
		if reached != nil && reached() > best {
			best, spent, failures = reached(), 0, 0
		} else {
			if spent += p.cost; spent >= j.patience {
				return p.error
			}
			if p.cost != costRetryAfter { // the host's pause is wait enough
				failures++
			}
			wait = httpx.Backoff(j.backoff, failures)
		}
		if err := httpx.Sleep(ctx, wait); err != nil {
			return err
		}
	}
}
