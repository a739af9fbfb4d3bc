package spider_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/spider"
)

func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	user, password, _ := r.BasicAuth()
	fmt.Fprintf(w, "%s body=%s auth=%s:%s cookie=%s own=%s", r.Method, body, user, password, r.Header.Get("Cookie"), r.Header.Get("X-Own"))
}

func TestEveryOutcomeIsToldApart(t *testing.T) {
	t.Parallel()
	want := map[string]spider.Kind{
		"/ok": spider.Complete, "/moved": spider.Redirect, "/gone": spider.NotFound, "/broken": spider.HTTPError,
		"/nowhere": spider.HTTPError, "/large": spider.TooLarge, "/chunked": spider.TooLarge, "/bomb": spider.TooLarge,
		"/cut": spider.ClientError, "/corrupt": spider.ClientError, "/i.png": spider.Skipped, "/private": spider.Disallowed,
	}
	var page string
	for target := range want {
		page += linksTo(target)
	}
	s := serve(t, routes{
		"/": page, "/ok": strings.Repeat("x", 1000), "/i.png": "", "/robots.txt": "User-agent: *\nDisallow: /private",
		"/moved":   redirect(http.StatusMovedPermanently, "/ok"),
		"/broken":  answer(http.StatusInternalServerError, ""),
		"/nowhere": redirect(http.StatusFound, "ftp://a.test/"),
		"/large":   strings.Repeat("x", 1001),
		"/chunked": strings.Repeat("x", 10_000),
		"/bomb":    answer(http.StatusOK, gzipped(strings.Repeat("x", 100_000)), "Content-Encoding", "gzip"),
		"/corrupt": answer(http.StatusOK, gzipped("whole")[:15], "Content-Encoding", "gzip"),
		"/cut":     answer(http.StatusOK, "half", "Content-Length", "8"),
	})
	l := s.crawl(t, spider.Config{MaxBodyBytes: 1000, Retries: -1, Scope: spider.Scope{Types: []string{"text/*"}}})
	for target, kind := range want {
		e := l.outcome(t, target)
		assert.Equal(t, kind, e.Kind, target)
		assert.Equal(t, kind == spider.Complete || kind == spider.Redirect, e.Err == nil, target)
	}
	assert.Empty(t, l.outcome(t, "/chunked").Page.Content, "a body is never handed over in part")
}

func TestFailuresToGetAnAnswerAreToldApart(t *testing.T) {
	t.Parallel()
	s := serve(t, routes{"*": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }})
	closed := serve(t, nil)
	closed.Close()
	client, err := httpx.New(httpx.Options{AllowPrivate: true, Resolver: &net.Resolver{
		PreferGo: true,
		Dial:     func(context.Context, string, string) (net.Conn, error) { return nil, errors.New("no name server") },
	}})
	require.NoError(t, err)
	t.Cleanup(client.Close)
	for _, ignoreRobots := range []bool{false, true} {
		cfg := spider.Config{Transport: client.Transport(), Retries: -1, IgnoreRobots: ignoreRobots, Seeds: []string{closed.URL, "http://a.invalid/"}}
		l := s.crawl(t, cfg)
		assert.Equal(t, spider.ConnectError, l.outcome(t, closed.URL+"/").Kind)
		assert.Equal(t, spider.DNSError, l.outcome(t, "http://a.invalid/").Kind)
		cfg.Seeds, cfg.Timeout = nil, 50*time.Millisecond
		assert.Equal(t, spider.Timeout, s.crawl(t, cfg).outcome(t, "/").Kind)
	}
}

func TestPrivateAddressesAreRefusedByDefault(t *testing.T) {
	t.Parallel()
	s := serve(t, routes{"*": ""})
	c, err := spider.New(spider.Config{Seeds: []string{s.URL}, StopOnError: true})
	require.NoError(t, err)
	require.ErrorIs(t, c.Run(t.Context()), spider.ErrPrivateAddress)
	assert.Zero(t, s.count("/robots.txt")+s.count("/"))
}

