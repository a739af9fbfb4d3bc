package api_test

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/reelin-dev/reelin/api"
	"github.com/reelin-dev/reelin/internal/app"
	"github.com/reelin-dev/reelin/internal/config"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/ingest/ingesttest"
	"github.com/reelin-dev/reelin/internal/web/auth"
)

const (
	token  = "admin-token"
	script = "CRAWLER_NAME = 'Bird feeder'\n"
)

// server has no Temporal. What starts a run is tested from the built binary.
type server struct {
	*ingesttest.Rig
	t   *testing.T
	url string
}

func setup(t *testing.T) server {
	r := ingesttest.New(t)
	log := slog.New(slog.DiscardHandler)
	a, err := app.New(app.Config{
		Settings: config.Default(t.TempDir()), Pool: r.Pool, Listener: r.Listener, Vault: r.Vault, Hosts: httpx.NewHosts(httpx.Limits{}, nil), Log: log,
	})
	require.NoError(t, err)
	handler, err := api.New(api.Config{
		App: a, Auth: auth.Config{Token: token, ReadToken: "read-token"}, TemporalUI: http.NotFoundHandler(), Log: log,
	})
	require.NoError(t, err)
	listener := httptest.NewServer(handler)
	t.Cleanup(listener.Close)
	return server{r, t, listener.URL}
}

type answer struct {
	status int
	header http.Header
	body   string
}

func (a answer) get(path string) string { return gjson.Get(a.body, path).String() }

// ask takes "METHOD path", where a path with no leading slash is below /api/v1.
func (s server) ask(route, body string, headers ...string) answer {
	s.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	if path[0] != '/' {
		path = "/api/v1/" + path
	}
	req, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(body))
	require.NoError(s.t, err)
	req.Header.Set("Authorization", "Bearer "+token)
	for pair := range slices.Chunk(headers, 2) {
		req.Header.Set(pair[0], pair[1])
	}
	resp, err := http.DefaultClient.Do(req)
	require.NoError(s.t, err)
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	require.NoError(s.t, err)
	return answer{resp.StatusCode, resp.Header, string(text)}
}

func (s server) register(fields map[string]any) answer {
	body, err := json.Marshal(fields)
	require.NoError(s.t, err)
	return s.ask("POST crawlers", string(body))
}

func TestEveryRouteButTheHealthChecksNeedsTheToken(t *testing.T) {
	t.Parallel()
	s := setup(t)
	spec, err := openapi3.NewLoader().LoadFromData([]byte(s.ask("GET openapi.json", "").body))
	require.NoError(t, err)
	require.NoError(t, spec.Validate(t.Context()))
	routes := []string{"GET openapi.json", "GET /metrics", "GET /temporal/", "GET /", "GET /healthz/x"}
	for path, item := range spec.Paths.Map() {
		for method := range item.Operations() {
			routes = append(routes, method+" "+strings.NewReplacer("{", "", "}", "").Replace(path[1:]))
		}
	}
	for _, route := range routes {
		assert.Equal(t, 401, s.ask(route, "", "Authorization", "").status, route)
		if !strings.HasPrefix(route, "GET") {
			assert.Equal(t, 403, s.ask(route, "", "Authorization", "Bearer read-token").status, route)
		}
	}
	assert.Equal(t, 200, s.ask("GET /healthz", "", "Authorization", "").status)
	assert.Equal(t, 200, s.ask("GET /readyz", "", "Authorization", "").status)
}

