package node

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reelin-dev/reelin/activities"
	"github.com/reelin-dev/reelin/api"
	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/app"
	"github.com/reelin-dev/reelin/internal/auth"
	"github.com/reelin-dev/reelin/internal/capture"
	"github.com/reelin-dev/reelin/internal/clamd"
	"github.com/reelin-dev/reelin/internal/config"
	"github.com/reelin-dev/reelin/internal/download"
	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/ingest"
	"github.com/reelin-dev/reelin/internal/ledger"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/media"
	"github.com/reelin-dev/reelin/internal/scan"
	"github.com/reelin-dev/reelin/internal/session"
	"github.com/reelin-dev/reelin/internal/source"
	"github.com/reelin-dev/reelin/internal/store"
	"github.com/reelin-dev/reelin/internal/vault"
	"github.com/reelin-dev/reelin/worker"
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

func (s *services) scratch(name string) string { return filepath.Join(s.cfg.ScratchDir, name) }

func (s *services) openApp(ctx context.Context) error {
	configs := map[string]store.Config{config.LocalStore: {Type: "local", Path: s.cfg.StoreDir}}
	maps.Copy(configs, s.cfg.Stores)
	stores, err := store.NewSet(configs)
	if err != nil {
		return err
	}
	pool, err := db.Open(ctx, s.env.DatabaseURL)
	if err != nil {
		return err
	}
	listener := db.Listen(pool)
	s.stops = append(s.stops, pool.Close, listener.Close)

	files := vault.New(vault.Config{Pool: pool, Stores: stores, DefaultStore: s.cfg.DefaultStore, CacheDir: s.scratch("cache"), Log: s.log})
	videos := library.New(pool, files, s.cfg.HoldFor)
	hosts := httpx.NewHosts(httpx.Limits{
		Connections: s.cfg.HostConnections, RequestsPerSecond: s.cfg.HostRate, BytesPerSecond: s.cfg.Bandwidth,
	}, nil)
	// Only a worker needs ffmpeg, and startWorker says so if it is missing.
	tools, _ := media.New(media.Config{FFmpeg: s.cfg.FFmpeg, FFprobe: s.cfg.FFprobe})
	shelf := capture.NewShelf(pool, files, clamd.New(s.cfg.Clamd), s.scratch("archives"), s.log)
	s.app = &app.App{
		Shelf: shelf, Scans: scan.NewLedger(pool, files, shelf, httpx.Options{}),
		Pool: pool, Vault: files, Library: videos, Ledger: ledger.New(pool, listener, files, videos), Hosts: hosts,
		Checker:  source.Checker{Hosts: hosts, Media: tools, Chromium: s.cfg.Chromium, Secrets: s.secrets()},
		Temporal: s.env.Temporal, WorkflowsURL: s.workflowsURL(),
		AllowPrivate: s.cfg.AllowPrivate, UploadDir: s.scratch("work"), Log: s.log,
	}
	return nil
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

func (s *services) startWorker(ctx context.Context) error {
	if s.env.Level < Control {
		return nil
	}
	a := s.app
	sessions := session.NewCache(a.Ledger, a.Hosts)
	runner := &source.Runner{
		Pool: a.Pool, Ledger: a.Ledger, Vault: a.Vault, Sessions: sessions, Shelf: a.Shelf,
		Dir: s.scratch("rounds"), CacheDir: s.scratch("pages"), Chromium: s.cfg.Chromium, Secrets: s.secrets(),
	}
	pipeline := &ingest.Pipeline{Pool: a.Pool, Ledger: a.Ledger, Library: a.Library, Vault: a.Vault, Sessions: sessions, Shelf: a.Shelf, Dir: s.scratch("work")}
	cfg := worker.Config{
		Activities: []any{
			&activities.Scan{Ledger: a.Scans},
			&activities.Crawl{Pool: a.Pool, Ledger: a.Ledger, Runner: runner, Pipeline: pipeline, AllowPrivate: s.cfg.AllowPrivate, Log: s.log},
		},
		Downloads: s.cfg.Downloads, MediaJobs: s.cfg.MediaJobs, Schedules: s.env.Level >= Serve || s.env.BaseURL == "",
	}
	if s.env.Level >= Work {
		cfg.Kinds = s.cfg.Queues
		if err := s.equip(pipeline); err != nil {
			return err
		}
	}
	stop, err := worker.Start(s.env.Temporal, cfg)
	if err != nil {
		return err
	}
	s.stops = append(s.stops, stop)

	if s.env.Level >= Work {
		s.every(ctx, 20*time.Second, "check on runs", a.Reconcile)
		s.every(ctx, 10*time.Minute, "clear scratch space", func(ctx context.Context) error {
			sessions.Sweep()
			a.Shelf.Rescue(ctx)
			return errors.Join(runner.Sweep(ctx), pipeline.Sweep(ctx))
		})
	}
	if s.env.Level >= Serve {
		s.every(ctx, 10*time.Minute, "restore schedules", a.RestoreSchedules)
	}
	return nil
}

// equip gives a pipeline what it takes to download and decode.
func (s *services) equip(p *ingest.Pipeline) (err error) {
	if p.Media, err = media.New(media.Config{FFmpeg: s.cfg.FFmpeg, FFprobe: s.cfg.FFprobe}); err != nil {
		return err
	}
	p.Scan = clamd.New(s.cfg.Clamd).ScanFile
	p.Downloader, err = download.New(download.Config{Dir: s.scratch("downloads"), Media: p.Media, MinFreeBytes: s.cfg.MinFree})
	return err
}

// every does a chore now and then at each interval, until Close.
func (s *services) every(ctx context.Context, interval time.Duration, what string, chore func(context.Context) error) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		for again := true; again; again = httpx.Sleep(ctx, interval) == nil {
			if err := chore(ctx); err != nil && ctx.Err() == nil {
				s.log.Warn("could not "+what, "error", err)
			}
		}
	})
	s.stops = append(s.stops, running.Wait, cancel)
}

func (s *services) buildHandler(context.Context) (err error) {
	s.Handler, err = api.New(api.Config{
		App:        s.app,
		Auth:       auth.Config{Token: s.env.Token, ReadToken: s.env.ReadToken, PublicURL: s.cfg.PublicURL},
		TemporalUI: s.env.TemporalUI,
		Log:        s.log,
	})
	return err
}
