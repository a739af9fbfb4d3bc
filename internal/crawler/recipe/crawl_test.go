package recipe_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler/recipe"
)

func forVideos(t *testing.T) string {
	text, err := recipe.ForVideos(origin, false)
	require.NoError(t, err)
	return string(text)
}

func TestEverySourceOfVideosIsReached(t *testing.T) {
	t.Parallel()
	v := pages{
		"/robots.txt": "User-agent: *\nDisallow: /private\nSitemap: " + origin + "/videos.xml",
		"/": `<link rel=alternate type=application/rss+xml href=/rss><link rel=alternate type=application/atom+xml href=/atom>
			<a href=/files/link.mp4>Linnet</a>` + links("/tag-page", "/og", "/ld", "/script", "/framed", "/get/1", "/go/2", "/private", "/big.zip"),
		"/tag-page": `<h1>Tag</h1><video><source src=/tag-360p.webm><source src=https://cdn.test/tag-720p.mp4></video><a href=/tag-360p.webm>Download</a>`,
		"/og":       `<meta property=og:title content=Graph><meta property=og:video content=/og.mp4>`,
		"/ld":       `<script type=application/ld+json>{"@type": "VideoObject", "name": "Linked", "contentUrl": "/ld.mp4"}</script>`,
		"/script":   `<h1>Script</h1><script>play("\/hls\/x.m3u8")</script>`,
		"/framed":   `<h1>Framed</h1><iframe src=/embed/1></iframe>`,
		"/embed/1":  `<title>Player</title><video src=/framed.mp4></video>`,
		"/get/1":    typed("application/octet-stream", "\x00\x00\x00\x18ftypmp42\x00\x00\x00\x00mp42isom"),
		"/go/2":     redirect("https://cdn.test/signed.mp4?token=1"),
		"/private":  `<video src=/private.mp4></video>`,
		"/videos.xml": `<?xml version="1.0"?><urlset xmlns:video="v"><url><loc>` + origin + `/mapped</loc>
			<video:video><video:title>Mapped</video:title><video:content_loc>/mapped.mp4</video:content_loc></video:video></url></urlset>`,
		"/mapped": `<h1>Mapped</h1><video src="/mapped.mp4?token=1"></video>`,
		"/rss": typed("application/rss+xml", `<rss><channel><item><title>Feed</title><enclosure url="/feed.mp4" type="video/mp4"/></item>
			<item><title>Media</title><media:content url="/media.mp4"/></item>
			<item><title>Graph</title><link>/og</link><enclosure url="/og.mp4"/></item></channel></rss>`),
		"/atom": typed("application/atom+xml", `<feed><entry><title>Atom</title><link rel="enclosure" href="/atom.mp4"/></entry></feed>`),
	}.crawl(t, forVideos(t))
	require.NoError(t, v.err)
	assert.Empty(t, v.warnings)
	assert.Equal(t, []string{
		"1|/get/1", "2|/go/2", "Atom|/atom.mp4", "Feed|/feed.mp4", "Framed|/framed.mp4", "Graph|/og.mp4", "Linked|/ld.mp4", "Linnet|/files/link.mp4",
		"Mapped|/mapped.mp4", "Media|/media.mp4", "Script|/hls/x.m3u8", "Tag|https://cdn.test/tag-720p.mp4",
	}, v.yields)
	assert.NotRegexp(t, `\.(mp4|webm|zip|m3u8)`, strings.Join(v.fetched, " "), "files are left to the downloader")
}

func TestSourceIDsOutlastSignaturesAndOrder(t *testing.T) {
	t.Parallel()
	ids := func(home, token string) (ids []string) {
		for _, find := range (pages{"/": home, "/w/1": `<video src=/` + token + `/a.mp4></video>`}).crawl(t, forVideos(t)).finds {
			ids = append(ids, find.Item.SourceID)
		}
		return ids
	}
	first := ids(links("/w/1", "/b.mp4?expires=1&sig=a", "/c.mp4"), "x")
	assert.Len(t, first, 3)
	assert.ElementsMatch(t, first, ids(links("/c.mp4", "/b.mp4?expires=2&sig=b", "/w/1"), "y"))
}