func TestOnlyFailuresThatMayPassAreRetried(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	s := serve(t, routes{"/": linksTo("/flaky", "/gone", "/down"), "/down": answer(http.StatusBadGateway, ""), "/flaky": func(http.ResponseWriter, *http.Request) {
		if calls.Add(1) == 1 {
			panic(http.ErrAbortHandler)
		}
	}})
	l := s.crawl(t, spider.Config{})
	assert.Equal(t, spider.Complete, l.outcome(t, "/flaky").Kind)
	assert.Equal(t, []int{1, 3, 3}, []int{s.count("/gone"), s.count("/down"), l.outcome(t, "/down").Attempts})
}

func TestStopOnError(t *testing.T) {
	t.Parallel()
	s := serve(t, routes{"/": linksTo("/gone", "/next"), "/next": ""})
	c, _ := s.crawler(t, spider.Config{StopOnError: true, HostConcurrency: 1})
	require.ErrorContains(t, c.Run(t.Context()), "/gone: status 404")
	assert.Zero(t, s.count("/next"))
	require.NoError(t, c.Run(t.Context()))
	assert.Equal(t, []int{1, 1}, []int{s.count("/gone"), s.count("/next")})
}

func TestPostsAndTheirRedirects(t *testing.T) {
	t.Parallel()
	s := serve(t, routes{"/303": redirect(http.StatusSeeOther, "/get"), "/307": redirect(http.StatusTemporaryRedirect, "/post"), "*": echo})
	c, l := s.crawler(t, spider.Config{Seeds: []string{}})
	one, two := url.Values{"page": {"1"}}, url.Values{"page": {"2"}}
	require.NoError(t, c.Add(
		spider.Post(s.URL+"/api", one), spider.Post(s.URL+"/api", two), spider.Post(s.URL+"/api", one),
		spider.Post(s.URL+"/303", one), spider.Post(s.URL+"/307", one), spider.Get(s.URL+"/q?a=b#c", two),
	))
	require.NoError(t, c.Run(t.Context()))
	assert.Equal(t, []int{2, 1}, []int{s.count("/api"), s.count("/q?a=b&page=2")})
	assert.Contains(t, l.outcome(t, "/get").Page.Text(), "GET body= ")
	assert.Contains(t, l.outcome(t, "/post").Page.Text(), "POST body=page=1 ")
}

func TestCredentialsStayWithTheSeedsHost(t *testing.T) {
	t.Parallel()
	other := serve(t, routes{"*": echo})
	s := serve(t, routes{"/away": redirect(http.StatusFound, other.URL), "*": echo})
	cfg := spider.Config{
		Seeds:     []string{s.URL, s.URL + "/away"},
		BasicAuth: url.UserPassword("ann", "pw"),
		Header:    http.Header{"cookie": {"k=v"}, "x-own": {"1"}},
	}
	l := s.crawl(t, cfg)
	assert.Equal(t, "GET body= auth=ann:pw cookie=k=v own=1", l.outcome(t, "/").Page.Text())
	assert.Equal(t, "GET body= auth=: cookie= own=1", l.outcome(t, other.URL+"/").Page.Text())

	cfg.Seeds = []string{strings.Replace(s.URL, "//", "//bob:p%40ss@", 1)}
	assert.Contains(t, s.crawl(t, cfg).outcome(t, "/").Page.Text(), "auth=bob:p@ss")
}

func TestCookiesAreKeptAndReported(t *testing.T) {
	t.Parallel()
	s := serve(t, routes{
		"/": func(w http.ResponseWriter, r *http.Request) {
			if _, err := r.Cookie("pass"); err != nil {
				redirect(http.StatusFound, "/gate")(w, r)
				return
			}
			answer(http.StatusOK, linksTo("/after"), "Content-Type", "text/html", "Set-Cookie", "pass=; Max-Age=0")(w, r)
		},
		"/gate":  answer(http.StatusFound, "", "Location", "/", "Set-Cookie", "pass=1"),
		"/after": echo,
	})
	l := s.crawl(t, spider.Config{})
	assert.Contains(t, l.outcome(t, "/after").Page.Text(), "cookie= ")
	require.Len(t, l.of(spider.CookieSet), 1)
	assert.Equal(t, "pass", l.of(spider.CookieSet)[0].Cookie.Name)
	assert.Len(t, l.of(spider.CookieRemoved), 1)
}

