package identity

import (
	"context"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/storage/backend"
)

// Sink returns a sink that names the items whose id is a guess, and passes all
// items on to next.
func (n *Namer) Sink(next protocol.Sink) protocol.Sink { return sink{next, n} }

type sink struct {
	protocol.Sink
	namer *Namer
}

func (s sink) Item(ctx context.Context, item protocol.Item) error {
	return s.name(ctx, item, s.Sink.Item)
}

func (s sink) Invalid(ctx context.Context, item protocol.Item, problem error) error {
	return s.name(ctx, item, func(ctx context.Context, item protocol.Item) error { return s.Sink.Invalid(ctx, item, problem) })
}

func (s sink) name(ctx context.Context, item protocol.Item, next func(context.Context, protocol.Item) error) error {
	if !item.GuessedID {
		return next(ctx, item)
	}
	pass := func(ctx context.Context, id string) error {
		named := item
		named.SourceID = id
		named.GuessedID = false
		return next(ctx, named)
	}
	id, err := s.namer.Name(ctx, Candidate{Guess: item.SourceID, Title: item.Title, URLs: []string{location(item)}}, pass)
	if err != nil {
		return err
	}
	return pass(ctx, id)
}

// location returns what tells an item's video from another.
func location(item protocol.Item) string {
	if item.MediaLocalFile == "" {
		return item.MediaURL
	}
	sha256, _, err := backend.HashFile(item.MediaLocalFile)
	if err != nil {
		return "file://" + item.MediaLocalFile // The next step reports it.
	}
	return "file://" + sha256
}
