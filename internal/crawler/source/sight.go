package source

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"sync/atomic"
	"time"

	"github.com/reelin-dev/reelin/internal/crawler/health"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
)

// probeTimeout is the longest that a probe may add to a run.
const probeTimeout = time.Minute

var errFound = errors.New("the probe has found an item")

// noteSight records what a crawler can see, if its run has ended up with no item
// to be judged by. Every [Crawler] calls it at the end of Play. look may make a
// [probe]; hasSeen tells it whether an empty seen list would change anything.
func (r *Runner) noteSight(ctx context.Context, j job, outcome protocol.Outcome, look func(hasSeen bool) health.Sight) error {
	if outcome.Ending != protocol.Finished || outcome.Emitted > 0 {
		return nil
	}
	run, err := r.Ledger.Record(ctx, j.RunID)
	if err != nil {
		return err
	}
	// A run's clock moves with each of its items.
	if run.Clock > 0 {
		return nil
	}
	q := dbgen.New(r.Pool)
	sight := health.MayBeEmpty
	if !j.Settings.MayBeEmpty {
		hasSeen, err := q.HasSeen(ctx, j.CrawlerID)
		if err != nil {
			return fmt.Errorf("look at the seen list of %s: %w", j.CrawlerID, err)
		}
		sight = look(hasSeen)
	}
	if err := q.SetRunSight(ctx, string(sight), j.RunID); err != nil {
		return fmt.Errorf("record what the crawler of run %s can see: %w", j.RunID, err)
	}
	return nil
}

// noteRefusal records why a site has ended a run, where the crawler's health can tell of it.
func (r *Runner) noteRefusal(ctx context.Context, j job, reason fault.Reason) error {
	sight := map[fault.Reason]health.Sight{
		fault.SignInNeeded: health.SignIn, fault.RateLimited: health.RateLimited,
		fault.Private: health.Withheld, fault.NotFound: health.Withheld, fault.GeoBlocked: health.Withheld,
	}[reason]
	if err := dbgen.New(r.Pool).SetRunSight(ctx, string(sight), j.RunID); err != nil {
		return fmt.Errorf("record why the crawler of run %s stopped: %w", j.RunID, err)
	}
	return nil
}

// probe has play look for one item with an empty seen list, and stores nothing.
// It returns Sees, Nothing, ProbeFailed or Unsure, and says which in log.
func probe(ctx context.Context, log protocol.Sink, play func(context.Context, protocol.Sink) (protocol.Outcome, error)) health.Sight {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	sink := &errorWatch{Sink: firstItem{}}
	outcome, err := play(ctx, sink)
	sight, result := health.Nothing, "it found none"
	switch {
	case errors.Is(err, errFound):
		sight, result = health.Sees, "it found one"
	case err != nil:
		sight, result = health.Unsure, "it was stopped before it had an answer"
	case outcome.Ending != protocol.Finished || sink.logged.Load():
		sight, result = health.ProbeFailed, "it met an error"
	}
	log.Log("nothing new, so the crawler was asked for one item with an empty seen list: " + result)
	return sight
}

// firstItem ends a round at its first item.
type firstItem struct{}

func (firstItem) Item(context.Context, protocol.Item) error           { return errFound }
func (firstItem) Invalid(context.Context, protocol.Item, error) error { return errFound }
func (firstItem) Progress(protocol.Progress)                          {}
func (firstItem) Log(string)                                          {}

var (
	// errorWords matches "ERROR", "HTTPError" and "failed", but not "0 errors".
	errorWords = regexp.MustCompile(`(?i)(error|exception)\b|\b(traceback|failed|forbidden|unauthori[sz]ed)\b`)
	// countedAsNone matches a summary such as "0 failed" or "failed: 0".
	countedAsNone = regexp.MustCompile(`(?i)\b(0|no) (error|failed)\b|\b(error|failed)[=: ]+(0|none|null)\b`)
)

// errorWatch notices whether a crawler's log tells of an error. That only ever
// says why a crawler found nothing, and never makes a working one broken.
type errorWatch struct {
	protocol.Sink
	logged atomic.Bool
}

func (w *errorWatch) Log(line string) {
	if !w.logged.Load() && errorWords.MatchString(countedAsNone.ReplaceAllString(line, "")) {
		w.logged.Store(true)
	}
	w.Sink.Log(line)
}
