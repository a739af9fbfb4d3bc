package source

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
)

const (
	// stretch is how many candidates in a row tell that the rest of a listing is
	// like them. It is well above the few that a site pins to the top.
	stretch = 30
	// bookmarkSize leaves a stretch even if the site removes many of them.
	bookmarkSize = 200
	// bookmarkLasts is how often a listing is read to its end all the same. That
	// finds an old video which has been made public, and tries old failures again.
	bookmarkLasts = 7 * 24 * time.Hour
)

// lastingFailures are the reasons that the next run would most likely meet again.
var lastingFailures = []string{
	string(fault.NotFound), string(fault.SignInNeeded), string(fault.InvalidItem),
	string(fault.DRM), string(fault.Unsupported), string(fault.Infected),
	string(fault.Private), string(fault.GeoBlocked), string(fault.NotYetLive), string(fault.LiveStream),
}

// A bookmark lets a run stop early in a listing that has the newest first.
//
// A stretch of seen ids is not enough for that, since a run that met its target
// leaves older videos behind them. So a run that has had the whole listing saves
// its top, and later runs stop after a stretch of those very candidates.
type bookmark struct {
	newestFirst bool
	terms       string
	// saved is zero if no bookmark holds for this run.
	saved dbgen.Bookmark

	// top has the hashes of the first candidates that were passed.
	top []string
	// How many of the latest candidates were in saved, and how many were too old.
	savedInARow, oldInARow int
}

func (b *bookmark) pass(hash string, tooOld bool) {
	if len(b.top) < bookmarkSize {
		b.top = append(b.top, hash)
	}
	b.savedInARow++
	if !slices.Contains(b.saved.Candidates, hash) {
		b.savedInARow = 0
	}
	b.oldInARow++
	if !tooOld {
		b.oldInARow = 0
	}
}

// reached reports whether the rest of the listing has nothing for the run.
func (b *bookmark) reached() bool {
	return b.newestFirst && max(b.savedInARow, b.oldInARow) >= stretch
}

func (s *scan) loadBookmark(ctx context.Context) error {
	// Any setting may be a filter, and other cookies may show other videos.
	settings := s.job.Settings
	settings.AllowPrivate, settings.Recrawl = false, false
	terms, err := json.Marshal([]any{s.job.Source, settings, s.job.Secrets})
	if err != nil {
		return fmt.Errorf("encode the settings of run %s: %w", s.job.RunID, err)
	}
	s.mark.terms = protocol.Digest(string(terms))

	saved, err := s.q.GetBookmark(ctx, s.job.CrawlerID)
	if db.NoRows(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("read the bookmark of %s: %w", s.job.CrawlerID, err)
	}
	if saved.Terms == s.mark.terms && time.Since(saved.ReadAt) < bookmarkLasts && !s.job.Settings.Recrawl {
		s.mark.saved = saved
	}
	return nil
}

// saveBookmark is called once the round's items have ended. It leaves the old
// bookmark if the run has left anything for the next one to get.
func (s *scan) saveBookmark(ctx context.Context) error {
	b := s.mark
	if !s.over() || !b.newestFirst || s.retried != nil {
		return nil
	}
	failures, err := s.q.CountNewFailures(ctx, s.job.RunID, lastingFailures, s.job.CrawlerID)
	if err != nil {
		return fmt.Errorf("count the failures of run %s: %w", s.job.RunID, err)
	}
	if failures > 0 {
		return nil
	}

	next := dbgen.SaveBookmarkParams{CrawlerID: s.job.CrawlerID, Terms: b.terms, Candidates: b.top, ReadAt: time.Now()}
	if b.savedInARow >= stretch {
		next.ReadAt = b.saved.ReadAt
		for _, hash := range b.saved.Candidates {
			if len(next.Candidates) < bookmarkSize && !slices.Contains(b.top, hash) {
				next.Candidates = append(next.Candidates, hash)
			}
		}
	}
	if len(next.Candidates) == 0 {
		return nil
	}
	if err := s.q.SaveBookmark(ctx, next); err != nil {
		return fmt.Errorf("save the bookmark of %s: %w", s.job.CrawlerID, err)
	}
	return nil
}
