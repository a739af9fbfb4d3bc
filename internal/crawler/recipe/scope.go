package recipe

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/reelin-dev/reelin/internal/archive/surt"
	"github.com/reelin-dev/reelin/spider"
)

// A fence is the part of a recipe's scope that the engine does not know.
type fence struct {
	*Scope
	// watched returns further prefixes, which may change. It may be nil.
	watched  func() *surt.Scope
	imported func(*spider.Request) bool
}

func (r *Recipe) fence(watched func() *surt.Scope) fence {
	f := fence{Scope: &r.Scope, watched: watched}
	if r.imported != nil {
		f.imported = importedScope(r.imported)
	}
	return f
}

// prefixes returns the prefix rules in force.
func (f fence) prefixes() []*surt.Scope {
	var all []*surt.Scope
	if f.Prefixes.rules != nil {
		all = append(all, f.Prefixes.rules)
	}
	if f.watched != nil {
		all = append(all, f.watched())
	}
	return all
}

// picksHosts reports whether the fence may let in hosts that the engine would not.
func (f fence) picksHosts() bool { return f.imported != nil || len(f.prefixes()) > 0 }

func (f fence) open() bool { return !f.picksHosts() && f.Include == nil && f.Exclude == nil }

func (f fence) engineScope() spider.Scope {
	s := spider.Scope{
		Hosts: texts(f.Hosts), Subdomains: f.Subdomains, SameWWW: f.WWW != "distinct", StripWWW: f.WWW == "strip", StripQuery: f.StripQuery,
		Schemes: f.Schemes, Types: f.Types, MaxDepth: f.Depth, NoTrapGuards: !orElse(f.TrapGuards, true),
		Elsewhere: isPlayer,
	}
	if f.picksHosts() {
		s.Hosts = []string{"*"}
	}
	return s
}

// allows applies exclusions to every request. Inclusions narrow only the links
// that were come across: not start URLs, what a page embeds, or what a rule asks for.
func (f fence) allows(req *spider.Request, embedsAnywhere bool) bool {
	u, err := url.Parse(req.URL)
	prefixes := f.prefixes()
	switch purpose := purposeOf(req); {
	case err != nil, slices.ContainsFunc(prefixes, func(s *surt.Scope) bool { return s.Excludes(u) }):
		return false
	case purpose == 0:
		return true
	case matchesAny(f.Exclude, req.URL):
		return false
	case purpose == spider.HopEmbed && embedsAnywhere, isPlayer(req):
		return true
	case purpose == spider.HopEmbed, purpose == spider.HopInferred, req.Meta[metaAsked] != "":
		return f.allowsHost(req) || slices.ContainsFunc(prefixes, func(s *surt.Scope) bool { return s.Includes(u) })
	case f.Include != nil && !matchesAny(f.Include, req.URL):
		return false
	case f.imported != nil:
		return f.imported(req)
	case slices.ContainsFunc(prefixes, (*surt.Scope).Bounded):
		return slices.ContainsFunc(prefixes, func(s *surt.Scope) bool { return s.Includes(u) })
	}
	return f.allowsHost(req)
}

// allowsHost stands in for the engine's own test where that is turned off.
func (f fence) allowsHost(req *spider.Request) bool {
	if !f.picksHosts() {
		return true
	}
	bare := func(host string) string {
		if f.WWW == "distinct" {
			return host
		}
		return strings.TrimPrefix(host, "www.")
	}
	host := bare(req.Host())
	return slices.ContainsFunc(append(texts(f.Hosts), seedHost(req)), func(allowed string) bool {
		allowed, wild := strings.CutPrefix(bare(strings.ToLower(allowed)), "*.")
		return allowed == "*" || allowed == host || (wild || f.Subdomains) && strings.HasSuffix(host, "."+allowed)
	})
}

func seedHost(req *spider.Request) string { return (&spider.Request{URL: req.Seed}).Host() }

// purposeOf returns the last hop that is not a redirect, or 0 for a start URL.
func purposeOf(req *spider.Request) spider.Hop {
	return (&spider.Request{Hops: strings.TrimRight(req.Hops, "R")}).Hop()
}

func matchesAny(patterns []*regexp.Regexp, link string) bool {
	return slices.ContainsFunc(patterns, func(re *regexp.Regexp) bool { return re.MatchString(link) })
}
