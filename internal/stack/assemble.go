package stack

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reelin-dev/reelin/api"
	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/app"
	"github.com/reelin-dev/reelin/internal/archive/capture"
	"github.com/reelin-dev/reelin/internal/config"
	"github.com/reelin-dev/reelin/internal/crawler/source"
	"github.com/reelin-dev/reelin/internal/domainscan"
	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/httpx/hostlock"
	"github.com/reelin-dev/reelin/internal/ingest"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/media"
	"github.com/reelin-dev/reelin/internal/media/clamd"
	"github.com/reelin-dev/reelin/internal/notify/webhook"
	"github.com/reelin-dev/reelin/internal/runs"
	"github.com/reelin-dev/reelin/internal/storage"
	"github.com/reelin-dev/reelin/internal/storage/backend"
	"github.com/reelin-dev/reelin/internal/storage/jobs"
	"github.com/reelin-dev/reelin/internal/web"
	"github.com/reelin-dev/reelin/internal/web/auth"
)

// services is reelin itself, wired to the database and Temporal that the node
// has started or found.
type services struct {
	Handler http.Handler

	cfg   config.Config
	env   environment
	log   *slog.Logger
	app   *app.App
	stops []func()
}

func assemble(ctx context.Context, cfg config.Config, env environment, log *slog.Logger) (*services, error) {
	s := &services{cfg: cfg, env: env, log: log}
	for _, start := range []func(context.Context) error{s.openApp, s.startWorker, s.buildHandler} {
		if err := start(ctx); err != nil {
			s.Close()
			return nil, err
		}
	}
	return s, nil
}

// Close stops the parts in the reverse of the order that they started in.
func (s *services) Close() {
	for _, stop := range slices.Backward(s.stops) {
		stop()
	}
}

func (s *services) openApp(ctx context.Context) error {
	configs := map[string]backend.Config{config.LocalStore: {Type: "local", Path: s.cfg.StoreDir}}
	maps.Copy(configs, s.cfg.Stores)
	stores, err := backend.NewSet(configs)
	if err != nil {
		return err
	}
	types := map[string]string{}
	for name, c := range configs {
		types[name] = c.Type
	}
	pool, err := db.Open(ctx, s.env.DatabaseURL)
	if err != nil {
		return err
	}
	listener := db.Listen(pool)
	s.stops = append(s.stops, pool.Close, listener.Close)

	storageConfig := storage.Config{Pool: pool, Stores: stores, DefaultStore: s.cfg.DefaultStore, CacheDir: s.cfg.Scratch("cache"), Log: s.log}
	if !s.env.Shared {
		storageConfig.DataDir = s.cfg.Data
	}
	files := storage.New(storageConfig)
	videos := library.New(pool, files, s.cfg.HoldFor)
	runs := runs.New(pool, listener, files, videos)
	hosts := s.newHosts(pool)
	// Only a worker needs ffmpeg, and startWorker says so if it is missing.
	tools, _ := media.New(media.Config{FFmpeg: s.cfg.FFmpeg, FFprobe: s.cfg.FFprobe})
	shelf := capture.NewShelf(pool, files, clamd.New(s.cfg.Clamd), s.cfg.Scratch("archives"), s.log)
	versions := &ingest.Versions{Library: videos, Vault: files, Media: tools, Dir: s.cfg.Scratch("work")}
	s.app = &app.App{
		Shelf: shelf, Scans: domainscan.NewLedger(pool, files, shelf, httpx.Options{}),
		Pool: pool, Vault: files, Library: videos, Versions: versions, Ledger: runs, Hosts: hosts, StoreTypes: types,
		Jobs:     &jobs.Jobs{Pool: pool, Vault: files, Versions: versions, KeepHistory: s.cfg.KeepHistory},
		Hooks:    &webhook.Hooks{Pool: pool, Listener: listener, Ledger: runs, Library: videos},
		Checker:  source.Checker{Hosts: hosts, Media: tools, Chromium: s.cfg.Chromium, Secrets: s.secrets()},
		Temporal: s.env.Temporal, WorkflowsURL: s.workflowsURL(),
		AllowPrivate: s.cfg.AllowPrivate, UploadDir: s.cfg.Scratch("work"), Log: s.log,
	}
	return nil
}

// newHosts shares the limits through the database only if other workers can reach it.
func (s *services) newHosts(pool *pgxpool.Pool) *httpx.Hosts {
	limits := s.cfg.Limits()
	if !s.env.Shared {
		return httpx.NewHosts(limits, nil)
	}
	shared := hostlock.New(pool)
	s.stops = append(s.stops, shared.Close)
	return httpx.NewHosts(limits, shared)
}

// secrets lists the product's own, to keep them from scripts.
func (s *services) secrets() []string {
	return append(s.cfg.Secrets(), s.env.Token, s.env.ReadToken, s.env.DatabaseURL)
}

func (s *services) workflowsURL() string {
	base := strings.TrimSuffix(s.cfg.Temporal.UIURL, "/")
	if base == "" && s.env.TemporalUI == nil {
		return ""
	}
	return cmp.Or(base, "/temporal") + "/namespaces/" + url.PathEscape(s.cfg.Temporal.Namespace) + "/workflows"
}

func (s *services) buildHandler(context.Context) error {
	pages, err := web.New(s.app, s.log)
	if err != nil {
		return err
	}
	s.Handler, err = api.New(api.Config{
		App:        s.app,
		Auth:       auth.Config{Token: s.env.Token, ReadToken: s.env.ReadToken, PublicURL: s.cfg.PublicURL},
		Pages:      pages,
		SignIn:     pages.SignIn,
		TemporalUI: s.env.TemporalUI,
		Log:        s.log,
	})
	return err
}