func TestBadInputGetsAProblemThatNamesTheFieldAndChangesNothing(t *testing.T) {
	t.Parallel()
	s := setup(t)
	before := s.register(map[string]any{"source": script}).body
	for _, c := range []struct{ route, body, field string }{
		{"POST crawlers", `{"source": `, "body"},
		{"POST crawlers", `[]`, "body"},
		{"POST crawlers", `{}`, "source"},
		{"POST crawlers", `{"source": 7}`, "source"},
		{"POST crawlers", `{"source": "print(1)"}`, "source"},
		{"POST crawlers", `{"sauce": "x"}`, "sauce"},
		{"POST crawlers", `{"source": "CRAWLER_NAME = 'x'", "id": "../x"}`, "id"},
		{"POST crawlers", `{"source_url": "file:///etc/hostname"}`, "source_url"},
		{"PATCH crawlers/bird-feeder", `{"settings": {"unique_target": -1}}`, "settings.unique_target"},
		{"PATCH crawlers/bird-feeder", `{"settings": {"unique_target": 3, "store": "nowhere"}}`, "settings.store"},
		{"PATCH crawlers/bird-feeder", `{"settings": {"min_size_bytes": 9, "max_size_bytes": 1}}`, "settings.min_size_bytes"},
		{"PATCH crawlers/bird-feeder", `{"settings": {"max_size_bytes": 1e30}}`, "settings.max_size_bytes"},
		{"PATCH crawlers/bird-feeder", `{"settings": {"user_agent": "a\r\nX: b"}}`, "settings.user_agent"},
		{"PATCH crawlers/bird-feeder", `{"settings": {"python": "a\u0000"}}`, "settings.python"},
		{"PATCH crawlers/bird-feeder", `{"secrets": {"config": [1]}}`, "secrets.config"},
		{"PATCH crawlers/bird-feeder", `{"secrets": {"proxy": "ftp://u:hush@h"}}`, "secrets.proxy"},
		{"PATCH crawlers/bird-feeder", `{"secrets": {"cookies": "hush"}}`, "secrets.cookies"},
		{"POST crawlers/bird-feeder/runs", `{"unique_target": 0}`, "unique_target"},
		{"POST crawlers/bird-feeder/runs", `{"unique_target": "ten"}`, "unique_target"},
		{"PUT crawlers/bird-feeder/schedule", `{"cron": "often"}`, "cron"},
		{"POST imports", `{"urls": ["javascript:x"]}`, "urls.0"},
		{"POST imports", `{"items": [{"source_id": "a", "title": "a", "media_local_file": "/etc/hostname"}]}`, "items.0"},
		{"POST imports/folder", `{"paths": ["relative"]}`, "paths.0"},
		{"POST imports/upload?title=x", "", "body"},
		{"POST imports/upload", "a video", "title"},
		{"POST webhooks", `{"url": "http://site.test", "secret": "hush"}`, "secret"},
		{"GET videos?limit=0", "", "limit"},
		{"GET videos?limit=many", "", "limit"},
		{"GET videos?tag=a&tag=b", "", "tag"},
		{"GET videos?sort=best", "", "sort"},
		{"GET videos?cursor=nonsense", "", "cursor"},
		{"GET videos?q=%00", "", "q"},
		{"GET videos/%ff", "", "id"},
	} {
		got := s.ask(c.route, c.body)
		assert.Equal(t, 400, got.status, "%s %s: %s", c.route, c.body, got.body)
		assert.Equal(t, "application/problem+json", got.header.Get("Content-Type"))
		assert.Equal(t, c.field, got.get("field"), got.body)
		assert.NotContains(t, got.body, "hush")
	}
	for route, want := range map[string]int{
		"GET videos/none": 404, "GET videos/none/media": 404, "GET runs/none/events": 404, "GET runs/none/items": 404,
		"GET copies/99999999999999999999": 404, "GET crawlers/none/seen": 404, "GET nothing": 404, "PUT videos": 405,
	} {
		got := s.ask(route, "")
		assert.Equal(t, want, got.status, route)
		assert.Equal(t, "application/problem+json", got.header.Get("Content-Type"), route)
	}
	assert.Equal(t, 413, s.ask("POST crawlers/upload", script+strings.Repeat("#", protocol.MaxScriptBytes)).status)
	assert.Equal(t, before, s.ask("GET crawlers/bird-feeder", "").body)
	assert.Equal(t, "1", s.ask("GET crawlers?cursor=&limit=", "").get("crawlers.#"))
}

func TestAnUploadMayBeAForm(t *testing.T) {
	t.Parallel()
	s := setup(t)
	const (
		note = "--b\r\nContent-Disposition: form-data; name=note\r\n\r\nhello\r\n"
		file = "--b\r\nContent-Disposition: form-data; name=f; filename=birds.py\r\n\r\n" + script + "\r\n"
		end  = "--b--\r\n"
	)
	send := func(route, body string) answer {
		return s.ask(route, body, "Content-Type", "multipart/form-data; boundary=b")
	}
	for _, route := range []string{"POST crawlers/upload", "POST imports/upload"} {
		for _, broken := range []string{note + end, note + file, "no form"} {
			assert.Equal(t, "body", send(route, broken).get("field"), "%s %q", route, broken)
		}
	}
	assert.Equal(t, "birds.py", send("POST crawlers/upload", note+file+end).get("file_name"))
	assert.Equal(t, script, s.ask("GET crawlers/bird-feeder/source", "").body)
}

