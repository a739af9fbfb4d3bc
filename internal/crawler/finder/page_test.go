package finder

import (
	"encoding/base64"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/spider"
)

// A pageCase is a page, and "title|best source" of each of its own videos.
type pageCase struct{ html, want string }

func checkPages(t *testing.T, cases map[string]pageCase) {
	t.Helper()
	for name, c := range cases {
		var got []string
		for _, v := range findIn(t, c.html).Videos {
			got = append(got, v.Title+"|"+strings.TrimPrefix(v.Sources[0], site))
		}
		assert.Equal(t, c.want, strings.Join(got, ", "), name)
	}
}

func findIn(t *testing.T, html string) Result {
	t.Helper()
	found, err := Find(page("/w/1", "text/html", html), Lead{})
	require.NoError(t, err)
	return found
}

const (
	heading    = `<h1>Kite</h1>`
	kitePlayer = `<video controls src=/k.mp4></video>`
	kite       = "Kite|/k.mp4"
)

var story = `<article><h1>Tides</h1>` + strings.Repeat(`<p>The tide goes out, and small pools stay behind among the rocks.</p>`, 30) + `</article>`

func script(code string) string { return "<script>" + code + "</script>" }

func linkedData(fields string) string {
	return `<script type="application/ld+json">{"@type":"VideoObject",` + fields + `}</script>`
}

