package health_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/crawler/health"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/crawler/source"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/ingest/ingesttest"
	"github.com/reelin-dev/reelin/internal/media/mediatest"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/runs"
	"github.com/reelin-dev/reelin/internal/testenv"
)

// site is a site, and the crawler "site" that crawls it.
type site struct {
	*ingesttest.Rig
	t       *testing.T
	url     string
	crawler dbgen.Crawler

	mu    sync.Mutex
	pages map[string]string
	hits  map[string]int
}

// newSite takes a crawler's text, in which SITE stands for the site's address.
func newSite(t *testing.T, fileName, text string) *site {
	t.Parallel()
	s := &site{Rig: ingesttest.New(t), t: t, pages: map[string]string{}, hits: map[string]int{}}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.url = server.URL
	d, err := source.Inspect(fileName, []byte(strings.ReplaceAll(text, "SITE", s.url)))
	require.NoError(t, err)
	s.crawler = dbgen.Crawler{ID: "site", Kind: d.Kind, FileName: d.FileName, Source: d.Source, Settings: crawler.Settings{Python: testenv.Python(t)}}
	require.NoError(t, d.Fit(&s.crawler.Settings, crawler.Secrets{}))
	s.SaveCrawler("site", s.crawler.Settings)
	return s
}

// ServeHTTP takes a page that starts with a slash for a redirect.
func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hits[r.URL.Path]++
	switch page := s.pages[r.URL.Path]; {
	case page == "":
		http.NotFound(w, r)
	case page[0] == '/':
		http.Redirect(w, r, page, http.StatusFound)
	default:
		_, _ = io.WriteString(w, page)
	}
}

func (s *site) set(path, page string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pages[path] = page
}

func (s *site) hitsOf(path string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.hits[path]
}

// publish lists the named videos. Each has a page, and a file only if it is given one.
func (s *site) publish(names ...string) {
	listing := `<html><a href="/about">About</a>`
	for _, name := range names {
		listing += fmt.Sprintf(`<a href="/watch/%s">%[1]s</a>`, name)
		s.set("/watch/"+name, fmt.Sprintf(`<html><title>%s</title><video src="/%[1]s.mp4"></video>`, name))
	}
	s.set("/about", "<html>About us")
	s.set("/", listing)
}

func (s *site) giveFile(seed int, names ...string) {
	content, err := os.ReadFile(mediatest.Clip(s.t, mediatest.Spec{Seed: seed, Seconds: 1}))
	require.NoError(s.t, err)
	for _, name := range names {
		s.set("/"+name+".mp4", string(content))
	}
}

func (s *site) start() string {
	id, err := s.Ledger.Create(s.t.Context(), runs.Crawl(s.crawler, model.TriggerManual, model.RunInput{All: new(true), AllowPrivate: new(true)}))
	require.NoError(s.t, err)
	return id
}

// crawl makes a run of one round, and checks the health that it leaves.
func (s *site) crawl(state model.HealthState, words string) model.Health {
	s.t.Helper()
	ctx, id := s.t.Context(), s.start()
	outcome, err := s.Runner().Run(ctx, source.Round{RunID: id, Number: 1, Budget: 100})
	require.NoError(s.t, err)
	tickets, _, err := s.Ledger.Waiting(ctx, id, 0)
	require.NoError(s.t, err)
	for _, ticket := range tickets {
		_, err := s.Drive(ticket)
		require.NoError(s.t, err)
	}
	stop := model.StopReasonSourceExhausted
	if outcome.Ending == protocol.Failed {
		stop = model.StopReasonScriptFailed
	}
	require.NoError(s.t, s.Ledger.Finish(ctx, id, stop, ""))
	h := s.health()
	assert.Equal(s.t, state, h.State, h.Message)
	assert.Contains(s.t, h.Message, words)
	assert.NotContains(s.t, h.Message, "127.0.0.1")
	return h
}

func (s *site) health() model.Health {
	h, err := health.Of(s.t.Context(), dbgen.New(s.Pool), "site")
	require.NoError(s.t, err)
	return h
}

const (
	ok      = model.HealthStateOk
	warning = model.HealthStateWarning
	broken  = model.HealthStateBroken

	forgivingScript = `
import http.client, json, re, sys
CRAWLER_NAME = "Site"
job = json.load(open(sys.argv[-1]))
seen = open(job["seen_source_ids_file"]).read().split()
site = http.client.HTTPConnection("SITE"[7:])
site.request("GET", "/")
answer = site.getresponse()
if answer.status != 200:
    print("ERROR: SITE answered", answer.status, file=sys.stderr)
for name in re.findall(r"/watch/(\w+)", answer.read().decode()):
    if name not in seen:
        print(json.dumps({"source_id": name, "title": name, "media_url": f"SITE/{name}.mp4"}))
print("done, 0 errors, 0 failed", file=sys.stderr)
`
	videoRecipe = "name: Site\nstart: SITE/\nvideos: true\npoliteness: {delay: 0s}\n"
	signInPage  = `<html><form><input name="p" type="password"></form>`
)

