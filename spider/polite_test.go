package spider_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/spider"
)

func TestRobotsTxt(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		robots any
		cfg    spider.Config
		want   []string
	}{
		"obeyed":            {robots: "User-agent: *\nDisallow: /a", want: []string{"/"}},
		"ignored":           {robots: "User-agent: *\nDisallow: /", cfg: spider.Config{IgnoreRobots: true}, want: []string{"/", "/a"}},
		"our own group":     {robots: "User-agent: *\nDisallow: /\nUser-agent: Reelin\nDisallow: /a", want: []string{"/"}},
		"the caller's name": {robots: "User-agent: mybot\nDisallow: /a", cfg: spider.Config{UserAgents: []string{"MyBot/1.0"}}, want: []string{"/"}},
		"with a BOM":        {robots: "\xef\xbb\xbfUser-agent: *\r\nDisallow: /a\r\n", want: []string{"/"}},
		"redirected":        {robots: redirect(http.StatusFound, "/real.txt"), want: []string{"/", "/real.txt"}},
		"in a loop":         {robots: redirect(http.StatusFound, "/robots.txt"), want: []string{"/", "/a"}},
		"forbidden":         {robots: answer(http.StatusForbidden, ""), want: []string{"/", "/a"}},
		"a server error":    {robots: answer(http.StatusInternalServerError, ""), cfg: spider.Config{Retries: -1}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := serve(t, routes{"/robots.txt": c.robots, "/real.txt": "User-agent: *\nDisallow: /a", "*": linksTo("/a")})
			l := s.crawl(t, c.cfg)
			assert.ElementsMatch(t, c.want, s.asked())
			assert.Equal(t, slices.Contains(c.want, "/a"), len(l.of(spider.Disallowed)) == 0)
		})
	}
}

func TestAnUnreachableRobotsTxtCostsNoQueuedPage(t *testing.T) {
	t.Parallel()
	var up atomic.Bool
	s := serve(t, routes{"/": "", "/robots.txt": func(w http.ResponseWriter, _ *http.Request) {
		if !up.Swap(true) {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}})
	cfg := spider.Config{Queue: spider.NewQueue(), Retries: -1}
	assert.Equal(t, spider.Disallowed, s.crawl(t, cfg).outcome(t, "/").Kind)
	assert.Equal(t, spider.Complete, s.crawl(t, cfg).outcome(t, "/").Kind)
}

func TestRobotsMetaTagsAndHeaders(t *testing.T) {
	t.Parallel()
	s := serve(t, routes{
		"/":         linksTo("/nofollow", "/noindex", "/header", "/other"),
		"/nofollow": linksTo("/hidden") + `<META NAME=Robots CONTENT="NoFollow"><img src=/i.png>`,
		"/noindex":  `<meta name=reelin content=noindex>` + linksTo("/shown"),
		"/header":   answer(http.StatusOK, linksTo("/hidden"), "Content-Type", "text/html", "X-Robots-Tag", "none"),
		"/other":    answer(http.StatusOK, "", "Content-Type", "text/html", "X-Robots-Tag", "otherbot: noindex, nofollow"),
	})
	var saved []string
	s.crawl(t, spider.Config{Rules: []spider.Rule{{}}, Save: func(_ context.Context, row spider.Row) error {
		saved = append(saved, strings.TrimPrefix(row.Page.URL, s.URL))
		return nil
	}})
	assert.Equal(t, []string{"/", "/header", "/i.png", "/nofollow", "/noindex", "/other", "/shown"}, s.asked())
	assert.ElementsMatch(t, []string{"/", "/nofollow", "/other"}, saved)
}

// timeline crawls http://a.test/ on a simulated clock, and returns each request
// as "SECONDS URL".
func timeline(t *testing.T, cfg spider.Config, site handler) (requests []string) {
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		start := time.Now()
		cfg.Seeds = append(cfg.Seeds, "http://a.test/")
		cfg.Transport = web(func(w http.ResponseWriter, r *http.Request) {
			mu.Lock()
			requests = append(requests, fmt.Sprint(time.Since(start).Seconds(), " ", strings.TrimPrefix(r.URL.String(), "http://a.test")))
			mu.Unlock()
			site(w, r)
		})
		c, err := spider.New(cfg)
		require.NoError(t, err)
		require.NoError(t, c.Run(t.Context()))
	})
	return requests
}

func withRobots(robots func() string, page string) handler {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/robots.txt" {
			_, _ = io.WriteString(w, robots())
		} else {
			_, _ = io.WriteString(w, page)
		}
	}
}