func TestOnlyThePagesOwnVideosAreTaken(t *testing.T) {
	t.Parallel()
	const others = `[{title: "Owl", src: "/o.mp4"}, {title: "Wren", src: "/w.mp4"}]`
	checkPages(t, map[string]pageCase{
		"a player beats a script":           {heading + kitePlayer + script(`var state = {list: `+others+`, x: "/x.mp4"}`), kite},
		"a declaration beats a script":      {linkedData(`"name":"Kite","contentUrl":"/k.mp4"`) + script(`go("/x.mp4")`), kite},
		"an article with none":              {story + script(`var state = {list: `+others+`}`), ""},
		"an article with one stray URL":     {story + script(`var x = "/x.mp4"`), ""},
		"a short article with none":         {`<article><h1>Tides</h1><p>Low.</article>` + script(`var list = `+others), ""},
		"related, by key":                   {heading + script(`var s = {video: {src: "/k.mp4"}, relatedVideos: `+others+`, promo: "/p.mp4"}`), kite},
		"tied by title":                     {story + script(`var s = [{title: "Owl", src: "/o.mp4"}, {title: "Tides", src: "/t.mp4"}]`), "Tides|/t.mp4"},
		"tied by a declaration's title":     {story + linkedData(`"name":"Owl"`) + script(`var s = `+others), "Owl|/o.mp4"},
		"tied by a placeholder's id":        {story + `<div data-video-id=8></div>` + script(`s = [{id: 7, src: "/a.mp4"}, {id: 8, src: "/b.mp4"}]`), "Tides|/b.mp4"},
		"an app's gallery":                  {`<div id=app></div>` + script(`var s = `+others), "Owl|/o.mp4, Wren|/w.mp4"},
		"the list that a player shows":      {`<video controls src=/o.mp4></video>` + script(`var s = `+others), "Owl|/o.mp4, Wren|/w.mp4"},
		"a video's page, and its playlist":  {`<h1>Owl</h1>` + script(`jwplayer("p").setup({playlist: `+others+`})`), "Owl|/o.mp4"},
		"declared videos of other pages":    {heading + linkedData(`"name":"Kite","contentUrl":"/k.mp4"`) + linkedData(`"name":"Owl","url":"/w/2","contentUrl":"/o.mp4"`), kite},
		"a backdrop":                        {`<video autoplay loop muted src=/sky.mp4></video>` + heading + kitePlayer, kite},
		"a backdrop alone":                  {`<div class=hero><video autoplay loop muted src=/sky.mp4></video></div>` + heading, ""},
		"a loop above the heading":          {`<video autoplay loop muted src=/sky.mp4></video>` + heading, ""},
		"a backdrop in an attribute":        {`<div data-bg-video=/sky.mp4>` + heading + `</div>`, ""},
		"a loop that is the page's subject": {heading + `<video autoplay loop muted src=/k.mp4></video>`, kite},
		"an advert, by class":               {heading + `<div class=ad-slot><video controls src=/x.mp4></video></div>` + kitePlayer, kite},
		"an advert, by label":               {heading + `<video title=Advertisement src=/x.mp4></video>` + kitePlayer, kite},
		"an advert, by a label":             {heading + kitePlayer + `<div><span>Advertisement</span><video controls src=/x.mp4></video></div>`, kite},
		"a banner":                          {heading + kitePlayer + `<div class=banner><video autoplay src=/x.mp4></video></div>`, kite},
		"a loop by script":                  {heading + kitePlayer + script(`jwplayer("p").setup({file: "/x.mp4", repeat: true, controls: false})`), kite},
		"a loop beside a frame":             {heading + `<video muted loop src=/x.mp4></video><iframe src=https://tv.test/7></iframe>`, ""},
		"one URL and a list":                {heading + `<div id=player></div>` + script(`var u = "/k.mp4", rest = `+others), kite},
		"an advert, by URL":                 {heading + `<video src=/ads/x.mp4></video>` + kitePlayer, kite},
		"an advert, by its link":            {heading + `<a href=https://shop.test/><video autoplay src=/x.mp4></video></a>` + kitePlayer, kite},
		"an advert in a player's options":   {heading + script(`jwplayer("p").setup({file: "/k.mp4", advertising: {schedule: [{file: "/x.mp4"}]}})`), kite},
		"the next story":                    {`<title>Tides</title>` + story + `<article><h2>Owls</h2><video controls src=/o.mp4></video></article>`, ""},
		"a blog's posts":                    {`<title>Blog</title><article><h1>Owl</h1><video src=/o.mp4></video></article><article><h1>Wren</h1><video src=/w.mp4></video></article>`, "Owl|/o.mp4, Wren|/w.mp4"},
		"a sidebar":                         {story + `<aside><video controls src=/x.mp4></video></aside>`, ""},
		"a section's heading":               {heading + kitePlayer + `<div><h2>You may also like</h2><a href=/x.mp4>Owl</a></div>`, kite},
		"a player set up in such a section": {story + `<div class=recommended><div id=p></div></div>` + script(`jwplayer("p").setup({file: "/x.mp4"})`), ""},
		"classes that only tell the layout": {`<div class="sidebar-right">` + heading + `<div class="has-ads vjs-ad-playing">` + kitePlayer, kite},
		"a download in a sidebar":           {heading + `<aside><a href=/k.mp4>Download</a></aside>`, kite},
		"a promotion that is all there is":  {heading + `<div class=promo-video>` + kitePlayer + `</div>`, kite},
		"a preloaded file":                  {`<link rel=preload as=video href=/x.mp4>` + story, ""},
		"a page given as the content":       {linkedData(`"contentUrl":"/videos/7","url":"/videos/7"`), ""},
		"a download of the player's video":  {heading + kitePlayer + `<a href=/get/9f/file.webm>Download</a>`, kite},
	})
	left := findIn(t, `<div class=advert><video src=/x.mp4></video></div>`).Left
	assert.Equal(t, []Left{{site + "/x.mp4", "an advert"}}, left)
}

