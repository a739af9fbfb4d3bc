package protocol

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/reelin-dev/reelin/internal/fault"
)

const (
	// maxIdlePages is how many pages in a row may have no new candidate.
	maxIdlePages = 100
	// maxCandidates bounds the memory that a listing without end can take.
	maxCandidates = 1_000_000

	// How often one call is made, at most, if it keeps asking for a wait.
	maxTries            = 4
	maxRateLimitedTries = 10
	// Where the site names no time, each wait is twice as long as the last.
	firstWait = time.Second
	// longestWait is the most that a site may ask for.
	longestWait = time.Hour
)

// A ListingReader reads a [Listing] for a run or a dry run. It repeats the calls
// that ask for it, so it never returns an [*Again]. It gives each candidate once,
// and comes to an end even if the listing does not.
type ListingReader struct {
	listing Listing
	log     func(string)
	sleep   func(ctx context.Context, d time.Duration, cause string) error

	listed    map[string]bool // by digest
	idlePages int
}

// NewListingReader returns a reader that waits by calling sleep. The cause is a
// sentence for a person, and quotes the source.
func NewListingReader(listing Listing, log func(string), sleep func(ctx context.Context, d time.Duration, cause string) error) *ListingReader {
	return &ListingReader{listing: listing, log: log, sleep: sleep, listed: map[string]bool{}}
}

// Listed counts the different candidates so far.
func (r *ListingReader) Listed() int { return len(r.listed) }

// Next returns the next page, without the candidates of earlier ones.
func (r *ListingReader) Next(ctx context.Context) (Page, error) {
	page, err := patiently(ctx, r, func() (Page, error) { return r.listing.Next(ctx) })
	if f, ok := fault.As(err); ok {
		return Page{}, &Halt{Ending: GaveUp, Reason: f.Reason, Message: f.Message}
	} else if err != nil {
		return Page{}, err
	}

	var fresh []Candidate
	for _, c := range page.Candidates {
		if name := digest(c.ID()); !r.listed[name] {
			r.listed[name] = true
			fresh = append(fresh, c)
		}
	}
	page.Candidates = fresh
	r.idlePages++
	if len(fresh) > 0 {
		r.idlePages = 0
	}
	switch {
	case page.Last:
	case r.idlePages == maxIdlePages:
		r.log(fmt.Sprintf("warning: %d pages in a row had no new candidate, so the listing is taken to have ended", maxIdlePages))
		page.Last = true
	case len(r.listed) >= maxCandidates:
		r.log(fmt.Sprintf("warning: a listing is read no further than %d candidates", maxCandidates))
		page.Last = true
	}
	return page, nil
}

// Resolve returns a candidate's item, which has a source id also with an error.
func (r *ListingReader) Resolve(ctx context.Context, c Candidate) (Item, error) {
	item, err := patiently(ctx, r, func() (Item, error) { return r.listing.Resolve(ctx, c) })
	item.SourceID = cmp.Or(c.SourceID, item.SourceID, c.ID())
	item.Title = cmp.Or(item.Title, c.Title)
	item.PublishedAt = cmp.Or(item.PublishedAt, c.PublishedAt)
	item.DurationSeconds = cmp.Or(item.DurationSeconds, c.DurationSeconds)
	return item, err
}

// Fetch has a [Fetcher] download an item that has no link. Any other item it returns as it is.
func (r *ListingReader) Fetch(ctx context.Context, c Candidate, resolved Item) (Item, error) {
	fetcher, ok := r.listing.(Fetcher)
	if !ok || resolved.MediaURL != "" || resolved.MediaLocalFile != "" {
		return resolved, nil
	}
	item, err := patiently(ctx, r, func() (Item, error) { return fetcher.Fetch(ctx, c, resolved) })
	if err != nil {
		return resolved, err
	}
	item.SourceID = resolved.SourceID
	return item, nil
}

// patiently makes a call until it no longer asks for a wait, or has asked too much.
func patiently[T any](ctx context.Context, r *ListingReader, call func() (T, error)) (T, error) {
	for try := 1; ; try++ {
		result, err := call()
		again, ok := errors.AsType[*Again](err)
		if !ok {
			return result, err
		}
		if try >= again.tries() || again.After > longestWait {
			return result, again.Err
		}
		wait := cmp.Or(again.After, firstWait<<(try-1))
		cause := fmt.Sprintf("the crawler asks again in %s, after: %s", wait.Round(time.Millisecond), again.summary())
		r.log(cause)
		if err := r.sleep(ctx, wait, cause); err != nil {
			return result, err
		}
	}
}

func (a *Again) tries() int {
	halt, halts := errors.AsType[*Halt](a.Err)
	if halts && halt.Reason == fault.RateLimited || fault.Is(a.Err, fault.RateLimited) {
		return maxRateLimitedTries
	}
	return maxTries
}

// summary leaves out the log that a halt's message may quote.
func (a *Again) summary() string {
	first, _, _ := strings.Cut(a.Error(), "\n")
	return first
}
