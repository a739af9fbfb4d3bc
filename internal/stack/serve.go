package stack

import (
	"context"
	"crypto/rand"
	"log/slog"
	"net"

	"github.com/reelin-dev/reelin/internal/config"
)

// RunServer runs everything, with the API and the pages on cfg.Listen, until
// ctx ends. It calls ready once they answer.
func RunServer(ctx context.Context, cfg config.Config, log *slog.Logger, ready func(url, token string)) error {
	public, url, err := listen(cfg)
	if err != nil {
		if h, ok := folder(cfg.Data).holder(); ok && h.Resident && h.alive() {
			return h.inTheWay(folder(cfg.Data))
		}
		return err
	}
	defer public.Close()
	n := &node{cfg: cfg, log: log, env: environment{Level: Serve, BaseURL: url}}
	return n.reside(ctx, public, func() { ready(url, n.env.Token) })
}

// RunWorker runs a worker until ctx ends. With an external database and
// Temporal it takes no lock and serves nothing, so any number can run.
func RunWorker(ctx context.Context, cfg config.Config, log *slog.Logger) error {
	n := &node{cfg: cfg, log: log, env: environment{Level: Work}}
	ready := func() { log.Info("the worker is running", "queues", cfg.Queues) }
	if cfg.DatabaseURL == "" || cfg.Temporal.Address == "" {
		return n.reside(ctx, nil, ready)
	}
	n.env.Token, n.env.ReadToken = rand.Text(), rand.Text() // for an API that nobody can reach
	defer n.close()
	if err := n.start(ctx); err != nil {
		return err
	}
	ready()
	<-ctx.Done()
	return nil
}

// reside holds the data folder until ctx ends.
func (n *node) reside(ctx context.Context, public net.Listener, ready func()) error {
	if err := preflight(ctx, n.cfg, n.env.Level); err != nil {
		return err
	}
	lock, _, err := acquire(ctx, n.cfg, n.log, never)
	if err != nil {
		return err
	}
	if _, err := n.hold(ctx, lock, true, public); err != nil {
		return err
	}
	defer n.close()
	ready()
	<-ctx.Done()
	return nil
}
