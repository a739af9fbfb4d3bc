package check

import (
	"context"
	"errors"
	"time"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/httpx"
)

// Resolved is the round of a source that resolves late, for a dry run or a
// replay. It resolves each candidate that is not seen, until sink has enough.
// seen holds source ids, and may hold the digests of candidates' ids.
func Resolved(ctx context.Context, open protocol.Opener, seen []string, sink protocol.Sink) (protocol.Outcome, error) {
	r := resolver{sink: sink, seen: make(map[string]bool, len(seen))}
	for _, id := range seen {
		r.seen[id] = true
	}
	listing, err := open(ctx, sink)
	if err == nil {
		r.reader = protocol.NewListingReader(listing, sink.Log, func(ctx context.Context, d time.Duration, _ string) error {
			return httpx.Sleep(ctx, d)
		})
		err = r.resolveAll(ctx)
		listing.Close(err == nil)
	}
	if halt, halted := errors.AsType[*protocol.Halt](err); halted {
		return protocol.Outcome{Ending: halt.Ending, Error: halt.Message, Emitted: r.emitted}, nil
	} else if err != nil {
		return protocol.Outcome{Emitted: r.emitted}, err
	}
	return protocol.Outcome{Ending: protocol.Finished, Emitted: r.emitted}, nil
}

type resolver struct {
	reader  *protocol.ListingReader
	sink    protocol.Sink
	seen    map[string]bool
	emitted int
}

func (r *resolver) resolveAll(ctx context.Context) error {
	for {
		page, err := r.reader.Next(ctx)
		if err != nil {
			return err
		}
		for _, c := range page.Candidates {
			if err := r.resolve(ctx, c); errors.Is(err, protocol.ErrNoItem) {
				page.Last = false
			} else if err != nil {
				return err
			}
		}
		if page.Last {
			return nil
		}
	}
}

func (r *resolver) resolve(ctx context.Context, c protocol.Candidate) error {
	if r.seen[c.ID()] || r.seen[protocol.Digest(c.ID())] || r.seen[c.Alias] {
		return nil
	}
	item, err := r.reader.Resolve(ctx, c)
	_, failed := fault.As(err)
	switch {
	case errors.Is(err, protocol.ErrNoItem):
		return nil
	case failed:
		r.emitted++
		return r.sink.Invalid(ctx, item, err)
	case err != nil || r.seen[item.SourceID]:
		return err
	}
	r.emitted++
	return r.sink.Item(ctx, item)
}
