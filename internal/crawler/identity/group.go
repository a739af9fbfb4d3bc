package identity

import (
	"slices"
	"time"
)

// An entry is a source id and the link that it stands for.
type entry struct {
	id   string
	link link
	// sha256 is of the file that the link brought, if it has brought one.
	sha256                  string
	firstListed, lastListed time.Time

	// fresh and listed say that this listing was the first, or the latest, to have the link.
	fresh, listed bool
	seen          bool
	inFlight      bool
	// expired means that its item waits for a new link.
	expired bool
}

// A group is the entries of one guess.
type group struct {
	guess    string
	entries  []*entry
	patterns []pattern
	// loaded is how many entries came from the database.
	loaded int

	ids        map[string]bool
	byURL      map[string][]*entry
	byUnsigned map[string][]*entry
	// spare are the entries whose id a new link may take over.
	spare []*entry
}

func newGroup(guess string, entries []*entry) *group {
	g := &group{
		guess: guess, patterns: learn(entries), loaded: len(entries),
		ids: map[string]bool{}, byURL: map[string][]*entry{}, byUnsigned: map[string][]*entry{},
	}
	for _, e := range entries {
		g.add(e)
	}
	return g
}

func (g *group) add(e *entry) {
	g.entries = append(g.entries, e)
	g.ids[e.id] = true
	for _, url := range e.link.URLs {
		g.byURL[url] = append(g.byURL[url], e)
	}
	g.byUnsigned[e.link.Unsigned] = append(g.byUnsigned[e.link.Unsigned], e)
	if e.expired || !e.seen && !e.inFlight && !e.listed {
		g.spare = append(g.spare, e)
	}
}

// remove leaves e's id taken.
func (g *group) remove(e *entry) {
	without := func(entries []*entry) []*entry {
		return slices.DeleteFunc(entries, func(other *entry) bool { return other == e })
	}
	g.entries = without(g.entries)
	g.spare = without(g.spare)
	g.byUnsigned[e.link.Unsigned] = without(g.byUnsigned[e.link.Unsigned])
	for _, url := range e.link.URLs {
		g.byURL[url] = without(g.byURL[url])
	}
}

// inherited returns the entry of a guess that is on the seen list although no
// download of its link was recorded, so that it may be another link's.
func (g *group) inherited() *entry {
	if len(g.entries) != 1 {
		return nil
	}
	if e := g.entries[0]; e.id == g.guess && e.seen && e.sha256 == "" {
		return e
	}
	return nil
}

// exact returns the entry that has this very link.
func (g *group) exact(l link) *entry {
	for _, url := range l.URLs {
		for _, e := range g.byURL[url] {
			if e.link.sameURL(l) {
				return e
			}
		}
	}
	return nil
}

// shown returns the entry of the video that l is known to lead to: from
// downloads, or because the site says so in two places.
func (g *group) shown(l link) *entry {
	for _, p := range g.patterns {
		if e := p.videos[l.without(p.changing)]; e != nil {
			return e
		}
	}
	if len(g.entries) == 1 {
		if e := g.entries[0]; e.link.OwnPage != l.OwnPage && e.link.sameTitle(l) {
			return e
		}
	}
	return nil
}

// renewed returns the one entry whose link l seems to have replaced.
func (g *group) renewed(l link) *entry {
	if e := g.inherited(); e != nil && e.link.sameTitle(l) {
		return e
	}
	if alike := g.byUnsigned[l.Unsigned]; len(alike) == 1 {
		return alike[0]
	}
	return nil
}

// unused returns an entry with l's title whose video was never got. Taking over
// its id hides nothing, and lets a download carry on under the new link.
func (g *group) unused(l link) *entry {
	for _, e := range g.spare {
		if e.link.sameTitle(l) && (e.expired || !e.listed) {
			return e
		}
	}
	return nil
}

// newID returns an id that no entry has. The first link gets the guess itself.
func (g *group) newID(l link) string {
	id := g.guess
	for salt := ""; g.ids[id]; salt += "+" {
		id = g.guess + idSeparator + hash(l.URLs[0], salt)
	}
	return id
}
