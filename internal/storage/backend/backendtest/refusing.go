package backendtest

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/storage/backend"
)

// Refusing returns the store of cfg behind a proxy that answers uploads of more
// than limit bytes with a status, without reading them, as nginx does.
func Refusing(t testing.TB, cfg backend.Config, limit int64, status int) backend.Config {
	t.Helper()
	target, err := url.Parse(cmp.Or(cfg.Endpoint, cfg.URL))
	require.NoError(t, err)
	forward := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.Out.URL.Scheme, r.Out.URL.Host = target.Scheme, target.Host
	}}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength > limit {
			http.Error(w, http.StatusText(status), status)
			return
		}
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	moved := strings.NewReplacer("http://"+target.Host, proxy.URL)
	cfg.Endpoint, cfg.URL = moved.Replace(cfg.Endpoint), moved.Replace(cfg.URL)
	return cfg
}
