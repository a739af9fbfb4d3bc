package spider_test

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/spider"
)

func TestScopeOfHosts(t *testing.T) {
	t.Parallel()
	const seed = "http://a.test/"
	pages := routes{seed: `<img src="//cdn.test/i">` + linksTo(
		"https://a.test/s", "//www.a.test/", "//www.a.test/w", "//sub.a.test/", "//a.test:81/", "//nota.test/", "//x.b.test:82/", "//bücher.test/", "/q?x=1")}
	always := []string{seed, "https://a.test/s", "http://a.test/q?x=1"}
	for name, c := range map[string]struct {
		scope spider.Scope
		want  []string
	}{
		"the start host": {spider.Scope{}, always},
		"subdomains":     {spider.Scope{Subdomains: true}, append(always, "http://www.a.test/", "http://www.a.test/w", "http://sub.a.test/")},
		"same www":       {spider.Scope{SameWWW: true}, append(always, "http://www.a.test/w")},
		"strip www":      {spider.Scope{StripWWW: true}, append(always, "http://a.test/w")},
		"allow-list":     {spider.Scope{Hosts: []string{"*.B.test", "a.test:81", "Bücher.test"}}, append(always, "http://x.b.test:82/", "http://a.test:81/", "http://xn--bcher-kva.test/")},
		"embeds":         {spider.Scope{EmbedsAnywhere: true}, append(always, "http://cdn.test/i")},
		"scheme, query":  {spider.Scope{Schemes: []string{"HTTP"}, StripQuery: true}, []string{seed, "http://a.test/q"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			assert.ElementsMatch(t, c.want, completed(t, spider.Config{Seeds: []string{seed}, Scope: c.scope}, pages))
		})
	}
}

func TestOnlyASeedsRedirectWidensTheScope(t *testing.T) {
	t.Parallel()
	assert.ElementsMatch(t, []string{"https://b.test/", "https://b.test/in"}, completed(t, spider.Config{Seeds: []string{"http://a.test"}}, routes{
		"http://a.test/":     redirect(http.StatusMovedPermanently, "https://b.test/"),
		"https://b.test/":    linksTo("/in", "/out"),
		"https://b.test/out": redirect(http.StatusFound, "https://c.test/"),
	}))
}

func TestDepthIsByTheShortestPath(t *testing.T) {
	t.Parallel()
	const seed = "http://a.test/"
	synctest.Test(t, func(t *testing.T) {
		fetched := completed(t, spider.Config{Seeds: []string{seed}, Scope: spider.Scope{MaxDepth: new(3)}}, routes{
			seed:          linksTo("/slow", "/fast"),
			seed + "fast": linksTo("/long"),
			seed + "long": linksTo("/target"),
			seed + "slow": func(w http.ResponseWriter, r *http.Request) {
				synctest.Wait() // until the long way round has got as far as it can
				redirect(http.StatusFound, "/slow/")(w, r)
			},
			seed + "slow/":  linksTo("/target"),
			seed + "target": linksTo("/last"),
			seed + "last":   `<img src=/embed>` + linksTo("/beyond"),
		})
		assert.Contains(t, fetched, seed+"last", "three links by the short way")
		assert.Contains(t, fetched, seed+"embed")
		assert.NotContains(t, fetched, seed+"beyond")
	})
	l := serve(t, routes{"/": linksTo("/beyond")}).crawl(t, spider.Config{Scope: spider.Scope{MaxDepth: new(0)}})
	assert.ErrorIs(t, l.outcome(t, "/beyond").Err, spider.ErrTooDeep)
}

func TestConditionsComeAndGo(t *testing.T) {
	t.Parallel()
	s := serve(t, routes{"/": linksTo("/a", "/queued", "/held"), "/a": linksTo("/held"), "*": ""})
	c, l := s.crawler(t, spider.Config{HostConcurrency: 1})
	remove := c.AddCondition(func(r *spider.Request) bool { return r.URL != s.URL+"/held" })
	c.On(func(e spider.Event) {
		if e.URL == s.URL+"/a" {
			remove()
			c.AddCondition(func(r *spider.Request) bool { return r.URL != s.URL+"/queued" })
		}
	}, spider.FetchStart)
	require.NoError(t, c.Run(t.Context()))
	assert.Equal(t, []string{"/", "/a", "/held"}, s.asked())
	assert.Equal(t, s.URL+"/a", l.outcome(t, "/held").Via)
	assert.ErrorIs(t, l.outcome(t, "/queued").Err, spider.ErrCondition)
}

func TestAURLOutOfScopeIsReportedOnce(t *testing.T) {
	t.Parallel()
	other := serve(t, nil)
	s := serve(t, routes{"*": linksTo("/a", "/b", other.URL)})
	l := s.crawl(t, spider.Config{})
	require.Len(t, l.of(spider.OutOfScope), 1)
	assert.ErrorIs(t, l.of(spider.OutOfScope)[0].Err, spider.ErrOffsite)
	assert.Empty(t, other.asked())
}

