package spider

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/reelin-dev/reelin/spider/internal/trap"
	"github.com/reelin-dev/reelin/spider/internal/weburl"
)

// scope applies a Scope, with the seeds and conditions added since.
type scope struct {
	Scope
	anyHost bool
	actions actionGuard

	mu sync.RWMutex
	// allowed is keyed by a name, with ":port", ":" for the default port or
	// nothing for any. The value says whether subdomains count.
	allowed    map[string]bool
	seeds      map[string]*url.Userinfo // by host; nil for most
	conditions []*func(*Request) bool
}

func newScope(cfg Scope) (*scope, error) {
	s := &scope{Scope: cfg, allowed: map[string]bool{}, seeds: map[string]*url.Userinfo{}}
	for _, scheme := range cfg.Schemes {
		if !strings.EqualFold(scheme, "http") && !strings.EqualFold(scheme, "https") {
			return nil, fmt.Errorf("the scheme %q cannot be crawled: use http or https", scheme)
		}
	}
	for _, entry := range cfg.Hosts {
		if entry = strings.TrimSpace(entry); entry == "*" {
			s.anyHost = true
			continue
		}
		host, wild := strings.CutPrefix(entry, "*.")
		abs, err := weburl.Parse("http://" + host)
		if err != nil || weburl.Target(abs) != "/" || strings.Contains(host, "*") {
			return nil, fmt.Errorf("%q is not a host: write it like example.org, example.org:8080 or *.example.org", entry)
		}
		key := s.bare(weburl.Host(abs))
		if name, port := weburl.SplitPort(key); port == "443" || strings.HasSuffix(host, ":80") {
			key = name + ":"
		}
		s.allowed[key] = s.allowed[key] || wild || cfg.Subdomains
	}
	return s, nil
}

// bare removes "www." where that makes no difference.
func (s *scope) bare(host string) string {
	if rest, ok := strings.CutPrefix(host, "www."); ok && (s.SameWWW || s.StripWWW) && strings.Contains(rest, ".") {
		return rest
	}
	return host
}

func (s *scope) addSeedHost(host string, user *url.Userinfo) {
	s.mu.Lock()
	defer s.mu.Unlock()
	host = s.bare(host)
	s.seeds[host] = cmp.Or(user, s.seeds[host])
	name, port := weburl.SplitPort(host)
	s.allowed[name+":"+port] = s.allowed[name+":"+port] || s.Subdomains
}

// seedHost reports whether the caller gave a seed on host, and its credentials.
func (s *scope) seedHost(host string) (*url.Userinfo, bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	user, ok := s.seeds[s.bare(host)]
	return user, ok
}

func (s *scope) addCondition(allow func(*Request) bool) (remove func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.conditions = append(slices.Clip(s.conditions), &allow)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.conditions = slices.DeleteFunc(slices.Clone(s.conditions), func(c *func(*Request) bool) bool { return c == &allow })
	}
}

// rewrite returns the URL to fetch for abs. The target of a redirect is left
// alone: the site has just said that it wants exactly that.
func (s *scope) rewrite(abs string, hop Hop) string {
	if hop == HopRedirect {
		return abs
	}
	if s.StripQuery && hop != 0 {
		abs, _, _ = strings.Cut(abs, "?")
	}
	if s.StripWWW {
		return s.withoutWWW(abs)
	}
	return abs
}

func (s *scope) withoutWWW(abs string) string {
	if host := weburl.Host(abs); s.bare(host) != host {
		return strings.Replace(abs, "://www.", "://", 1)
	}
	return abs
}

// identify gives r its key, unless it has one.
func (s *scope) identify(r *Request) {
	if r.Key != "" {
		return
	}
	id := r.URL
	if s.SameWWW {
		id = s.withoutWWW(id)
	}
	if !s.NoTrapGuards {
		id = trap.WithoutSession(id)
	}
	r.Key = r.keyFor(id)
}

// check returns why r is out of scope, or nil.
func (s *scope) check(r *Request) error {
	scheme, _, _ := strings.Cut(r.URL, ":")
	switch {
	case len(s.Schemes) > 0 && !slices.ContainsFunc(s.Schemes, func(s string) bool { return strings.EqualFold(s, scheme) }):
		return ErrOffsite
	case !s.allowsHost(r):
		return ErrOffsite
	case s.MaxDepth != nil && r.Depth > *s.MaxDepth:
		return ErrTooDeep
	}
	if !s.NoTrapGuards && r.Hops != "" {
		if why := trap.Check(r.URL, r.Via, r.Hops, r.Depth); why != "" {
			return fmt.Errorf("%w: %s", ErrTrap, why)
		}
	}
	return s.checkConditions(r)
}

// checkConditions applies the rules that may change while r waits in the queue.
func (s *scope) checkConditions(r *Request) error {
	// What the caller has built, as a seed or with a method or a body, is meant.
	if r.purpose() != 0 && r.isGet() && s.actions.refuses(r.URL) {
		return ErrAction
	}
	s.mu.RLock()
	conditions := s.conditions
	s.mu.RUnlock()
	for _, allow := range conditions {
		if !(*allow)(r) {
			return ErrCondition
		}
	}
	return nil
}

func (s *scope) allowsHost(r *Request) bool {
	if s.anyHost || s.EmbedsAnywhere && r.purpose() == HopEmbed || s.Elsewhere != nil && s.Elsewhere(r) {
		return true
	}
	// Going by the request's own seed keeps a resumed crawl in the scope that
	// redirects and added seeds gave it.
	host, seed := s.bare(r.Host()), s.bare(weburl.Host(r.Seed))
	if host == seed || s.Subdomains && strings.HasSuffix(host, "."+seed) {
		return true
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	name, port := weburl.SplitPort(host)
	for exact := true; name != ""; exact = false {
		for _, key := range [...]string{name, name + ":" + port} {
			if subdomains, ok := s.allowed[key]; ok && (exact || subdomains) {
				return true
			}
		}
		_, name, _ = strings.Cut(name, ".")
	}
	return false
}

// matchType reports whether mime is among patterns, or patterns is empty.
func matchType(patterns []string, mime string) bool {
	return len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool {
		prefix, wild := strings.CutSuffix(strings.ToLower(pattern), "*")
		return prefix == mime || wild && strings.HasPrefix(mime, strings.TrimPrefix(prefix, "*/"))
	})
}
