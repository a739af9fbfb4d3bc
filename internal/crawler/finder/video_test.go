package finder

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/spider"
)

const site = "https://site.test"

func page(path, mimeType, content string) *spider.Page {
	return &spider.Page{
		Result:  spider.Result{Request: spider.Request{URL: site + path, Seed: site + "/"}, MIME: mimeType},
		Content: []byte(content),
	}
}

// brief returns "title|thumbnail|page|sources" for each video, without the site.
func brief(t *testing.T, p *spider.Page) (lines []string) {
	t.Helper()
	found, err := Find(p, Lead{})
	require.NoError(t, err)
	for _, v := range found.Videos {
		line := strings.Join([]string{v.Title, v.Thumbnail, v.Page, strings.Join(v.Sources, " ")}, "|")
		lines = append(lines, strings.ReplaceAll(line, site, ""))
	}
	return lines
}

func TestFindInHTML(t *testing.T) {
	t.Parallel()
	const ld = `<script type="application/ld+json">`
	for name, c := range map[string]struct {
		html string
		want []string
	}{
		"sources of one player, tallest first": {
			`<title>Kite - Site</title><h1>Kite</h1><video poster=k.jpg><source src=/a.webm size=360><source src=/b.mp4 label=720p></video>`,
			[]string{"Kite|/w/k.jpg|/w/1|/b.mp4 /a.webm"},
		},
		"open graph": {
			`<meta property=og:title content=Kite><meta property=og:image content=/k.jpg><meta property=og:video content=/get/7><meta property=og:video:type content=video/mp4>`,
			[]string{"Kite|/k.jpg|/w/1|/get/7"},
		},
		"open graph that names a player": {
			`<meta property=og:video content=/embed/7><meta property=og:video:type content=text/html>`, nil,
		},
		"JSON-LD in a graph": {
			ld + `{"@graph":[{"@type":"WebPage"},{"@type":["VideoObject"],"name":"Salt &amp; sea","thumbnailUrl":["/s.jpg"],"contentUrl":"/s.mp4",}]}</script>`,
			[]string{"Salt & sea|/s.jpg|/w/1|/s.mp4"},
		},
		"JSON-LD list names each video's page": {
			ld + `[{"@type":"VideoObject","name":"A","url":"/w/a","contentUrl":"/a.mp4"},{"@type":"VideoObject","name":"B","url":"/w/b","contentUrl":"/b.mp4"}]</script>`,
			[]string{"A||/w/a|/a.mp4", "B||/w/b|/b.mp4"},
		},
		"microdata": {
			`<div itemscope itemtype=https://schema.org/VideoObject><p itemprop=author itemscope itemtype=https://schema.org/Person><b itemprop=name>Ann</b></p>
			<b itemprop=name>Kite</b><meta itemprop=contentUrl content=/k.mp4></div>`,
			[]string{"Kite||/w/1|/k.mp4"},
		},
		"every way of naming one video": {
			`<meta property=og:title content="Kite | Site"><meta property=og:video content=https://cdn.test/x/9f3.mp4>` +
				ld + `{"@type":"VideoObject","name":"Kite","contentUrl":"/v/kite-hd.mp4"}</script>
			<video src="/v/kite.mp4?token=1"></video><a href=/v/kite.webm>Download</a><script>load("\/hls\/kite\/master.m3u8")</script>`,
			[]string{"Kite||/w/1|/hls/kite/master.m3u8 /v/kite-hd.mp4 /v/kite.mp4?token=1 /v/kite.webm"},
		},
		"different videos named in different ways": {
			`<meta property=og:video content=/m/b.mp4><video src=/m/a.mp4></video>`, []string{"|||/m/a.mp4", "|||/m/b.mp4"},
		},
		"cards": {
			`<h1>All</h1><div><video src=/1.mp4></video><h2>One</h2></div><figure><video src=/2.mp4></video><figcaption>Two</figcaption></figure>
			<h2>Three</h2><video src=/3.mp4><source src=/old.mp4></video><video title=Four src=/4.mp4><source src=/old.mp4></video>`,
			[]string{"One|||/1.mp4", "Two|||/2.mp4", "Three|||/3.mp4 /old.mp4", "Four|||/4.mp4 /old.mp4"},
		},
		"links": {
			`<ul><li><a href="/a.MP4#t=1"><img src=/a.jpg> Apples</a><li><h3>Bees</h3><a href=/b-480p.mp4>480p</a> <a href=/b-720p.mp4>Download</a>
			<li><a href=/1.mp4>Cats</a><a href=/1.webm>Dogs</a><a href=/c.mkv>c.mkv</a><a href=/song.mp3>Song</a></ul>`,
			[]string{"Apples|/a.jpg||/a.MP4", "Bees|||/b-720p.mp4 /b-480p.mp4", "Cats|||/1.mp4", "Dogs|||/1.webm", "|||/c.mkv"},
		},
		"a playlist in a script, for an empty player": {
			`<h1>Kite</h1><video poster=/k.jpg></video><script>p({"file":"https:\/\/cdn.test\/k\/i.m3u8?a=1\u0026b=2"}); u = base + "/x.m3u8"; is(".mp4", "saved.mp4")</script>`,
			[]string{"Kite|/k.jpg|/w/1|https://cdn.test/k/i.m3u8?a=1&b=2"},
		},
		"players and links that differ only in what looks like a signature": {
			`<video src=/cdn/video.mp4?hash=a></video><video src=/cdn/video.mp4?hash=b></video><a href=/cdn/video.mp4?hash=a>Download</a>
			<a href=/cdn/video.mp4?hash=c>Download</a>`,
			[]string{"|||/cdn/video.mp4?hash=a", "|||/cdn/video.mp4?hash=b", "|||/cdn/video.mp4?hash=c"},
		},
		"one video whose sizes and description are each signed": {
			`<meta property=og:video content=/kite-720p.mp4?token=a><video src=/kite-720p.mp4?token=b></video><a href=/kite-360p.mp4?token=c>360p</a>`,
			[]string{"||/w/1|/kite-720p.mp4?token=b /kite-720p.mp4?token=a /kite-360p.mp4?token=c"},
		},
		"a data attribute": {
			`<h1>Kite</h1><div data-setup='{"src":"/k.mpd"}' data-preview=/small.mp4></div>`, []string{"Kite||/w/1|/k.mpd"},
		},
		"a page that stands for another is not the video's own": {
			`<link rel=canonical href=/w/2><video src=/k.mp4></video>`, []string{"|||/k.mp4"},
		},
		"a base element and sources that are no URL": {
			`<base href=/media/><video src="blob:https://site.test/1"><source src=""><source src="k 1.mp4"></video>`, []string{"||/w/1|/media/k%201.mp4"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			assert.Equal(t, c.want, brief(t, page("/w/1", "text/html", c.html)))
		})
	}
}