func TestSeedsJoinARunningCrawl(t *testing.T) {
	t.Parallel()
	s, other := serve(t, routes{"/": ""}), serve(t, routes{"*": linksTo("/in")})
	c, l := s.crawler(t, spider.Config{})
	c.On(func(e spider.Event) {
		if e.URL == s.URL+"/" {
			assert.NoError(t, c.Add(spider.Request{URL: other.URL}))
		}
	}, spider.Complete)
	require.NoError(t, c.Run(t.Context()))
	assert.Equal(t, other.URL+"/", l.outcome(t, other.URL+"/in").Seed)
}

func TestEndlessSpacesEnd(t *testing.T) {
	t.Parallel()
	number := func(r *http.Request) int { n, _ := strconv.Atoi(r.FormValue("n")); return n }
	for name, link := range map[string]func(r *http.Request) string{
		"a relative link":  func(*http.Request) string { return linksTo("loop/more/") },
		"a growing path":   func(r *http.Request) string { return linksTo(fmt.Sprint(len(r.URL.Path), "/")) },
		"a growing query":  func(r *http.Request) string { return linksTo("?" + r.URL.RawQuery + "&sort=up") },
		"a doubling value": func(r *http.Request) string { return linksTo("?v=x" + strings.Repeat(r.FormValue("v"), 2)) },
		"nested frames":    func(r *http.Request) string { return fmt.Sprintf("<iframe src=?n=%d></iframe>", number(r)+1) },
		"refreshes": func(r *http.Request) string {
			return fmt.Sprintf(`<meta http-equiv=refresh content="0;?n=%d">`, number(r)+1)
		},
		"session ids": func(*http.Request) string { return linksTo(fmt.Sprint("/page?PHPSESSID=", time.Now().UnixNano())) },
		"a calendar": func(r *http.Request) string {
			month, err := time.Parse("/2006/01", r.URL.Path)
			if err != nil {
				month = time.Now()
			}
			return linksTo(month.AddDate(0, -1, 1-month.Day()).Format("/2006/01"), month.AddDate(0, 1, 1-month.Day()).Format("/2006/01"))
		},
		"empty pages past the last": func(r *http.Request) string {
			return "<h1>No results</h1>" + linksTo("/", fmt.Sprint("?n=", number(r)+1))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := serve(t, routes{"*": func(w http.ResponseWriter, r *http.Request) { typed("text/html", link(r))(w, r) }})
			assert.Empty(t, s.crawl(t, spider.Config{Quota: spider.Quota{URLs: 2000}}).of(spider.OverQuota))
		})
	}
}

func TestANumberedCatalogueIsNoTrap(t *testing.T) {
	t.Parallel()
	const items = 2500
	pages := routes{}
	for n := range items {
		pages[fmt.Sprintf("http://a.test/0/0/0/0/item/%d", n)] = fmt.Sprint("Item ", n, linksTo(fmt.Sprint(min(n+1, items-1))))
	}
	var last spider.Request
	assert.Len(t, completed(t, spider.Config{
		Seeds: []string{"http://a.test/0/0/0/0/item/0"},
		Hooks: spider.Hooks{IsRepeat: func(r *spider.Request) bool { last = *r; return false }},
	}, pages), items)
	assert.Equal(t, "2449+"+strings.Repeat("L", 50), last.Hops)
}

func TestQuotas(t *testing.T) {
	t.Parallel()
	body := linksTo("/1", "/2", "/3", "/4")
	for name, c := range map[string]struct {
		cfg  spider.Config
		want int // over two hosts
	}{
		"URLs":         {spider.Config{Quota: spider.Quota{URLs: 3}}, 3},
		"URLs a host":  {spider.Config{HostQuota: spider.Quota{URLs: 2}}, 4},
		"bytes":        {spider.Config{Quota: spider.Quota{Bytes: int64(3 * len(body))}, Concurrency: 1}, 3},
		"bytes a host": {spider.Config{HostQuota: spider.Quota{Bytes: 1}}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a, b := serve(t, routes{"*": body}), serve(t, routes{"*": body})
			c.cfg.Seeds, c.cfg.IgnoreRobots = []string{a.URL, b.URL}, true
			l := a.crawl(t, c.cfg)
			assert.Len(t, l.of(spider.Complete), c.want)
			assert.Len(t, l.of(spider.OverQuota), len(l.of(spider.Queued))-c.want)
		})
	}
}

func TestTimeQuotasDoNotSitOutADelay(t *testing.T) {
	t.Parallel()
	quota := spider.Quota{Time: 90 * time.Second}
	for _, cfg := range []spider.Config{{Quota: quota}, {HostQuota: quota}} {
		var start time.Time
		cfg.IgnoreRobots, cfg.Delay = true, time.Minute
		cfg.Hooks.Prepare = func(context.Context) error { start = time.Now(); return nil }
		cfg.Hooks.BeforeQuit = func(context.Context, error) { assert.Equal(t, quota.Time, time.Since(start)) }
		assert.Equal(t, []string{"0 /", "60 /1"}, timeline(t, cfg, typed("text/html", linksTo("/1", "/2"))))
	}
}