func TestAScriptWithNothingNewIsToldFromABlindOne(t *testing.T) {
	s := newSite(t, "a.py", forgivingScript)
	s.publish()
	s.crawl(warning, "not found anything yet")
	s.publish("a")
	s.giveFile(1, "a")
	s.crawl(ok, "1 new video")
	s.crawl(ok, "still sees")
	assert.Equal(t, 1, s.hitsOf("/a.mp4"), "a probe downloads nothing")

	s.set("/", "<html>A new design")
	first := s.crawl(broken, "finds nothing at all")
	s.set("/", "")
	second := s.crawl(broken, "logs an error")
	assert.Equal(t, first.Since, second.Since)

	require.NoError(t, s.Ledger.Finish(t.Context(), s.start(), model.StopReasonCancelled, ""))
	_, err := s.Pool.Exec(t.Context(), "DELETE FROM runs")
	require.NoError(t, err)
	assert.Equal(t, second, s.health(), "neither a cancelled run nor pruning changes it")

	s.publish("a")
	s.crawl(ok, "still sees")

	s.publish()
	s.crawler.Settings.MayBeEmpty = true
	before := s.hitsOf("/")
	s.crawl(ok, "its settings allow")
	assert.Equal(t, before+1, s.hitsOf("/"))
}

func TestARecipeWithNothingNewIsToldFromABlindOne(t *testing.T) {
	s := newSite(t, "a.yaml", videoRecipe)
	s.publish("a")
	s.giveFile(1, "a")
	s.crawl(ok, "1 new video")
	s.crawl(ok, "still sees")
	assert.Equal(t, 1, s.hitsOf("/watch/a"), "the run saw enough, with no probe")

	s.publish("a", "b")
	s.set("/watch/b", "<html>Coming soon")
	s.crawl(ok, "still sees")
	s.set("/watch/a", "<html>A new player")
	s.crawl(broken, "finds nothing at all")

	s.set("/login", signInPage)
	s.set("/watch/a", "/login")
	s.set("/watch/b", "/login")
	s.crawl(broken, "sign in")
	s.set("/", signInPage)
	s.crawl(broken, "sign in")
	s.set("/", "")
	s.crawl(broken, "last run failed")

	s.publish("a")
	s.crawl(ok, "still sees")
}

func TestARecipeOfRowsIsJudgedByItsRows(t *testing.T) {
	s := newSite(t, "a.yaml", "name: Site\nstart: SITE/\ndiscover: {links: false}\nrules:\n  - each: li\n    row: {name: b}\n")
	s.set("/", "<html><li><b>heron</b>")
	s.crawl(ok, "Working")
	s.set("/", "<html><p>heron")
	s.crawl(broken, "finds nothing")
}

func TestDeadLinksAreToldFromDownloadsThatAllFail(t *testing.T) {
	s := newSite(t, "a.yaml", videoRecipe)
	s.publish("a", "dead1", "dead2")
	s.giveFile(1, "a")
	s.crawl(ok, "1 new video")
	s.crawl(ok, "2 links that had failed before")

	s.publish("a", "dead1", "dead2", "b")
	s.crawl(ok, "one link")
	s.publish("a", "dead1", "dead2", "b", "c")
	s.crawl(broken, "every download fails, 2 in its last run")

	s.publish("a", "b", "c", "d", "e")
	s.giveFile(2, "b")
	s.crawl(warning, "most downloads fail, 3 of 4")

	s.publish("f", "g")
	s.giveFile(3, "f", "g")
	s.crawler.Settings.MinDurationSeconds = 60
	s.crawl(ok, "filters")
}

func TestAFileThatTheStoreRefusesIsNoDeadLink(t *testing.T) {
	s := newSite(t, "a.yaml", videoRecipe)
	s.publish("a", "b")
	s.giveFile(1, "a")
	s.crawl(ok, "1 new video")

	id := s.start()
	_, err := s.Runner().Run(t.Context(), source.Round{RunID: id, Number: 1, Budget: 100})
	require.NoError(t, err)
	tickets, _, err := s.Ledger.Waiting(t.Context(), id, 0)
	require.NoError(t, err)
	_, err = s.Ledger.Fail(t.Context(), tickets[0], fault.StoreError, "refused")
	require.NoError(t, err)
	require.NoError(t, s.Ledger.Finish(t.Context(), id, model.StopReasonSourceExhausted, ""))
	assert.Equal(t, warning, s.health().State)
}

func TestOnePlaceholderForEveryItemIsBroken(t *testing.T) {
	s := newSite(t, "a.yaml", videoRecipe)
	s.publish("a", "b", "c")
	s.giveFile(1, "a", "b", "c")
	s.crawl(broken, "every item is a placeholder")
	s.crawl(broken, "every item is a placeholder")
	s.giveFile(2, "a")
	s.crawl(ok, "1 new video")
}
