package protocol

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/araddon/dateparse"

	"github.com/reelin-dev/reelin/internal/text/textfile"
)

// The readers in this file take one JSON value in any spelling that has only
// one meaning. Their errors complete a sentence that starts with the field's
// name.

// scalar reads a string, or a number as it was written. Null and an absent
// value give "".
func scalar(raw json.RawMessage) (string, error) {
	if len(raw) == 0 {
		return "", nil
	}
	switch raw[0] {
	case '"', 'n':
		var s string
		err := json.Unmarshal(raw, &s)
		return s, err
	case '{':
		return "", errors.New("is an object, not a string")
	case '[':
		return "", errors.New("is a list, not a string")
	case 't', 'f':
		return "", errors.New("is a boolean, not a string")
	}
	return string(raw), nil
}

func cleanText(raw json.RawMessage) (string, error) {
	s, err := scalar(raw)
	return strings.TrimSpace(textfile.Clean(s)), err
}

// count reads a counter, and reports whether there was one.
func count(raw json.RawMessage) (int, bool) {
	s, _ := cleanText(raw)
	n, err := strconv.ParseFloat(s, 64)
	if err != nil || math.IsNaN(n) || n < 0 || n > math.MaxInt32 {
		return 0, false
	}
	return int(n), true
}

var (
	clockDuration = regexp.MustCompile(`^(?:(\d+):)?(\d+):([0-5]?\d(?:\.\d+)?)$`)
	// unitDuration covers ISO 8601 (PT1M30S) and prose (1 h 5 min, 3分20秒).
	unitDuration = regexp.MustCompile(`(?i)^(?:P(?:0Y)?(?:0M)?(?:0D)?T)?` +
		`(?:([\d.]+) ?(?:h|hrs?|hours?|小时|時間),? ?)?` +
		`(?:([\d.]+) ?(?:m|mins?|minutes?|分|分钟),? ?)?` +
		`(?:([\d.]+) ?(?:s|secs?|seconds?|秒))?$`)
)

const maxDurationSeconds = 366 * 24 * 60 * 60

func parseDuration(s string) (float64, error) {
	parts := clockDuration.FindStringSubmatch(s)
	if parts == nil {
		parts = unitDuration.FindStringSubmatch(s)
	}
	if parts == nil {
		parts = []string{s, s}
	}
	total := 0.0
	for _, part := range parts[1:] {
		total *= 60
		if part == "" {
			continue
		}
		n, err := strconv.ParseFloat(part, 64)
		if total += n; err != nil || math.IsNaN(n) || n < 0 || total > maxDurationSeconds {
			return 0, fmt.Errorf("%q is not a duration", excerpt(s))
		}
	}
	return total, nil
}

var (
	yearLastDate = regexp.MustCompile(`^(\d\d?)([-/.])(\d\d?)[-/.](\d{4})\b(.*)$`)
	cjkDate      = regexp.MustCompile(`^(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]? ?(.*)$`)
	unixTime     = regexp.MustCompile(`^(\d{9,10}|\d{12,13})(\.\d+)?$`)
	northAmerica = regexp.MustCompile(` ([ECMP])([SD])T$`)
)

// parseDate reads a date, as UTC unless it names its zone. It keeps the zone, so
// that the day is the one that the site shows.
func parseDate(s string) (time.Time, error) {
	const longest = 100
	unreadable := fmt.Errorf("%q is not a date", excerpt(s))
	if len(s) > longest {
		return time.Time{}, unreadable
	}
	spelling := s
	if m := unixTime.FindStringSubmatch(s); m != nil {
		n, _ := strconv.ParseInt(m[1], 10, 64)
		if len(m[1]) > 10 {
			return time.UnixMilli(n).UTC(), nil
		}
		return time.Unix(n, 0).UTC(), nil
	} else if m := cjkDate.FindStringSubmatch(s); m != nil {
		spelling = fmt.Sprintf("%s-%02s-%02s %s", m[1], m[2], m[3], m[4])
	} else if m := yearLastDate.FindStringSubmatch(s); m != nil {
		day, _ := strconv.Atoi(m[1])
		month, _ := strconv.Atoi(m[3])
		switch {
		case month > 12:
			day, month = month, day
		case day <= 12 && day != month && m[2] != ".": // with dots, the day comes first
			return time.Time{}, fmt.Errorf("%q could be day/month or month/day", s)
		}
		spelling = fmt.Sprintf("%s-%02d-%02d%s", m[4], month, day, m[5])
	}
	// Go reads a zone's abbreviation as UTC; these are the ones of RFC 822.
	if m := northAmerica.FindStringSubmatch(spelling); m != nil {
		hours := 5 + strings.Index("ECMP", m[1]) - strings.Index("SD", m[2])
		spelling = fmt.Sprintf("%s -%02d00", strings.TrimSuffix(spelling, m[0]), hours)
	}
	t, ok := parseAnyDate(strings.TrimSpace(spelling))
	if !ok || t.Year() < 1800 || t.Year() > 2200 {
		return time.Time{}, unreadable
	}
	const widestOffsetSeconds = 14 * 60 * 60
	_, offset := t.Zone()
	if offset == 0 || offset%60 != 0 || max(offset, -offset) > widestOffsetSeconds {
		return t.UTC(), nil
	}
	return t.In(time.FixedZone("", offset)), nil
}

func parseAnyDate(s string) (t time.Time, ok bool) {
	for _, layout := range []string{time.RFC3339, "20060102T150405Z0700", "2006-01-02T15:04Z07:00", "Jan 2006", "January 2006"} {
		if t, err := time.Parse(layout, s); err == nil {
			return t, true
		}
	}
	// dateparse indexes past the end of some malformed dates.
	defer func() { ok = recover() == nil && ok }()
	if _, err := dateparse.ParseStrict(s); err != nil {
		return time.Time{}, false
	}
	t, err := dateparse.ParseIn(s, time.UTC)
	return t, err == nil
}

var confidential = regexp.MustCompile(`(?i)headers|cookie|authorization|https?://[^\s?@/]*@|\?\w+=`)

// excerpt shortens a crawler's text for a message. Messages are stored and
// shown, so it stops where headers, a login or a URL's query might begin.
func excerpt(s string) string {
	short := textfile.Cut(s, 120)
	if at := confidential.FindStringIndex(short); at != nil {
		short = short[:at[0]]
	}
	if len(short) < len(s) {
		short += "…"
	}
	return textfile.Clean(short)
}
