package check

import (
	"context"
	"slices"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/crawler/script"
	"github.com/reelin-dev/reelin/internal/model"
)

// listingScript checks a crawler.v3 script. One that passes is started once
// more, to see that its candidates keep their names.
func (t *trial) listingScript(ctx context.Context, spec script.Spec) error {
	open := script.Opener(spec)
	spec.Notice = t.notice
	first := &firstPage{}
	t.onFull = func() error { return errEnough }
	err := t.run(ctx, func(ctx context.Context, sink protocol.Sink) (protocol.Outcome, error) {
		return Resolved(ctx, first.watch(script.Opener(spec)), nil, sink)
	})
	if err != nil || !t.ok() {
		return err
	}

	limited, cancel := context.WithTimeout(ctx, min(windDown, t.opts.Timeout))
	defer cancel()
	listing, err := open(limited, newTrial(Options{}))
	if err != nil {
		return ctx.Err() // it has started once, and that is what is reported
	}
	defer listing.Close(false)
	again, err := listing.Next(limited)
	if err == nil && len(again.Candidates) > 0 && len(first.ids) > 0 && !slices.ContainsFunc(again.Candidates, first.has) {
		t.problem(model.SeverityWarning, 0, "started again, the script gave no candidate the same source_id or discovery_key as before",
			"Take both from the site's own id or the page's URL. Python's hash(), the time, a counter and a signed link all change between runs.")
	}
	return ctx.Err()
}

// firstPage is a listing that notes the ids of its first candidates.
type firstPage struct {
	protocol.Listing
	ids []string
}

func (f *firstPage) watch(open protocol.Opener) protocol.Opener {
	return func(ctx context.Context, log protocol.Sink) (_ protocol.Listing, err error) {
		f.Listing, err = open(ctx, log)
		return f, err
	}
}

func (f *firstPage) Next(ctx context.Context) (protocol.Page, error) {
	page, err := f.Listing.Next(ctx)
	if f.ids == nil {
		for _, c := range page.Candidates {
			f.ids = append(f.ids, c.ID())
		}
	}
	return page, err
}

func (f *firstPage) has(c protocol.Candidate) bool { return slices.Contains(f.ids, c.ID()) }