func TestCommonPlayers(t *testing.T) {
	t.Parallel()
	encoded := base64.StdEncoding.EncodeToString([]byte(site + "/k.mp4"))
	cases := map[string]pageCase{}
	for name, c := range map[string]struct{ html, want string }{
		"JW Player":               {script(`jwplayer('p').setup({file: '/stream/7', image: '/i/7', logo: {file: '/logo'}, tracks: [{file: '/subs/7'}]})`), "/stream/7"},
		"JW Player, by variables": {script(`var base = "/media"; var cfg = {sources: [{file: base + "/7", label: "720p"}]}; jwplayer("p").setup(cfg)`), "/media/7"},
		"Video.js":                {`<video-js data-setup='{"sources": [{"src": "/s/7", "type": "video/mp4"}]}'></video-js>`, "/s/7"},
		"Video.js, by script":     {`<video id=v></video>` + script(`videojs("v").src({src: "/s/7", type: "application/x-mpegURL"})`), "/s/7"},
		"Plyr":                    {script(`player.source = {type: "video", sources: [{src: "/a", size: 576}, {src: "/b", size: 1080}]}`), "/b"},
		"Clappr":                  {script(`new Clappr.Player({source: "/s/7", parentId: "#p"})`), "/s/7"},
		"Flowplayer":              {script(`flowplayer("#p", {clip: {sources: [{type: "video/mp4", src: "k.mp4"}]}})`), "/w/k.mp4"},
		"DPlayer":                 {script(`new DPlayer({container: document.getElementById("p"), video: {url: "/s/7", pic: "/i/7"}})`), "/s/7"},
		"hls.js":                  {script(`const src = "/s/7"; if (Hls.isSupported()) { hls.loadSource(src) }`), "/s/7"},
		"Shaka":                   {script("await player.load(`/k.mpd`) // it's ready"), "/k.mpd"},
		"a custom element":        {`<media-player src="/s/7"><media-provider></media-provider></media-player>`, "/s/7"},
		"AMP":                     {`<amp-video><source src=/k.mp4></amp-video>`, "/k.mp4"},
		"any custom element":      {`<bird-clip file="/k.mp4"></bird-clip>`, "/k.mp4"},
		"Flash":                   {`<object><param name=flashvars value="a=1&file=` + url.QueryEscape(site+"/k.mp4") + `"></object>`, "/k.mp4"},
		"a frame's query":         {`<iframe src="/player?file=` + url.QueryEscape(site+"/k.mp4?t=1") + `"></iframe>`, "/k.mp4?t=1"},
		"percent-encoded":         {script(`var u = decodeURIComponent("` + url.QueryEscape(site+"/k.mp4") + `")`), "/k.mp4"},
		"base64 in a script":      {script(`v.src = atob("` + encoded + `")`), "/k.mp4"},
		"base64 in an attribute":  {`<div data-file="` + encoded + `"></div>`, "/k.mp4"},
		"any base64 for atob":     {script(`var s = "bS9rLm1wNA=="; v.src = atob(s)`), "/w/m/k.mp4"},
		"Flash's variables":       {script(`var vars = "file=%2Fk.mp4&image=i.jpg"`), "/k.mp4"},
		"a path in base64":        {`<div data-u="` + base64.StdEncoding.EncodeToString([]byte("/media/k.mp4")) + `"></div>`, "/media/k.mp4"},
		"JSON in a string":        {script(`s = JSON.parse("{\"video\":{\"url\":\"\\\/k.mp4\"}}")`), "/k.mp4"},
		"markup in a string":      {script(`document.write('<video src="/k.mp4"></video>')`), "/k.mp4"},
	} {
		cases[name] = pageCase{heading + c.html, "Kite|" + c.want}
	}
	checkPages(t, cases)
}

