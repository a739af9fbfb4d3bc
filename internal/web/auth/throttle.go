package auth

import (
	"context"
	"maps"
	"sync"
	"time"
)

const (
	// An address gets freeGuesses wrong tokens at once, then one each guessCost.
	freeGuesses = 10
	guessCost   = 500 * time.Millisecond
	// maxWait is the longest that a request queues for its turn.
	maxWait = 3 * time.Second
	// pruneAbove is how many addresses are remembered before the paid-up ones go.
	pruneAbove = 10_000
)

// throttle slows the guessing of tokens. Past its free guesses an address waits
// its turn for every check, since a quick yes would give a right guess away. It
// is not shut out, because behind a proxy all clients share one address.
type throttle struct {
	mu sync.Mutex
	// debts holds the time by which each address has paid for its wrong guesses.
	debts map[string]time.Time
}

// try calls check when it is the client's turn, and reports whether it did.
func (t *throttle) try(ctx context.Context, client string, check func() bool) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	wait := time.Until(t.debts[client].Add(-freeGuesses * guessCost))
	if wait <= 0 {
		if !check() {
			t.charge(client, guessCost)
		}
		return true
	}
	if wait > maxWait {
		return false
	}
	t.charge(client, guessCost)
	t.mu.Unlock()
	select {
	case <-time.After(wait):
	case <-ctx.Done():
	}
	t.mu.Lock()
	if ctx.Err() != nil {
		return false
	}
	if check() {
		t.charge(client, -guessCost)
	}
	return true
}

func (t *throttle) charge(client string, cost time.Duration) {
	now := time.Now()
	if t.debts == nil {
		t.debts = map[string]time.Time{}
	} else if len(t.debts) > pruneAbove {
		maps.DeleteFunc(t.debts, func(_ string, paid time.Time) bool { return paid.Before(now) })
	}
	if t.debts[client].Before(now) {
		t.debts[client] = now
	}
	t.debts[client] = t.debts[client].Add(cost)
}
