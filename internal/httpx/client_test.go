package httpx

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func newServer(t *testing.T, h http.HandlerFunc) string {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return server.URL
}

func newClient(t *testing.T, opts Options) *Client {
	c, err := New(opts)
	require.NoError(t, err)
	t.Cleanup(c.Close)
	return c
}

// get returns the body at rawURL. header is names and values in turn.
func get(t *testing.T, c *Client, rawURL string, header ...string) (string, error) {
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, rawURL, nil)
	require.NoError(t, err)
	for i := 0; i < len(header); i += 2 {
		req.Header.Set(header[i], header[i+1])
	}
	resp, err := c.Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return string(body), err
}

func mustGet(t *testing.T, c *Client, rawURL string, header ...string) string {
	t.Helper()
	body, err := get(t, c, rawURL, header...)
	require.NoError(t, err)
	return body
}

// echo sets the cookie in ?set= and redirects to ?to=, or else answers with the
// headers that the trust rules are about.
func echo(w http.ResponseWriter, r *http.Request) {
	if cookie := r.FormValue("set"); cookie != "" {
		w.Header().Set("Set-Cookie", cookie)
	}
	if to := r.FormValue("to"); to != "" {
		http.Redirect(w, r, to, http.StatusFound)
		return
	}
	h := r.Header
	_, _ = io.WriteString(w, strings.Join([]string{h.Get("Cookie"), h.Get("Authorization"), h.Get("Referer"), h.Get("User-Agent")}, "|"))
}

func TestCredentialsStayWithTheirSite(t *testing.T) {
	t.Parallel()
	home, away := newServer(t, echo), newServer(t, echo)
	c := newClient(t, Options{AllowPrivate: true})
	header := []string{"Cookie", "a=1", "Authorization", "token", "Referer", "page", "User-Agent", "agent"}
	assert.Equal(t, "a=1|token|page|agent", mustGet(t, c, home+"?to=/end", header...))
	assert.Equal(t, "||page|agent", mustGet(t, c, home+"?to="+away, header...))
	assert.Equal(t, "||page|agent", mustGet(t, c, home+"?to="+away+"?to="+home, header...))
	assert.Equal(t, "|||"+DefaultUserAgent, mustGet(t, c, strings.Replace(home, "//", "//u:p@", 1)+"?to="+away))
	assert.Equal(t, "|Basic dTpw||"+DefaultUserAgent, mustGet(t, c, strings.Replace(home, "//", "//u:p@", 1)))
}

func TestCookiePrecedence(t *testing.T) {
	t.Parallel()
	server := newServer(t, echo)
	c := newClient(t, Options{AllowPrivate: true, UserAgent: "-", Cookies: []byte("127.0.0.1\tFALSE\t/\tFALSE\t0\tfile\t{\"a\":1}\n")})
	assert.Equal(t, `file={"a":1}|||-`, mustGet(t, c, server))
	assert.Equal(t, "file=item|||-", mustGet(t, c, server, "Cookie", "file=item"))
	assert.Equal(t, "file=redirect|||-", mustGet(t, c, server+"?set=file=redirect&to=/", "Cookie", "file=item"))

	first, second := c.Session(), c.Session()
	mustGet(t, first, server+"?set=file=first")
	mustGet(t, second, server+"?set=file=second")
	assert.Equal(t, "file=first|||-", mustGet(t, first, server))
	assert.Equal(t, "file=second|||-", mustGet(t, c, server))
}

func TestRedirectedPost(t *testing.T) {
	t.Parallel()
	for code, want := range map[int]string{302: "GET ", 303: "GET ", 307: "POST form", 308: "POST form"} {
		server := newServer(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/" {
				http.Redirect(w, r, "/end", code)
				return
			}
			body, _ := io.ReadAll(r.Body)
			_, _ = io.WriteString(w, r.Method+" "+string(body))
		})
		req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, server, strings.NewReader("form"))
		require.NoError(t, err)
		resp, err := newClient(t, Options{AllowPrivate: true}).Do(req)
		require.NoError(t, err)
		body, err := io.ReadAll(resp.Body)
		require.NoError(t, errors.Join(err, resp.Body.Close()))
		assert.Equal(t, want, string(body))
		assert.Equal(t, "/end", resp.Request.URL.Path)
	}
}

