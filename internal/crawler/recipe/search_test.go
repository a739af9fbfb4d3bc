package recipe_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler/recipe"
)

const noIndex = `<meta name=robots content=noindex>`

func watchPage(name string) string {
	return "<h1>" + name + "</h1><video controls src=/" + name + ".mp4></video>"
}

// search crawls as `reelin crawl URL` does.
func (p pages) search(t *testing.T, path string, render bool) *visit {
	t.Helper()
	text, err := recipe.ForVideos(origin+path, render)
	require.NoError(t, err)
	v := p.crawl(t, string(text))
	require.NoError(t, v.err)
	return v
}

func TestAPlayerOnAnotherHostIsFollowedOneStep(t *testing.T) {
	t.Parallel()
	const tv = "https://tv.test"
	player := func(name string) string {
		return noIndex + `<title>TV player</title><video src=/` + name + `.mp4></video>` + links("/others")
	}
	v := pages{
		"/":        links("/frame", "/card", "/oembed", "/xml", "/list", "/deep", "/advert", "/barred"),
		"/frame":   `<h1>Framed</h1><iframe src=` + tv + `/1></iframe>`,
		"/card":    `<h1>Card</h1><meta name=twitter:player content=` + tv + `/2>`,
		"/oembed":  `<h1>Described</h1><link rel=alternate type=application/json+oembed href=` + tv + `/o.json>`,
		"/xml":     `<h1>In XML</h1><link rel=alternate type=text/xml+oembed href=/o.xml>`,
		"/list":    `<script>jwplayer("p").setup({playlist: "` + tv + `/list.json"})</script>`,
		"/deep":    `<iframe src=` + tv + `/outer></iframe>`,
		"/advert":  watchPage("Own") + `<div class=ad><iframe src=/banner></iframe></div>`,
		"/barred":  `<iframe src=` + tv + `/private></iframe>`,
		"/banner":  watchPage("Banner"),
		"/o.xml":   typed("text/xml", `<oembed><type>video</type><html>&lt;iframe src="`+tv+`/4"&gt;&lt;/iframe&gt;</html></oembed>`),
		tv + "/1":  player("a"),
		tv + "/2":  redirect("/2b"),
		tv + "/2b": player("b"),
		tv + "/3":  player("c"),
		tv + "/4":  player("d"),

		tv + "/o.json":     `{"type": "video", "title": "Theirs", "html": "<iframe src=\"` + tv + `/3\"></iframe>"}`,
		tv + "/list.json":  `{"playlist": [{"title": "Listed", "sources": [{"file": "/e.mp4", "height": 360}, {"file": "/f.mp4", "height": 720}]}]}`,
		tv + "/outer":      `<iframe src=https://third.test/></iframe>`,
		tv + "/robots.txt": "User-agent: *\nDisallow: /private",
	}.search(t, "/", false)
	assert.Equal(t, []string{
		"Card|" + tv + "/b.mp4", "Described|" + tv + "/c.mp4", "Framed|" + tv + "/a.mp4", "In XML|" + tv + "/d.mp4", "Listed|" + tv + "/f.mp4", "Own|/Own.mp4",
	}, v.yields)
	assert.NotRegexp(t, `others|third|banner|private`, strings.Join(v.fetched, " "))
	for _, find := range v.finds {
		if find.Item.Title == "Framed" {
			assert.Equal(t, origin+"/frame", find.Item.DetailURL)
			assert.Equal(t, origin+"/frame", find.Home)
			assert.Equal(t, tv+"/1", find.Item.Headers["Referer"])
		}
	}
}

func TestAPlayerGetsNoLoginAndKeepsToExclusions(t *testing.T) {
	t.Parallel()
	v := pages{
		"/": `<iframe src=https://tv.test/1></iframe><iframe src=https://barred.test/></iframe>`,
		"https://tv.test/1": func(w http.ResponseWriter, r *http.Request) {
			assert.Empty(t, r.Header.Get("Authorization")+r.Header.Get("X-Key"))
			typed("text/html", watchPage("Kite"))(w, r)
		},
	}.crawl(t, start+"videos: true\nconfig: {key: s3cret}\nscope: {exclude: barred, depth: 0}\nrequests: {basic_auth: 'a:b', headers: {X-Key: '${config.key}'}}")
	require.Len(t, v.finds, 1)
	assert.NotContains(t, v.finds[0].Item.Headers, "Authorization")
	assert.NotContains(t, v.fetched, "https://barred.test/")
}

