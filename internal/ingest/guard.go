package ingest

import (
	"errors"
	"runtime/debug"
	"sync"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/media"
)

// maxKills is how often ffmpeg may be killed on one file before the file is
// blamed, as it should be if it exhausts the machine's memory.
const maxKills = 3

// guard turns the errors that no retry will fix into faults, so that they cost
// one item and do not hold up its run for ever.
type guard struct {
	mu    sync.Mutex
	kills map[string]int
}

// run calls fn, which works on the file that subject stands for.
func (g *guard) run(subject string, fn func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fault.New(fault.InternalError, "reelin has a bug: %v\n%s", cause, debug.Stack())
		}
	}()
	switch err = fn(); {
	case db.BadData(err):
		return fault.New(fault.InternalError, "the database refused the item: %w", err)
	case errors.Is(err, media.ErrKilled) && g.killed(subject) >= maxKills:
		return fault.New(fault.MediaError, "%w, %d times; the file may need more memory than the machine has", err, maxKills)
	}
	return err
}

func (g *guard) killed(subject string) int {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.kills == nil {
		g.kills = map[string]int{}
	}
	g.kills[subject]++
	return g.kills[subject]
}