func TestListingIsNoVideosOwnPage(t *testing.T) {
	t.Parallel()
	for _, path := range []string{"/", "/page/3", "/list?page=2", "/latest", "/tag/sea"} {
		assert.Equal(t, []string{"|||/k.mp4"}, brief(t, page(path, "text/html", `<video src=/k.mp4></video>`)), path)
	}
}

func TestBrowserRequestsAreOneVideoForEachPlaylist(t *testing.T) {
	t.Parallel()
	p := page("/w/1", "text/html", `<h1>Kite</h1>`)
	for _, path := range []string{"/s/7/all.m3u8", "/s/7/a/list.m3u8", "/s/7/a/init.mp4", "/click.mp3"} {
		p.Media = append(p.Media, spider.Request{URL: site + path})
	}
	assert.Equal(t, []string{"Kite||/w/1|/s/7/all.m3u8"}, brief(t, p))
}

func TestFindInXML(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		xml  string
		want []string
	}{
		"video sitemap": {
			`<urlset xmlns:video="v"><url><loc>/w/1</loc><video:video><video:title><![CDATA[Kite]]></video:title><video:thumbnail_loc>/k.jpg</video:thumbnail_loc>
			<video:content_loc> /k.mp4 </video:content_loc></video:video></url><url><loc>/w/2</loc></url><url><loc>/b.mp4</loc></url></urlset>`,
			[]string{"Kite|/k.jpg|/w/1|/k.mp4", "|||/b.mp4"},
		},
		"RSS, whose entries may share a link": {
			`<?xml version="1.0"?><rss><channel><item><title>A</title><link>/show</link><enclosure url="/get/1" type="video/mp4"/></item>
			<item><title>B</title><link>/show</link><enclosure url="/b.mp4"/></item><item><enclosure url="/c.mp4" type="audio/mp4"/></item></channel></rss>`,
			[]string{"A|||/get/1", "B|||/b.mp4"},
		},
		"Atom": {
			`<feed><entry><title>Kite</title><link rel="enclosure" type="video/webm" href="/k"/><link href="/w/1"/></entry></feed>`,
			[]string{"Kite||/w/1|/k"},
		},
		"Media RSS group with an enclosure": {
			`<rss><item><title>Kite</title><link>/w/1</link><enclosure url="/x.mp4"/><media:group><media:thumbnail url="/k.jpg"/>
			<media:content url="/x.mp4" height="360"/><media:content url="/y" medium="video" height="720"/></media:group></item></rss>`,
			[]string{"Kite|/k.jpg|/w/1|/y /x.mp4"},
		},
		"two videos in one entry": {
			`<rss><item><link>/w/1</link><media:content url="/a.mp4"><media:title>A</media:title></media:content><media:content url="/b.mp4"/></item></rss>`,
			[]string{"A|||/a.mp4", "|||/b.mp4"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, mimeType := range []string{"application/xml", "text/html", "text/plain"} {
				assert.Equal(t, c.want, brief(t, page("/feed", mimeType, c.xml)), mimeType)
			}
		})
	}
}

