package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/model"
)

func TestTheTokenIsTheOnlyDoor(t *testing.T) {
	t.Parallel()
	u, api := shared(t)
	stranger := api.withToken("")
	reader := api.withToken(strings.TrimSpace(string(read(t, filepath.Join(u.data, "read-token")))))
	guarded := []string{"openapi.json", "videos", "runs", "/metrics", "/temporal/", "/temporal/api/v1/namespaces"}

	stranger.get("/healthz").is(200)
	stranger.get("/readyz").is(200)
	for _, path := range guarded {
		stranger.get(path).problem(401)
		if strings.HasPrefix(path, "/temporal/") {
			reader.get(path).problem(403)
		} else {
			reader.get(path).is(200)
		}
	}
	api.withToken("wrong").get("videos").problem(401)
	reader.post("crawlers", object{"source": "CRAWLER_NAME = 'x'"}).problem(403)

	stranger.http.Jar, _ = cookiejar.New(nil)
	signedIn := stranger.get("/login?token=" + api.token).is(303)
	assert.Contains(t, signedIn.header.Get("Set-Cookie"), "HttpOnly")
	for _, path := range guarded {
		stranger.get(path).is(200)
	}
	stranger.post("crawlers", object{"source": "CRAWLER_NAME = 'x'"}, "Sec-Fetch-Site", "cross-site").problem(403)
}

func TestRunFromRegistrationToPlayback(t *testing.T) {
	t.Parallel()
	_, api := shared(t)
	s, clip, word := newSite(t), newClip(t), fmt.Sprint("kingfisher", serial.Add(1), "x")
	item, release := s.held("a", clip)
	crawler := api.register(s.script(`print("page 1", file=sys.stderr)`+"\nemit_unseen()", with(item, "title", "A "+word), s.item("dead")))
	runs, input := "crawlers/"+crawler+"/runs", object{"unique_target": 2, "allow_private": true}

	started := parse[model.Run](api.post(runs, input, "Idempotency-Key", word).is(202))
	assert.EqualValues(t, "running", started.Status)
	assert.Equal(t, started.RunID, parse[model.Run](api.post(runs, input, "Idempotency-Key", word).is(202)).RunID)
	conflict := api.post(runs, input).problem(409)
	assert.Equal(t, started.RunID, conflict["run_id"])
	assert.Contains(t, conflict["detail"], started.RunID)
	await(t, "the workflow's live status", func() bool {
		live := api.run(started.RunID).Live
		return live != nil && live.InFlight > 0
	})
	assert.NotContains(t, parse[object](api.get("runs/"+started.RunID)), "items")
	release()

	r := api.awaitRun(started.RunID)
	assert.Equal(t, map[string]string{"a": "imported", "dead": "failed http_error"}, r.outcomes())
	assert.Equal(t, r.RunID, parse[model.Run](api.post(runs, input, "Idempotency-Key", word).is(202)).RunID, "the key outlasts the run")
	assert.Contains(t, string(api.get("runs/"+r.RunID+"/logs").is(200).body), "page 1")
	api.get(r.TemporalURL).is(200)
	page := parse[model.ItemList](api.get("runs/" + r.RunID + "/items?limit=1"))
	last := parse[model.ItemList](api.get("runs/" + r.RunID + "/items?limit=1&cursor=" + *page.NextCursor))
	assert.Equal(t, r.Items, append(page.Items, last.Items...))
	assert.Nil(t, last.NextCursor)

	found := parse[model.VideoList](api.get("videos?q=" + word).is(200)).Videos
	require.Len(t, found, 1)
	assert.JSONEq(t, `{"videos": [], "next_cursor": null}`, string(api.get("videos?q=no"+word).body))
	video := "videos/" + found[0].ID
	assert.Equal(t, clip, api.get(video+"/media").is(200).body)
	for part, kind := range map[string]string{"/media": "video/mp4", "/thumbnail": "image/jpeg", "/preview": "video/mp4"} {
		whole := api.get(video + part).is(200)
		assert.Equal(t, kind, whole.header.Get("Content-Type"))
		assert.Equal(t, whole.body[10:20], api.get(video+part, "Range", "bytes=10-19").is(206).body)
		assert.Equal(t, whole.body[len(whole.body)-5:], api.get(video+part, "Range", "bytes=-5").is(206).body)
		api.get(video+part, "Range", "bytes=99999999-").is(416)
		api.withToken("").get(video + part).problem(401)
	}
}

