package source

import (
	"context"
	"sync"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/model"
)

// ListingKind is a source that resolves late. Its text is a key of Listings.
const ListingKind model.CrawlerKind = "test-listing"

// Listings holds the [protocol.Opener] of each source of [ListingKind].
var Listings sync.Map

type listingSource struct{}

func init() { sources = append(sources, listingSource{}) }

func (listingSource) Kind() model.CrawlerKind { return ListingKind }

func (listingSource) Play(ctx context.Context, r *Runner, j job, sink protocol.Sink) (protocol.Outcome, error) {
	open, _ := Listings.Load(string(j.Source))
	return r.playLate(ctx, j, open.(protocol.Opener), sink)
}
