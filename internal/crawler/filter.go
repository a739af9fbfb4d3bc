package crawler

import (
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/fault"
)

// Filter leaves out videos by what is known of them before their download.
// What is not known lets a video pass.
type Filter struct {
	settings Settings
	// match and reject are nil if they are not set.
	match, reject *regexp.Regexp
	after         threshold
}

// Filter returns the filter of these settings.
func (s Settings) Filter() (Filter, error) {
	match, matchErr := titlePattern(s.TitleMatch)
	reject, rejectErr := titlePattern(s.TitleReject)
	after, afterErr := parseThreshold(s.PublishedAfter)
	if err := errors.Join(matchErr, rejectErr, afterErr); err != nil {
		return Filter{}, fmt.Errorf("read the crawler's filters: %w", err)
	}
	return Filter{settings: s, match: match, reject: reject, after: after}, nil
}

// Check returns a [fault.Filtered] that says why an item is left out, or nil.
func (f Filter) Check(item protocol.Item) error {
	switch hasTitle := item.Title != ""; {
	case f.TooOld(item):
		return fault.New(fault.Filtered, "it was published on %s, before %s", item.PublishedAt.Format(time.DateOnly), f.settings.PublishedAfter)
	case hasTitle && f.match != nil && !f.match.MatchString(item.Title):
		return fault.New(fault.Filtered, "its title does not match %s", f.settings.TitleMatch)
	case hasTitle && f.reject != nil && f.reject.MatchString(item.Title):
		return fault.New(fault.Filtered, "its title matches %s, which the crawler rejects", f.settings.TitleReject)
	}
	return f.settings.CheckDuration(item.DurationSeconds)
}

// TooOld reports whether an item is known to be from before the filter's date.
func (f Filter) TooOld(item protocol.Item) bool {
	if item.PublishedAt == nil || f.after.IsZero() {
		return false
	}
	published := *item.PublishedAt
	if f.after.isDay {
		// The site's own day, whatever its zone.
		year, month, day := published.Date()
		published = time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	}
	return published.Before(f.after.Time)
}

// CheckDuration is [Filter.Check] for a length alone. Zero means unknown, and passes.
func (s Settings) CheckDuration(seconds float64) error {
	least, most := s.MinDurationSeconds, s.MaxDurationSeconds
	switch {
	case seconds > 0 && seconds < least:
		return fault.New(fault.Filtered, "it lasts %.1f s, and the crawler's minimum is %g s", seconds, least)
	case most > 0 && seconds > most:
		return fault.New(fault.Filtered, "it lasts %.1f s, and the crawler's maximum is %g s", seconds, most)
	}
	return nil
}

// threshold is a day or a moment.
type threshold struct {
	time.Time
	isDay bool
}

func parseThreshold(text string) (threshold, error) {
	if text == "" {
		return threshold{}, nil
	}
	for _, layout := range []string{time.DateOnly, "20060102"} {
		if day, err := time.Parse(layout, text); err == nil {
			return threshold{Time: day, isDay: true}, nil
		}
	}
	moment, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return threshold{}, errors.New("it is not a date such as 2026-01-31, or a time such as 2026-01-31T12:00:00Z")
	}
	return threshold{Time: moment}, nil
}

// titlePattern compiles a pattern that ignores letter case, unless it says (?-i).
func titlePattern(text string) (*regexp.Regexp, error) {
	if text == "" {
		return nil, nil
	}
	// First as it was typed, for the error to quote that.
	if _, err := regexp.Compile(text); err != nil {
		return nil, err
	}
	return regexp.Compile("(?i)" + text)
}

func checkDate(text string) error {
	_, err := parseThreshold(text)
	return err
}

func checkPattern(text string) error {
	_, err := titlePattern(text)
	return err
}
