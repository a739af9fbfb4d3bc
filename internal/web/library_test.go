package web_test

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/model"
)

func TestSearchAndFiltersChangeTheGridInPlace(t *testing.T) {
	s := newSite(t)
	s.addVideo(protocol.Item{Metadata: protocol.Metadata{Title: "Harbour at dawn", Tags: []string{"sea & sky"}}})
	tokyo := s.addVideo(protocol.Item{Metadata: protocol.Metadata{Title: "東京の夜景"}})
	lecture := s.candidate(protocol.Item{Metadata: protocol.Metadata{Title: "A lecture on harbours"}})
	lecture.Info.Duration, lecture.Info.Width, lecture.Info.Height = 3723, 1920, 1080
	s.addEntry(lecture)
	_, err := s.Library.Edit(t.Context(), tokyo, model.VideoPatch{Pinned: new(true)})
	require.NoError(t, err)

	b := s.admin()
	b.see("#heading", "3 videos · 4.5 MB")
	b.see(".badge", "1:02:03")
	b.press("/harb")
	b.seeTitles("A lecture on harbours", "Harbour at dawn")
	b.press("our d")
	b.seeTitles("Harbour at dawn")
	assert.Equal(t, "?q=harbour+d", value[string](b, "location.search"), "typing goes on across a refresh")

	b.fill("q", "夜景")
	b.seeTitles("東京の夜景")
	b.fill("length", "long")
	b.see(".empty", "No video matches")
	b.fill("q", "")
	b.seeTitles("A lecture on harbours")
	b.fill("length", "")
	b.fill("sort", "oldest")
	b.seeTitles("Harbour at dawn", "東京の夜景", "A lecture on harbours")
	b.fill("picture", "720p")
	b.seeTitles("A lecture on harbours")
	b.fill("picture", "")
	b.click(".toggle")
	b.seeTitles("東京の夜景")

	b.open("/?q=dawn")
	b.click(".card")
	b.click("#watch .tag")
	b.see("#filters .tag", "sea & sky")
	b.seeTitles("Harbour at dawn")
	b.click("#filters .tag")
	b.see("#heading", "3 videos")
}

func TestPreviewsPlayOnHoverAndOnFocus(t *testing.T) {
	s := newSite(t)
	older, newer := s.addVideo(protocol.Item{Metadata: protocol.Metadata{Title: "Older"}}), s.addVideo(protocol.Item{Metadata: protocol.Metadata{Title: "Newer"}})
	const onlyPlaying = `$$("video").length == 1 && $("video").currentTime > 0 && $("video").src.endsWith(%s + "/preview")`

	b := s.admin()
	b.hover(".card")
	b.until(onlyPlaying, newer)
	b.hover("h1")
	b.until(`!$("video")`)

	b.press("/" + kb.ArrowDown + kb.ArrowRight)
	b.until(onlyPlaying, older)
	b.press(kb.Enter)
	b.see("h1", "Older")
}

func TestShowMoreAddsTheNextPage(t *testing.T) {
	s := newSite(t)
	var titles []string
	for i := range 62 {
		titles = append(titles, fmt.Sprintf("Clip %02d", i))
		s.addEntry(s.candidate(protocol.Item{Metadata: protocol.Metadata{Title: titles[i]}}))
	}
	b := s.admin()
	b.open("/?sort=title")
	b.seeTitles(titles[:60]...)
	b.click("[rel=next]")
	b.seeTitles(titles...)
	assert.False(t, value[bool](b, `!!$("[rel=next]")`))
	assert.Contains(t, value[string](b, "document.activeElement.innerText"), "Clip 60")
}

func TestTheLibraryFillsWhileARunIsUnderWay(t *testing.T) {
	s := newSite(t)
	s.addRun("harbour-cams")
	b := s.admin()
	b.see(".empty", "The first videos are on their way")
	s.addVideo(protocol.Item{Metadata: protocol.Metadata{Title: "Harbour at dawn"}})
	b.seeTitles("Harbour at dawn")
}

func TestEmptyPagesSayWhatToDo(t *testing.T) {
	s := newSite(t)
	for path, advice := range map[string]string{
		"/": "Add a crawler", "/crawlers": "Add a crawler", "/runs": "Run a crawler", "/review": "Nothing to review",
		"/?q=nothing": "Show all videos", "/runs?status=failed": "Show all runs",
	} {
		_, _, body := s.get(adminToken, path)
		assert.Contains(t, body, advice, path)
	}
}

func TestTheChosenThemeOutlastsThePage(t *testing.T) {
	b := newSite(t).admin()
	const ground = "getComputedStyle(document.body).backgroundColor"
	light := value[string](b, ground)
	b.click("#theme")
	dark := value[string](b, ground)
	assert.NotEqual(t, light, dark)
	b.open("/runs")
	assert.Equal(t, dark, value[string](b, ground))
}
