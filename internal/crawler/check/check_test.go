package check_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler/check"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/crawler/script"
	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/media/mediatest"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/testenv"
)

const prelude = `import json, sys, time
CRAWLER_NAME = "Test"
CRAWLER_PROTOCOL = "crawler.v2"
job = json.load(open(sys.argv[2]))
site, seen, emitted = job["config"]["url"], open(job["seen_source_ids_file"]).read().split(), 0
def item(id, path="/video.mp4", **more):
    global emitted
    if id not in seen:
        emitted += 1
        print(json.dumps({"type": "item", "source_id": id, "title": id, "media_url": site + path, **more}))
def done(): print(json.dumps({"type": "done", "stats": {"checked": emitted, "emitted": emitted}}))
`

type fixture struct {
	url  string
	opts check.Options
}

func setup(t *testing.T) fixture {
	t.Helper()
	clip := mediatest.Clip(t, mediatest.Spec{Seed: 1, Seconds: 1})
	mux := http.NewServeMux()
	mux.HandleFunc("/video.mp4", func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, clip) })
	mux.HandleFunc("/guarded.mp4", func(w http.ResponseWriter, r *http.Request) {
		if r.Referer() == "" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		http.ServeFile(w, r, clip)
	})
	mux.HandleFunc("/page", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!doctype html><title>Watch now</title><video src="video.mp4"></video><a href="/guarded.mp4">More</a>`)
	})
	site := httptest.NewServer(mux)
	t.Cleanup(site.Close)
	client, err := httpx.New(httpx.Options{AllowPrivate: true})
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return fixture{url: site.URL, opts: check.Options{Client: client, Media: mediatest.Tools(t)}}
}

func (f fixture) check(t *testing.T, source, url string) model.CheckReport {
	t.Helper()
	spec := script.Spec{Source: []byte(source), Python: testenv.Python(t), Dir: t.TempDir(), Config: fmt.Appendf(nil, `{"url":%q}`, url)}
	report, err := check.Script(t.Context(), spec, f.opts)
	require.NoError(t, err)
	left, err := os.ReadDir(spec.Dir)
	require.NoError(t, err)
	assert.Empty(t, left, "a check stores nothing")
	return report
}

func TestScriptProblems(t *testing.T) {
	t.Parallel()
	f := setup(t)
	for name, c := range map[string]struct {
		body, message, fix string
		ok                 bool
	}{
		"log on stdout": {body: `print("Starting"); item("a"); done()`, message: "not JSON: Starting", fix: "sys.stderr"},
		"no done":       {body: `item("a")`, message: `without a "done"`, fix: `"type": "done"`},
		"wrong count":   {body: `item("a"); emitted = 2; done()`, message: "emitted is 2, but the script printed 1", fix: "number of items"},
		"no title":      {body: `item("a", title=""); done()`, message: `item 1 ("a"): title is missing`, fix: `"title"`},
		"crash":         {body: `item("a"); {}["key"]`, message: "KeyError: 'key'", fix: "Fix the cause"},
		"syntax error":  {body: `item("a"`, message: "SyntaxError", fix: "Fix the cause"},
		"computed name": {body: `CRAWLER_NAME = "a" + "b"`, message: "line 12: CRAWLER_NAME", fix: "plain string"},
		"no item":       {body: `done()`, message: "found no item", fix: "selectors"},
		"link to page":  {body: `item("a", "/page"); done()`, message: "Watch now", fix: "detail_url"},
		"no Referer":    {body: `item("a", "/guarded.mp4"); done()`, message: "403", fix: "No Referer was sent"},
		"file of text":  {body: `open("a", "w").write("text"); item("a", media_local_file="a"); done()`, message: `item 1 ("a")`, fix: "whole and closed"},
		"much noise":    {body: "for i in range(50): print('.')\nitem('a'); done()", message: "(and 45 more like it)", fix: "sys.stderr"},

		"one dead link":  {ok: true, body: `item("a"); item("b", "/gone"); done()`, message: "404", fix: "whole link"},
		"odd duration":   {ok: true, body: `item("a", duration_seconds="long"); done()`, message: `"long" is not a duration`, fix: "number of seconds"},
		"repeated id":    {ok: true, body: `item("a"); item("a"); done()`, message: "source_id of item 1", fix: "of its own"},
		"ignores budget": {ok: true, body: "for id in 'abcdefg': item(id)\ndone()", message: "candidate_budget of 5", fix: "Count the items"},
		"ignores seen":   {ok: true, body: `seen = []; item("a"); done()`, message: "printed that item anyway", fix: "seen_source_ids_file"},
		"unstable id":    {ok: true, body: `item(str(time.time_ns()), title="A"); done()`, message: "under the new id", fix: "hash()"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			report := f.check(t, prelude+c.body, f.url)
			assert.Equal(t, c.ok, report.Ok)
			assert.LessOrEqual(t, len(report.Items), check.DefaultItems)
			require.NotEmpty(t, report.Problems)
			last := report.Problems[len(report.Problems)-1]
			assert.Contains(t, last.Message, c.message)
			assert.Contains(t, last.Fix, c.fix)
		})
	}
}

func TestV1IsNotHeldToV2(t *testing.T) {
	t.Parallel()
	f := setup(t)
	report := f.check(t, prelude+"CRAWLER_PROTOCOL = 'crawler.v1'\nitem('a'); print('Bye')", f.url)
	assert.True(t, report.Ok)
	require.Len(t, report.Problems, 1)
	assert.Equal(t, model.SeverityWarning, report.Problems[0].Severity)
	assert.Equal(t, 2, report.Problems[0].Line)
}

func TestStarterPassesAsWritten(t *testing.T) {
	t.Parallel()
	f := setup(t)
	for url, titles := range map[string][]string{"": {"Sample clip"}, f.url + "/page": {"video", "guarded"}} {
		report := f.check(t, string(script.Starter("Mine")), url)
		assert.Empty(t, report.Problems)
		assert.Equal(t, "Mine", report.Name)
		require.Len(t, report.Items, len(titles))
		for i, item := range report.Items {
			assert.Equal(t, titles[i], item.Title)
			assert.True(t, item.Ok)
			assert.Positive(t, item.SizeBytes)
		}
	}
}

func TestRunStopsAnEndlessCrawler(t *testing.T) {
	t.Parallel()
	f := setup(t)
	f.opts.Items = 2
	f.opts.Round = func(ctx context.Context, sink protocol.Sink) (protocol.Outcome, error) {
		for i := 0; ; i++ {
			if err := sink.Item(ctx, protocol.Item{SourceID: strconv.Itoa(i), MediaURL: f.url + "/video.mp4", Metadata: protocol.Metadata{Title: "T"}}); err != nil {
				return protocol.Outcome{}, fmt.Errorf("page 1: %w", err)
			}
		}
	}
	report, err := check.Run(t.Context(), f.opts)
	require.NoError(t, err)
	assert.True(t, report.Ok)
	assert.Len(t, report.Items, 2)
}

func TestStuckCrawlerIsReportedButCancellingIsNot(t *testing.T) {
	t.Parallel()
	opts := check.Options{Timeout: time.Millisecond, Round: func(ctx context.Context, _ protocol.Sink) (protocol.Outcome, error) {
		<-ctx.Done()
		return protocol.Outcome{}, ctx.Err()
	}}
	report, err := check.Run(t.Context(), opts)
	require.NoError(t, err)
	assert.False(t, report.Ok)
	assert.Equal(t, "the crawler found no item within 1ms", report.Problems[0].Message)
	encoded, err := json.Marshal(report)
	require.NoError(t, err)
	assert.NotContains(t, string(encoded), "null")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = check.Run(ctx, opts)
	assert.ErrorIs(t, err, context.Canceled)
}

func TestVersion3(t *testing.T) {
	t.Parallel()
	f := setup(t)
	starter := string(script.StarterV3("Mine"))
	report := f.check(t, starter, f.url+"/page")
	assert.Empty(t, report.Problems)
	require.Len(t, report.Items, 1)
	assert.True(t, report.Items[0].Ok)

	for _, c := range []struct {
		old, new, want string
		ok             bool
	}{
		{`"headers": {"Referer": url}`, `"headers": {}`, "403", false},
		{`return {"type": "stopped"}`, `sys.exit(0)`, `did not answer "stop"`, false},
		{`print(f"fetching {url}", file=sys.stderr)`, `print("fetching")`, "is not JSON: fetching", false},
		{`"source_id": urlsplit(link)`, `"source_id": str(__import__("time").time()) or urlsplit(link)`, "no candidate the same source_id", true},
	} {
		report := f.check(t, strings.Replace(starter, c.old, c.new, 1), f.url+"/page")
		require.Len(t, report.Problems, 1, c.new)
		assert.Contains(t, report.Problems[0].Message, c.want)
		assert.Equal(t, c.ok, report.Ok, c.new)
	}
}
