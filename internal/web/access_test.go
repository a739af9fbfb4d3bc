package web_test

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/model"
)

const (
	markup    = `</textarea></title>"'><img id=injected src=x onerror=alert(1)>{{.}}`
	scriptURL = "javascript:alert(1)"
)

// furnish fills a site with one of everything, all named by text that is
// markup and far too long, and returns the pages that show it.
func (s *site) furnish() []string {
	ctx, text := s.t.Context(), markup+strings.Repeat("W", 150)
	item := protocol.Item{SourceID: text, Metadata: protocol.Metadata{Title: text, Author: text, Category: text, Description: text, Quality: text, Tags: []string{text}, DetailURL: scriptURL}}
	crawler := s.addCrawler(model.CrawlerInput{
		ID: new("harbour-cams"), Origin: new(scriptURL),
		Source: new("CRAWLER_NAME = '''" + markup + " '''\nCRAWLER_PROTOCOL = 'crawler.v2'\nPASSWORD = 'hunter2'\n"),
	})
	video := s.addVideo(item)
	s.addFlagged(video, item, model.Evidence{Explanation: text})
	s.addFlagged(video, item, model.Evidence{Explanation: text})
	require.NoError(s.t, s.Library.Delete(ctx, s.addVideo(item)))
	run, tickets := s.addRun(crawler, item)
	require.NoError(s.t, s.Versions.Merge(ctx, "1", ""))
	_, err := s.Ledger.Fail(ctx, tickets[0], fault.NotAVideo, text)
	require.NoError(s.t, err)
	require.NoError(s.t, s.Ledger.Log(ctx, run, 1, []string{text}))
	return []string{
		"/", "/?" + url.Values{"q": {text}, "tag": {text}}.Encode(), "/videos/" + video, "/review", "/review/1", "/trash",
		"/crawlers", "/crawlers/" + crawler, "/runs?crawler_id=" + url.QueryEscape(text), "/runs/" + run,
	}
}

func TestCrawledTextStaysTextAndFitsAPhone(t *testing.T) {
	s := newSite(t)
	paths := s.furnish()
	b := s.admin()
	b.do(chromedp.EmulateViewport(360, 740))
	const overflow = "document.documentElement.scrollWidth - innerWidth"
	for _, path := range paths {
		b.open(path)
		assert.Contains(t, value[string](b, `$("main").innerText`), markup, path)
		assert.Zero(t, value[int](b, `$$("#injected, [href^=javascript], [href*=Zgotmpl]").length`), path)
		assert.LessOrEqual(t, value[int](b, overflow), 0, path)
	}
	for _, path := range []string{"/runs", "/new-crawler", "/import", "/space", "/review/rescan"} {
		b.open(path)
		assert.LessOrEqual(t, value[int](b, overflow), 0, path)
	}
	b.do(chromedp.EmulateViewport(768, 1024))
	assert.LessOrEqual(t, value[int](b, overflow), 0, "the navigation fits a tablet")
	assert.Less(t, value[int](b, `$(".brand").offsetHeight`), 40, "the name stays on one line")
}

func TestPagesNeedNothingThatThePolicyForbids(t *testing.T) {
	s := newSite(t)
	inline := regexp.MustCompile(`<[a-z][^<>]*\s(style|on[a-z]+)="|<script>|<style|(src|href)="(https?:)?//`)
	for _, path := range append(s.furnish(), "/runs", "/new-crawler", "/import", "/nowhere") {
		_, header, body := s.get(adminToken, path)
		assert.Contains(t, header.Get("Content-Security-Policy"), "default-src 'none'; script-src 'self';", path)
		assert.NotContains(t, header.Get("Content-Security-Policy"), "unsafe", path)
		assert.Empty(t, inline.FindString(body), path)
	}
}

func TestTheReadOnlyRoleSeesNoControlsAndNoSource(t *testing.T) {
	s := newSite(t)
	for _, path := range append(s.furnish(), "/runs") {
		status, _, body := s.get(readToken, path)
		assert.Equal(t, http.StatusOK, status, path)
		for _, hidden := range []string{"data-api", "<textarea", "hunter2", `href="/import"`, `href="/new-crawler"`} {
			assert.False(t, strings.Contains(body, hidden), "%s has %s", path, hidden)
		}
	}
	for _, path := range []string{"/import", "/new-crawler"} {
		status, _, _ := s.get(readToken, path)
		assert.Equal(t, http.StatusForbidden, status, path)
	}
}

func TestABadAddressIsExplained(t *testing.T) {
	s := newSite(t)
	for path, want := range map[string]struct {
		status int
		text   string
	}{
		"/nowhere":                         {http.StatusNotFound, "There is no page"},
		"/videos/none":                     {http.StatusNotFound, "There is no video"},
		"/runs/none":                       {http.StatusNotFound, "There is no run"},
		"/crawlers/none":                   {http.StatusNotFound, "There is no crawler"},
		"/review/99999999999999999999":     {http.StatusNotFound, "There is no copy"},
		"/videos/%00":                      {http.StatusBadRequest, "UTF-8"},
		"/?tag=%ff":                        {http.StatusBadRequest, "UTF-8"},
		"/?q=" + strings.Repeat("a", 9000): {http.StatusBadRequest, "at most 8000"},
		"/?sort=best":                      {http.StatusBadRequest, "Sort cannot be"},
		"/runs?status=fine":                {http.StatusBadRequest, "Status cannot be"},
		"/?cursor=!":                       {http.StatusBadRequest, "Cursor is not"},
	} {
		status, _, body := s.get(adminToken, path)
		assert.Equal(t, want.status, status, "%.40s", path)
		assert.True(t, strings.Contains(body, want.text), "%.40s", path)
	}
}

func TestSigningInLeadsBackToThePageAskedFor(t *testing.T) {
	s := newSite(t)
	b := newTab(t, s.url)
	b.open("/runs?status=failed")
	assert.Equal(t, "grid", value[string](b, `getComputedStyle($(".signin")).display`), "the page is styled without a cookie")
	assert.False(t, value[bool](b, `!!$(".error")`))

	b.fill("token", "a guess")
	b.click(".primary")
	b.see(".error", "The token is wrong")
	b.fill("token", adminToken)
	b.until(`document.activeElement.name == "token"`)
	b.press(kb.Enter)
	b.see(".empty", "No run matches")
	assert.Empty(t, value[string](b, "document.cookie"), "scripts cannot read the cookie")

	b.click(`[action="/logout"] button`)
	b.see(".signin", "Sign in")
}