func TestOfSimultaneousStartsOneWins(t *testing.T) {
	t.Parallel()
	_, api := shared(t)
	crawler := api.register(newSite(t).script("time.sleep(3600)"))
	statuses := make([]int, 6)
	var starting sync.WaitGroup
	for i := range statuses {
		starting.Go(func() {
			if resp, err := api.open(http.MethodPost, "crawlers/"+crawler+"/runs", nil); assert.NoError(t, err) {
				statuses[i] = resp.StatusCode
				resp.Body.Close()
			}
		})
	}
	starting.Wait()

	assert.ElementsMatch(t, []int{202, 409, 409, 409, 409, 409}, statuses)
	runs := parse[model.RunList](api.get("runs?crawler_id=" + crawler)).Runs
	require.Len(t, runs, 1)
	assert.EqualValues(t, "cancelled", parse[model.Run](api.post("runs/"+runs[0].RunID+"/cancel", nil).is(200)).Status)
}

func TestBadRequestsNameTheField(t *testing.T) {
	t.Parallel()
	_, api := shared(t)
	crawler := "crawlers/" + api.register(newSite(t).listing())
	for field, a := range map[string]answer{
		"source":           api.post("crawlers", object{"source": "print('no name')"}),
		"unique_target":    api.post(crawler+"/runs", object{"unique_target": 0}),
		"candidate_budget": api.post(crawler+"/runs", object{"candidate_budget": "many"}),
		"proxy":            api.send(http.MethodPatch, crawler, object{"secrets": object{"proxy": "no proxy"}}),
		"store":            api.send(http.MethodPatch, crawler, object{"settings": object{"store": "nowhere"}}),
		"cron":             api.send(http.MethodPut, crawler+"/schedule", object{"cron": "61 * * * *"}),
		"time_zone":        api.send(http.MethodPut, crawler+"/schedule", object{"cron": "@daily", "time_zone": "Nowhere/Land"}),
		"limit":            api.get("videos?limit=-1"),
		"cursor":           api.get("videos?cursor=nonsense"),
	} {
		require.Contains(t, []int{400, 422}, a.status, "%s: %s", a.request, a.body)
		assert.Contains(t, a.problem(a.status)["field"], field)
	}
	for _, path := range []string{"crawlers/none", "runs/none", "runs/none/items", "runs/none/logs", "runs/none/events", "videos/none", "videos/none/media", "none"} {
		api.get(path).problem(404)
	}
	unchanged := parse[model.Crawler](api.get(crawler))
	assert.Nil(t, unchanged.LastRun)
	assert.Nil(t, unchanged.Schedule)
	assert.False(t, unchanged.Secrets.Proxy)
}

// nextEvent returns the fields of a server-sent event, or nil at the stream's end.
func nextEvent(lines *bufio.Scanner) (fields map[string]string) {
	for lines.Scan() && (lines.Text() != "" || fields == nil) {
		if name, value, _ := strings.Cut(lines.Text(), ": "); name == "event" {
			fields = map[string]string{name: value}
		} else if fields != nil {
			fields[name] = value
		}
	}
	return fields
}

func TestEventsAreLiveAndResume(t *testing.T) {
	t.Parallel()
	_, api := shared(t)
	s := newSite(t)
	slow, release := s.held("slow", newClip(t))
	id := api.startRun(api.register(s.listing(s.item("dead"), slow)), 2)
	resp, err := api.open(http.MethodGet, "runs/"+id+"/events", nil)
	require.NoError(t, err)
	defer resp.Body.Close()
	require.Equal(t, "text/event-stream", resp.Header.Get("Content-Type"))

	var items []map[string]string
	var last map[string]string
	for lines := bufio.NewScanner(resp.Body); ; {
		event := nextEvent(lines)
		if event == nil {
			break
		}
		if last = event; event["event"] == "item" {
			items = append(items, event)
			release() // the run cannot end before its first event has arrived
		}
	}
	require.Len(t, items, 2)
	assert.Contains(t, items[0]["data"], `"http_error"`)
	assert.Contains(t, items[1]["data"], `"imported"`)
	assert.Equal(t, "run", last["event"])
	assert.Contains(t, last["data"], `"completed"`)

	rest := string(api.get("runs/"+id+"/events", "Last-Event-ID", items[0]["id"]).body)
	assert.NotContains(t, rest, `"http_error"`)
	assert.Contains(t, rest, `"source_id":"slow"`)
}

func TestPauseResumeAndRetry(t *testing.T) {
	t.Parallel()
	u, api := shared(t)
	s := newSite(t)
	_, nextPage := s.held("page-2", nil)
	script := s.script(`for item in unseen():
    emit(item)
    visit("page-2")`, s.item("late"), s.video("a"))
	id := api.startRun(api.register(script), 5)
	await(t, "the first item to fail", func() bool { return api.run(id).Failed == 1 })

	assert.EqualValues(t, "paused", decode[model.Run](u.do("run", "pause", id)).Status)
	await(t, "the script to be stopped", func() bool {
		live := api.run(id).Live
		return live != nil && !live.Crawling
	})
	requireNoneNaming(t, id)
	nextPage()
	api.post("crawlers/"+api.run(id).CrawlerID+"/runs", nil).problem(409)
	assert.Zero(t, s.hits("a"))

	resumed := u.do("run", "resume", "--follow", id).run()
	assert.Equal(t, "completed source_exhausted", resumed.ending())
	assert.Equal(t, map[string]string{"late": "failed http_error", "a": "imported"}, resumed.outcomes())
	api.record("crawl-paused", id)

	s.video("late")
	retried := u.do("run", "retry", id).run()
	assert.NotEqual(t, id, retried.RunID)
	assert.Equal(t, map[string]string{"late": "imported"}, retried.outcomes())
	assert.ElementsMatch(t, []string{"a", "late"}, u.seen(retried.CrawlerID))
}

