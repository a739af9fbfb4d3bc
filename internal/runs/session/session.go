// Package session keeps what a run's steps share within one process: its plan,
// and one HTTP client, so that they reuse connections and cookies.
package session

import (
	"context"
	"sync"
	"time"

	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/runs"
	"github.com/reelin-dev/reelin/internal/secret"
)

// idleLimit is how long an unused session is kept. Dropping one is harmless:
// the next step makes another, and steps that hold it carry on.
const idleLimit = 15 * time.Minute

// Session is one run, as this process sees it.
type Session struct {
	runs.Plan
	HTTP *httpx.Client
	// Mask hides the plan's secrets.
	Mask *secret.Mask

	used time.Time
}

// Cache is safe for concurrent use.
type Cache struct {
	ledger *runs.Ledger
	hosts  *httpx.Hosts

	mu   sync.Mutex
	runs map[string]*Session
}

// NewCache returns a cache whose clients share the limits in hosts.
func NewCache(runs *runs.Ledger, hosts *httpx.Hosts) *Cache {
	return &Cache{ledger: runs, hosts: hosts, runs: map[string]*Session{}}
}

// Get returns a run's session.
func (c *Cache) Get(ctx context.Context, runID string) (*Session, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := c.runs[runID]
	if s == nil {
		plan, err := c.ledger.Plan(ctx, runID)
		if err != nil {
			return nil, err
		}
		client, err := httpx.New(plan.Settings.HTTP(plan.Secrets, c.hosts))
		if err != nil {
			return nil, err
		}
		s = &Session{Plan: plan, HTTP: client, Mask: plan.Secrets.Mask()}
		c.runs[runID] = s
	}
	s.used = time.Now()
	return s, nil
}

// Sweep drops the sessions that have been idle for long.
func (c *Cache) Sweep() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for id, s := range c.runs {
		if time.Since(s.used) > idleLimit {
			s.HTTP.Close()
			delete(c.runs, id)
		}
	}
}
