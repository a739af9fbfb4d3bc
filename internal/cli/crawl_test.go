package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/model"
)

func running() model.Run {
	return model.Run{RunID: "r1", CrawlerID: "birds", Trigger: model.TriggerManual, Status: model.RunStatusRunning, UniqueTarget: 2}
}

func ended(status model.RunStatus, imported, duplicates, failed int) model.Run {
	run := running()
	run.Status, run.Imported, run.Duplicates, run.Failed = status, imported, duplicates, failed
	return run
}

func sendEvent(w io.Writer, name, id string, data any) {
	text, _ := json.Marshal(data)
	fmt.Fprintf(w, "event: %s\n%sdata: %s\n\n", name, when(id != "", "id: "+id+"\n"), text)
}

// crawlRoutes is a server on which a crawl of birds ends as given.
func crawlRoutes(end model.Run) routes {
	return routes{
		"GET /crawlers":             answer(http.StatusOK, model.CrawlerList{}),
		"POST /crawlers":            answer(http.StatusCreated, model.Crawler{ID: "birds", Name: "Birds"}),
		"POST /crawlers/birds/runs": answer(http.StatusAccepted, running()),
		"GET /runs/r1/events":       func(w http.ResponseWriter, _ *http.Request) { sendEvent(w, "run", "", end) },
		"GET /runs/r1/items":        answer(http.StatusOK, model.ItemList{}),
	}
}

// record passes a request on to next, and its body to the returned channel.
func record(next http.HandlerFunc) (http.HandlerFunc, <-chan string) {
	bodies := make(chan string, 100)
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- string(body)
		next(w, r)
	}, bodies
}

func TestCrawlExitCodes(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		end  model.Run
		code int
	}{
		"nothing new":             {ended(model.RunStatusCompleted, 0, 0, 0), 0},
		"some items failed":       {ended(model.RunStatusCompleted, 1, 0, 3), 0},
		"duplicates and failures": {ended(model.RunStatusCompleted, 0, 1, 3), 0},
		"every item failed":       {ended(model.RunStatusCompleted, 0, 0, 3), exitFailed},
		"the run failed":          {ended(model.RunStatusFailed, 1, 0, 0), exitFailed},
		"it was cancelled":        {ended(model.RunStatusCancelled, 1, 0, 0), exitFailed},
	} {
		u := newUser(t)
		u.remote(crawlRoutes(c.end))
		got := u.run("crawl", u.save("birds.py", birdsScript), "--json")
		assert.Equal(t, c.code, got.code, name)
		assert.Equal(t, fullRun{Run: c.end, Items: []model.Item{}}, parse[fullRun](t, got.stdout), name)
	}
}

func TestCrawlSendsOnlyWhatWasGiven(t *testing.T) {
	t.Parallel()
	u, server := newUser(t), crawlRoutes(ended(model.RunStatusCompleted, 2, 0, 0))
	var crawlers, runs <-chan string
	server["POST /crawlers"], crawlers = record(server["POST /crawlers"])
	server["POST /crawlers/birds/runs"], runs = record(server["POST /crawlers/birds/runs"])
	u.remote(server)

	got := u.run("crawl", "https://example.org/birds.py?v=2", "--target", "ALL", "--budget", "4", "--proxy", "",
		"--config", "@"+u.save("c.json", "\uFEFF{\"page\": 2}\r\n"), "--max-size", "1.5MB", "--min-duration", "2m", "--perceptual=false")
	require.Zero(t, got.code, got.stderr)
	assert.JSONEq(t, `{"source_url": "https://example.org/birds.py?v=2",
		"settings": {"max_size_bytes": 1500000, "min_duration_seconds": 120, "perceptual": false},
		"secrets": {"config": {"page": 2}, "proxy": ""}}`, <-crawlers)
	assert.JSONEq(t, `{"all": true, "candidate_budget": 4}`, <-runs)
}

func TestCrawlCarriesOnTheRunInItsWay(t *testing.T) {
	t.Parallel()
	u, server := newUser(t), crawlRoutes(ended(model.RunStatusCompleted, 2, 0, 0))
	var resumed <-chan string
	server["POST /crawlers/birds/runs"] = answer(http.StatusConflict, model.Problem{Detail: "under way", RunID: new("r1")})
	server["GET /runs/r1"] = answer(http.StatusOK, ended(model.RunStatusPaused, 1, 0, 0))
	server["POST /runs/r1/resume"], resumed = record(answer(http.StatusOK, running()))
	u.remote(server)

	got := u.run("crawl", u.save("birds.py", birdsScript), "--target", "5")
	assert.Zero(t, got.code, got.stderr)
	assert.Contains(t, got.stderr, "Carrying on run r1 of birds: 1 of 2 imported")
	assert.Contains(t, got.stderr, "It keeps its own target")
	assert.Len(t, resumed, 1)
}

