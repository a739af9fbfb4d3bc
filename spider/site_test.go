package spider_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/reelin-dev/reelin/spider"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// routes maps a path with its query, or a path, or "*", to a body or a handler.
type routes map[string]any

type handler = func(http.ResponseWriter, *http.Request)

// A site is a loopback server that remembers what it was asked.
type site struct {
	*httptest.Server
	mu   sync.Mutex
	hits map[string]int
}

func serve(t *testing.T, pages routes) *site {
	s := &site{hits: map[string]int{}}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.hits[r.RequestURI]++
		s.mu.Unlock()
		for _, key := range []string{r.RequestURI, r.URL.Path, "*"} {
			switch page := pages[key].(type) {
			case handler:
				page(w, r)
				return
			case string:
				contentType, _, _ := strings.Cut(mime.TypeByExtension(path.Ext(r.URL.Path)), ";")
				if contentType == "" {
					contentType = "text/html"
				}
				typed(contentType, page)(w, r)
				return
			}
		}
		http.NotFound(w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *site) count(target string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.hits[target]
}

// asked returns what was asked for, robots.txt apart.
func (s *site) asked() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.hits)), func(target string) bool { return target == "/robots.txt" })
}

func typed(contentType, body string) handler {
	return answer(http.StatusOK, body, "Content-Type", contentType)
}

// answer takes header names and values in turn. {site} in the body is the site's URL.
func answer(code int, body string, header ...string) handler {
	return func(w http.ResponseWriter, r *http.Request) {
		for pair := range slices.Chunk(header, 2) {
			w.Header().Add(pair[0], pair[1])
		}
		w.WriteHeader(code)
		_, _ = io.WriteString(w, strings.ReplaceAll(body, "{site}", "http://"+r.Host))
	}
}

func redirect(code int, to string) handler { return answer(code, "", "Location", to) }

func linksTo(refs ...string) string {
	var b strings.Builder
	for _, ref := range refs {
		fmt.Fprintf(&b, `<a href="%s">link</a>`, ref)
	}
	return b.String()
}

func gzipped(text string) string {
	var b bytes.Buffer
	z := gzip.NewWriter(&b)
	_, _ = io.WriteString(z, text)
	_ = z.Close()
	return b.String()
}

// A record holds the events of a crawl. Read it after Run has returned.
type record struct {
	root   string
	events []spider.Event
}

// outcome returns the last outcome of a URL, or of a path on the site.
func (l *record) outcome(t *testing.T, target string) spider.Event {
	t.Helper()
	for _, e := range slices.Backward(l.events) {
		if strings.TrimPrefix(e.URL, l.root) == target && slices.Contains(spider.Outcomes(), e.Kind) {
			return e
		}
	}
	require.FailNow(t, "no outcome", target)
	return spider.Event{}
}

func (l *record) of(kind spider.Kind) []spider.Event {
	return slices.DeleteFunc(slices.Clone(l.events), func(e spider.Event) bool { return e.Kind != kind })
}

// crawler returns a crawler that starts at the site's root unless cfg has seeds.
func (s *site) crawler(t *testing.T, cfg spider.Config) (*spider.Crawler, *record) {
	t.Helper()
	if cfg.AllowPrivate = true; cfg.Seeds == nil {
		cfg.Seeds = []string{s.URL}
	}
	c, err := spider.New(cfg)
	require.NoError(t, err)
	l := &record{root: s.URL}
	c.On(func(e spider.Event) { l.events = append(l.events, e) })
	return c, l
}

func (s *site) crawl(t *testing.T, cfg spider.Config) *record {
	t.Helper()
	c, l := s.crawler(t, cfg)
	require.NoError(t, c.Run(t.Context()))
	return l
}

// web is a transport that answers for every host name, with no network.
type web handler

func (h web) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	w.Header().Set("Content-Type", "text/html")
	h(w, r)
	return w.Result(), nil
}

// completed crawls pages, keyed by URL, and returns the URLs that were fetched.
func completed(t *testing.T, cfg spider.Config, pages routes) []string {
	t.Helper()
	cfg.IgnoreRobots = true
	cfg.Transport = web(func(w http.ResponseWriter, r *http.Request) {
		switch page := pages[r.URL.String()].(type) {
		case handler:
			page(w, r)
		case string:
			_, _ = io.WriteString(w, page)
		}
	})
	c, err := spider.New(cfg)
	require.NoError(t, err)
	var urls []string
	c.On(func(e spider.Event) { urls = append(urls, e.URL) }, spider.Complete)
	require.NoError(t, c.Run(t.Context()))
	return urls
}
