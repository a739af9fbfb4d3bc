package spider

import (
	"net/http"
	"net/url"
	"regexp"
	"sync"
	"sync/atomic"

	"github.com/reelin-dev/reelin/spider/internal/action"
)

// credentialHeader matches the names of headers that say who is asking.
var credentialHeader = regexp.MustCompile(`(?i)cookie|auth|key|token|session`)

// An actionGuard keeps a crawl that is signed in from following links that would
// sign it out, or change something in its user's name.
type actionGuard struct {
	signedIn atomic.Bool
	// marked holds the URLs that a page has shown to be actions, by their link's
	// text or attributes.
	marked sync.Map
	// received holds the names of the cookies that sites have set in this crawl.
	received sync.Map
}

// noteSeed turns the guard on if the seed is fetched with credentials.
func (g *actionGuard) noteSeed(cfg *Config, seed *Request, u *url.URL) {
	if u.User != nil || cfg.BasicAuth != nil || hasCredentials(cfg.Header) || hasCredentials(seed.Header) {
		g.signedIn.Store(true)
	}
}

func hasCredentials(h http.Header) bool {
	for name := range h {
		if credentialHeader.MatchString(name) {
			return true
		}
	}
	return false
}

// noteReceived takes the cookies that p sets. Those that answer a form may be
// for signing in.
func (g *actionGuard) noteReceived(p *Page, cookies []*http.Cookie) {
	if !p.isGet() && !p.aside {
		g.signedIn.Store(true)
	}
	for _, cookie := range cookies {
		g.received.Store(cookie.Name, true)
	}
}

// noteSent turns the guard on if a cookie is one that the user brought.
func (g *actionGuard) noteSent(cookies []*http.Cookie) {
	for _, cookie := range cookies {
		if _, received := g.received.Load(cookie.Name); !received {
			g.signedIn.Store(true)
		}
	}
}

// read marks the links that p presents as actions.
func (g *actionGuard) read(p *Page) {
	if !g.signedIn.Load() || !p.IsHTML() {
		return
	}
	for _, ref := range action.InHTML(p.UTF8()) {
		if abs, err := p.Resolve(ref); err == nil && ref[0] != '#' && abs != p.URL {
			g.marked.Store(abs, true)
		}
	}
}

func (g *actionGuard) refuses(abs string) bool {
	if g == nil || abs == "" || !g.signedIn.Load() {
		return false
	}
	_, marked := g.marked.Load(abs)
	return marked || action.InURL(abs)
}

// IsAction reports whether the crawl is signed in, and fetching the absolute URL
// would seem to sign it out or to change something. See [ErrAction].
func (p *Page) IsAction(abs string) bool { return p.actions.refuses(abs) }
