package spider

import (
	"context"
	"fmt"
	"math"
	"sync/atomic"
	"time"
)

// usage is what a crawl or a host has spent of its quota. Only the scheduler
// touches urls and since.
type usage struct {
	urls  int
	since time.Time
	bytes atomic.Int64
}

func (u *usage) begin(now time.Time) {
	if u.urls++; u.since.IsZero() {
		u.since = now
	}
}

// countEarlier charges the quotas with what earlier calls of Run have fetched.
func (c *crawl) countEarlier(ctx context.Context) error {
	if !c.cfg.QuotasSpanRuns || c.cfg.Quota == (Quota{}) && c.cfg.HostQuota == (Quota{}) {
		return nil
	}
	for r, err := range c.cfg.Queue.All(ctx) {
		if err != nil {
			return err
		}
		if r.Attempts == 0 {
			continue
		}
		for _, u := range []*usage{&c.spent, &c.host(r.Host()).spent} {
			u.begin(r.Started)
			u.bytes.Add(r.WireSize)
		}
	}
	return nil
}

func (u *usage) timeLeft(q Quota, now time.Time) time.Duration {
	if q.Time == 0 || u.since.IsZero() {
		return math.MaxInt64
	}
	return q.Time - now.Sub(u.since)
}

// check returns which part of whose quota is used up, or nil.
func (u *usage) check(q Quota, whose string, now time.Time) error {
	switch {
	case q.URLs > 0 && u.urls >= q.URLs:
		return fmt.Errorf("the %s's quota of %d URLs is used up", whose, q.URLs)
	case q.Bytes > 0 && u.bytes.Load() >= q.Bytes:
		return fmt.Errorf("the %s's quota of %d bytes is used up", whose, q.Bytes)
	case u.timeLeft(q, now) <= 0:
		return fmt.Errorf("the %s's quota of %s is used up", whose, q.Time)
	}
	return nil
}
