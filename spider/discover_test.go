package spider_test

import (
	"bytes"
	"compress/flate"
	"compress/zlib"
	"context"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/spider"
)

func TestLinksAndEmbedsAreFoundWithTheirHopPaths(t *testing.T) {
	t.Parallel()
	s := serve(t, routes{
		"/": `<link rel=stylesheet href=/a.css><link rel=alternate href=/feed><a href=/moved#top>x</a>
			<a href="mailto:a@example.org">m</a><a href=/>self</a><!-- <a href=/comment> -->`,
		"/a.css":    `@import "b.css";`,
		"/b.css":    `p { background: url(/bg.png) }`,
		"/feed":     typed("application/rss+xml", `<rss><channel><item><link>{site}/post</link></item></channel></rss>`),
		"/moved":    redirect(http.StatusFound, "/dir/page"),
		"/dir/page": `<base href="/other/"><img srcset="s.png 1x, l.png 2x"><meta http-equiv=refresh content="0; url=next">`,
		"*":         "",
	})
	l := s.crawl(t, spider.Config{})
	hops := map[string]string{}
	for _, target := range s.asked() {
		assert.Equal(t, 1, s.count(target), target)
		hops[target] = l.outcome(t, target).Hops
	}
	assert.Equal(t, map[string]string{
		"/": "", "/a.css": "E", "/b.css": "EE", "/bg.png": "EEE", "/feed": "L", "/post": "LL", "/moved": "L",
		"/dir/page": "LR", "/other/s.png": "LRE", "/other/l.png": "LRE", "/other/next": "LRR",
	}, hops)
	assert.Equal(t, "P", l.outcome(t, "/robots.txt").Hops)
	post := l.outcome(t, "/post")
	assert.Equal(t, []any{s.URL + "/feed", s.URL + "/", 2}, []any{post.Via, post.Seed, post.Depth})
}

func TestOddLinksMakeTheRequestABrowserWould(t *testing.T) {
	t.Parallel()
	s := serve(t, routes{
		"/": linksTo(" /ta\tb\n/x ", "/книга?q=я", `\back\slash`, "/a/%2e%2E/up", "/sp ace?a b&amp;c='", "/keep%2Fit", "?b=2&a=1&copy=3"),
		"*": "",
	})
	s.crawl(t, spider.Config{})
	assert.ElementsMatch(t, []string{
		"/", "/tab/x", "/%D0%BA%D0%BD%D0%B8%D0%B3%D0%B0?q=%D1%8F", "/back/slash", "/up",
		"/sp%20ace?a%20b&c=%27", "/keep%2Fit", "/?b=2&a=1&copy=3",
	}, s.asked())
}

func TestCharsets(t *testing.T) {
	t.Parallel()
	const gbk, sjis = "\xc8\xd5\xb1\xbe", "\x93\xfa\x96\x7b"
	for name, c := range map[string]struct{ contentType, body, setting string }{
		"GBK in a meta tag":         {"text/html", `<meta charset="gbk">` + gbk, ""},
		"Shift_JIS in http-equiv":   {"text/html", `<META CONTENT='text/html; CHARSET=Shift_JIS' HTTP-EQUIV=Content-Type>` + sjis, ""},
		"a meta tag some way down":  {"text/html", "<!--" + strings.Repeat("x", 900) + "--><meta charset=gb2312>" + gbk, ""},
		"the header beats the meta": {`text/html; charset="shift_jis"`, `<meta charset=gbk>` + sjis, ""},
		"a BOM beats the header":    {"text/html; charset=gbk", "\xff\xfe\xe5\x65\x2c\x67", ""},
		"an XML declaration":        {"text/xml", `<?xml version="1.0" encoding="GBK"?><a>` + gbk + `</a>`, ""},
		"the setting":               {"text/html", gbk, "gbk"},
		"undeclared UTF-8":          {"text/html", strings.Repeat(" ", 5000) + "日本", ""},
		"UTF-16 claimed in ASCII":   {"text/html", `<meta charset=utf-16>日本`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := serve(t, routes{"/": typed(c.contentType, c.body)})
			assert.Contains(t, s.crawl(t, spider.Config{Charset: c.setting}).outcome(t, "/").Page.Text(), "日本")
		})
	}
}

func TestAQueryIsSentInThePagesCharset(t *testing.T) {
	t.Parallel()
	s := serve(t, routes{"/": "<meta charset=gbk>" + linksTo("/\xc8\xd5?q=\xc8\xd5"), "*": ""})
	s.crawl(t, spider.Config{})
	assert.Equal(t, []string{"/", "/%E6%97%A5?q=%C8%D5"}, s.asked())
}