func TestADownloadGetsOnlyItsOwnHostsSecrets(t *testing.T) {
	t.Parallel()
	v := pages{"/": func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "visit", Value: "1"})
		typed("text/html", links("/a.mp4", "https://cdn.test/b.mp4"))(w, r)
	}}.crawl(t, start+"videos: true\nrequests: {basic_auth: 'a:b', user_agent: Finch}")
	require.Len(t, v.finds, 2)
	assert.Equal(t, map[string]string{"Referer": origin + "/", "User-Agent": "Finch", "Authorization": "Basic YTpi", "Cookie": "visit=1"}, v.finds[0].Item.Headers)
	assert.Equal(t, map[string]string{"Referer": origin + "/", "User-Agent": "Finch"}, v.finds[1].Item.Headers)

	v = pages{"/": redirect("https://other.test/"), "https://other.test/": links("/a.mp4")}.crawl(t, start+"videos: true\nrequests: {headers: {Authorization: key}}")
	require.Len(t, v.finds, 1)
	assert.NotContains(t, v.finds[0].Item.Headers, "Authorization", "a host that the start URL redirects to was never given the key")
}

func TestAHeaderFromTheConfigStaysWithItsSite(t *testing.T) {
	t.Parallel()
	showKey := func(w http.ResponseWriter, r *http.Request) {
		typed("text/html", "<h1>"+r.Header.Get("X-Key")+"</h1>")(w, r)
	}
	v := pages{
		"/":                   links("https://cdn.example.org/a.mp4", "https://named.test/b.mp4", "https://other.test/c.mp4", "/in", "https://other.test/"),
		"/in":                 showKey,
		"https://other.test/": showKey,
	}.crawl(t, start+`videos: true
config: {key: s3cret}
scope: {hosts: [named.test, "*"]}
requests: {headers: {x-key: "${config.key}", X-Plain: all}}
rules: {match: "(/in|test/)$", row: {key: h1}}`)
	require.Len(t, v.finds, 3)
	for i, want := range []string{"s3cret", "s3cret", ""} {
		assert.Equal(t, want, v.finds[i].Item.Headers["X-Key"], v.finds[i].Item.MediaURL)
		assert.Equal(t, "all", v.finds[i].Item.Headers["X-Plain"])
	}
	assert.Contains(t, v.yields, `{"key":"s3cret"}`)
	assert.Equal(t, 1, strings.Count(strings.Join(v.yields, ""), "s3cret"))
	assert.Contains(t, v.fetched, "https://other.test/")
}

func TestRules(t *testing.T) {
	t.Parallel()
	site := pages{
		"/": `<h1>All</h1><ul><li id=a><a href=/a>A</a><i>x</i><i>y</i><li id='b"1'><a href=/b>B</a><li></ul>
			<script id=data>{"n": [1, 2], "p": "<b>bold</b>"}</script>`,
		"/a": `<h1>Page A</h1>`, "/b": `<p>`,
		`/api {"id":"a","text":"<a>"}`: `{"ok": 1}`, `/api {"id":"b\"1","text":"<b\"1>"}`: `{"ok": 2}`,
		"/form id=a": `{"ok": 3}`,
	}
	for name, c := range map[string]struct {
		rules string
		want  []string
	}{
		"lists, nesting and defaults": {
			`{match: /$, row: {li: {css: li, repeat: true, fields: {link: {css: a, attr: href, absolute: true, required: true}, i: {css: i, default: none}}}}}`,
			[]string{`{"li":[{"i":"x","link":"/a"},{"i":"none","link":"/b"}]}`},
		},
		"chains and filters": {
			`{match: /$, filters: upper, row: {p: {steps: ["#data", $.p], filters: [strip_tags, {replace: [o, "0"]}]}, id: {between: ["id=", ">"]}}}`,
			[]string{`{"id":"A","p":"B0LD"}`},
		},
		"the page around each element": {
			`{each: li, row: {of: //h1, name: {css: a, required: true}}}`, []string{`{"name":"A","of":"All"}`, `{"name":"B","of":"All"}`},
		},
		"a lone url follows every match": {
			`{follow: {url: a@href}}, {row: {h: h1}}`, []string{`{"h":"All"}`, `{"h":"Page A"}`, `{"h":null}`},
		},
		"handed fields fill gaps": {
			`{each: li, follow: {url: a@href, h: a}}, {match: '/[ab]$', row: {h: h1}}`, []string{`{"h":"B"}`, `{"h":"Page A"}`},
		},
		"a site's text stays text in JSON": {
			"{each: li, follow: {_id: '@id'}, request: {url: /api, json: '{\"id\":${_id},\"text\":\"<${_id}>\"}'}}, {row: {ok: $.ok}}",
			[]string{`{"ok":"1"}`, `{"ok":"2"}`},
		},
		"a form": {
			"{follow: {_id: li@id}, request: {url: /form, form: {id: '${_id}'}}}, {row: {ok: $.ok}}", []string{`{"ok":"3"}`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			v := site.crawl(t, start+"rules: ["+c.rules+"]")
			require.NoError(t, v.err)
			assert.Empty(t, v.warnings)
			assert.Equal(t, c.want, v.yields)
		})
	}
}

