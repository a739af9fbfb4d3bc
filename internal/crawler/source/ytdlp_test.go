package source_test

import (
	"fmt"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/crawler/source"
	"github.com/reelin-dev/reelin/internal/crawler/ytdlp"
	"github.com/reelin-dev/reelin/internal/crawler/ytdlp/ytdlptest"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/runs"
)

func TestAScheduledRunOfALongChannelCostsLittle(t *testing.T) {
	c, site := newChannel(t), ytdlptest.New(t, httptest.NewServer)
	var entries []ytdlptest.Info
	var archive string
	for _, id := range numbered("old", 500) {
		entries = append(entries, site.Entry(id))
		archive += "birds " + id + "\r\n"
	}
	seen, err := protocol.ParseSeen([]byte(archive))
	require.NoError(t, err)
	c.see(seen...)
	c.ytdlp = site.Program

	// The first run makes sure that the archive lacks no older video.
	for i, pages := range []int{11, 1} {
		for _, id := range numbered(fmt.Sprint("new", i), 2) {
			entries = append([]ytdlptest.Info{site.Video(id, ytdlptest.Info{"url": site.URL + "/" + id + ".mp4"})}, entries...)
		}
		site.Forget()
		text := fmt.Appendf(nil, "yt-dlp: %s\n", site.List("channel/herons", entries...))
		saved := dbgen.Crawler{ID: "site", Kind: model.CrawlerKindYtDlp, Source: text}
		runID, err := c.Ledger.Create(t.Context(), runs.Crawl(saved, model.TriggerSchedule, model.RunInput{AllowPrivate: new(true)}))
		require.NoError(t, err)
		c.finish(runID)

		assert.Equal(t, protocol.Outcome{Ending: protocol.Finished, Emitted: 2}, c.outcome)
		assert.Len(t, site.Requests("/birds/channel/"), pages)
		assert.Len(t, site.Requests("/birds/watch/"), 2)
	}
}

func TestAYtdlpCrawlersText(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		"name: Herons\nyt-dlp: https://example.org/@herons\n",
		"\uFEFFyt-dlp: 'https://example.org/@herons' \r\n\r\n# mine\r\nname: Herons\r\n",
	} {
		d, err := source.Inspect("herons.yaml", []byte(text))
		require.NoError(t, err)
		assert.Equal(t, []any{model.CrawlerKindYtDlp, "Herons"}, []any{d.Kind, d.Name})
		assert.Error(t, d.Fit(&crawler.Settings{SeedsFile: "seeds.txt"}, crawler.Secrets{}))
	}
	for text, want := range map[string]string{
		"yt-dlp: --version\n":                           "yt-dlp: ",
		"yt-dlp: file:///herons.mp4\n":                  "yt-dlp: ",
		"yt-dlp: https://example.org/\nargs: --quiet\n": "two lines and no more",
	} {
		_, err := source.Inspect("", []byte(text))
		assert.ErrorContains(t, err, want)
	}
}

func TestWithoutAWorkingYtdlpTheFinderGetsASite(t *testing.T) {
	t.Parallel()
	var warnings []error
	kind := func(program string, in model.CrawlerInput) model.CrawlerKind {
		chooser := source.Chooser{
			Checker: source.Checker{Ytdlp: ytdlp.Program{Path: program}},
			Warn:    func(err error) { warnings = append(warnings, err) },
		}
		in.SiteURL = new("https://example.org/@herons")
		d, err := chooser.ForSite(t.Context(), in)
		require.NoError(t, err)
		assert.Equal(t, "example.org/@herons", d.Name)
		return d.Kind
	}
	assert.Equal(t, model.CrawlerKindRecipe, kind("no-such-yt-dlp", model.CrawlerInput{}))
	assert.Equal(t, model.CrawlerKindRecipe, kind("false", model.CrawlerInput{Render: new(true)}))
	assert.Equal(t, model.CrawlerKindYtDlp, kind("false", model.CrawlerInput{Via: new(model.ViaYtDlp)}))
	assert.Empty(t, warnings)
	assert.Equal(t, model.CrawlerKindRecipe, kind("false", model.CrawlerInput{}))
	assert.Len(t, warnings, 1)
}