func TestARedirectLoopIsAnError(t *testing.T) {
	t.Parallel()
	s := serve(t, routes{
		"/": linksTo("/self", "/a"), "/self": redirect(http.StatusFound, "/self"),
		"/a": redirect(http.StatusFound, "/b"), "/b": redirect(http.StatusFound, "/a"),
	})
	l := s.crawl(t, spider.Config{})
	assert.ErrorContains(t, l.outcome(t, "/self").Err, "loop")
	assert.ErrorContains(t, l.outcome(t, "/b").Err, "loop")
	assert.Equal(t, []int{1, 1, 1}, []int{s.count("/self"), s.count("/a"), s.count("/b")})
}

func TestUserAgents(t *testing.T) {
	t.Parallel()
	s := serve(t, routes{"*": func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.UserAgent()) }})
	assert.Contains(t, s.crawl(t, spider.Config{}).outcome(t, "/").Page.Text(), "reelin")

	pool, err := spider.UserAgents("Mobile")
	require.NoError(t, err)
	l := s.crawl(t, spider.Config{Seeds: []string{s.URL + "/1", s.URL + "/2"}, UserAgents: pool, IgnoreRobots: true})
	assert.ElementsMatch(t, pool, []string{l.outcome(t, "/1").Page.Text(), l.outcome(t, "/2").Page.Text()})

	_, err = spider.UserAgents("toaster")
	assert.ErrorContains(t, err, "wechat")
}

func TestProxiesRotateAndDeadOnesAreBenched(t *testing.T) {
	t.Parallel()
	// A plain server does for a proxy: it is asked for absolute URLs.
	page := routes{"*": linksTo("/1", "/2", "/3")}
	a, b, dead := serve(t, page), serve(t, page), serve(t, nil)
	refusing := serve(t, routes{"*": answer(http.StatusProxyAuthRequired, "")})
	dead.Close()
	list := serve(t, routes{"/": fmt.Sprintf("\xef\xbb\xbf# ours\r\n%s\r\n\r\n%s\r\n%s\r\n%s", a.URL, dead.URL, refusing.URL, b.Listener.Addr())})
	cfg := spider.Config{Seeds: []string{"http://a.test/"}, Proxies: spider.ProxyURL(list.URL), IgnoreRobots: true, Concurrency: 1}
	l := a.crawl(t, cfg)
	assert.Len(t, l.of(spider.Complete), 4)
	assert.Empty(t, l.of(spider.Retry))
	assert.Equal(t, []int{2, 2, 1}, []int{len(a.asked()), len(b.asked()), len(refusing.asked())})

	cfg.Seeds, cfg.Proxies = []string{"https://a.test/"}, spider.ProxyList{dead.URL, refusing.URL}
	c, l := a.crawler(t, cfg)
	require.ErrorContains(t, c.Run(t.Context()), "no proxy is usable")
	assert.Empty(t, l.of(spider.ConnectError), "the page is not to blame, and stays queued")
}

func TestMistakesInAConfig(t *testing.T) {
	t.Parallel()
	field := func(f spider.Field) spider.Config {
		return spider.Config{Rules: []spider.Rule{{Name: "r", Fields: []spider.Field{f}}}}
	}
	for want, cfg := range map[string]spider.Config{
		"write it like https://": {Seeds: []string{"example.org"}},
		"delay cannot be":        {Delay: -1},
		"depth cannot be":        {Scope: spider.Scope{MaxDepth: new(-1)}},
		"is not a host":          {Scope: spider.Scope{Hosts: []string{"https://a.test/"}}},
		`scheme "ftp"`:           {Scope: spider.Scope{Schemes: []string{"ftp"}}},
		"unknown charset":        {Charset: "klingon"},
		"holds a line break":     {Header: http.Header{"A": {"b\r\nC: d"}}},
		"missing closing )":      {Rules: []spider.Rule{{Pattern: "("}}},
		"field 1 has no name":    field(spider.Field{}),
		`field "f": bad CSS`:     field(spider.Field{Name: "f", Steps: []spider.Step{spider.CSS("a[")}}),
		"a step is empty":        field(spider.Field{Name: "f", Steps: []spider.Step{{}}}),
	} {
		_, err := spider.New(cfg)
		assert.ErrorContains(t, err, want)
	}
}
