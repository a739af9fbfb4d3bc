package links

import (
	"html"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func refs(f *Found) string {
	var all []string
	for _, link := range f.Links {
		all = append(all, link.Ref)
	}
	return strings.Join(all, " ")
}

func TestHTML(t *testing.T) {
	t.Parallel()
	for doc, want := range map[string]string{
		`<A HREF=a href=twin><area href='b'><a name=x><a href="#top">`:                         "a b",
		`<video poster=p><source src=s><track src=t></video><object data=o><p data=no>`:        "p s t o",
		`<img srcset="a,1.png 1x,b.png, c.png 640w" data-src=lazy>`:                            "a,1.png b.png c.png lazy",
		`<script>"<a href=no>"</script><textarea><a href=no></textarea><noscript><img src=n>`:  "n",
		`<style>a{b:URL( 'c d' )}</style><p style="x:url(&quot;e&quot;)">url(no)`:              "c d e",
		`<link rel=preconnect href=//no><link rel="Shortcut Icon" href=i><img src="data:,">`:   "i",
		`<meta content="5 ; URL = 'r'" http-equiv=Refresh><meta http-equiv=refresh content=5>`: "r",
		`<svg><use xlink:href="s.svg#i"/></svg><a href="unfinished`:                            "s.svg#i",
	} {
		assert.Equal(t, want, refs(HTML([]byte(doc), Options{})), doc)
	}
}

func TestCSS(t *testing.T) {
	t.Parallel()
	doc := `@import 'a.css' print; @IMPORT url(b.css); /* url(no) */ p::after { content: "url(no)"; x: url(c\29 .png), url("d\".png"), url() }`
	assert.Equal(t, `a.css b.css c).png d".png`, refs(CSS([]byte(doc))))
}

func TestText(t *testing.T) {
	t.Parallel()
	doc := `See (http://a.test/x). {"u":"https:\/\/a.test\/y?a\u0026b"} load('/p/1'); type = "text/html"; go("next.html")`
	assert.Equal(t, "http://a.test/x https://a.test/y?a&b /p/1 next.html", refs(Text([]byte(doc))))
}

func TestXML(t *testing.T) {
	t.Parallel()
	for doc, want := range map[string][]Link{
		`<feed><entry><link href="a"/><link rel="enclosure" href="b"/></entry></feed>`:                {{"a", Anchor}, {"b", Embed}},
		`<rss><item><title>&nbsp;&</title><link>a?b&c</link><media:content url="m"/></item></rss>`:    {{"a?b&c", Anchor}, {"m", Embed}},
		`<urlset><url><loc>p</loc><image:image><image:loc>i</image:loc></image:image></url></urlset>`: {{"p", Listed}, {"i", Embed}},
	} {
		found, err := XML([]byte(doc))
		require.NoError(t, err)
		assert.Equal(t, want, found.Links)
	}
}

func TestTooManyLinksAreReported(t *testing.T) {
	t.Parallel()
	found := Lines([]byte(strings.Repeat("http\n", Max+1)))
	assert.Len(t, found.Links, Max)
	assert.True(t, found.Overflow)
}

func TestAnyReferenceSurvivesEscaping(t *testing.T) {
	t.Parallel()
	rnd, letters := rand.New(rand.NewPCG(1, 2)), []rune(`a/&;<>"' ()=,я\`)
	css := strings.NewReplacer(`\`, `\\`, `"`, `\22 `)
	for range 2000 {
		ref := "x"
		for range rnd.IntN(10) {
			ref += string(letters[rnd.IntN(len(letters))])
		}
		ref += "x"
		escaped := html.EscapeString(ref)
		require.Equal(t, ref, refs(HTML([]byte(`<a href="`+escaped+`">`), Options{})))
		require.Equal(t, ref, refs(CSS([]byte(`a { b: url("`+css.Replace(ref)+`") }`))))
		found, err := XML([]byte("<url><loc>" + escaped + "</loc></url>"))
		require.NoError(t, err)
		require.Equal(t, ref, refs(found))
	}
}

func FuzzFind(f *testing.F) {
	f.Add([]byte(`<a href=a><img srcset="b 1x," style="c:url(\64)"><meta http-equiv=refresh content="0;url='e">`))
	f.Add([]byte(`<urlset><url><loc>http://a</loc></x></urlset>`))
	f.Fuzz(func(t *testing.T, doc []byte) {
		fromXML, _ := XML(doc)
		for _, found := range []*Found{HTML(doc, Options{Text: true}), CSS(doc), Text(doc), Lines(doc), fromXML} {
			for _, link := range found.Links {
				assert.NotEmpty(t, link.Ref)
			}
		}
	})
}
