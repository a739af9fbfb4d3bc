package selector

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func pick(t *testing.T, compile func(string) (Func, error), expr, doc string) string {
	t.Helper()
	f, err := compile(expr)
	require.NoError(t, err)
	values, err := f(Document(doc, true))
	require.NoError(t, err)
	var texts []string
	for _, v := range values {
		texts = append(texts, v.Text())
	}
	return strings.Join(texts, "|")
}

func TestJSON(t *testing.T) {
	t.Parallel()
	const doc = `{"items": [{"id": 9007199254740993, "a.b": "dot"}, {"id": 2, "more": {"id": 3}}], "none": null}`
	for path, want := range map[string]string{
		"$.items[*].id": "9007199254740993|2", "items.#.id": "9007199254740993|2", "$..id": "9007199254740993|2|3",
		"items[-1].more": `{"id": 3}`, "$.items[0]['a.b']": "dot", "items.#(id==2).more.id": "3",
		"$.items[2]": "", "none": "", "$.items[0].id.x": "",
	} {
		assert.Equal(t, want, pick(t, JSON, path, doc), path)
	}
	assert.Equal(t, "1|2|3", pick(t, JSON, "$..media-url", `{"z": {"media-url": 1}, "a": {"media-url": 2}, "m": {"media-url": 3}}`))
	_, err := JSON("$.items[?(@.id)]")
	assert.ErrorContains(t, err, "gjson's syntax for a filter")

	f, _ := JSON("$")
	for doc, want := range map[string]string{"<html>": "not JSON", strings.Repeat("[", 1e6): "nested more than"} {
		_, err = f(Document(doc, true))
		assert.ErrorContains(t, err, want)
	}
}

func TestAPathFindsTheValueItWasBuiltAround(t *testing.T) {
	t.Parallel()
	rnd := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		doc, path := `"found"`, ""
		for range rnd.IntN(6) {
			switch n := rnd.IntN(3); rnd.IntN(3) {
			case 0:
				doc, path = "["+strings.Repeat("0,", n)+doc+",0]", fmt.Sprintf("[%d]%s", n, path)
			case 1:
				doc, path = fmt.Sprintf(`{"x":0,"%d":%s}`, n, doc), fmt.Sprintf(".%d%s", n, path)
			default:
				doc, path = `{"a.]":`+doc+`}`, `["a.]"]`+path
			}
		}
		require.Equal(t, "found", pick(t, JSON, "$"+path, doc), "%s in %s", path, doc)
	}
}

func TestXPathAndCSSOnXML(t *testing.T) {
	t.Parallel()
	const feed = `<?xml version="1.0"?><rss xmlns:media="m"><item><link>a</link><pubDate><![CDATA[today]]></pubDate><media:content url="u"/></item></rss>`
	for expr, want := range map[string]string{
		"//item/link": "a", "//pubDate/text()": "today", "//media:content/@url": "u", "count(//item/*)": "3", "concat(//link, '!')": "a!",
	} {
		assert.Equal(t, want, pick(t, XPath, expr, feed), expr)
	}
	assert.Equal(t, "a", pick(t, CSS, "item > link", feed))
}

func TestTextIsWhatShows(t *testing.T) {
	t.Parallel()
	assert.Equal(t, "one two three & more", StripTags("<p>o<b>ne</b><br>two</p>three\n &amp; <script>x()</script>more"))
}

func FuzzSelect(f *testing.F) {
	f.Add("$..a[*]['b']", `{"a":[{"b":1}]}`)
	f.Add("a", `<a><b:c/></a></a>`)
	f.Fuzz(func(t *testing.T, expr, doc string) {
		for _, compile := range []func(string) (Func, error){JSON, CSS, Regexp} {
			if f, err := compile(expr); err == nil {
				values, err := f(Document(doc, true))
				assert.True(t, err == nil || len(values) == 0)
			}
		}
	})
}
