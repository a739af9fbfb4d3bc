package stack

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/reelin-dev/reelin/activities"
	"github.com/reelin-dev/reelin/internal/crawler/source"
	"github.com/reelin-dev/reelin/internal/download"
	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/ingest"
	"github.com/reelin-dev/reelin/internal/media"
	"github.com/reelin-dev/reelin/internal/media/clamd"
	"github.com/reelin-dev/reelin/internal/runs"
	"github.com/reelin-dev/reelin/internal/runs/session"
	"github.com/reelin-dev/reelin/worker"
)

func (s *services) startWorker(ctx context.Context) error {
	if s.env.Level < Control {
		return nil
	}
	a := s.app
	sessions := session.NewCache(a.Ledger, a.Hosts)
	runner := &source.Runner{
		Pool: a.Pool, Ledger: a.Ledger, Library: a.Library, Vault: a.Vault, Sessions: sessions, Shelf: a.Shelf, Scanner: clamd.New(s.cfg.Clamd),
		Dir: s.cfg.Scratch("rounds"), CacheDir: s.cfg.Scratch("pages"), Chromium: s.cfg.Chromium, Secrets: s.secrets(),
	}
	pipeline := &ingest.Pipeline{Ledger: a.Ledger, Library: a.Library, Vault: a.Vault, Sessions: sessions, Shelf: a.Shelf, Dir: s.cfg.Scratch("work"), Log: s.log}
	cfg := worker.Config{
		Crawl: &activities.Crawl{
			Ledger: a.Ledger, Runner: runner, Pipeline: pipeline, Jobs: a.Jobs,
			AllowPrivate: s.cfg.AllowPrivate, Searchable: s.env.Searchable, PagesURL: s.pagesURL(),
		},
		Operations: &activities.Operations{Jobs: a.Jobs, Rebuild: pipeline.GeneratePreviews, Hooks: a.Hooks},
		Scan:       &activities.Scan{Ledger: a.Scans},
		Downloads:  s.cfg.Downloads, MediaJobs: s.cfg.MediaJobs, Log: s.log,
		// A plain worker has no API.
		Schedules: s.env.Level >= Serve || s.env.BaseURL == "",
	}
	if s.env.Level >= Work {
		cfg.Kinds = s.cfg.Queues
		if err := s.equip(pipeline); err != nil {
			return err
		}
	}
	if err := a.UpgradeWorkflows(ctx); err != nil {
		s.log.Warn("could not yet upgrade the workflows of unfinished runs", "error", err)
	}
	stop, err := worker.Start(s.env.Temporal, cfg)
	if err != nil {
		return err
	}
	s.stops = append(s.stops, stop)

	if s.env.Level >= Work {
		s.announceWorker(ctx, cfg.ItemsAtOnce())
		s.every(ctx, 5*time.Second, "check on runs", a.Reconcile)
		s.every(ctx, 24*time.Hour, "mark the stores", a.Vault.MarkStoresInUse)
		s.every(ctx, 5*time.Second, "dispatch webhooks", a.DispatchWebhooks)
		s.stops = append(s.stops, s.drainWebhooks)
		s.every(ctx, 10*time.Minute, "clear scratch space", func(ctx context.Context) error {
			sessions.Sweep()
			a.Shelf.Rescue(ctx)
			return errors.Join(runner.Sweep(ctx), pipeline.Sweep(ctx))
		})
	}
	if cfg.Schedules {
		s.every(ctx, 10*time.Minute, "restore schedules", a.RestoreSchedules)
	}
	if interval := s.cfg.GCEvery; s.env.Level >= Serve && interval > 0 {
		s.every(ctx, min(interval, 10*time.Minute), "start gc", func(ctx context.Context) error { return a.CollectIfDue(ctx, interval) })
	}
	return nil
}

// announceWorker lets runs count on this worker, until Close.
func (s *services) announceWorker(ctx context.Context, items int) {
	id := "only" // so that it takes the place of one that was killed
	if s.env.Shared {
		id = rand.Text()
	}
	s.stops = append(s.stops, func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = s.app.Ledger.RemoveWorker(ctx, id) // or else it is soon forgotten
	})
	s.every(ctx, runs.AnnounceEvery, "announce this worker", func(ctx context.Context) error {
		return s.app.Ledger.AnnounceWorker(ctx, id, items)
	})
}

// pagesURL is what links from the Temporal Web UI to reelin's pages start with.
// They need nothing where reelin itself serves that UI.
func (s *services) pagesURL() string {
	if s.cfg.PublicURL == "" && s.cfg.Temporal.Address != "" && s.env.Level >= Serve {
		return s.env.BaseURL
	}
	return strings.TrimSuffix(s.cfg.PublicURL, "/")
}

func (s *services) drainWebhooks() {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	s.app.Hooks.Drain(ctx)
}

// equip gives a pipeline what it takes to download and decode.
func (s *services) equip(p *ingest.Pipeline) (err error) {
	if p.Media, err = media.New(media.Config{FFmpeg: s.cfg.FFmpeg, FFprobe: s.cfg.FFprobe}); err != nil {
		return err
	}
	p.Scan = clamd.New(s.cfg.Clamd).ScanFile
	p.Downloader, err = download.New(download.Config{Dir: s.cfg.Scratch("downloads"), Media: p.Media, MinFreeBytes: s.cfg.MinFree})
	return err
}

// every does a chore now and then at each interval, until Close.
func (s *services) every(ctx context.Context, interval time.Duration, what string, chore func(context.Context) error) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		for {
			if err := chore(ctx); err != nil && ctx.Err() == nil {
				s.log.Warn("could not "+what, "error", err)
			}
			if httpx.Sleep(ctx, interval) != nil {
				return
			}
		}
	})
	s.stops = append(s.stops, running.Wait, cancel)
}
