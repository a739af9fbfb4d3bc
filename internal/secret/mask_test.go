package secret_test

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io/fs"
	"math/rand/v2"
	"net/url"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/secret"
)

func maskOf(config string) *secret.Mask {
	return secret.NewMask(secret.Sources{Config: []byte(config)})
}

func inJSON(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted[1 : len(quoted)-1])
}

func TestAValueIsHiddenHoweverPythonWritesIt(t *testing.T) {
	t.Parallel()
	const program = `
import base64, html, json, sys, urllib.parse as u
for v in json.load(sys.stdin):
    basic = lambda user: base64.b64encode((user + ":" + v).encode()).decode()
    for text in [
        v, u.quote(v), u.quote(v, safe=""), u.quote_plus(v), u.quote(u.quote_plus(v)), html.escape(v), html.escape(html.escape(v)),
        json.dumps(v)[1:-1], repr(v)[1:-1], ascii(v)[1:-1], repr(v.encode())[2:-1], repr(json.dumps(v))[2:-2],
        html.escape(json.dumps(v)[1:-1]), base64.urlsafe_b64encode(v.encode()).decode(), basic("a"), basic("ab"), basic("abc"),
    ]:
        print(json.dumps(text))`
	list, err := json.Marshal([]string{`p@ss w0rd/+&=`, `it's "q\u0te" <b>`, "clé-sécrète%41", "key🔑1x9", "two\nlines!", "hunter2", "48151623"})
	require.NoError(t, err)
	python := exec.CommandContext(t.Context(), "python3", "-c", program)
	python.Stdin = strings.NewReader(string(list))
	out, err := python.Output()
	require.NoError(t, err)
	require.Equal(t, 7*17, strings.Count(string(out), "\n"))

	mask := maskOf(`{"any": {"depth": ` + string(list) + `}}`)
	for line := range strings.Lines(string(out)) {
		var written string
		require.NoError(t, json.Unmarshal([]byte(line), &written))
		assert.Equal(t, "got *** back", mask.Message("got "+written+" back"), written)
	}
}

func TestOrdinaryValuesAreHiddenOnlyWhereACredentialWouldBe(t *testing.T) {
	t.Parallel()
	mask := secret.NewMask(secret.Sources{
		Config: []byte(`{"pages": 3, "lang": "en", "on": true, "section": "birds", "pin": 4821, "account": 48151623, "pass": "hunter2",
			"k": "s3cr3t", "auth": "Bearer 9f86d081884c", "login": "me:swordfish", "host": "127.0.0.1:8080", "site": "videos.example.org",
			"url": "https://example.org/videos/UC12ab34?token=a1b2c3d4", "feed": "https://example.org/9f8e7d6c5b4a39281706/feed"}`),
		Proxy: "http://me:abc@proxy.test:3128", Cookies: []string{"sid=c00k1ec00k1e", "theme=light"},
	})
	for text, want := range map[string]string{
		"page 3 of 30 in en is true":                   "page 3 of 30 in en is true",
		"{'section': 'birds', 'pin': 4821} seabirds":   "{'section': '***', 'pin': ***} seabirds",
		"48151623 but not 1481516230 or 14821":         "*** but not 1481516230 or 14821",
		"token 9f86d081884c, password swordfish":       "token ***, password ***",
		"with url: /videos/UC12ab34?token=a1b2c3d4":    "with url: /videos/***?token=***",
		"http://example.org/9f8e7d6c5b4a392…":          "http://example.org/***…",
		"http://me:abc@proxy.test:3128 Basic bWU6YWJj": "http://me:***@proxy.test:3128 Basic ***",
		"sid=c00k1ec00k1e; theme=light in a light box": "sid=***; *** in a light box",
	} {
		assert.Equal(t, want, mask.Message(text))
	}
	for _, kept := range []string{
		"3 birds and hunter2, part 4821", "birds-4821", "http://127.0.0.1:8080/", `{"account": 48151623}`, `<a class=birds>`,
		"https://videos.example.org/birds/3?page=3&lang=en", "https://example.org/videos/UC12ab34/1",
	} {
		assert.Equal(t, kept, mask.Content(kept))
	}
	for text, want := range map[string]string{
		"https://a.test/?x=birds&amp;y=4821&z=swordfish": "https://a.test/?x=***&amp;y=***&z=***",
		"https://a.test/hunter2/48151623/a.mp4":          "https://a.test/***/***/a.mp4",
		"/in?next=%2F%3Fk%3Dbirds":                       "/in?next=%2F%3Fk%3D***",
		"Signed in with s3cr3t":                          "Signed in with ***",
		"https://u:unknown@a.test/":                      "https://u:***@a.test/",
	} {
		assert.Equal(t, want, mask.Link(text))
	}
}

func TestAMaskedErrorKeepsItsKindButNotItsCauses(t *testing.T) {
	t.Parallel()
	err := maskOf(`{"k": "s3cr3t"}`).Error(fmt.Errorf("open s3cr3t: %w", fs.ErrNotExist))
	require.EqualError(t, err, "open ***: file does not exist")
	require.ErrorIs(t, err, fs.ErrNotExist)
	assert.NoError(t, errors.Unwrap(err))
}

func TestMatches(t *testing.T) {
	t.Parallel()
	assert.True(t, secret.Matches("/a/***/b?k=***", "/a/x/y/b?k=1"))
	assert.True(t, secret.Matches("/a", "/a"))
	assert.False(t, secret.Matches("/a", "/ab"))
	assert.False(t, secret.Matches("/a?k=***&page=1", "/a?k=x&page=11"))
	assert.False(t, secret.Matches("/ab***bc", "/abc"))
}

// checkHidden requires that a value is hidden in each encoding.
func checkHidden(t *testing.T, value, around string) {
	// Its ends make it a token, whatever the rest is.
	value = "Zq9!" + strings.ToValidUTF8(value, "?") + "!7Xw"
	mask := secret.NewMask(secret.Sources{Others: []string{value}})
	for _, written := range []string{
		value, url.QueryEscape(value), url.PathEscape(value), html.EscapeString(value), inJSON(value),
		strconv.QuoteToASCII(value), base64.StdEncoding.EncodeToString([]byte(value)),
	} {
		text := around + " " + written + " " + around
		for _, masked := range []string{mask.Message(text), mask.Content(text)} {
			require.NotContains(t, masked, written, "%q", value)
			require.True(t, secret.Matches(masked, text), "%q from %q", masked, text)
		}
	}
}

func TestRandomValuesAreHidden(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "Z", "7", " ", "%", "%25", "+", "&", "&amp;", `\`, `\\`, `\n`, `\u`, "\n", `"`, "'", "/", "é", "🔑", "=", ":", "@"}
	text := func() (s string) {
		for range random.IntN(10) {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}
	for range 500 {
		checkHidden(t, text(), text())
	}
}

func FuzzMask(f *testing.F) {
	f.Add(`p@ss w0rd\`, "%2&amp;\\u")
	f.Fuzz(checkHidden)
}

func BenchmarkContent(b *testing.B) {
	mask := maskOf(`{"key": "9f86d081884c7d65", "section": "birds", "pass": "p@ss w0rd"}`)
	page := strings.Repeat(`<li class="card"><a href="/watch?v=1234&amp;t=5%20s">Small birds of the North Sea coast</a></li>`, 1000)
	b.SetBytes(int64(len(page)))
	for b.Loop() {
		mask.Content(page)
	}
}
