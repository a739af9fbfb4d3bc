package replay_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/archive"
	"github.com/reelin-dev/reelin/internal/archive/replay"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/testenv"
)

func site() http.Handler {
	var visits atomic.Int64
	mux := http.NewServeMux()
	mux.HandleFunc("/count", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "visit ", visits.Add(1)) })
	mux.HandleFunc("/echo", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "%s%s", body, r.Header.Get("Proxy-Authorization"))
	})
	mux.HandleFunc("/digits", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "0123456789") })
	mux.HandleFunc("/gzip", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		z := gzip.NewWriter(w)
		fmt.Fprint(z, "plums")
		_ = z.Close()
	})
	mux.HandleFunc("/broken", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, strings.Repeat("x", 10_000))
		w.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	})
	return mux
}

func serve(t *testing.T) string {
	server := httptest.NewServer(site())
	t.Cleanup(server.Close)
	return server.URL
}

// newArchive returns a writer and a reader that keeps up with it.
func newArchive(t *testing.T) (*archive.Writer, *archive.Reader) {
	t.Helper()
	r, err := archive.Open(t.Context(), nil, nil)
	require.NoError(t, err)
	w, err := archive.Create(t.Context(), t.TempDir(), archive.Options{Reader: r})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, w.Close()) })
	return w, r
}

func recorder(t *testing.T, w *archive.Writer, opts httpx.Options) http.RoundTripper {
	t.Helper()
	opts.Wrap = w.WrapAndLog
	client, err := httpx.New(opts)
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return client.Transport()
}

func start(t *testing.T, transport http.RoundTripper) *replay.Proxy {
	t.Helper()
	p, err := replay.Start(t.Context(), replay.Options{Transport: transport, Dir: t.TempDir()})
	require.NoError(t, err)
	t.Cleanup(p.Close)
	return p
}

// fetch returns the status and the body, or the error.
func fetch(t *testing.T, proxy, target string, header ...string) string {
	t.Helper()
	proxyURL, err := url.Parse(proxy)
	require.NoError(t, err)
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, target, nil)
	require.NoError(t, err)
	for i := 0; i < len(header); i += 2 {
		req.Header.Set(header[i], header[i+1])
	}
	resp, err := (&http.Transport{Proxy: http.ProxyURL(proxyURL), DisableKeepAlives: true, DisableCompression: true}).RoundTrip(req)
	if err != nil {
		return err.Error()
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(resp.StatusCode, " ", string(body))
}

const pythonClient = `
import subprocess, sys, urllib.request, requests
for site in sys.argv[1:]:
    s = requests.Session()
    print(s.get(site + "/count").text, s.get(site + "/count").text, s.get(site + "/gzip").text)
    print(s.head(site + "/digits").headers["Content-Length"], s.post(site + "/echo", data="a").text, s.post(site + "/echo", data="b").text)
    print(urllib.request.urlopen(site + "/digits").read().decode())
    print(subprocess.check_output(["curl", "-sS", site + "/digits"], text=True))
`

func TestScriptSeesTheSameOffline(t *testing.T) {
	t.Parallel()
	plain, secure := httptest.NewServer(site()), httptest.NewTLSServer(site())
	run := func(transport http.RoundTripper) string {
		p := start(t, transport)
		defer p.Close()
		python := exec.CommandContext(t.Context(), testenv.Python(t), "-c", pythonClient, plain.URL, secure.URL)
		python.Env = append(os.Environ(), p.Env()...)
		out, err := python.CombinedOutput()
		require.NoError(t, err, string(out))
		return string(out)
	}
	w, r := newArchive(t)
	live := run(w.WrapAndLog(secure.Client().Transport))
	assert.Equal(t, strings.Repeat("visit 1 visit 2 plums\n10 a b\n0123456789\n0123456789\n", 2), live)

	plain.Close()
	secure.Close()
	assert.Equal(t, live, run(replay.Replay(r, replay.Choice{InOrder: true}, func(req *http.Request) { t.Error("missed", req.URL) })))
}

func TestPasswordIsNeeded(t *testing.T) {
	t.Parallel()
	w, r := newArchive(t)
	target := serve(t) + "/count"
	proxy, err := url.Parse(start(t, recorder(t, w, httpx.Options{AllowPrivate: true})).URL())
	require.NoError(t, err)
	assert.Equal(t, "127.0.0.1", proxy.Hostname())
	for _, proxy.User = range []*url.Userinfo{nil, url.UserPassword("reelin", "guess")} {
		assert.Contains(t, fetch(t, proxy.String(), target), "407 ")
		assert.Contains(t, fetch(t, proxy.String(), strings.Replace(target, "http", "https", 1)), "Proxy Authentication Required")
	}
	assert.Empty(t, r.Entries())
}

func TestAddressRuleHolds(t *testing.T) {
	t.Parallel()
	w, _ := newArchive(t)
	assert.Regexp(t, `^403 .*--allow-private`, fetch(t, start(t, recorder(t, w, httpx.Options{})).URL(), serve(t)+"/count"))
}