func TestTheBestSizeIsFirst(t *testing.T) {
	t.Parallel()
	cases := map[string]pageCase{}
	for name, html := range map[string]string{
		"width and height":   `<video><source src=/a.mp4 width=640 height=360><source src=/b.mp4 width=1280 height=720></video>`,
		"words":              `<video><source src=/a.mp4 label=HD><source src=/b.mp4 label="Full HD"></video>`,
		"media queries":      `<video><source src=/a.mp4 media="(max-width: 600px)"><source src=/b.mp4></video>`,
		"a script's fields":  script(`s = {renditions: [{url: "/a.mp4", width: 640, height: 360}, {url: "/b.mp4", width: 1920, height: 1080}]}`),
		"a script's labels":  script(`s = {files: [{file: "/a.mp4", label: "SD"}, {file: "/b.mp4", label: "HD"}]}`),
		"a script's keys":    script(`s = {mp4: {"360": "/a.mp4", "1080": "/b.mp4"}}`),
		"a script's calls":   script(`p.setVideoUrlLow("/a.mp4"); p.setVideoUrlHigh("/b.mp4")`),
		"a list in one text": script(`new Playerjs({id: "p", file: "[360p]/a.mp4,[720p]/b.mp4"})`),
		"a declaration each": linkedData(`"name":"Kite","contentUrl":"/a.mp4","height":360`) + linkedData(`"name":"Kite","contentUrl":"/b.mp4","height":720`),
		"bitrates":           script(`s = {variants: [{url: "/a.mp4", bitrate: 320000}, {url: "/b.mp4", bitrate: 2176000}]}`),
		"attributes":         `<div data-src-sd=/a.mp4 data-src-hd=/b.mp4></div>`,
		"a row of links":     `<p>Download: <a href=/a.mp4>360p</a> | <a href=/b.mp4>1080p</a>`,
		"links' file sizes":  `<a href=/a.mp4>MP4 (900 KB)</a> <a href=/b.mp4>MP4 (1.2 MB)</a>`,
		"a better download":  `<video controls src=/a.mp4></video><a href=/b.mp4>Download in 1080p</a>`,
		"a script's others":  `<video controls src=/a.mp4></video>` + script(`s = {sources: [{src: "/a.mp4", res: 360}, {src: "/b.mp4", res: 720}]}`),
		"Open Graph heights": `<meta property=og:video content=/a.mp4><meta property=og:video:height content=360><meta property=og:video content=/b.mp4><meta property=og:video:height content=720>`,
		"encodings":          linkedData(`"encoding":[{"contentUrl":"/a.mp4","width":640},{"contentUrl":"/b.mp4","width":"1280"}]`),
	} {
		cases[name] = pageCase{heading + html, "Kite|/b.mp4"}
	}
	cases["videos of different sizes"] = pageCase{`<ul><li>Owl <a href=/a.mp4>360p</a><li>Wren <a href=/b.mp4>720p</a></ul>`, "Owl|/a.mp4, Wren|/b.mp4"}
	cases["and in a script"] = pageCase{script(`s = [{title: "Owl", src: "/a.mp4", height: 360}, {title: "Wren", src: "/b.mp4", height: 720}]`), "Owl|/a.mp4, Wren|/b.mp4"}
	checkPages(t, cases)

	const files = `<media:content url="/a.mp4" fileSize="1000"/><media:content url="/b.mp4" fileSize="9000"/>`
	for _, entry := range []string{files, `<media:group>` + files + `</media:group>`, `<enclosure url="/a.mp4" length="1000"/>` + files} {
		assert.Equal(t, []string{"|||/b.mp4 /a.mp4"}, brief(t, page("/feed", "text/xml", `<rss><item>`+entry+`</item></rss>`)), entry)
	}
}

func TestThePagesTitleIsNotItsSites(t *testing.T) {
	t.Parallel()
	cases := map[string]pageCase{}
	for name, html := range map[string]string{
		"a blog theme":                 `<title>Kite – Birds</title><div><header><h1><a href=/blog/>Birds</a></h1></header><h1>Kite</h1>`,
		"a link with no target":        `<title>Kite – Birds</title><div><header><h1><a>Birds</a></h1></header><h1>Kite</h1>`,
		"the site's name first":        `<title>Birds: Kite</title><header><h1>Birds</h1></header><h2>Kite</h2>`,
		"no heading of its own":        `<title>Kite - Birds</title><header><h1>Birds</h1></header>`,
		"a post's header":              `<title>Birds</title><h1 class=site-title>Birds</h1><article><header><h1><a href=/w/1>Kite</a></h1></header>`,
		"a heading in the only header": `<title>Kite - Birds</title><header><h1>Kite</h1></header>`,
		"a header by its id":           `<title>Birds - Kite</title><div id=header><h1>Birds</h1></div><h1>Kite</h1>`,
		"a lesser heading":             `<title>Birds</title><h1><a href=/>Birds</a></h1><h2 class=entry-title>Kite</h2>`,
		"a warning above it":           `<title>Kite - Birds</title><h1>Your browser is old</h1><h1>Kite</h1>`,
		"only a title element":         `<title>Kite | Birds</title>`,
		"Open Graph with the site":     `<meta property=og:site_name content=Birds><meta property=og:title content="Kite - Birds">`,
		"Open Graph of the whole site": `<meta property=og:site_name content=Birds><meta property=og:title content=Birds><h1>Kite</h1>`,
	} {
		cases[name] = pageCase{html + kitePlayer, kite}
	}
	checkPages(t, cases)
}

