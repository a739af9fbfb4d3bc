package web_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/archive/capture"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/runs"
)

func TestARecipeWithNoVideosShowsItsFilesInstead(t *testing.T) {
	s, ctx := newSite(t), t.Context()
	crawler := s.addCrawler(model.CrawlerInput{Source: new(archiveRecipe)})
	id, err := s.Ledger.Create(ctx, runs.Crawl(s.storedCrawler(crawler), model.TriggerManual, model.RunInput{}))
	require.NoError(t, err)
	for i := range 101 {
		s.putFile(capture.Run(id), fmt.Sprintf("%03d.pdf", i), []byte("minutes"))
	}
	for _, path := range []string{"/crawlers", "/crawlers/" + crawler, "/runs", "/runs/" + id} {
		status, _, body := s.get(adminToken, path)
		assert.Equal(t, http.StatusOK, status, path)
		assert.Empty(t, regexp.MustCompile(`imported|duplicate|unique_target`).FindString(body), path)
	}
	_, _, body := s.get(adminToken, "/runs/"+id)
	assert.Contains(t, body, "101 files · 707 B")
	assert.Equal(t, 100, strings.Count(body, `.pdf" download`))
}

func TestRunNowReachesAsFarAsTheLastRun(t *testing.T) {
	s, ctx := newSite(t), t.Context()
	crawler := s.addCrawler(model.CrawlerInput{Source: new(plainScript)})
	for _, private := range []bool{true, false} {
		id, err := s.Ledger.Create(ctx, runs.Crawl(s.storedCrawler(crawler), model.TriggerManual, model.RunInput{AllowPrivate: &private}))
		require.NoError(t, err)
		require.NoError(t, s.Ledger.Finish(ctx, id, model.StopReasonSourceExhausted, ""))
		_, _, tiles := s.get(adminToken, "/crawlers")
		_, _, form := s.get(adminToken, "/crawlers/"+crawler)
		assert.Equal(t, private, strings.Contains(tiles, "allow_private"))
		assert.Equal(t, private, strings.Contains(tiles, "Private addresses too"))
		assert.Equal(t, private, strings.Contains(form, `name="allow_private" checked`))
	}
}

func TestARunsPageFollowsItToItsEnd(t *testing.T) {
	s, ctx := newSite(t), t.Context()
	id, tickets := s.addRun("harbour-cams", protocol.Item{Metadata: protocol.Metadata{Title: "Harbour at dawn"}}, protocol.Item{Metadata: protocol.Metadata{Title: "The lost tape"}})
	// More lines than come with the page, or in one answer of the API.
	var lines []string
	for i := range 1500 {
		lines = append(lines, fmt.Sprint("line ", i))
	}
	require.NoError(t, s.Ledger.Log(ctx, id, 1, lines))

	b := s.admin()
	b.open("/runs/" + id)
	b.see("#summary", "0 of 3 imported")
	b.see("#rounds", "budget 30")
	assert.Equal(t, "/temporal/workflows/"+id, value[string](b, `$("#history").pathname`))
	b.until(`$("#cancel").focus() ?? true`)

	_, err := s.Ledger.UpdateItem(ctx, tickets[0], func(*runs.ItemTx) error { return nil })
	require.NoError(t, err)
	require.NoError(t, s.Ledger.ReportDownload(ctx, tickets[0], 250_000, 1_000_000, ""))
	require.NoError(t, s.Ledger.BeginRound(ctx, id, 2, 60))
	b.see("#active", "Downloading · 250 kB of 1.0 MB")
	b.see("#rounds", "budget 60")
	assert.Equal(t, 0.25, value[float64](b, `$("#active progress").position`))
	assert.Equal(t, "cancel", value[string](b, "document.activeElement.id"), "a refresh keeps the focus")

	video := s.addVideo(protocol.Item{Metadata: protocol.Metadata{Title: "Harbour at dawn"}})
	_, err = s.Ledger.UpdateItem(ctx, tickets[0], func(step *runs.ItemTx) error {
		return step.End(ctx, runs.Outcome{Status: model.ItemStatusImported, VideoID: &video})
	})
	require.NoError(t, err)
	_, err = s.Ledger.Fail(ctx, tickets[1], fault.HTTPError, "answered 404 Not Found")
	require.NoError(t, err)
	require.NoError(t, s.Ledger.Log(ctx, id, 2, []string{"the last word"}))
	s.putFile(capture.Run(id), "pages #1.warc.gz", []byte("an archive"))
	require.NoError(t, s.Ledger.Finish(ctx, id, model.StopReasonSourceExhausted, ""))

	b.see("#state", "Completed")
	b.see("#summary", "1 of 3 imported")
	b.see("#no-retry", "was removed")
	b.until(`$("#log").textContent == %s`, strings.Join(lines, "\n")+"\nthe last word\n")
	assert.False(t, value[bool](b, `!!$("#active, #cancel, #retry, [data-poll]")`))

	status, _, body := s.get(adminToken, value[string](b, `$("#files a").pathname`))
	assert.Equal(t, http.StatusOK, status)
	assert.Equal(t, "an archive", body)

	_, _, body = s.get(readToken, "/runs/"+id)
	assert.Contains(t, body, "http_error")
	assert.NotRegexp(t, `the last word|404 Not Found|warc\.gz`, body)

	b.click("#tallies .failed")
	b.until(`$$("#items li").length == 1`)
	b.see("#items", "http_error answered 404 Not Found")
}
