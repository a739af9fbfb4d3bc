package download

import (
	"context"
	"sync"
	"time"

	"github.com/reelin-dev/reelin/internal/fault"
)

// turnDelay is how long a download that found no turn stays away.
const turnDelay = 3 * time.Second

// turns admits no more downloads from one host than it allows connections. The
// others would only queue for those, in slots that other hosts' downloads could use.
type turns struct {
	mu      sync.Mutex
	running map[string]int
	// freed is closed, and replaced, when a download ends.
	freed chan struct{}
}

func newTurns() *turns { return &turns{running: map[string]int{}, freed: make(chan struct{})} }

// take waits a moment for a turn at the host, and otherwise returns a wait.
func (t *turns) take(ctx context.Context, host string, limit int) (giveBack func(), err error) {
	impatient := time.After(shortPause)
	for {
		taken, freed := t.tryToTake(host, limit)
		if taken {
			return func() { t.giveBack(host) }, nil
		}
		select {
		case <-freed:
		case <-impatient:
			return nil, &fault.Wait{Cause: "waiting for a free connection to " + host, For: turnDelay, ForTurn: true}
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (t *turns) tryToTake(host string, limit int) (taken bool, freed <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.running[host] >= limit {
		return false, t.freed
	}
	t.running[host]++
	return true, nil
}

func (t *turns) giveBack(host string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.running[host]--
	if t.running[host] == 0 {
		delete(t.running, host)
	}
	close(t.freed)
	t.freed = make(chan struct{})
}