func TestTheLongerOfDelayAndCrawlDelayCounts(t *testing.T) {
	t.Parallel()
	site := withRobots(func() string { return "User-agent: *\nCrawl-delay: 2.5" }, linksTo("/1", "/2"))
	assert.Equal(t, []string{"0 /robots.txt", "2.5 /", "5 /1", "7.5 /2"}, timeline(t, spider.Config{Delay: time.Second}, site))
	assert.Equal(t, []string{"0 /robots.txt", "3 /", "6 /1", "9 /2"}, timeline(t, spider.Config{Delay: 3 * time.Second}, site))
}

func TestRobotsTxtIsRefreshed(t *testing.T) {
	t.Parallel()
	robots := ""
	site := withRobots(func() (now string) {
		now, robots = robots, "User-agent: *\nDisallow: /2"
		return now
	}, linksTo("/1", "/2", "/3"))
	assert.Equal(t, []string{"0 /robots.txt", "1500 /", "3000 /1", "4500 /robots.txt", "6000 /3"},
		timeline(t, spider.Config{Delay: 25 * time.Minute}, site))
}

func TestRetryAfterPausesTheWholeHostAndNoOther(t *testing.T) {
	t.Parallel()
	var refused atomic.Bool
	got := timeline(t, spider.Config{Seeds: []string{"http://b.test/"}, IgnoreRobots: true, Delay: time.Second}, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.String() == "http://a.test/1" && !refused.Swap(true) {
			answer(http.StatusTooManyRequests, "", "Retry-After", "60")(w, r)
			return
		}
		_, _ = io.WriteString(w, linksTo("/1", "/2"))
	})
	assert.Subset(t, got, []string{"1 /1", "2 http://b.test/2"})
	require.Len(t, got, 7)
	assert.Regexp(t, `^61 /[12]$`, got[5])
	assert.Regexp(t, `^62\.\d+ /[12]$`, got[6], "the host is slower for a while")
}

func TestAVeryLongRetryAfterLeavesTheHostForALaterRun(t *testing.T) {
	t.Parallel()
	queue := spider.NewQueue()
	cfg := spider.Config{Seeds: []string{"http://a.test/1"}, IgnoreRobots: true, HostConcurrency: 1, Queue: queue}
	assert.Equal(t, []string{"0 /1"}, timeline(t, cfg, answer(http.StatusServiceUnavailable, "", "Retry-After", "86400")))
	assert.Equal(t, []string{"0 /1", "0 /"}, timeline(t, cfg, typed("text/html", "")))
}

func TestDisallowedLinksCostNoDelayAndNoQuota(t *testing.T) {
	t.Parallel()
	site := withRobots(func() string { return "User-agent: *\nDisallow: /no" }, linksTo("/no1", "/no2", "/1", "/no3", "/2", "/3"))
	assert.Equal(t, []string{"0 /robots.txt", "1 /", "2 /1", "3 /2"}, timeline(t, spider.Config{Delay: time.Second, Quota: spider.Quota{URLs: 3}}, site))
}

func TestTheCallersTestForBeingBlocked(t *testing.T) {
	t.Parallel()
	cfg := spider.Config{IgnoreRobots: true, Blocked: func(p *spider.Page) bool { return strings.Contains(p.Text(), "Slow down") }}
	got := timeline(t, cfg, typed("text/html", "Slow down"+linksTo("/never")))
	require.Len(t, got, 3)
	assert.Regexp(t, `^[23]\.\d+ /$`, got[2])
}

func TestConcurrencyIsReachedAndNotPassed(t *testing.T) {
	t.Parallel()
	var refs []string
	for i := range 20 {
		refs = append(refs, fmt.Sprint("/", i))
	}
	var (
		mu         sync.Mutex
		open, peak = map[string]int{}, map[string]int{}
	)
	count := func(host string, by int) {
		mu.Lock()
		defer mu.Unlock()
		for _, key := range []string{host, "all"} {
			open[key] += by
			peak[key] = max(peak[key], open[key])
		}
	}
	timeline(t, spider.Config{Seeds: []string{"http://b.test/"}, IgnoreRobots: true, Concurrency: 5, HostConcurrency: 3}, func(w http.ResponseWriter, r *http.Request) {
		count(r.Host, 1)
		time.Sleep(time.Second)
		count(r.Host, -1)
		_, _ = io.WriteString(w, linksTo(refs...))
	})
	assert.Equal(t, 5, peak["all"])
	assert.Equal(t, 3, max(peak["a.test"], peak["b.test"]))
}