func TestRunKeepsTheScriptThatItStartedWith(t *testing.T) {
	t.Parallel()
	_, api := shared(t)
	s := newSite(t)
	slow, release := s.held("slow", []byte("no video"))
	script := s.listing(slow, s.item("second-round"))
	crawler := api.register(script)
	id := parse[model.Run](api.post("crawlers/"+crawler+"/runs", object{"candidate_budget": 1, "allow_private": true}).is(202)).RunID
	s.awaitHit("slow")

	changed := strings.ReplaceAll(string(read(t, script)), "second-round", "changed")
	api.send(http.MethodPatch, "crawlers/"+crawler, object{"source": changed}).is(200)
	release()
	assert.Contains(t, api.awaitRun(id).outcomes(), "second-round")
	assert.Contains(t, api.awaitRun(api.startRun(crawler, 5)).outcomes(), "changed")
}

func TestCommandsDriveARemoteServer(t *testing.T) {
	t.Parallel()
	_, api := shared(t)
	u, s, clip := newUser(t, "REELIN_SERVER="+api.url, "REELIN_TOKEN="+api.token), newSite(t), newClip(t)

	crawled := u.crawl(s.listing(s.file("a", clip))).video("a")
	linked := u.do("video", "add", s.URL+"/a", "--allow-private").run()
	uploaded := u.do("video", "add", write(t, filepath.Join(u.home, "heron.mp4"), clip)).run()
	assert.Equal(t, crawled.ID, linked.Items[0].Video.ID)
	assert.Equal(t, crawled.ID, uploaded.Items[0].Video.ID)
	assert.Equal(t, clip, api.get("videos/"+crawled.ID+"/media").is(200).body)
	assert.Contains(t, u.try("video", "list", "--token", "wrong").exits(1).stderr.String(), "token")
	assert.NoDirExists(t, u.data)
}

func TestARepeatedUploadIsOneRun(t *testing.T) {
	t.Parallel()
	_, api := shared(t)
	upload := func() model.Run {
		return parse[model.Run](api.post("imports/upload?title=Notes", "no video", "Idempotency-Key", t.Name()).is(202))
	}
	assert.Equal(t, upload().RunID, upload().RunID)
}

func TestWebhookIsSignedAndRetried(t *testing.T) {
	t.Parallel()
	u, api := shared(t)
	s := newSite(t)
	crawler := api.register(s.listing(s.video("a")))
	type delivery struct {
		header http.Header
		body   []byte
	}
	var mu sync.Mutex
	deliveries := map[string][]delivery{}
	var accepted atomic.Int64
	s.handle("hook", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var event struct {
			Type string
			Data object
		}
		// The other tests' events come here too.
		if json.Unmarshal(body, &event) != nil || event.Data["crawler_id"] != crawler {
			return
		}
		mu.Lock()
		defer mu.Unlock()
		if deliveries[event.Type] = append(deliveries[event.Type], delivery{r.Header, body}); len(deliveries[event.Type]) == 1 {
			w.WriteHeader(http.StatusInternalServerError)
		} else {
			accepted.Add(1)
		}
	})
	hook := decode[model.Webhook](u.do("webhook", "add", s.URL+"/hook", "--allow-private"))
	defer u.do("webhook", "remove", hook.ID)
	verifier, err := standard.NewWebhook(*hook.Secret)
	require.NoError(t, err)

	r := api.awaitRun(api.startRun(crawler, 1))
	await(t, "the second attempts", func() bool { return accepted.Load() >= 2 })
	mu.Lock()
	defer mu.Unlock()
	for event, subject := range map[string]string{"run.finished": r.RunID, "video.imported": r.video("a").ID} {
		attempts := deliveries[event]
		require.GreaterOrEqual(t, len(attempts), 2, event)
		for _, attempt := range attempts {
			assert.NoError(t, verifier.Verify(attempt.body, attempt.header))
			assert.Contains(t, string(attempt.body), subject)
			assert.Equal(t, attempts[0].header.Get("Webhook-Id"), attempt.header.Get("Webhook-Id"))
		}
	}
	assert.NotContains(t, string(api.get("webhooks").body), *hook.Secret)
	api.record("webhook", deliveries["run.finished"][0].header.Get("Webhook-Id"))
}