func TestBrokenFeedGivesWhatCameBefore(t *testing.T) {
	t.Parallel()
	found, err := Find(page("/feed", "text/xml", `<rss><item><enclosure url="/a.mp4"/></item><item><enclosure url=`), Lead{})
	require.Error(t, err)
	assert.Len(t, found.Videos, 1)
}

func TestPageThatIsAVideo(t *testing.T) {
	t.Parallel()
	p := page("/get/7", "video/mp4", "")
	p.ResponseHeader = http.Header{"Content-Disposition": {`attachment; filename="Red kite.mp4"`}}
	assert.Equal(t, []string{"Red kite|||/get/7"}, brief(t, p))
	assert.Equal(t, []string{"|||/s.php"}, brief(t, page("/s.php", "text/html", "#EXTM3U\n")))
}

func TestAPlainM3UListsVideos(t *testing.T) {
	t.Parallel()
	const list = "\ufeff#EXTM3U\r\n#EXTINF:-1 group=\"a, b\",Kite, red\r\nkite.mp4\r\n\r\n/b.webm\r\n"
	assert.Equal(t, []string{"Kite, red|||/l/kite.mp4", "|||/b.webm"}, brief(t, page("/l/all.m3u", "audio/x-mpegurl", list)))
	assert.Equal(t, []string{"|||/l/all.m3u"}, brief(t, page("/l/all.m3u", "audio/x-mpegurl", list+"#EXT-X-TARGETDURATION:4\n")))
}

func TestMediaKey(t *testing.T) {
	t.Parallel()
	for _, same := range [][2]string{
		{"/v/kite.mp4?token=a", "/v/kite.mp4?token=b"},
		{"/v/kite.mp4?e=1800000000&st=Zm9vYmFyMTIzNDU2Nzg5", "/v/kite.mp4"},
		{"/7/master.m3u8?X-Amz-Date=1&X-Amz-Signature=a", "/7/master.m3u8?X-Amz-Date=2&X-Amz-Signature=b"},
		{"/get.php?id=7&sig=a&expires=1", "/get.php?expires=2&id=7&sig=b"},
		{"/stream/7?token=a", "/stream/7?token=b"},
	} {
		assert.Equal(t, MediaKey(site+same[0]), MediaKey("http://www.site.test"+same[1]))
	}
	for _, other := range [][2]string{
		{"/video.mp4?token=a", "/video.mp4?token=b"},
		{"/fetch?hash=a&expires=1", "/fetch?hash=b&expires=1"},
		{"/kite.mp4?n=1", "/kite.mp4?n=2"},
		{"/kite.mp4?id=1800000000", "/kite.mp4?id=1800000001"},
		{"/A.mp4", "/a.mp4"},
	} {
		assert.NotEqual(t, MediaKey(site+other[0]), MediaKey(site+other[1]))
	}
}

