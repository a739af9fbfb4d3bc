package spider

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/reelin-dev/reelin/spider/internal/weburl"
)

// A Request is a URL to fetch and the way that led to it.
type Request struct {
	URL    string      `json:"url"`
	Method string      `json:"method,omitempty"` // empty means GET
	Header http.Header `json:"request_header,omitempty"`
	Body   []byte      `json:"request_body,omitempty"`
	// Meta is the caller's own. It is kept in the queue and across redirects.
	Meta map[string]string `json:"meta,omitempty"`
	// Key identifies the request: a queue holds each key once. If it is empty,
	// the crawler makes one from the URL, method and body.
	Key string `json:"key"`

	// The crawler fills in the rest.

	Via  string `json:"via,omitempty"`  // the URL that led here
	Seed string `json:"seed,omitempty"` // the seed that the path began at
	// Hops has a letter for each [Hop] from the seed. A path of more than 50
	// keeps the last 50, after a count of the others: "12+LLL…".
	Hops  string `json:"hops,omitempty"`
	Depth int    `json:"depth"` // how many hops were links

	trail *trail
}

// Get returns a request for rawURL with params added to its query.
func Get(rawURL string, params url.Values) Request {
	rawURL, _, _ = strings.Cut(rawURL, "#")
	switch {
	case len(params) == 0:
		return Request{URL: rawURL}
	case strings.Contains(rawURL, "?"):
		return Request{URL: rawURL + "&" + params.Encode()}
	}
	return Request{URL: rawURL + "?" + params.Encode()}
}

// Post returns a request that posts form to rawURL.
func Post(rawURL string, form url.Values) Request {
	return Request{
		URL:    rawURL,
		Method: http.MethodPost,
		Header: http.Header{"Content-Type": {"application/x-www-form-urlencoded"}},
		Body:   []byte(form.Encode()),
	}
}

// Host returns the URL's host, with its port unless that is the default.
func (r *Request) Host() string { return weburl.Host(r.URL) }

// Hop returns the last hop, or 0 for a seed.
func (r *Request) Hop() Hop {
	if r.Hops == "" {
		return 0
	}
	return Hop(r.Hops[len(r.Hops)-1])
}

// A Hop is the way in which one URL leads to another, in Heritrix's letters.
type Hop byte

// The hops. Only HopLink and HopSpeculative add to a request's depth.
const (
	HopLink         Hop = 'L' // a link, or an entry of a feed
	HopEmbed        Hop = 'E' // something that a page needs in order to show
	HopRedirect     Hop = 'R' // an HTTP redirect or a refresh
	HopSpeculative  Hop = 'X' // what looked like a URL in text or a script
	HopPrerequisite Hop = 'P' // robots.txt
	HopInferred     Hop = 'I' // a sitemap file
	HopManifest     Hop = 'M' // an entry of a sitemap
)

// A Link is a URL found on a page.
type Link struct {
	URL string
	Hop Hop // zero means HopLink
}

const keptHops = 50

// lead makes next the request that r leads to by hop.
func (r *Request) lead(next Request, hop Hop) Request {
	next.Via, next.Seed, next.Depth = r.URL, r.Seed, r.Depth
	if hop == HopLink || hop == HopSpeculative {
		next.Depth++
	}
	next.Hops = r.Hops + string(rune(hop))
	if len(next.Hops) > keptHops {
		cut := len(next.Hops) - keptHops
		count, _, _ := strings.Cut(next.Hops[:cut], "+")
		dropped, _ := strconv.Atoi(count)
		next.Hops = strconv.Itoa(dropped+1) + "+" + next.Hops[cut:]
	}
	return next
}

// isSeed reports whether r is a seed, or where one redirected to.
func (r *Request) isSeed() bool { return r.URL == r.Seed }

func (r *Request) isGet() bool { return r.Method == "" || r.Method == http.MethodGet }

// keyFor returns the key of r if its URL were id.
func (r *Request) keyFor(id string) string {
	if r.isGet() && len(r.Body) == 0 {
		return id
	}
	sum := sha256.Sum256(r.Body)
	return fmt.Sprintf("%s %s %x", r.Method, id, sum[:16])
}

// purpose returns the last hop that is not a redirect.
func (r *Request) purpose() Hop { return (&Request{Hops: strings.TrimRight(r.Hops, "R")}).Hop() }

func (r *Request) forRobots() bool { return r.purpose() == HopPrerequisite }

func (r *Request) isSitemap() bool { return r.purpose() == HopInferred }
