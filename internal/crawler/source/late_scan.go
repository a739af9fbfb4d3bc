package source

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/runs"
)

// factsLast is how long the filters go by what resolving a candidate once told.
// A site may change a title.
const factsLast = 30 * 24 * time.Hour

// A scan is one pass through a listing, from its top. It knows which candidates
// need no resolving, and when there is no point in going on.
type scan struct {
	q      *dbgen.Queries
	ledger *runs.Ledger
	job    job
	run    dbgen.Run

	// ahead are the candidates that have been listed and not passed yet.
	ahead    []entry
	lastPage bool
	// underWay has the candidates of the run's unfinished items, and of those
	// that this scan has resolved, by source id.
	underWay map[string]protocol.Candidate
	// retried is nil, unless the run is for certain items only. It has the hashes
	// of the ids that have yet to come.
	retried map[string]bool
	mark    bookmark
}

// entry is a candidate with what is known of it.
type entry struct {
	protocol.Candidate
	// told holds what the listing or an earlier run has told of its item.
	told protocol.Item
	// needless means that it is seen, is in the run already, or is not one to retry.
	needless bool
}

func (r *Runner) newScan(ctx context.Context, j job, run dbgen.Run) (*scan, error) {
	s := &scan{q: dbgen.New(r.Pool), ledger: r.Ledger, job: j, run: run, underWay: map[string]protocol.Candidate{}}
	if len(j.Settings.Only) == 0 {
		return s, s.loadBookmark(ctx)
	}
	s.retried = map[string]bool{}
	for _, hash := range j.Settings.Only {
		s.retried[hash] = true
	}
	return s, nil
}

// over reports whether no candidate is left that the run could want.
func (s *scan) over() bool {
	allListed := s.lastPage || s.retried != nil && len(s.retried) == 0
	return allListed && len(s.ahead) == 0 || s.mark.reached()
}

// peek returns the next candidate, if one has been listed.
func (s *scan) peek() (entry, bool) {
	if len(s.ahead) == 0 {
		return entry{}, false
	}
	return s.ahead[0], true
}

// pass moves past the next candidate. item is all that is known of it.
func (s *scan) pass(item protocol.Item) {
	s.mark.pass(protocol.Digest(s.ahead[0].ID()), s.job.Filter.TooOld(item))
	s.ahead = s.ahead[1:]
}

func (s *scan) candidateOf(sourceID string) (protocol.Candidate, bool) {
	c, ok := s.underWay[sourceID]
	return c, ok
}

// add takes the listing's next page.
func (s *scan) add(ctx context.Context, page protocol.Page) error {
	entries, err := s.recall(ctx, page.Candidates)
	if err != nil {
		return err
	}
	var ids []string
	for _, e := range entries {
		ids = append(ids, e.told.SourceID, e.Alias)
	}
	known, err := s.ledger.Known(ctx, s.run, s.job.Number, ids)
	if err != nil {
		return err
	}
	for _, e := range entries {
		id := e.told.SourceID
		if known[id] == runs.UnderWay {
			s.underWay[id] = e.Candidate
		}
		e.needless = s.notRetried(e) || known[id] != runs.Unknown || known[e.Alias] == runs.Done
		s.ahead = append(s.ahead, e)
	}
	s.lastPage, s.mark.newestFirst = page.Last, page.NewestFirst
	return nil
}

// notRetried reports whether the run is for certain items, and e is none of them.
func (s *scan) notRetried(e entry) bool {
	if s.retried == nil {
		return false
	}
	// An item that could not be resolved has its candidate's id.
	listed, resolved := protocol.Digest(e.ID()), protocol.Digest(e.told.SourceID)
	wanted := s.retried[listed] || s.retried[resolved]
	delete(s.retried, listed)
	delete(s.retried, resolved)
	return !wanted
}

// recall joins candidates with what earlier runs learned by resolving them.
func (s *scan) recall(ctx context.Context, candidates []protocol.Candidate) ([]entry, error) {
	hashes := make([]string, len(candidates))
	for i, c := range candidates {
		hashes[i] = protocol.Digest(c.ID())
	}
	rows, err := s.q.ListResolutions(ctx, s.job.CrawlerID, hashes)
	if err != nil {
		return nil, fmt.Errorf("read what %s has resolved before: %w", s.job.CrawlerID, err)
	}
	learned := map[string]dbgen.Resolution{}
	for _, row := range rows {
		learned[row.Candidate] = row
	}

	entries := make([]entry, len(candidates))
	for i, c := range candidates {
		before := learned[hashes[i]]
		if s.job.Settings.Recrawl || time.Since(before.ResolvedAt) > factsLast {
			before = dbgen.Resolution{SourceID: before.SourceID}
		}
		told := protocol.Item{SourceID: cmp.Or(before.SourceID, c.ID()), DurationSeconds: cmp.Or(c.DurationSeconds, before.DurationSeconds)}
		told.Title, told.PublishedAt = cmp.Or(c.Title, before.Title), c.PublishedAt
		if published, err := time.Parse(time.RFC3339, before.PublishedAt); err == nil && c.PublishedAt == nil {
			told.PublishedAt = &published
		}
		entries[i] = entry{Candidate: c, told: told}
	}
	return entries, nil
}

// resolved remembers what spares later runs from resolving a candidate: its id,
// if the listing had none, and why it is left out, if it is. It reports whether
// the item has turned out to be needless.
func (s *scan) resolved(ctx context.Context, c protocol.Candidate, item protocol.Item, leftOut bool) (needless bool, err error) {
	s.underWay[item.SourceID] = c
	if c.SourceID != "" && !leftOut {
		return false, nil
	}
	row := dbgen.SaveResolutionParams{CrawlerID: s.job.CrawlerID, Candidate: protocol.Digest(c.ID()), SourceID: item.SourceID}
	if leftOut {
		row.Title, row.DurationSeconds = item.Masked(s.job.Mask).Title, item.DurationSeconds
		if item.PublishedAt != nil {
			row.PublishedAt = item.PublishedAt.Format(time.RFC3339)
		}
	}
	if err := s.q.SaveResolution(ctx, row); err != nil {
		return false, fmt.Errorf("remember what a candidate of %s resolved to: %w", s.job.CrawlerID, err)
	}
	known, err := s.ledger.Known(ctx, s.run, s.job.Number, []string{item.SourceID})
	return known[item.SourceID] != runs.Unknown, err
}