func TestACrawlerIsNeverReplacedByANamesake(t *testing.T) {
	t.Parallel()
	s := setup(t)
	first := s.register(map[string]any{"source": script, "origin": "/a/birds.py"})
	require.Equal(t, 201, first.status)
	require.Equal(t, "bird-feeder", first.get("id"))
	s.ask("POST crawlers/bird-feeder/seen", `{"source_ids": ["1"]}`)

	edited := s.register(map[string]any{"source": script + "# edited\n", "origin": "/a/birds.py"})
	assert.Equal(t, []string{"bird-feeder", "1"}, []string{edited.get("id"), edited.get("seen")})
	moved := s.register(map[string]any{"source": "\ufeff" + strings.ReplaceAll(script+"# edited\n", "\n", "\r\n"), "origin": "/b/birds.py"})
	assert.Equal(t, "bird-feeder", moved.get("id"))

	other := map[string]any{"source": script + "# another\n"}
	assert.Equal(t, 409, s.register(other).status)
	other["origin"] = "/c/birds.py"
	namesake := s.register(other)
	assert.Regexp(t, `^bird-feeder-[0-9a-f]{8}$`, namesake.get("id"))
	assert.Equal(t, "0", namesake.get("seen"))

	other["id"] = "bird-feeder"
	assert.Equal(t, 409, s.register(other).status)
	other["replace"] = true
	assert.Equal(t, "1", s.register(other).get("seen"))
}

func TestNamesWithNoASCIIGetIDsOfTheirOwn(t *testing.T) {
	t.Parallel()
	s := setup(t)
	ids := map[string]bool{}
	for name, want := range map[string]string{
		"小鸟": `^crawler-\w{8}$`, "小猫": `^crawler-\w{8}$`, "小鸟 TV": `^tv-\w{8}$`, "Café  clips!": `^cafe-clips$`, "Import": `^import-\w{8}$`,
	} {
		id := s.register(map[string]any{"source": fmt.Sprintf("CRAWLER_NAME = %q", name)}).get("id")
		assert.Regexp(t, want, id)
		ids[id] = true
	}
	assert.Len(t, ids, 5)
}

func TestSecretsAreWrittenButNeverRead(t *testing.T) {
	t.Parallel()
	s := setup(t)
	created := s.register(map[string]any{"source": script, "settings": map[string]any{"unique_target": 3, "perceptual": false}, "secrets": map[string]any{
		"config": map[string]string{"key": "hush"}, "proxy": "http://user:hush@proxy.test:3128",
		"cookies": "site.test\tFALSE\t/\tFALSE\t0\tid\thush\n",
	}})
	assert.JSONEq(t, `{"config": true, "proxy": true, "cookies": true, "ytdlp_args": false}`, created.get("secrets"))
	patched := s.ask("PATCH crawlers/bird-feeder", `{"settings": {"unique_target": 0, "max_height": 720, "store": null}, "secrets": {"proxy": ""}}`)
	assert.JSONEq(t, `{"config": true, "proxy": false, "cookies": true, "ytdlp_args": false}`, patched.get("secrets"))
	assert.JSONEq(t, `{"max_height": 720, "perceptual": false}`, patched.get("settings"))
	assert.NotContains(t, created.body+patched.body+s.ask("GET crawlers", "").body, "hush")
	assert.Equal(t, script, s.ask("GET crawlers/bird-feeder/source", "").body)
	assert.Equal(t, 403, s.ask("GET crawlers/bird-feeder/source", "", "Authorization", "Bearer read-token").status)
}

func TestAVideoIsServedInRangesAndItsRunAsEvents(t *testing.T) {
	t.Parallel()
	s := setup(t)
	video := s.Video(1)
	content, err := os.ReadFile(*video.MediaPath)
	require.NoError(t, err)
	media := "videos/" + video.ID + "/media"

	part := s.ask("GET "+media, "", "Range", "bytes=100-199")
	assert.Equal(t, 206, part.status)
	assert.Equal(t, string(content[100:200]), part.body)
	assert.Equal(t, "video/mp4", part.header.Get("Content-Type"))
	assert.Equal(t, "nosniff", part.header.Get("X-Content-Type-Options"))
	assert.Equal(t, 304, s.ask("GET "+media, "", "If-None-Match", part.header.Get("ETag")).status)
	assert.Equal(t, 416, s.ask("GET "+media, "", "Range", "bytes=99999999-").status)
	assert.Equal(t, strconv.Itoa(len(content)), s.ask("HEAD "+media, "").header.Get("Content-Length"))
	assert.Contains(t, s.ask("GET videos/"+video.ID+"/sprite.vtt", "").body, "sprite#xywh=0,0,")
	assert.Contains(t, s.ask("GET /metrics", "").body, "\nreelin_videos 1\n")

	events := "GET runs/" + video.RunID + "/events"
	stream := regexp.MustCompile(`^event: item\nid: (\d+)\ndata: .*\n\nevent: run\ndata: .*"status":"completed".*\n\n$`).FindStringSubmatch(s.ask(events, "").body)
	require.NotNil(t, stream)
	assert.NotContains(t, s.ask(events, "", "Last-Event-ID", stream[1]).body, "event: item")

	assert.Equal(t, 204, s.ask("DELETE videos/"+video.ID, "").status)
	assert.Equal(t, 404, s.ask("GET "+media, "").status)
	assert.JSONEq(t, `{"videos": [], "next_cursor": null}`, s.ask("GET videos", "").body)
}
