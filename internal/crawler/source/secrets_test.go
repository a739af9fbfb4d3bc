package source_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/archive/replay"
	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/crawler/source"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/media/mediatest"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/testenv"
)

func TestARecipesSecretsAreSentAndStoredNowhere(t *testing.T) {
	t.Parallel()
	const key, password, folder = "k3y/+9f86d0", "swordfish", "sk_live_7c1e55aa"
	clip := mediatest.Clip(t, mediatest.Spec{Seconds: 1})
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("X-Member") != password:
			http.Error(w, "who are you?", http.StatusForbidden)
		case r.URL.Path == "/list" && r.FormValue("k") == key:
			w.Header().Set("Content-Type", "text/html")
			w.Header().Set("Content-Encoding", "gzip")
			page := gzip.NewWriter(w)
			fmt.Fprintf(page, `<p>Your key is %s <a href="/gone?%s">more</a><a class=v href=/%s/video.mp4></a><a class=v href=/%[3]s/dead.mp4></a>`, key, r.URL.RawQuery, folder)
			assert.NoError(t, page.Close())
		case r.URL.Path == "/"+folder+"/video.mp4" && strings.Contains(r.Referer(), "9f86d0"):
			http.ServeFile(w, r, clip)
		default:
			http.NotFound(w, r)
		}
	}))
	defer site.Close()
	r := newRecipeRig(t, `
name: Members
config: {key: "", password: "", folder: ""}
start: {url: `+site.URL+`/list, params: {k: "${config.key}"}}
requests: {headers: {X-Member: "${config.password}"}}
discover: {sitemaps: false, links: true}
videos: true
`, crawler.Settings{Archive: model.ArchiveModePages}, nil)
	ctx, q := t.Context(), dbgen.New(r.Pool)
	r.crawler.Secrets.Config = fmt.Appendf(nil, `{"key": %q, "password": %q, "folder": %q}`, key, password, folder)
	r.newRun(false)
	r.finish()
	tickets, _, err := r.Ledger.Waiting(ctx, r.runID, 0)
	require.NoError(t, err)
	require.Len(t, tickets, 2)
	for _, ticket := range tickets {
		_, err := r.Drive(ticket)
		require.NoError(t, err)
	}
	require.NoError(t, r.Ledger.Finish(ctx, r.runID, model.StopReasonSourceExhausted, ""))
	require.NoError(t, r.runner.Sweep(ctx))

	items := r.Items(r.runID)
	require.Equal(t, model.ItemStatusImported, items[0].Status, items[0].Message)
	require.Equal(t, model.ItemStatusFailed, items[1].Status)
	assert.Equal(t, site.URL+"/list?k=***", items[0].Video.DetailURL)
	var seen strings.Builder
	require.NoError(t, r.Ledger.WriteSeen(ctx, &seen, "site"))
	assert.Regexp(t, `^sk-live-7c1e55aa-\w{12}\n$`, seen.String(), "the seen list has the id that it always had")

	places := r.files()
	for name, content := range places {
		if unzipped, err := gzip.NewReader(strings.NewReader(content)); err == nil {
			text, err := io.ReadAll(unzipped)
			require.NoError(t, err)
			require.Contains(t, string(text), "Your key is ***")
			places[name] = string(text)
		}
	}
	require.GreaterOrEqual(t, len(places), 4, "a WARC, an index and two logs")

	archive, err := r.runner.Shelf.Open(ctx, r.runID, func(err error) { t.Error(err) })
	require.NoError(t, err)
	definition := source.Definition{Kind: r.crawler.Kind, Source: r.crawler.Source}
	report, err := source.Checker{}.Check(ctx, source.Trial{Definition: definition, Secrets: r.crawler.Secrets, Past: &source.Past{Archive: archive, Budget: 9}})
	require.NoError(t, err)
	assert.Len(t, report.Items, 2, "the archive answers the real request")
	places["the dry run"] = fmt.Sprint(report, *report.Changes)
	missed := false
	resp, err := replay.Replay(archive, replay.Choice{}, func(*http.Request) { missed = true }).RoundTrip(httptest.NewRequest(http.MethodGet, site.URL+"/list?other=1", nil))
	require.NoError(t, err)
	require.NoError(t, resp.Body.Close())
	assert.True(t, missed)

	places["the items"] = fmt.Sprint(items, *items[0].Video)
	require.NoError(t, q.ClearSeen(ctx, "site"))
	require.NoError(t, q.DeleteCrawler(ctx, "site"))
	places["the database"] = testenv.Dump(t, r.Pool)
	for place, text := range places {
		for _, secret := range []string{"9f86d0", password, "7c1e55aa"} {
			before, _, found := strings.Cut(text, secret)
			assert.False(t, found, "%s has %s after %s", place, secret, before[max(0, len(before)-200):])
		}
	}
}
