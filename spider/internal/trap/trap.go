// Package trap recognises URLs that belong to an endless space. It goes by
// their shape and never by their number, so a large catalogue is no trap.
package trap

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reelin-dev/reelin/spider/internal/weburl"
)

const (
	maxLength     = 8192
	maxSegments   = 32
	maxParameters = 100
	maxRepeats    = 3  // of one word in a path, or one parameter in a query
	maxRedirects  = 20 // in a row
	maxEmbeds     = 20 // in a row, as frames within frames are

	// A calendar is told from an archive by being walked link by link, for
	// this many links, into a further year outside these.
	calendarDepth = 24
	yearsAhead    = 3
	yearsBack     = 30
)

var (
	date = regexp.MustCompile(`(?i)(?:^|\D)([12]\d{3})(?:[-/](?:0?[1-9]|1[0-2]))(?:\D|$)|\b(?:year|date|month)=([12]\d{3})`)

	// A short "session_id" may well name a session of a conference.
	sessionID = regexp.MustCompile(`(?i);jsessionid=[^/?]*|\b(?:(?:jsessionid|phpsessid|aspsessionid\w*)=[^&]*|session_?id=[^&]{16,})&?`)
)

// Check says why a URL looks like a trap, or returns "". The URL was found on
// via, by the path of hops, depth links from its seed.
func Check(abs, via, hops string, depth int) string {
	path, query, _ := strings.Cut(weburl.Target(abs), "?")
	switch {
	case len(abs) > maxLength:
		return "it is longer than " + strconv.Itoa(maxLength) + " bytes"
	case strings.Count(path, "/") > maxSegments:
		return "its path has more than " + strconv.Itoa(maxSegments) + " segments"
	case strings.Count(query, "&") >= maxParameters:
		return "its query has more than " + strconv.Itoa(maxParameters) + " parameters"
	case repeats(path, "/"):
		return "its path repeats itself"
	case repeats(query, "&"):
		return "its query repeats itself"
	case len(hops)-len(strings.TrimRight(hops, "R")) > maxRedirects:
		return "it follows " + strconv.Itoa(maxRedirects) + " redirects in a row"
	case len(hops)-len(strings.TrimRight(hops, "REIM")) > maxEmbeds+maxRedirects:
		return "it ends a long chain of embeds"
	case depth > calendarDepth && isFarDate(abs, via):
		return "it is a far page of a calendar"
	}
	return ""
}

func repeats(s, sep string) bool {
	if strings.Count(s, sep) < maxRepeats {
		return false
	}
	parts := strings.Split(s, sep)
	slices.Sort(parts)
	for i, part := range parts {
		if n := allowance(part); i >= n && parts[i-n] == part {
			return true
		}
	}
	return false
}

// allowance is how often a part may occur. Stores spread their files over
// folders such as /0/0/0/0/ and /a/a/a/a/.
func allowance(part string) int {
	switch {
	case strings.Trim(part, "0123456789") == "":
		return 8
	case len(part) == 1:
		return 5
	}
	return maxRepeats
}

func isFarDate(abs, via string) bool {
	year, from := yearIn(abs), yearIn(via)
	now := time.Now().Year()
	return from != 0 && (year == from+1 && year > now+yearsAhead || year == from-1 && year < now-yearsBack)
}

func yearIn(abs string) int {
	m := date.FindStringSubmatch(weburl.Target(abs))
	if m == nil {
		return 0
	}
	year, _ := strconv.Atoi(m[1] + m[2])
	return year
}

// WithoutSession returns abs without its session id. A site that hands out a
// new one with every page would otherwise never run out of URLs.
func WithoutSession(abs string) string {
	if !strings.Contains(abs, "ess") && !strings.Contains(abs, "ESS") {
		return abs
	}
	if bare := sessionID.ReplaceAllString(abs, ""); bare != abs {
		return strings.TrimRight(bare, "?&")
	}
	return abs
}
