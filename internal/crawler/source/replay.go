package source

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/reelin-dev/reelin/internal/archive"
	"github.com/reelin-dev/reelin/internal/archive/replay"
	"github.com/reelin-dev/reelin/internal/crawler/check"
	"github.com/reelin-dev/reelin/internal/crawler/identity"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/secret"
)

// replayTimeout leaves room for a script that sleeps between its requests.
const replayTimeout = 30 * time.Minute

// Past is an earlier run, for a trial to be played against.
type Past struct {
	RunID          string
	Archive        *archive.Reader
	Target, Budget int
	// Seen is the crawler's seen list as it was before the run, with the digests of
	// the candidates that are known to resolve to those ids.
	Seen  []string
	Items []protocol.Item
	// Cut says that the source had more than Items, so that what a rerun yields
	// after the last of them is no change.
	Cut bool
}

// replay runs a crawler offline, and compares its items with the past run's.
func (c Checker) replay(ctx context.Context, source Crawler, t trial) (model.CheckReport, error) {
	r := newRerun(t.Past, t.Secrets.Mask())
	namer := identity.New()
	namer.Recall(t.Past.Items)
	offline := replay.Replay(t.Past.Archive, replay.Choice{InOrder: true}, r.miss)
	t.HTTP = t.HTTP.Via(func(http.RoundTripper) http.RoundTripper { return offline })
	report, err := check.Run(ctx, check.Options{
		Name: t.Name, Protocol: t.Protocol, Items: t.Past.Budget, Timeout: replayTimeout,
		Round: func(ctx context.Context, sink protocol.Sink) (protocol.Outcome, error) {
			r.Sink = sink
			outcome, err := source.Replay(ctx, c, t, namer, r)
			if errors.Is(err, errCaughtUp) {
				return protocol.Outcome{Ending: protocol.Finished}, nil
			}
			return outcome, err
		},
	})
	report.Changes = new(replay.Diff(r.before, r.items))
	if r.misses > 0 {
		report.Problems = append(report.Problems, model.CheckProblem{
			Severity: model.SeverityWarning,
			Message:  fmt.Sprintf("run %s has no answer to %d of the requests, which got a 404; the first was %s", t.Past.RunID, r.misses, r.firstMiss),
			Fix:      "Only the pages that the run fetched can be replayed. To cover others, crawl again with --archive pages.",
		})
	}
	return report, err
}

var errCaughtUp = errors.New("the rerun has come as far as the run")

// rerun passes a crawler's finds on to the check, and keeps them for the diff.
type rerun struct {
	protocol.Sink
	cut bool
	// awaited are the past run's ids that have not come again yet.
	awaited map[string]bool
	// before and items are the past run's and the rerun's, masked alike.
	before, items []protocol.Item
	mask          *secret.Mask

	mu        sync.Mutex
	misses    int
	firstMiss string
	caughtUp  bool
}

func newRerun(past *Past, mask *secret.Mask) *rerun {
	r := &rerun{cut: past.Cut && len(past.Items) > 0, awaited: map[string]bool{}, mask: mask}
	for _, item := range past.Items {
		r.awaited[item.SourceID] = true
		r.before = append(r.before, item.Shown(mask))
	}
	return r
}

func (r *rerun) Item(ctx context.Context, item protocol.Item) error {
	return r.keep(item, r.Sink.Item(ctx, item))
}

func (r *rerun) Invalid(ctx context.Context, item protocol.Item, problem error) error {
	return r.keep(item, r.Sink.Invalid(ctx, item, problem))
}

func (r *rerun) keep(item protocol.Item, err error) error {
	item = item.Shown(r.mask)
	r.items = append(r.items, item)
	delete(r.awaited, item.SourceID)
	if r.cut && len(r.awaited) == 0 {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.misses = 0 // the crawler was only reading ahead
		r.caughtUp = true
		return errCaughtUp
	}
	return err
}

func (r *rerun) miss(req *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.caughtUp {
		return
	}
	r.misses++
	if r.misses == 1 {
		r.firstMiss = req.Method + " " + httpx.Redact(req.URL.String())
	}
}