func TestOnlyADetailPageIsAVideosOwn(t *testing.T) {
	t.Parallel()
	const video = `<video src=/v.mp4></video>`
	v := pages{"/": `<video src=/0.mp4></video>` + links("/page/2", "/w/1"), "/page/2": `<video src=/2.mp4></video>`, "/w/1": video}.
		crawl(t, start+"rules: {item: {media_url: video@src}}")
	own := map[string]bool{}
	for _, find := range v.finds {
		own[strings.TrimPrefix(find.Page.URL, origin)] = find.OwnPage
	}
	assert.Equal(t, map[string]bool{"/": false, "/page/2": false, "/w/1": true}, own)
}

func TestScope(t *testing.T) {
	t.Parallel()
	const sub, other = "https://sub.example.org/", "https://other.test/"
	site := pages{"/d/": links("1", "/e", sub, other), "/d/1": links("2"), "/d/2": "", "/e": "", sub: "", other: ""}
	const recipeStart, seeds = "start: " + origin + "/d/\n", "seeds: [" + origin + "/d/]\n"
	for text, want := range map[string]string{
		recipeStart: "/d/ /d/1 /d/2 /e",
		recipeStart + "scope: {subdomains: true, depth: 1}":    "/d/ /d/1 /e " + sub,
		recipeStart + "scope: {include: /d/, exclude: 2$}":     "/d/ /d/1",
		recipeStart + "scope: {surt: -example.org/d/1}":        "/d/ /e",
		recipeStart + "scope: {surt: ['http://(test,other,']}": "/d/ " + other,
		recipeStart + "quota: {urls: 1}":                       "/d/",
		seeds:                                                  "/d/ /d/1 /d/2",
		seeds + "scopeType: page":                              "/d/",
		seeds + "scopeType: host\nexclude: [/1]":               "/d/ /e",
		seeds + "scopeType: domain\ndepth: 1":                  "/d/ /d/1 /e " + sub,
		seeds + "scopeType: any\ndepth: 1":                     "/d/ /d/1 /e " + other + " " + sub,
		seeds + "scopeType: custom\ninclude: other":            "/d/ " + other,
		seeds + "pageLimit: 2":                                 "/d/ /d/1",
	} {
		v := site.crawl(t, text)
		require.NoError(t, v.err, text)
		assert.Equal(t, want, strings.Join(v.fetched, " "), text)
	}
	r, err := recipe.Parse([]byte(seeds+"workers: 4"), nil)
	require.NoError(t, err)
	assert.Equal(t, []string{"line 2: the Browsertrix setting workers is ignored"}, r.Notes)
}

func TestADocumentGetsASafeNameAndAnErrorPageIsNone(t *testing.T) {
	t.Parallel()
	v := pages{
		"/": links("/get.php", "/gone.pdf"), "/gone.pdf": `<h1>Sign in</h1>`,
		"/get.php": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Disposition", `attachment; filename="../Field guide"`)
			typed("application/pdf", "%PDF-1.4")(w, r)
		},
	}.crawl(t, start+"rules: {document: {url: a@href}}")
	require.Len(t, v.documents, 1)
	assert.Regexp(t, `^[0-9a-f]{12}-[\w-]+\.pdf$`, v.documents[0].Name)
	assert.Equal(t, origin+"/", v.documents[0].Values["page_url"])
	assert.Equal(t, []string{"/gone.pdf: the site sent a web page in place of the document"}, v.warnings)
}

func TestWhatFailsACrawl(t *testing.T) {
	t.Parallel()
	site := pages{"/robots.txt": "User-agent: *\nDisallow: /private", "/": links("/gone"), "/moved": redirect("/gone")}
	for text, want := range map[string]string{
		start: "",
		"start: [" + origin + "/, " + origin + "/gone]": "",
		"start: " + origin + "/gone":                    "check its spelling",
		"start: " + origin + "/moved":                   "status 404",
		"start: " + origin + "/private":                 `"robots: false"`,
		start + "requests: {stop_on_error: true}":       "/gone: status 404",
	} {
		err := site.crawl(t, text).err
		if want == "" {
			assert.NoError(t, err, text)
			continue
		}
		assert.ErrorContains(t, err, want, text)
		assert.ErrorAs(t, err, new(*recipe.Failure), text)
	}
}

func TestRulesThatCameToNothingAreNamed(t *testing.T) {
	t.Parallel()
	v := pages{"/": "<p>"}.crawl(t, start+"rules:\n- {name: cards, each: li, row: {a: b}}\n- {match: /watch/, row: {a: b}}")
	require.Len(t, v.idle, 2)
	assert.Contains(t, v.idle[0], `rule "cards" found nothing`)
	assert.Contains(t, v.idle[1], `rule "line 4" matched no page`)
}