type roundTripFunc func(*http.Request) (*http.Response, error)

func (f roundTripFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestAddressRuleAppliesAfterARedirect(t *testing.T) {
	t.Parallel()
	private := newServer(t, func(http.ResponseWriter, *http.Request) { t.Error("the private server was reached") })
	var exchanges int
	c := newClient(t, Options{Wrap: func(next http.RoundTripper) http.RoundTripper {
		return roundTripFunc(func(r *http.Request) (*http.Response, error) {
			if exchanges++; r.URL.Host != "public.example" {
				return next.RoundTrip(r)
			}
			return &http.Response{StatusCode: http.StatusFound, Header: http.Header{"Location": {private}}, Body: http.NoBody}, nil
		})
	}})
	_, err := get(t, c, "http://public.example/")
	require.ErrorIs(t, err, ErrPrivateAddress)
	assert.True(t, Permanent(err))
	assert.Equal(t, 2, exchanges)

	_, err = get(t, c, strings.Replace(private, "127.0.0.1", "localhost", 1))
	require.ErrorIs(t, err, ErrPrivateAddress)
}

func TestWhichErrorsArePermanent(t *testing.T) {
	t.Parallel()
	server := httptest.NewUnstartedServer(http.HandlerFunc(echo))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	down := &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) { return nil, io.ErrClosedPipe }}
	c := newClient(t, Options{AllowPrivate: true, Resolver: down})

	_, err := get(t, c, server.URL)
	assert.True(t, Permanent(err), "an unknown certificate: %v", err)
	_, err = get(t, c, "http://site.example/?token=secret")
	require.Error(t, err)
	assert.False(t, Permanent(err), "a resolver that is down: %v", err)
	assert.NotContains(t, err.Error(), "secret")
	assert.True(t, Permanent(&net.OpError{Err: &net.DNSError{IsNotFound: true}}))
}

func TestStallWatchdog(t *testing.T) {
	t.Parallel()
	const stall = 1500 * time.Millisecond
	server := newServer(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/large":
			_, _ = w.Write(make([]byte, 1<<20))
		case "/mute":
			<-r.Context().Done()
		case "/drip":
			for Sleep(r.Context(), stall/10) == nil {
				_, _ = w.Write([]byte{0})
				_ = http.NewResponseController(w).Flush()
			}
		}
	})
	c := newClient(t, Options{AllowPrivate: true, StallTimeout: stall, Connections: 1})
	_, err := get(t, c, server+"/drip")
	require.ErrorIs(t, err, ErrStalled)
	_, err = get(t, c, server+"/mute")
	require.ErrorContains(t, err, "timeout")

	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, server+"/large", nil)
	require.NoError(t, err)
	resp, err := c.Do(req)
	require.NoError(t, err)
	defer resp.Body.Close()
	_, err = resp.Body.Read(make([]byte, 1))
	require.NoError(t, err)
	time.Sleep(stall * 5 / 4)
	_, err = io.Copy(io.Discard, resp.Body)
	assert.NoError(t, err, "a slow reader is no stall")
}

func TestBandwidthCap(t *testing.T) {
	t.Parallel()
	server := newServer(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, 300_000)) })
	hosts := NewHosts(Limits{BytesPerSecond: 1_000_000}, nil)
	start := time.Now()
	for range 2 {
		assert.Len(t, mustGet(t, newClient(t, Options{AllowPrivate: true, Hosts: hosts}), server), 300_000)
	}
	assert.GreaterOrEqual(t, time.Since(start), 490*time.Millisecond) // all but the first tenth of a second
}
