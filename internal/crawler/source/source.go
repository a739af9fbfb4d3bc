// Package source runs whatever yields a run's items: a script, a recipe, yt-dlp,
// a list or some folders. Each is a [Source], and all feed the same queue.
package source

import (
	"context"
	"slices"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/crawler/identity"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/model"
)

// sources has every kind. The first that recognizes a user's file gets it, so
// scripts, which take any file, come last.
var sources = []Source{
	listSource{},
	folderSource{},
	ytdlpSource{},
	recipeSource{},
	scriptSource{},
}

// A Source is one kind of thing that yields items.
type Source interface {
	Kind() model.CrawlerKind
	// Play gives one round's items to sink. It may be called again for the same
	// round, on any worker. What the source or its site does wrong goes in the
	// outcome; an error has the round played again.
	//
	// The runner masks secrets, drops what is seen or filtered, and holds Play back
	// while the queue is full.
	Play(ctx context.Context, r *Runner, j job, sink protocol.Sink) (protocol.Outcome, error)
}

// A Crawler is a [Source] that users write and register. Its requests can be
// archived, and the files that it makes are copied into a store.
type Crawler interface {
	Source
	// Recognizes reports whether a file is meant to be of this kind. fileName may be empty.
	Recognizes(fileName string, text []byte) bool
	// Inspect reads such a file without running it. Every error is a mistake in the text.
	Inspect(fileName string, text []byte) (Definition, error)
	// Fit checks settings and a config against a definition, and sets what follows from both.
	Fit(d Definition, settings *crawler.Settings, secrets crawler.Secrets) error
	// Check makes a dry run.
	Check(ctx context.Context, c Checker, t trial) (model.CheckReport, error)
	// Replay plays a round against t.Past, whose archive t.HTTP answers from.
	Replay(ctx context.Context, c Checker, t trial, namer *identity.Namer, sink protocol.Sink) (protocol.Outcome, error)
}

// A LateCrawler is a [Crawler] whose Play may be [Runner.playLate]. A retry then
// runs the crawler again, for the failed items alone.
type LateCrawler interface {
	Crawler
	ResolvesLate(d Definition) bool
}

// lookUp returns the source of a kind, as a [Source] or a [Crawler].
func lookUp[S Source](kind model.CrawlerKind) (S, error) {
	var found S
	ok := false
	if i := slices.IndexFunc(sources, func(s Source) bool { return s.Kind() == kind }); i >= 0 {
		found, ok = sources[i].(S)
	}
	if !ok {
		return found, fault.New(fault.Unsupported, "this version of reelin has no crawler of the kind %q", kind)
	}
	return found, nil
}
