package e2e

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/model"
)

var serveArgs = []string{"serve", "--listen", "127.0.0.1:0", "--json"}

// server is a `reelin serve` that answers.
type server struct {
	*process
	url, token string
}

func (u *user) serve(args ...string) *server {
	u.t.Helper()
	return awaitServer(u.t, u.start(slices.Concat(serveArgs, args)...))
}

func awaitServer(t *testing.T, p *process) *server {
	t.Helper()
	var said map[string]string
	await(t, "the sign-in link", func() bool {
		require.False(t, p.ended(), "the server has ended: %s", p.stderr.tail())
		return json.Unmarshal([]byte(p.stdout.String()), &said) == nil
	})
	signIn, err := url.Parse(said["sign_in_url"])
	require.NoError(t, err)
	return &server{p, said["url"], signIn.Query().Get("token")}
}

func (s *server) client(t *testing.T) *client {
	return &client{t: t, url: s.url, token: s.token, http: &http.Client{
		Timeout:       patience,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// client speaks plain HTTP, so that it shares no code with the server.
type client struct {
	t          *testing.T
	url, token string
	http       *http.Client
}

func (c *client) withToken(token string) *client {
	other := *c
	other.token = token
	return &other
}

// open takes header names and values in turn. A path with no leading slash is below /api/v1.
func (c *client) open(method, path string, body any, header ...string) (*http.Response, error) {
	var content io.Reader
	if body != nil {
		text, err := json.Marshal(body)
		if err != nil {
			return nil, err
		}
		content, header = bytes.NewReader(text), append(header, "Content-Type", "application/json")
	}
	if !strings.HasPrefix(path, "/") {
		path = "/api/v1/" + path
	}
	req, err := http.NewRequest(method, c.url+path, content)
	if err != nil {
		return nil, err
	}
	if c.token != "" {
		req.Header.Set("Authorization", "Bearer "+c.token)
	}
	for pair := range slices.Chunk(header, 2) {
		req.Header.Set(pair[0], pair[1])
	}
	return c.http.Do(req)
}

func (c *client) send(method, path string, body any, header ...string) answer {
	c.t.Helper()
	resp, err := c.open(method, path, body, header...)
	require.NoError(c.t, err)
	defer resp.Body.Close()
	content, err := io.ReadAll(resp.Body)
	require.NoError(c.t, err, "%s %s", method, path)
	return answer{c.t, method + " " + path, resp.StatusCode, resp.Header, content}
}

func (c *client) get(path string, header ...string) answer {
	c.t.Helper()
	return c.send(http.MethodGet, path, nil, header...)
}

func (c *client) post(path string, body any, header ...string) answer {
	c.t.Helper()
	return c.send(http.MethodPost, path, body, header...)
}

// register adds the script at path, and returns the crawler's id.
func (c *client) register(path string) string {
	c.t.Helper()
	source, err := os.ReadFile(path)
	require.NoError(c.t, err)
	return parse[model.Crawler](c.post("crawlers", object{"source": string(source)}).is(201)).ID
}

func (c *client) startRun(crawlerID string, target int) string {
	c.t.Helper()
	return parse[model.Run](c.post("crawlers/"+crawlerID+"/runs", object{"unique_target": target, "allow_private": true}).is(202)).RunID
}

func (c *client) run(id string) model.Run {
	c.t.Helper()
	return parse[model.Run](c.get("runs/" + id).is(200))
}

// awaitRun returns the run, with its items, once it has ended.
func (c *client) awaitRun(id string) run {
	c.t.Helper()
	r := run{t: c.t}
	await(c.t, "run "+id+" to end", func() bool {
		r.Run = c.run(id)
		return r.FinishedAt != nil
	})
	r.Items = c.items(id)
	r.checkCounts()
	return r
}

func (c *client) items(runID string) []model.Item {
	c.t.Helper()
	return parse[model.ItemList](c.get("runs/" + runID + "/items?limit=1000").is(200)).Items
}

type object = map[string]any

type answer struct {
	t       *testing.T
	request string
	status  int
	header  http.Header
	body    []byte
}

func (a answer) is(status int) answer {
	a.t.Helper()
	require.Equal(a.t, status, a.status, "%s: %.500q", a.request, a.body)
	return a
}

// problem requires an RFC 9457 document with the given status.
func (a answer) problem(status int) object {
	a.t.Helper()
	require.Contains(a.t, a.is(status).header.Get("Content-Type"), "application/problem+json", a.request)
	document := parse[object](a)
	require.EqualValues(a.t, status, document["status"])
	require.NotEmpty(a.t, document["detail"])
	return document
}

func parse[T any](a answer) (value T) {
	a.t.Helper()
	require.NoError(a.t, json.Unmarshal(a.body, &value), "%s: %.500q", a.request, a.body)
	return value
}
