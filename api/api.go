// Package api serves reelin's HTTP interface: the routes of openapi.yaml, the
// health checks and metrics, and, behind the same token, the pages and the
// Temporal Web UI. Programs should rely on the routes, not on this package,
// whose constructor takes reelin's internal parts.
package api

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/labstack/echo/v4"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/reelin-dev/reelin/internal/app"
	"github.com/reelin-dev/reelin/internal/gen/apigen"
	"github.com/reelin-dev/reelin/internal/web/auth"
)

const (
	prefix       = "/api/v1"
	readyTimeout = 3 * time.Second
)

//go:embed openapi.yaml
var specYAML []byte

// Config is what the handler serves.
type Config struct {
	App  *app.App
	Auth auth.Config
	// Pages takes every path that is not the API's, and SignIn the browsers
	// that do not get in. Both may be nil.
	Pages  http.Handler
	SignIn auth.Refuse
	// TemporalUI takes the paths below /temporal/. It may be nil.
	TemporalUI http.Handler
	// Metrics holds more for /metrics to serve. It may be nil.
	Metrics *prometheus.Registry
	Log     *slog.Logger
}

// server implements the generated interface. Its methods only translate.
type server struct {
	app *app.App
	log *slog.Logger
}

// New returns the handler of everything that reelin serves.
func New(cfg Config) (http.Handler, error) {
	spec, err := openapi3.NewLoader().LoadFromData(specYAML)
	if err != nil {
		return nil, fmt.Errorf("read openapi.yaml: %w", err)
	}
	specJSON, err := spec.MarshalJSON()
	if err != nil {
		return nil, fmt.Errorf("write openapi.yaml as JSON: %w", err)
	}
	s := &server{app: cfg.App, log: cfg.Log}
	metrics := newMetrics(cfg.App)

	e := echo.New()
	e.HTTPErrorHandler = s.handleError
	e.JSONSerializer = visibleJSON{}
	e.Use(s.observe(metrics), routesOf(spec).validate)
	apigen.RegisterHandlersWithBaseURL(withHead{e}, s, prefix)
	e.GET(prefix+"/openapi.json", func(c echo.Context) error { return c.JSONBlob(http.StatusOK, specJSON) })

	guarded := http.NewServeMux()
	guarded.Handle("/api/", e)
	guarded.Handle("GET /metrics", metrics.handler(cmp.Or(cfg.Metrics, prometheus.NewRegistry())))
	if cfg.TemporalUI != nil {
		guarded.Handle("/temporal/", adminOnly(cfg.TemporalUI))
	}
	if cfg.Pages != nil {
		guarded.Handle("/", cfg.Pages)
	}

	open := http.NewServeMux()
	open.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { writeOK(w) })
	open.HandleFunc("GET /readyz", s.ready)
	open.Handle("/", auth.NewGate(cfg.Auth, cfg.App, guarded, func(w http.ResponseWriter, r *http.Request, status int, detail string) {
		if cfg.SignIn != nil && !strings.HasPrefix(r.URL.Path, "/api/") && strings.Contains(r.Header.Get("Accept"), "text/html") {
			cfg.SignIn(w, r, status, detail)
		} else {
			writeRefusal(w, status, detail)
		}
	}))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin")
		open.ServeHTTP(w, r)
	}), nil
}

func (s *server) ready(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), readyTimeout)
	defer cancel()
	if err := s.app.Ready(ctx); err != nil {
		writeRefusal(w, http.StatusServiceUnavailable, err.Error())
		return
	}
	writeOK(w)
}

func writeOK(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write([]byte(`{"status":"ok"}` + "\n"))
}

// withHead answers HEAD wherever GET is answered, as players and proxies expect.
type withHead struct{ *echo.Echo }

func (r withHead) GET(path string, h echo.HandlerFunc, m ...echo.MiddlewareFunc) *echo.Route {
	if !strings.HasSuffix(path, "/events") {
		r.HEAD(path, h, m...)
	}
	return r.Echo.GET(path, h, m...)
}

func (s *server) GetStatus(c echo.Context) error {
	return ok(c)(s.app.Status(ctxOf(c)))
}