func TestChainsToTheUsersProxy(t *testing.T) {
	t.Parallel()
	theirs := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.URL, " ", r.Header.Get("Proxy-Authorization"))
	}))
	defer theirs.Close()
	w, _ := newArchive(t)
	p := start(t, recorder(t, w, httpx.Options{Proxy: strings.Replace(theirs.URL, "//", "//a:b@", 1)}))
	assert.Equal(t, "200 http://site.test/x Basic YTpi", fetch(t, p.URL(), "http://site.test/x"))
}

func TestBrokenBodyDoesNotPassForWhole(t *testing.T) {
	t.Parallel()
	w, r := newArchive(t)
	target := serve(t) + "/broken"
	assert.Contains(t, fetch(t, start(t, recorder(t, w, httpx.Options{AllowPrivate: true})).URL(), target), "EOF")
	assert.Contains(t, fetch(t, start(t, replay.Replay(r, replay.Choice{}, func(*http.Request) {})).URL(), target), "404 ")
}

func TestReplayFitsTheRequest(t *testing.T) {
	t.Parallel()
	w, r := newArchive(t)
	base, record := serve(t), start(t, recorder(t, w, httpx.Options{AllowPrivate: true})).URL()
	for _, path := range []string{"/digits?a=1&b=2", "/digits", "/gzip", "/count", "/count"} {
		fetch(t, record, base+path)
	}
	var misses atomic.Int64
	proxy := start(t, replay.Replay(r, replay.Choice{}, func(*http.Request) { misses.Add(1) })).URL()
	for span, want := range map[string]string{
		"2-4": "206 234", "7-": "206 789", "-2": "206 89", "8-99": "206 89", "10-": "416 ", "1-2,4-5": "200 0123456789",
	} {
		assert.Equal(t, want, fetch(t, proxy, base+"/digits", "Range", "bytes="+span), span)
	}
	assert.Equal(t, "200 plums", fetch(t, proxy, base+"/gzip"), "a client that takes no gzip")
	assert.Equal(t, "200 0123456789", fetch(t, proxy, base+"/digits?b=2&a=1"))
	assert.Equal(t, "200 visit 2", fetch(t, proxy, base+"/count"))
	assert.Equal(t, "200 visit 1", fetch(t, proxy, base+"/count", "Accept-Datetime", "Mon, 01 Jan 2001 00:00:00 GMT"))
	assert.Contains(t, fetch(t, proxy, base+"/count", "Accept-Datetime", "yesterday"), "400 ")
	assert.Contains(t, fetch(t, proxy, base+"/DIGITS"), "is not in the archive")
	assert.EqualValues(t, 1, misses.Load())
}

func TestPatchFetchesOnlyWhatIsMissingOrTooOld(t *testing.T) {
	t.Parallel()
	w, r := newArchive(t)
	target, live, later := serve(t)+"/count", recorder(t, w, httpx.Options{AllowPrivate: true}), time.Now().Add(time.Hour)
	proxy := start(t, replay.Patch(r, live, time.Time{})).URL()
	assert.Equal(t, "200 visit 1", fetch(t, proxy, target))
	assert.Equal(t, "200 visit 1", fetch(t, proxy, target))
	assert.Equal(t, "200 visit 2", fetch(t, proxy, target, "Accept-Datetime", later.UTC().Format(http.TimeFormat)))
	assert.Equal(t, "200 visit 3", fetch(t, start(t, replay.Patch(r, live, later)).URL(), target))
	assert.Equal(t, "200 visit 3", fetch(t, proxy, target))
}

func TestDiff(t *testing.T) {
	t.Parallel()
	before := []protocol.Item{{SourceID: "a", Metadata: protocol.Metadata{Title: "Apple"}}, {SourceID: "b", Metadata: protocol.Metadata{Title: "Birch", Author: "Ann"}}, {SourceID: "c", Metadata: protocol.Metadata{Title: "Cedar"}}}
	after := []protocol.Item{
		{SourceID: "b", Metadata: protocol.Metadata{Title: "Birch", Tags: []string{"tree"}}},
		{SourceID: "a", Headers: map[string]string{"Cookie": "secret"}, MediaLocalFile: "/other", Metadata: protocol.Metadata{Title: "Apple"}},
		{SourceID: "d", Metadata: protocol.Metadata{Title: "Dogwood"}}, {SourceID: "d", Metadata: protocol.Metadata{Title: "Dogwood"}},
	}
	assert.Equal(t, []model.CheckChange{
		{SourceID: "b", Change: model.ChangeKindChanged, Field: "author", Before: "Ann"},
		{SourceID: "b", Change: model.ChangeKindChanged, Field: "tags", After: `["tree"]`},
		{SourceID: "d", Change: model.ChangeKindAdded, After: "Dogwood"},
		{SourceID: "c", Change: model.ChangeKindRemoved, Before: "Cedar"},
	}, replay.Diff(before, after))
	assert.Empty(t, replay.Diff(before, before))
}
