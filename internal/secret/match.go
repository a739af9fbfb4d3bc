package secret

import (
	"regexp"
	"sort"
	"strings"
)

// shortestRemnant is how much of a token's start is hidden in a message that
// has cut the token short.
const shortestRemnant = 12

// match returns the span of the longest secret that starts at a place in text.
// end is 0 if there is none.
func (m *Mask) match(text string, at int, least reach) (start, end int) {
	if !m.mayStart(text[at:]) {
		return at, 0
	}
	s := search{text: text, at: at, least: least, start: at}
	s.follow(m.needles, 0, at)
	return s.start, s.end
}

// mayStart rules out most places by their first two bytes.
func (m *Mask) mayStart(text string) bool {
	if len(text) < shortestValue {
		return false
	}
	candidates := m.starting[text[0]]
	return startsEscape(text[0]) || len(candidates) > 0 && (startsEscape(text[1]) || len(narrow(candidates, 1, text[1])) > 0)
}

// search looks for the secrets that start at one place.
type search struct {
	text  string
	at    int
	least reach
	// start and end are the span to hide so far.
	start, end int
}

// follow goes on from next, where the text has matched the first depth bytes of
// each of the candidates. An escape can be read in several ways, and each is tried.
func (s *search) follow(candidates []needle, depth, next int) {
	for len(candidates) > 0 {
		s.accept(candidates, depth, next)
		if next == len(s.text) {
			return
		}
		for _, r := range readings(s.text, next) {
			if r.means == "" && depth == 0 {
				continue
			}
			rest := candidates
			for i := range len(r.means) {
				rest = narrow(rest, depth+i, r.means[i])
			}
			s.follow(rest, depth+len(r.means), next+r.length)
		}
		candidates = narrow(candidates, depth, s.text[next])
		depth++
		next++
	}
}

// accept widens the span if one of the candidates ends at next.
func (s *search) accept(candidates []needle, depth, next int) {
	if first := candidates[0]; s.least == inMessages && depth >= shortestRemnant && first.reach == everywhere {
		s.end = max(s.end, next)
	}
	for _, n := range candidates {
		if len(n.text) > depth {
			return
		}
		before, after := s.text[:s.at], s.text[next:]
		switch {
		case n.reach < s.least && n.reach < reachNeededAfter(before):
		case n.base64:
			// The characters on either side hold some of the secret's bits too.
			s.start = len(strings.TrimRightFunc(before, isAlphanumeric))
			after = strings.TrimLeft(strings.TrimLeftFunc(after, isAlphanumeric), "=")
			s.end = max(s.end, len(s.text)-len(after))
		case !n.wholeWord || startsWord(before) && (after == "" || !isAlphanumeric(rune(after[0]))):
			s.end = max(s.end, next)
		}
	}
}

// narrow returns those of some sorted needles with a common prefix of depth
// bytes whose next byte is b.
func narrow(needles []needle, depth int, b byte) []needle {
	firstFrom := func(least int) int {
		return sort.Search(len(needles), func(i int) bool {
			return len(needles[i].text) > depth && int(needles[i].text[depth]) >= least
		})
	}
	return needles[firstFrom(int(b)):firstFrom(int(b)+1)]
}

// lookBehind is how much text before a value says what place it has.
const lookBehind = 80

var (
	beforeQueryValue  = regexp.MustCompile(`(?i)(([?&#]|&amp;|\\u0026)[\w.%\[\]-]+=|%3D)$`)
	beforePathSegment = regexp.MustCompile(`(?i)([^/]/|%2F)$`)
	// An escape ends in a letter or digit, and yet is no part of the word after it.
	endsInEscape = regexp.MustCompile(`(%[[:xdigit:]]{2}|\\([nrt]|x[[:xdigit:]]{2}|u[[:xdigit:]]{4}))$`)
)

// reachNeededAfter returns the reach with which a value is hidden in content
// when it follows this text.
func reachNeededAfter(before string) reach {
	before = before[max(0, len(before)-lookBehind):]
	switch {
	case beforeQueryValue.MatchString(before):
		return inQueries
	case beforePathSegment.MatchString(before):
		return inPaths
	}
	return everywhere
}

func startsWord(before string) bool {
	before = before[max(0, len(before)-lookBehind):]
	return before == "" || !isAlphanumeric(rune(before[len(before)-1])) || endsInEscape.MatchString(before)
}

func isAlphanumeric(r rune) bool {
	return r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z'
}