func TestEachOfSeveralVideosHasItsTitle(t *testing.T) {
	t.Parallel()
	cases := map[string]pageCase{}
	for name, each := range map[string]string{
		"a heading above":          `<h2>NAME</h2><p>Seen in May.</p><div><video src=FILE></video></div>`,
		"a heading below":          `<video src=FILE></video><h3>NAME</h3>`,
		"a line below":             `<div><video src=FILE>No video</video><p>NAME</p></div>`,
		"text before a link":       `<p>NAME – <a href=FILE>Download</a> (12 MB)</p>`,
		"text after a link":        `<li><a href=FILE>Download (MP4, 12 MB)</a> NAME</li>`,
		"other links beside it":    `<li><span>NAME</span> <a href=FILE>Download</a> <a href=/s.pdf>Slides</a></li>`,
		"lines":                    `NAME: <a href=FILE>download</a><br>`,
		"a table":                  `<table><tr><td>1<td>NAME<td>3:20<td><a href=FILE>Download</a></table>`,
		"a list of terms":          `<dt>NAME</dt><dd><a href=FILE>MP4</a></dd>`,
		"a heading above a link":   `<h3>NAME</h3><a href=FILE>Download</a>`,
		"a button in any language": `<p>NAME <a href=FILE>Lataa</a></p>`,
		"a command and a title":    `<a href=FILE>Download NAME</a>`,
		"buttons of a player":      `<button data-video=FILE>NAME</button>`,
		"a script for each":        `<h2>NAME</h2><div id=NAME></div>` + script(`jwplayer("NAME").setup({file: "FILE"})`),
	} {
		html := `<h1>Birds</h1>` + strings.NewReplacer("NAME", "Owl", "FILE", "/1.mp4").Replace(each) + strings.NewReplacer("NAME", "Wren", "FILE", "/2.mp4").Replace(each)
		cases[name] = pageCase{html, "Owl|/1.mp4, Wren|/2.mp4"}
	}
	cases["a playlist"] = pageCase{
		script(`jwplayer("p").setup({playlist: [{title: "Owl", sources: [{file: "/1.mp4"}, {file: "/x.webm"}]}, {file: "/2.mp4", title: "Wr\u0065n"}]})`),
		"Owl|/1.mp4, Wren|/2.mp4",
	}
	cases["a folder's index"] = pageCase{"<pre><a href=1.mp4>1.mp4</a> 01-May-2024 12M\n<a href=2.mp4>2.mp4</a> 02-May-2024 9M</pre>", "|/w/1.mp4, |/w/2.mp4"}
	checkPages(t, cases)
}

