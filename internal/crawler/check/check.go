// Package check gives a crawler a dry run: it takes the first few items, tries
// their links, and reports each problem with its fix. It stores nothing.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/media"
	"github.com/reelin-dev/reelin/internal/model"
)

// Defaults of [Options].
const (
	DefaultItems   = 5
	DefaultTimeout = 2 * time.Minute
)

// Options configures a dry run.
type Options struct {
	// Round runs the crawler once. The sink ends it with an error when it has
	// enough items. [Script] needs none.
	Round func(context.Context, protocol.Sink) (protocol.Outcome, error)
	// Name and Protocol are copied to the report. [Script] finds them itself.
	Name, Protocol string

	// FixFailure and FixEmpty replace the advice, meant for a script, on a
	// crawler that failed and on one that found nothing.
	FixFailure, FixEmpty string
	// FixItem replaces the advice on each item that gives no video.
	FixItem string
	// Client tries the items' links and Media their local files. Where one is
	// nil, such items pass untried.
	Client *httpx.Client
	Media  *media.Tools

	// Items is how many items to ask for; 0 means DefaultItems.
	Items int
	// Timeout bounds the crawler's run; 0 means DefaultTimeout.
	Timeout time.Duration
}

func (o Options) withDefaults() Options {
	o.Items = cmp.Or(o.Items, DefaultItems)
	o.Timeout = cmp.Or(o.Timeout, DefaultTimeout)
	return o
}

// Run checks any kind of crawler. What is wrong with the crawler is in the
// report; an error means that the check itself could not be done.
func Run(ctx context.Context, opts Options) (model.CheckReport, error) {
	t := newTrial(opts.withDefaults())
	t.onFull = func() error { return errEnough }
	if err := t.run(ctx, opts.Round); err != nil {
		return model.CheckReport{}, err
	}
	return t.report(), nil
}

var (
	errEnough  = errors.New("the check has enough items")
	errTimeout = errors.New("the check's time is up")
)

// run takes one round's items and tries them.
func (t *trial) run(ctx context.Context, round func(context.Context, protocol.Sink) (protocol.Outcome, error)) error {
	// Links are tried as they come, since they may expire, and outlive the round.
	tryCtx, stopTrying := context.WithCancel(ctx)
	defer stopTrying()
	t.try = func(e *entry) { t.tries.Go(func() error { return t.tryItem(tryCtx, e) }) }
	roundCtx, cancel := context.WithTimeoutCause(ctx, t.opts.Timeout, errTimeout)
	defer cancel()

	outcome, err := round(roundCtx, t)
	timedOut := err != nil && errors.Is(context.Cause(roundCtx), errTimeout)
	if timedOut || errors.Is(err, errEnough) {
		err = nil
	}
	if err != nil {
		stopTrying()
	}
	if err := cmp.Or(err, t.tries.Wait(), ctx.Err()); err != nil {
		return err
	}

	t.judgeEnding(outcome, timedOut)
	t.judgeLinks()
	return nil
}

func (t *trial) judgeEnding(outcome protocol.Outcome, timedOut bool) {
	const fixSlow = "Yield each item as soon as it is found rather than after the whole listing, and give every request a timeout."
	switch {
	case outcome.Ending == protocol.Failed:
		t.problem(model.SeverityError, 0, outcome.Error, cmp.Or(t.opts.FixFailure, "Fix the cause named above. A crawler that has merely run out of videos must end without error."))
	case outcome.Ending == protocol.GaveUp:
		t.problem(model.SeverityError, 0, outcome.Error, "Fix the cause named above. If the site wants you to sign in, give the crawler what that takes.")
	case outcome.Ending == protocol.TimedOut:
		t.problem(model.SeverityError, 0, outcome.Error, fixSlow+" Report progress at least once a minute.")
	case timedOut && t.finds == 0:
		t.problem(model.SeverityError, 0, fmt.Sprintf("the crawler found no item within %s", t.opts.Timeout), cmp.Or(t.opts.FixEmpty, fixSlow))
	case timedOut:
		t.problem(model.SeverityWarning, 0, fmt.Sprintf("the crawler was still running after %s, so its end was not checked", t.opts.Timeout), fixSlow)
	case t.finds == 0:
		t.problem(model.SeverityError, 0, "the crawler found no item", cmp.Or(t.opts.FixEmpty,
			"Check the start URL and the selectors against the page's source, not against what a browser shows. "+
				"If JavaScript builds the listing, use the JSON request that the page makes."))
	}
}