func TestCompressedPages(t *testing.T) {
	t.Parallel()
	pack := func(coding string, open func(io.Writer) io.WriteCloser, next string) handler {
		var b bytes.Buffer
		w := open(&b)
		_, _ = io.WriteString(w, linksTo(next))
		require.NoError(t, w.Close())
		return answer(http.StatusOK, b.String(), "Content-Type", "text/html", "Content-Encoding", coding)
	}
	s := serve(t, routes{
		"/":     answer(http.StatusOK, gzipped(linksTo("/zlib")), "Content-Type", "text/html", "Content-Encoding", "gzip"),
		"/zlib": pack("deflate", func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) }, "/raw"),
		"/raw":  pack("deflate", func(w io.Writer) io.WriteCloser { z, _ := flate.NewWriter(w, 1); return z }, "/br"),
		"/br":   pack("br", func(w io.Writer) io.WriteCloser { return brotli.NewWriter(w) }, "/end"),
		"/end":  "",
	})
	l := s.crawl(t, spider.Config{})
	assert.Equal(t, spider.Complete, l.outcome(t, "/end").Kind)
	root := l.outcome(t, "/")
	assert.EqualValues(t, len(linksTo("/zlib")), root.Size)
	assert.EqualValues(t, len(gzipped(linksTo("/zlib"))), root.WireSize)
}

func TestSitemaps(t *testing.T) {
	t.Parallel()
	urlset := func(loc string) string {
		return `<?xml version="1.0"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"><url><loc> ` + loc + ` </loc></url></urlset>`
	}
	s := serve(t, routes{
		"/robots.txt": "Sitemap: {site}/index",
		"/index": typed("application/xml", `<sitemapindex><sitemap><loc>{site}/a.xml.gz</loc></sitemap>
			<sitemap><loc>{site}/b</loc></sitemap><sitemap><loc>{site}/c.txt</loc></sitemap><sitemap><loc>{site}/d</loc></sitemap></sitemapindex>`),
		"/a.xml.gz": typed("application/octet-stream", gzipped(urlset("/from-gzip"))),
		"/b":        typed("text/html", "\xef\xbb\xbf"+urlset("<![CDATA[/mistyped?a=1&b=2]]>")),
		"/c.txt":    "{site}/from-text\r\n",
		"/d":        typed("application/xml", strings.TrimSuffix(urlset("/before-the-break"), "rlset>")),
		"*":         "",
	})
	l := s.crawl(t, spider.Config{Discovery: spider.Discovery{Sitemaps: true}, Scope: spider.Scope{Types: []string{"text/html"}}})
	for _, target := range []string{"/from-gzip", "/mistyped?a=1&b=2", "/from-text", "/before-the-break"} {
		assert.Equal(t, "IIM", l.outcome(t, target).Hops, target)
	}
	assert.Zero(t, s.count("/sitemap.xml"))
	require.Len(t, l.of(spider.PageError), 1)
	assert.Equal(t, s.URL+"/d", l.of(spider.PageError)[0].URL)
}

func TestTheUsualSitemapIsTriedOnlyOnRequest(t *testing.T) {
	t.Parallel()
	s := serve(t, routes{"/": "", "/sitemap.xml": `<urlset><url><loc>{site}/orphan</loc></url></urlset>`})
	s.crawl(t, spider.Config{})
	assert.Equal(t, []string{"/"}, s.asked())
	s.crawl(t, spider.Config{Discovery: spider.Discovery{Sitemaps: true}, IgnoreRobots: true})
	assert.Equal(t, []string{"/", "/orphan", "/sitemap.xml"}, s.asked())
}

func TestDiscoveryOptions(t *testing.T) {
	t.Parallel()
	const page = `<a href=/link></a><img src=/i.png><iframe src=/frame></iframe><script>go("/script")</script>`
	for name, c := range map[string]struct {
		discovery spider.Discovery
		want      []string
	}{
		"default":     {spider.Discovery{}, []string{"/", "/frame", "/i.png", "/link"}},
		"no embeds":   {spider.Discovery{SkipEmbeds: true}, []string{"/", "/frame", "/link"}},
		"text":        {spider.Discovery{Text: true}, []string{"/", "/frame", "/i.png", "/link", "/script"}},
		"other types": {spider.Discovery{Types: []string{"text/css"}}, []string{"/"}},
		"replaced": {spider.Discovery{Off: true, Links: func(_ *spider.Page, found []spider.Link) []spider.Link {
			return append(found, spider.Link{URL: "own"})
		}}, []string{"/", "/own"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := serve(t, routes{"/": page, "*": ""})
			s.crawl(t, spider.Config{Discovery: c.discovery})
			assert.Equal(t, c.want, s.asked())
		})
	}
}

func TestFollowCarriesMetaAcrossARedirect(t *testing.T) {
	t.Parallel()
	s := serve(t, routes{"/": linksTo("/doc"), "/doc": redirect(http.StatusFound, "/doc.pdf"), "/doc.pdf": "%PDF"})
	l := s.crawl(t, spider.Config{Hooks: spider.Hooks{AfterFetch: func(_ context.Context, p *spider.Page) error {
		return p.Follow(spider.Request{URL: "doc", Meta: map[string]string{"title": "Minutes"}})
	}}})
	assert.Equal(t, "Minutes", l.outcome(t, "/doc.pdf").Meta["title"])
}

func TestManyLinksOnALongBaseAreBounded(t *testing.T) {
	t.Parallel()
	s := serve(t, routes{"/": "<base href=/" + strings.Repeat("x", 60_000) + "/>" + strings.Repeat("<a href=a>", 100_000)})
	l := s.crawl(t, spider.Config{})
	require.Len(t, l.of(spider.PageError), 1)
	assert.ErrorContains(t, l.of(spider.PageError)[0].Err, "links were taken")
	assert.Less(t, len(l.of(spider.Discovered)[0].Links), 2000)
}
