package chromium_test

import (
	"bytes"
	"fmt"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/testenv"
	"github.com/reelin-dev/reelin/spider"
	"github.com/reelin-dev/reelin/spider/chromium"
)

// patience is for a machine that is busy with other tests.
const patience = 2 * time.Minute

// A visit is a crawl of a loopback site whose root alone is rendered.
type visit struct {
	url      string
	root     *spider.Page
	problems []error

	mu   sync.Mutex
	hits map[string]int
}

func crawl(t *testing.T, renderer spider.Renderer, pages map[string]string) *visit {
	v := &visit{hits: map[string]int{}}
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v.mu.Lock()
		v.hits[r.URL.Path]++
		v.mu.Unlock()
		assert.Equal(t, spider.DefaultUserAgent, r.UserAgent(), "%s did not come through the crawl", r.URL)
		body, _ := io.ReadAll(r.Body)
		switch r.URL.Path {
		case "/":
			w.Header().Set("Set-Cookie", "visit=1")
		case "/moved":
			http.Redirect(w, r, "/echo", http.StatusTemporaryRedirect)
			return
		case "/echo":
			fmt.Fprintf(w, "%s with %s", body, r.Header.Get("Cookie"))
			return
		}
		if path.Ext(r.URL.Path) == "" {
			w.Header().Set("Content-Type", "text/html")
		}
		_, _ = io.WriteString(w, strings.ReplaceAll(pages[r.URL.Path], "{host}", r.Host))
	}))
	defer site.Close()
	v.url = site.URL
	c, err := spider.New(spider.Config{
		Seeds: []string{site.URL}, AllowPrivate: true,
		Discovery: spider.Discovery{SkipEmbeds: true},
		Rules:     []spider.Rule{{Pattern: "/$", Renderer: renderer}},
	})
	require.NoError(t, err)
	c.On(func(e spider.Event) {
		if e.Kind == spider.PageError {
			v.problems = append(v.problems, e.Err)
		} else if e.Hops == "" {
			v.root = e.Page
		}
	}, spider.Complete, spider.PageError)
	require.NoError(t, c.Run(t.Context()))
	return v
}

func TestRendering(t *testing.T) {
	// The wrapper notes the browser's process id, and gathers what it leaves when killed.
	dir := t.TempDir()
	wrapper := filepath.Join(dir, "browser")
	script := fmt.Sprintf("#!/bin/sh\necho $$ > \"$0.pid\"\nTMPDIR=%q exec %q \"$@\"\n", dir, testenv.Program(t, "chromium"))
	require.NoError(t, os.WriteFile(wrapper, []byte(script), 0o700))
	browser, err := chromium.New(wrapper)
	require.NoError(t, err)
	t.Cleanup(browser.Close)

	t.Run("scripts run, and every request goes through the crawl", func(t *testing.T) {
		v := crawl(t, browser.Renderer(chromium.Options{WaitFor: "#late", WaitUntil: "socket.readyState == WebSocket.CLOSED", Timeout: patience}), map[string]string{
			"/robots.txt": "User-agent: *\nDisallow: /private",
			"/frame":      `<img src=/framed.png>`,
			"/": `<h1>日本</h1><img src=/private.png><iframe sandbox src=/frame></iframe><video src=/clip.mp4></video><script>
				alert("hello");
				var socket = new WebSocket("ws://{host}/socket");
				fetch("/list.m3u8"); fetch("/0.ts");
				fetch("/moved", {method: "POST", body: "posted"}).then(r => r.text()).then(text => setTimeout(() => {
					document.body.insertAdjacentHTML("beforeend", "<a id=late href=/" + "found>" + text + "</a>");
					location = "/elsewhere";
				}, 700));
				</script>`,
			"/list.m3u8": "#EXTM3U",
		})
		require.Empty(t, v.problems)
		assert.Contains(t, v.root.Text(), "<h1>日本</h1>")
		assert.Contains(t, v.root.Text(), ">posted with visit=1</a>")
		for path, want := range map[string]int{"/": 1, "/found": 1, "/elsewhere": 1, "/framed.png": 1, "/private.png": 0, "/socket": 0, "/clip.mp4": 0} {
			assert.Equal(t, want, v.hits[path], path)
		}
		var media []string
		for _, r := range v.root.Media {
			media = append(media, strings.TrimPrefix(r.URL, v.url))
			assert.Equal(t, []string{"visit=1", v.url + "/"}, []string{r.Header.Get("Cookie"), r.Header.Get("Referer")})
		}
		assert.ElementsMatch(t, []string{"/clip.mp4", "/list.m3u8"}, media)
	})

	t.Run("behaviours and a screenshot", func(t *testing.T) {
		v := crawl(t, browser.Renderer(chromium.Options{
			Scroll: true, Click: []string{"button.more"}, Script: `await fetch("/scripted")`, Screenshot: true, Timeout: patience,
		}), map[string]string{"/": `<!DOCTYPE html><body style="margin:0; background:#f00">
			<button class=more onclick="fetch('/clicked')"></button><div style="height:2500px"></div>
			<script>onscroll = () => { if (scrollY + innerHeight > 2500) { onscroll = null; fetch("/scrolled") } }</script>`})
		require.Empty(t, v.problems)
		assert.Equal(t, []int{1, 1, 1}, []int{v.hits["/scrolled"], v.hits["/clicked"], v.hits["/scripted"]})
		picture, err := png.Decode(bytes.NewReader(v.root.Screenshot))
		require.NoError(t, err)
		red, green, _, _ := picture.At(10, 2400).RGBA()
		assert.Equal(t, []uint32{0xffff, 0}, []uint32{red, green})
	})

	t.Run("a page that hangs is reported, and its links are followed", func(t *testing.T) {
		v := crawl(t, browser.Renderer(chromium.Options{Timeout: time.Second}), map[string]string{"/": `<a href=/next></a><script>for (;;);</script>`})
		require.Len(t, v.problems, 1)
		assert.ErrorContains(t, v.problems[0], "could not load the page within 1s")
		assert.Equal(t, 1, v.hits["/next"])
	})

	t.Run("a script that throws is reported, and the page is kept", func(t *testing.T) {
		v := crawl(t, browser.Renderer(chromium.Options{Script: `document.title = "kept"; throw Error("oops")`, Timeout: patience}), map[string]string{"/": `<script>location = "/away"</script>`})
		require.Len(t, v.problems, 1)
		assert.ErrorContains(t, v.problems[0], "oops")
		assert.Contains(t, v.root.Text(), "<title>kept</title>")
		assert.Equal(t, 1, v.hits["/away"])
	})

	t.Run("a browser that died is started again", func(t *testing.T) {
		renderer, pages := browser.Renderer(chromium.Options{Timeout: patience}), map[string]string{"/": `<script>document.title = 6 * 7</script>`}
		crawl(t, renderer, pages)
		text, err := os.ReadFile(wrapper + ".pid")
		require.NoError(t, err)
		pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
		require.NoError(t, err)
		require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
		crawl(t, renderer, pages) // This one may meet it dying.
		assert.Contains(t, crawl(t, renderer, pages).root.Text(), "<title>42</title>")
	})
}

func TestAMissingBrowserIsNamed(t *testing.T) {
	_, err := chromium.New("no-such-browser")
	assert.ErrorContains(t, err, `"no-such-browser" was not found`)
}