func TestNamesFromURLs(t *testing.T) {
	t.Parallel()
	assert.Equal(t, "Red kite", TitleOf(site+"/hls/Red%20kite/720p/index.m3u8?x=1"))
	assert.Regexp(t, `^Red-kite-[0-9a-f]{12}$`, SourceID(MediaKey(site+"/Red%20kite.mp4")))
	assert.Regexp(t, `^video-[0-9a-f]{12}$`, SourceID(PageKey(site+"/%E9%A2%A8")))
}

func TestNumberedVideosAreNeverJoined(t *testing.T) {
	t.Parallel()
	forms := []string{`<video src="%s"></video>`, `<a href="%s">Download</a>`, `<script>jwplayer().setup({file: "%s"})</script>`}
	names := []string{"/v/%d.mp4", "/v/clip-%d_720p.mp4", "/v/%d/video.mp4", "/v.mp4?id=%d", "/cdn/video.mp4?hash=%d", "/film.mp4?start=170000%04d"}
	for seed := range uint64(30) {
		rnd := rand.New(rand.NewPCG(seed, 0))
		name, numbers := names[rnd.IntN(len(names))], rnd.Perm(2200)[:2+rnd.IntN(40)]
		var doc strings.Builder
		for _, n := range numbers {
			for range 1 + rnd.IntN(2) {
				fmt.Fprintf(&doc, forms[rnd.IntN(len(forms))], fmt.Sprintf(name, n))
			}
		}
		assert.Len(t, brief(t, page("/", "text/html", doc.String())), len(numbers), "seed %d", seed)
	}
}

var documents = []string{
	`<a href=/w><video src=a.mp4></video></a><script type="application/ld+json">{"@type":"VideoObject","url":"b.mp4","embedUrl":"/e"}</script>`,
	`<meta property=og:video content=//c.test/c.m3u8?e=1><div data-x='"/d.mp4"'><h2>D</h2><video><source src=/e/720p.webm></video><iframe src=/f></iframe>`,
	`<rss><item><link>/a</link><group><content url="a.mp4"/></group></item></rss>`,
	`<urlset><url><loc>/a</loc><video><content_loc>/a%20b.mp4?sig=1</content_loc></video></url></urlset>`,
}

// checkFind holds for any document: each video has a web link, an id and a
// title, and a player in front of the document is found whatever follows it.
func checkFind(t *testing.T, doc string) {
	const planted = site + "/planted/heron.mp4"
	found, _ := Find(page("/w/1", "text/html", doc), Lead{})
	withPlayer, err := Find(page("/w/1", "text/html", `<video controls src="`+planted+`"></video>`+doc), Lead{})
	if err == nil { // The page may be past the limits.
		require.True(t, slices.ContainsFunc(withPlayer.Videos, func(v Video) bool { return slices.Contains(v.Sources, planted) }), doc)
	}
	for _, v := range append(found.Videos, withPlayer.Videos...) {
		require.NotEmpty(t, v.Sources, doc)
		assert.Regexp(t, `^https?://`, v.Sources[0], doc)
		assert.Regexp(t, `^[\w.-]{1,160}$`, SourceID(MediaKey(v.Sources[0])), doc)
		assert.NotEmpty(t, TitleOf(v.Sources[0]), doc)
	}
}

func TestSplicedDocumentsGiveUsableVideos(t *testing.T) {
	t.Parallel()
	for _, doc := range documents {
		require.NotEmpty(t, brief(t, page("/w/1", "text/html", doc)), doc)
	}
	for seed := range uint64(500) {
		rnd := rand.New(rand.NewPCG(seed, 0))
		doc := documents[rnd.IntN(len(documents))]
		for range 1 + rnd.IntN(4) {
			at, other := rnd.IntN(len(doc)), documents[rnd.IntN(len(documents))]
			from := rnd.IntN(len(other))
			doc = doc[:at] + other[from:from+rnd.IntN(len(other)-from)] + doc[at:]
		}
		checkFind(t, doc)
	}
}

func FuzzFind(f *testing.F) {
	for _, doc := range documents {
		f.Add(doc)
	}
	f.Fuzz(checkFind)
}