func TestLeads(t *testing.T) {
	t.Parallel()
	const frame = `<iframe allowfullscreen src=https://tv.test/7></iframe>`
	for name, c := range map[string]pageCase{
		"a player's frame":   {heading + frame + `<iframe src=/comments></iframe>`, "player Kite https://tv.test/7, frame  /comments"},
		"a plain frame":      {heading + `<iframe src=https://tv.test/7></iframe>`, "perhaps Kite https://tv.test/7"},
		"adverts and pixels": {heading + `<iframe width=300 height=250 src=/a></iframe><iframe width=0 src=/b></iframe><aside>` + frame, ""},
		"several":            {`<h2>Owl</h2><iframe src=/embed/1></iframe><h2>Wren</h2><iframe src=/embed/2></iframe>`, "player Owl /embed/1, player Wren /embed/2"},
		"beside a player":    {heading + kitePlayer + `<h2>Owl</h2>` + frame, "player Owl https://tv.test/7"},
		"of a declared file": {`<meta property=og:video content=/k.mp4>` + frame, ""},
		"twitter:player":     {heading + `<meta name=twitter:player content=https://tv.test/7>`, "player Kite https://tv.test/7"},
		"declared and shown": {heading + `<meta name=twitter:player content=https://tv.test/7?card=1>` + frame, "player Kite https://tv.test/7"},
		"oEmbed":             {heading + `<link rel=alternate type=application/json+oembed href=/oembed>`, "oembed Kite /oembed"},
		"a list to load":     {heading + script(`jwplayer("p").setup({playlist: "/feeds/7.json"})`), "player Kite /feeds/7.json"},
		"a preview":          {`<a href=/w/2><video muted data-src=/p.mp4></video><h2>Owl</h2></a>`, " Owl /w/2"},
		"downloads":          {`<p>Owl <a href=/get/1>Download</a><p>Wren <a href=/get/2>Download</a>`, "download Owl /get/1, download Wren /get/2"},
	} {
		var got []string
		for _, l := range findIn(t, c.html).Leads {
			got = append(got, string(l.Kind)+" "+l.Title+" "+strings.TrimPrefix(l.URL, site))
		}
		assert.Equal(t, c.want, strings.Join(got, ", "), name)
	}
}

func TestTracksAndDates(t *testing.T) {
	t.Parallel()
	v := findIn(t, `<article>`+heading+`<time datetime=2024-05-01>May</time><video src=/k.mp4><track src=/en.vtt srclang=en>
		<track kind=captions src=/de.vtt srclang=de label=SDH><track kind=chapters src=/c.vtt><track kind=metadata src=/m.vtt></video>`).Videos[0]
	assert.Equal(t, []protocol.Subtitle{{URL: site + "/en.vtt", Language: "en"}, {URL: site + "/de.vtt", Language: "de", Label: "SDH"}}, v.Subtitles)
	assert.Equal(t, site+"/c.vtt", v.ChapterTrack)
	assert.Equal(t, "2024-05-01", v.Published)

	v = findIn(t, linkedData(`"contentUrl":"/k.mp4","uploadDate":"2023-01-02","hasPart":[{"name":"Nest","startOffset":5,"endOffset":9}]`)+
		`<meta property=article:published_time content=2024-05-01>`+
		script(`jwplayer("p").setup({file: "/k.mp4", tracks: [{file: "/fr.vtt", label: "French"}, {file: "/t.vtt", kind: "thumbnails"}]})`)).Videos[0]
	assert.Equal(t, []protocol.Subtitle{{URL: site + "/fr.vtt", Language: "French", Label: "French"}}, v.Subtitles)
	assert.Equal(t, []protocol.Chapter{{Title: "Nest", StartSeconds: 5, EndSeconds: 9}}, v.Chapters)
	assert.Equal(t, "2023-01-02", v.Published)

	v = findIn(t, kitePlayer+`<time datetime=2024-05-01></time><time datetime=2024-06-01></time>`).Videos[0]
	assert.Empty(t, v.Published, "either may be a comment's")
}

func TestAPageThatOnlySpeaksOfVideosGetsNoTree(t *testing.T) {
	t.Parallel()
	assert.False(t, mayHaveVideo([]byte(`<title>Videos</title><a class=video-card href=/video/7>A video of a player, as MP4</a><script>count()</script>`)))
	for _, html := range []string{"<VIDEO\nsrc=/7>", `<noscript><video src=/7></video></noscript>`, `<a type=video/ogg href=/7>`, `<div data-hls=/7>`} {
		assert.Len(t, findIn(t, html).Videos, 1, html)
	}
}

func TestARenderedPagesRequestsForItsBackdropAndAdvertsAreLeft(t *testing.T) {
	t.Parallel()
	p := page("/w/1", "text/html", heading+`<video class=bg autoplay muted src=/sky.mp4></video><video src=blob:1></video>`)
	for _, path := range []string{"/sky.mp4", "/ads/x.mp4", "/k.m3u8"} {
		p.Media = append(p.Media, spider.Request{URL: site + path})
	}
	assert.Equal(t, []string{"Kite||/w/1|/k.m3u8"}, brief(t, p))
}
