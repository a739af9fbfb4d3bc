package domainscan_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/archive"
	"github.com/reelin-dev/reelin/internal/domainscan"
	"github.com/reelin-dev/reelin/internal/domainscan/scantest"
	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/testenv"
)

// sites has a host name for each quirk.
func sites(w http.ResponseWriter, r *http.Request) {
	switch name, _, _ := strings.Cut(r.Host, "."); {
	case name == "yes":
		fmt.Fprint(w, "fine: ", r.URL.Path)
	case name == "apex":
		http.Redirect(w, r, "http://www."+r.Host+r.URL.Path, http.StatusMovedPermanently)
	case name == "busy":
		w.Header().Set("Retry-After", "600")
		w.WriteHeader(http.StatusServiceUnavailable)
	case name == "private" && r.URL.Path == "/":
		w.WriteHeader(http.StatusForbidden)
	case r.URL.Path == "/", r.URL.Path == "/robots.txt", r.URL.Path == "/.well-known/security.txt", r.URL.Path == "/sorry":
		fmt.Fprint(w, "content of ", r.URL.Path)
	case name == "sorry":
		http.Redirect(w, r, "/sorry", http.StatusFound)
	case name == "soft" && r.URL.Path == "/ads.txt":
		fmt.Fprint(w, "\n<!DOCTYPE html><title>Not found</title>")
	default:
		http.NotFound(w, r)
	}
}

func options(t *testing.T) domainscan.Options {
	paths, err := domainscan.ParsePaths(nil)
	require.NoError(t, err)
	return domainscan.Options{Paths: paths, HTTP: httpx.Options{AllowPrivate: true, Resolver: scantest.Resolver()}}
}

func portOf(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL[strings.LastIndex(server.URL, ":"):]
}

func TestProbe(t *testing.T) {
	t.Parallel()
	port, dir, opts := portOf(t, sites), t.TempDir(), options(t)
	both, none := []string{"/robots.txt", "/.well-known/security.txt"}, []string{}
	want := []domainscan.Result{
		{Domain: "plain.test" + port, Up: true, Serving: true, Status: 200, Found: both},
		{Domain: "apex.test" + port, Up: true, Serving: true, Status: 200, Found: both},
		{Domain: "sorry.test" + port, Up: true, Serving: true, Status: 200, Found: both},
		{Domain: "soft.test" + port, Up: true, Serving: true, Status: 200, Found: both},
		{Domain: "private.test" + port, Up: true, Status: 403, Found: both},
		{Domain: "yes.test" + port, Up: true, Serving: true, Status: 200, CatchAll: true, Found: none},
		{Domain: "busy.test" + port, Up: true, Status: 503, Found: none, Error: "asked not to be called"},
		{Domain: "gone.test" + port, Status: archive.StatusDNS, Found: none, Error: "no such host"},
		{Domain: testenv.FreeAddress(t), Status: archive.StatusConnect, Found: none, Error: "refused"},
	}
	var domains []string
	for _, result := range want {
		domains = append(domains, result.Domain)
	}
	var err error
	opts.Archive, err = archive.Create(t.Context(), dir, archive.Options{})
	require.NoError(t, err)
	got, err := domainscan.Probe(t.Context(), domains, opts)
	require.NoError(t, err)
	require.NoError(t, opts.Archive.Close())

	assert.Equal(t, "http://www.apex.test"+port+"/", got[1].URL)
	for i, result := range got {
		if want[i].Error != "" {
			assert.Contains(t, result.Error, want[i].Error)
			result.Error = want[i].Error
		}
		result.URL = ""
		assert.Equal(t, want[i], result)
		assert.Len(t, result.Row(opts.Paths), len(domainscan.Header(opts.Paths)))
	}
	log, err := os.ReadFile(filepath.Join(dir, "crawl.log"))
	require.NoError(t, err)
	assert.Regexp(t, ` -1 +- https://gone.test`, string(log))
	assert.Regexp(t, ` 200 +22 http://plain.test:\d+/robots.txt I http://plain.test:\d+/ `, string(log))
}

func TestSilentHostTimesOutAndPrivateOneIsRefused(t *testing.T) {
	t.Parallel()
	domains := []string{"silent.test" + portOf(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })}
	for allowed, want := range map[bool]int{true: archive.StatusTimeout, false: archive.StatusBlocked} {
		opts := options(t)
		opts.HTTP.AllowPrivate, opts.HTTP.StallTimeout = allowed, 2*time.Second
		got, err := domainscan.Probe(t.Context(), domains, opts)
		require.NoError(t, err)
		assert.Equal(t, want, got[0].Status, got[0].Error)
	}
}

func TestSlowOnEachHostAndWideAcrossHosts(t *testing.T) {
	t.Parallel()
	const hosts, delay = 20, 100 * time.Millisecond
	var arrived sync.WaitGroup
	arrived.Add(hosts)
	port := portOf(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/" { // no home page answers until all are being fetched
			arrived.Done()
			arrived.Wait()
		}
		sites(w, r)
	})
	var domains []string
	for i := range hosts {
		domains = append(domains, fmt.Sprint("h", i, ".test", port))
	}
	opts, start := options(t), time.Now()
	opts.Delay = delay
	got, err := domainscan.Probe(t.Context(), domains, opts)
	require.NoError(t, err)
	assert.GreaterOrEqual(t, time.Since(start), time.Duration(len(opts.Paths))*delay)
	for _, result := range got {
		assert.Len(t, result.Found, 2, result.Error)
	}
}
