package source

import (
	"context"
	"errors"

	"github.com/reelin-dev/reelin/internal/crawler/finder"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
)

// A script is going in circles once it has printed minRepeats items in a row
// that it printed before, each of them minLaps times on average. One that goes
// through overlapping listings repeats many items, but only once or twice.
const (
	minRepeats = 100
	minLaps    = 5
)

var errLooping = errors.New("the script printed the same items again and again, and was stopped; have it end after its last page")

// A loopGuard ends the round of a script that repeats its last page.
type loopGuard struct {
	protocol.Sink
	// printed has, for each item, how many different ones had come when it was last repeated.
	printed map[string]int
	// repeats counts the items since the last new one, and different the distinct ones among them.
	repeats, different int
}

func newLoopGuard(next protocol.Sink) *loopGuard {
	return &loopGuard{Sink: next, printed: map[string]int{}}
}

func (g *loopGuard) Item(ctx context.Context, item protocol.Item) error {
	if g.loops(item) {
		return errLooping
	}
	return g.Sink.Item(ctx, item)
}

func (g *loopGuard) Invalid(ctx context.Context, item protocol.Item, problem error) error {
	if g.loops(item) {
		return errLooping
	}
	return g.Sink.Invalid(ctx, item, problem)
}

func (g *loopGuard) loops(item protocol.Item) bool {
	key := item.SourceID
	if item.GuessedID {
		key += "\x00" + item.Title + "\x00" + finder.UnsignedKey(item.MediaURL) + "\x00" + item.MediaLocalFile
	}
	last, repeat := g.printed[key]
	if !repeat {
		g.printed[key] = 0
		g.repeats, g.different = 0, 0
		return false
	}
	g.repeats++
	if last != len(g.printed) {
		g.printed[key] = len(g.printed)
		g.different++
	}
	return g.repeats >= max(minRepeats, minLaps*g.different)
}
