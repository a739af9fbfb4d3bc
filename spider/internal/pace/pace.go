// Package pace spaces out the requests to one host.
package pace

import (
	"context"
	"sync"
	"time"

	"github.com/reelin-dev/reelin/internal/httpx"
)

// The extra gap on a host that is blocking doubles from the first to the last.
const (
	firstPenalty = 250 * time.Millisecond
	lastPenalty  = 30 * time.Second
)

// A Clock hands out turns. The zero value never makes anyone wait.
type Clock struct {
	mu      sync.Mutex
	delay   time.Duration
	penalty time.Duration
	last    time.Time // the latest turn
	paused  time.Time
	closed  time.Time // until; too long to wait for
}

// SetDelay sets the least time between two turns.
func (c *Clock) SetDelay(d time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.delay = d
}

// Next returns when the next turn is due, and the gap between turns.
func (c *Clock) Next() (due time.Time, gap time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.due(), c.delay + c.penalty
}

func (c *Clock) due() time.Time {
	if due := c.last.Add(c.delay + c.penalty); due.After(c.paused) {
		return due
	}
	return c.paused
}

// Wait takes the next turn, or fails with [httpx.ErrPaused] while the host is closed.
func (c *Clock) Wait(ctx context.Context) error {
	for {
		c.mu.Lock()
		now := time.Now()
		wait, closed := c.due().Sub(now), now.Before(c.closed)
		if wait <= 0 && !closed {
			c.last = now
		}
		c.mu.Unlock()
		if closed {
			return httpx.ErrPaused
		}
		if wait <= 0 {
			return ctx.Err()
		}
		if err := httpx.Sleep(ctx, wait); err != nil {
			return err
		}
	}
}

// Throttle gives no turn for the length of pause and widens the gap. The
// refusals of requests that were in flight together count as one. A pause
// of more than [httpx.MaxWait] is not sat out, but closes the host.
func (c *Clock) Throttle(pause time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	if pause > httpx.MaxWait {
		c.closed = now.Add(pause)
		return
	}
	if !now.Before(c.paused) {
		c.penalty = min(max(2*c.penalty, firstPenalty), lastPenalty)
	}
	if until := now.Add(pause); until.After(c.paused) {
		c.paused = until
	}
}

// Ease narrows the gap again after a request that was not refused.
func (c *Clock) Ease() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.penalty = c.penalty * 3 / 4; c.penalty < firstPenalty/16 {
		c.penalty = 0
	}
}