func TestCutStreamIsResumedWithNoItemLostOrRepeated(t *testing.T) {
	t.Parallel()
	u, server := newUser(t), crawlRoutes(model.Run{})
	var calls atomic.Int32
	server["GET /runs/r1/events"] = func(w http.ResponseWriter, r *http.Request) {
		switch calls.Add(1) {
		case 1:
			sendEvent(w, "item", "7", model.Item{Title: "Heron\x1b[2J", Status: model.ItemStatusImported})
			fmt.Fprint(w, "event: item\nid: 8\ndata: {\"title\": \"Wr")
		case 2:
			refuse(http.StatusServiceUnavailable, "starting")(w, r)
		default:
			assert.Equal(t, "7", r.Header.Get("Last-Event-ID"))
			sendEvent(w, "item", "8", model.Item{Title: "Wren", Status: model.ItemStatusImported})
			sendEvent(w, "run", "", ended(model.RunStatusCompleted, 2, 0, 0))
		}
	}
	u.remote(server)

	got := u.run("crawl", u.save("birds.py", birdsScript))
	require.Zero(t, got.code, got.stderr)
	assert.Equal(t, []int{1, 1}, []int{strings.Count(got.stderr, "Heron"), strings.Count(got.stderr, "Wren")})
	assert.NotContains(t, got.stderr, "\x1b")
	assert.Contains(t, got.stdout, "2 of 2 imported")
}

func TestInterruptLeavesTheRunAndSaysHowToCarryOn(t *testing.T) {
	t.Parallel()
	u, server := newUser(t), crawlRoutes(model.Run{})
	ctx, interrupt := context.WithCancel(t.Context())
	u.ctx = ctx
	server["GET /runs/r1/events"] = func(_ http.ResponseWriter, r *http.Request) {
		interrupt()
		<-r.Context().Done()
	}
	server["POST /runs/r1/cancel"] = func(http.ResponseWriter, *http.Request) { t.Error("the run was cancelled") }
	u.remote(server)

	got := u.run("crawl", u.save("birds.py", birdsScript), "--json")
	assert.Equal(t, exitInterrupted, got.code)
	assert.Empty(t, got.stdout)
	assert.Contains(t, got.stderr, "reelin run resume --follow r1")
}

func TestCrawlAllGoesOnPastAFailure(t *testing.T) {
	t.Parallel()
	u, server := newUser(t), crawlRoutes(ended(model.RunStatusCompleted, 2, 0, 0))
	server["GET /crawlers"] = answer(http.StatusOK, model.CrawlerList{Crawlers: []model.Crawler{{ID: "ants"}, {ID: "birds"}}})
	server["POST /crawlers/ants/runs"] = refuse(http.StatusBadRequest, "its store is gone")
	u.remote(server)

	got := u.run("crawl", "--all", "--json")
	assert.Equal(t, exitFailed, got.code)
	assert.Contains(t, got.stderr, "ants: its store is gone")
	assert.Len(t, parse[map[string][]fullRun](t, got.stdout)["runs"], 1)
}

func TestNewCrawlerWithAnOldNameIsPointedOut(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	old, added := model.Crawler{ID: "birds", Name: "Birds"}, model.Crawler{ID: "birds-1f", Name: "Birds"}
	u.remote(routes{
		"POST /crawlers": answer(http.StatusCreated, added),
		"GET /crawlers":  answer(http.StatusOK, model.CrawlerList{Crawlers: []model.Crawler{added, old}}),
	})
	assert.Contains(t, u.run("crawler", "add", u.save("birds.py", birdsScript)).stderr, "add --id birds.")
}

func TestUnknownCrawlerGetsAGuess(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.remote(routes{
		"GET /crawlers/{id}": refuse(http.StatusNotFound, "no such crawler"),
		"GET /crawlers":      answer(http.StatusOK, model.CrawlerList{Crawlers: []model.Crawler{{ID: "birds"}}}),
	})
	assert.Contains(t, u.run("crawl", "bird").stderr, "did you mean birds?")
	assert.Contains(t, u.run("crawl", "example.org").stderr, "write https://example.org")
}

// Wherever a stream is cut, the events read are a prefix of the whole stream's.
func FuzzCutStream(f *testing.F) {
	const stream = ": hello\n\nevent: item\nid: 1\ndata: {\ndata: }\n\nevent:run\r\ndata:{}\r\n\r\n"
	for cut := range len(stream) + 1 {
		f.Add(stream, uint(cut))
	}
	read := func(t *testing.T, text string) []event {
		events := []event{}
		require.NoError(t, readEvents(strings.NewReader(text), func(e event) error {
			events = append(events, e)
			return nil
		}))
		return events
	}
	f.Fuzz(func(t *testing.T, text string, cut uint) {
		if text != stream {
			text = strings.ReplaceAll(text, "\r", "") // a lone CR at the cut reads as a line end
		}
		whole, part := read(t, text), read(t, text[:min(cut, uint(len(text)))])
		require.Equal(t, whole[:len(part)], part)
		if text == stream {
			require.Equal(t, []event{{"item", new(int64(1)), []byte("{\n}\n")}, {"run", nil, []byte("{}\n")}}, whole)
		}
	})
}
