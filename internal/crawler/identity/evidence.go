package identity

import (
	"slices"
	"strings"
)

const (
	// manyCopies is how many links of one listing must bring the same bytes to
	// show that their query says nothing. Fewer may be a site's own copies.
	manyCopies = 10
	// maxCompared is how many earlier links to the same file a link is compared with.
	maxCompared = 20
	// maxPatterns bounds the ways in which the links of one guess may change.
	maxPatterns = 8
)

// A pattern says that links may differ in some parts and lead to one video.
type pattern struct {
	changing []string
	// videos holds those for which that was shown, by their links' other parts.
	videos map[string]*entry
}

// learn returns what the downloads of one guess's links have shown. entries are
// in the order in which they were first listed.
func learn(entries []*entry) []pattern {
	var patterns []pattern
	byFile := map[string][]*entry{}
	for _, e := range entries {
		if !e.seen || e.sha256 == "" {
			continue
		}
		changing := leastChange(byFile[e.sha256], e)
		byFile[e.sha256] = append(byFile[e.sha256], e)
		if changing == nil {
			continue
		}
		i := slices.IndexFunc(patterns, func(p pattern) bool { return slices.Equal(p.changing, changing) })
		if i < 0 && len(patterns) < maxPatterns {
			i = len(patterns)
			patterns = append(patterns, pattern{changing: changing, videos: map[string]*entry{}})
		}
		if i >= 0 {
			patterns[i].videos[e.link.without(changing)] = e
		}
	}
	for _, p := range patterns {
		p.dropContradicted(entries)
	}
	return patterns
}

// leastChange returns the fewest parts in which e's link differs from an earlier
// one to the same file, or nil if none of those is evidence. Two links that were
// listed side by side are not: the site has that video twice.
func leastChange(earlier []*entry, e *entry) []string {
	var least []string
	for _, before := range earlier[max(0, len(earlier)-maxCompared):] {
		changing := e.link.differences(before.link)
		replaced := before.lastListed.Before(e.firstListed) && !e.fresh
		onlyQuery := !slices.ContainsFunc(changing, func(name string) bool { return !strings.HasPrefix(name, queryPart) })
		many := len(earlier)+1 >= manyCopies && onlyQuery
		if (replaced || many) && (least == nil || len(changing) < len(least)) {
			least = changing
		}
	}
	return least
}

// dropContradicted forgets each video whose pattern also fits a link that
// brought other bytes, or none.
func (p pattern) dropContradicted(entries []*entry) {
	for _, e := range entries {
		key := e.link.without(p.changing)
		if video := p.videos[key]; video != nil && e.sha256 != video.sha256 && !e.inFlight {
			delete(p.videos, key)
		}
	}
}
