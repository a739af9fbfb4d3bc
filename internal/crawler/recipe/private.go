package recipe

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/reelin-dev/reelin/internal/httpx"
)

// browserHeader matches the headers that a browser shows to every host.
var browserHeader = regexp.MustCompile(`(?i)^(user-agent|referer|origin|accept(-.*)?)$`)

// privateHeaders returns the names of the headers under requests that take their
// value from the config, and so may be secret. Call it before applyConfig.
func privateHeaders(root *node) (names []string) {
	requests := root.get("requests")
	if requests == nil || requests.get("headers") == nil {
		return nil
	}
	headers := requests.get("headers")
	for i, key := range headers.keys {
		if configPlaceholder.MatchString(headers.values[i].json()) && !browserHeader.MatchString(key.text) {
			names = append(names, key.text)
		}
	}
	return names
}

// hidePrivate removes the recipe's private headers, unless u is on the site of a
// start URL or on a host that the scope names.
func (c *Crawl) hidePrivate(header http.Header, u *url.URL) {
	if len(c.recipe.private) == 0 || c.isOwnSite(u) {
		return
	}
	for _, name := range c.recipe.private {
		if header.Get(name) == http.Header(c.recipe.Requests.Headers).Get(name) { // else a rule has set its own
			header.Del(name)
		}
	}
}

func (c *Crawl) isOwnSite(u *url.URL) bool {
	own := slices.ContainsFunc(texts(c.recipe.Scope.Hosts), func(host string) bool {
		host, wild := strings.CutPrefix(strings.ToLower(host), "*.")
		return host == u.Host || host == u.Hostname() || (wild || c.recipe.Scope.Subdomains) && strings.HasSuffix(u.Hostname(), "."+host)
	})
	c.starts.Range(func(_, start any) bool {
		own = own || httpx.SameSite(start.(*url.URL), u)
		return !own
	})
	return own
}

// discreet keeps private headers from the other hosts that a crawl comes to, by
// an embed, a redirect or a rendered page's requests.
type discreet struct {
	next  http.RoundTripper
	crawl *Crawl
}

func (d discreet) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	d.crawl.hidePrivate(req.Header, req.URL)
	return d.next.RoundTrip(req)
}