func TestNoIndexCountsOnlyWherePagesWereNotNamed(t *testing.T) {
	t.Parallel()
	site := pages{"/": links("/w/1"), "/w/1": noIndex + watchPage("Kite"), "/closed": `<meta name=robots content=nofollow>` + links("/w/1")}
	assert.Equal(t, []string{"Kite|/Kite.mp4"}, site.search(t, "/w/1", false).yields)

	v := site.search(t, "/", false)
	assert.Empty(t, v.yields)
	assert.Equal(t, []string{"/w/1 says noindex, so its video was left"}, v.warnings)
	for want, idle := range map[string][]string{
		"every page with a video says noindex": v.idle,
		"says nofollow":                        site.search(t, "/closed", false).idle,
		"matched only pages that say noindex":  site.crawl(t, "start: "+origin+"/w/1\nrules: {item: {media_url: video@src}}").idle,
	} {
		require.Len(t, idle, 1, want)
		assert.Contains(t, idle[0], want)
	}
}

func TestAListingsCrawlTakesItsVideosAlone(t *testing.T) {
	t.Parallel()
	menu := `<nav>` + links("/", "/channel/cats/", "/watch/menu") + `</nav>`
	site := pages{
		"/":           watchPage("Featured") + links("/channel/birds/", "/channel/cats/"),
		"/robots.txt": "Sitemap: " + origin + "/sitemap.xml",
		"/sitemap.xml": `<?xml version="1.0"?><urlset><url><loc>` + origin + `/channel/birds/old</loc></url>
			<url><loc>` + origin + `/watch/cat</loc><video><content_loc>/Cat.mp4</content_loc></video></url></urlset>`,
		"/channel/birds/": menu + `<link rel=alternate href=/feed>` + links("/watch/1", "/channel/cats/", "/channel/", "/", "?page=2", "nest", "/Direct.mp4") +
			`<div class=related>` + links("/watch/cat") + `</div>`,
		"/channel/birds/?page=2": links("/watch/2") + `<nav class=pagination><a href=/more/3>3</a></nav>`,
		"/more/3":                links("/watch/3"),
		"/channel/birds/nest":    watchPage("Nest") + links("/watch/cat"),
		"/channel/birds/old":     watchPage("Old"),
		"/watch/1":               menu + watchPage("Heron") + links("/watch/cat", "/channel/cats/"),
		"/watch/2":               `<h1>Wren</h1><iframe src=/embed/2></iframe>`,
		"/embed/2":               watchPage("Embedded"),
		"/watch/3":               `<h1>Owl</h1><a href=/get/3>Download</a>`,
		"/get/3":                 typed("video/mp4", ""),
		"/channel/cats/":         watchPage("Trailer") + links("/watch/cat"),
		"/watch/cat":             watchPage("Cat"),
		"/watch/menu":            watchPage("Menu"),
		"/list?cat=birds":        links("/list?cat=cats", "/list?v=1", "/list?cat=birds&page=2"),
		"/list?cat=birds&page=2": links("/watch/3"),
		"/list?cat=cats":         watchPage("Cat"),
		"/list?v=1":              watchPage("Heron"),
		"/birds.html":            links("/heron.html", "/cats.html"),
		"/heron.html":            watchPage("Heron"),
		"/cats.html":             links("/1.mp4", "/2.mp4", "/watch/cat"),
	}
	for path, want := range map[string]string{
		"/channel/birds/": "Direct|/Direct.mp4 Heron|/Heron.mp4 Nest|/Nest.mp4 Old|/Old.mp4 Owl|/get/3 Wren|/Embedded.mp4",
		"/list?cat=birds": "Heron|/Heron.mp4 Owl|/get/3",
		"/birds.html":     "Heron|/Heron.mp4",
		"/watch/1":        "Heron|/Heron.mp4",
	} {
		assert.Equal(t, want, strings.Join(site.search(t, path, false).yields, " "), path)
	}
	assert.Contains(t, site.search(t, "/", false).yields, "Cat|/Cat.mp4", "a site's front page stands for all of it")
}

func TestARenderedAppsRoutesArePages(t *testing.T) {
	t.Parallel()
	site := pages{"/": `<body><script>const name = location.hash.split("/")[2];
		document.body.innerHTML = name ? "<h1>" + name + "</h1><video src=/" + name + ".mp" + "4></video>"
			: "<a href=#/watch/Heron>1</a><a href='/#!/watch/Wren'>2</a><a href=#top>Top</a><a href=#/>Home</a>"</script>`}
	v := site.search(t, "/", true)
	assert.Equal(t, []string{"Heron|/Heron.mp4", "Wren|/Wren.mp4"}, v.yields)
	assert.NotContains(t, strings.Join(v.fetched, " "), "#", "a route is not sent to the site")
	assert.Equal(t, []string{"Owl|/Owl.mp4"}, site.search(t, "/#/watch/Owl", true).yields)
}
