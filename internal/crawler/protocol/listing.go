package protocol

import (
	"context"
	"errors"
	"time"

	"github.com/reelin-dev/reelin/internal/fault"
)

// A Listing is a source that resolves late: it lists cheap candidates, and finds
// the link of each only when that is about to be downloaded. Its methods are
// called one at a time.
//
// Besides ctx's error and errors of reelin's own, they return:
//
//   - a [fault.Error], from Resolve only, which fails that item;
//   - a [*Halt], which ends the round;
//   - an [*Again], which has the call repeated after a wait.
type Listing interface {
	// Next returns the next page. It is not called after the last.
	Next(ctx context.Context) (Page, error)
	// Resolve returns a candidate's item. It is called again if the item's link
	// expires, which may be after the last page. With a [fault.Error], the item
	// holds whatever is known.
	Resolve(ctx context.Context, c Candidate) (Item, error)
	// Close ends the listing. exhausted says that it had no more to give.
	Close(exhausted bool)
}

// ErrNoItem is what Resolve returns for a candidate that has turned out to be seen
// under another id, or to be a list. A list's entries come with later pages, even
// if the last had been given.
var ErrNoItem = errors.New("the candidate is no video to get")

// A Fetcher is a [Listing] that downloads some videos itself.
type Fetcher interface {
	// Fetch is called for an item that was resolved without a link, once it is
	// known to be wanted. It returns the item with a MediaLocalFile, which is
	// removed when it has been stored. Its errors are those of Resolve.
	Fetch(ctx context.Context, c Candidate, resolved Item) (Item, error)
}

// An Opener starts a listing from its top. Of log, it uses only Log and Progress.
type Opener func(ctx context.Context, log Sink) (Listing, error)

// Page is some candidates, in the source's order.
type Page struct {
	Candidates []Candidate
	Last       bool
	// NewestFirst says that the whole listing is in that order, so that a run
	// may stop where it comes to what earlier runs have been through.
	NewestFirst bool
}

// Candidate is an entry of a listing.
type Candidate struct {
	// Key names it within its listing.
	Key string
	// SourceID is empty if only Resolve can tell. If set, it is the item's id.
	SourceID string
	// Alias is another id under which a seen list that was imported may have it.
	Alias string
	// These are set where the listing tells them, for the filters to go by.
	Title           string
	PublishedAt     *time.Time
	DurationSeconds float64
	// Locator is the listing's own. It is never stored.
	Locator any
}

// ID returns the source id, or one made from the key that no source id is taken for.
func (c Candidate) ID() string {
	if c.SourceID != "" {
		return c.SourceID
	}
	return SourceID("key:" + c.Key)
}

// Digest returns what stands for a text where that, being long or perhaps a
// secret, is not to be kept.
func Digest(text string) string { return digest(text) }

// Halt ends a listing's round.
type Halt struct {
	// Ending is Failed, TimedOut or GaveUp.
	Ending Ending
	// Reason may say what the site did. The crawler's health then tells of it.
	Reason fault.Reason
	// Message is the outcome's Error.
	Message string
}

func (h *Halt) Error() string { return h.Message }

// Again asks for a call to be repeated after a wait.
type Again struct {
	// After is how long the site asked to be left alone, or zero.
	After time.Duration
	// Err is the [fault.Error] or [*Halt] that counts once the tries are used up.
	Err error
}

func (a *Again) Error() string { return a.Err.Error() }
