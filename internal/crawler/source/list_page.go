package source

import (
	"context"
	"errors"
	"fmt"

	"github.com/reelin-dev/reelin/internal/crawler/identity"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/crawler/recipe"
	"github.com/reelin-dev/reelin/internal/download"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/httpx"
)

// searchPage gives sink the videos that a crawl would find at an item's link, if
// that leads to a page or a feed, and counts them.
func searchPage(ctx context.Context, j job, item protocol.Item, namer *identity.Namer, sink protocol.Sink) (found int, err error) {
	_, err = download.Peek(ctx, j.HTTP, item.MediaURL, item.MediaHeader())
	if !fault.Is(err, fault.NotAVideo) && !fault.Is(err, fault.Unsupported) {
		return 0, nil
	}
	text, err := recipe.ForOnePage(item.MediaURL)
	if err != nil {
		return 0, fmt.Errorf("write the recipe for %s: %w", httpx.Redact(item.MediaURL), err)
	}
	round, err := newRecipeRound(text, j.Settings, j.Secrets, sink)
	if err != nil {
		return 0, fmt.Errorf("read the recipe for %s: %w", httpx.Redact(item.MediaURL), err)
	}
	round.env.HTTP, round.env.Namer = j.HTTP, namer
	outcome, err := round.play(ctx, func(crawl *recipe.Crawl) error { return crawl.Run(ctx) })
	if outcome.Ending == protocol.Failed {
		round.warn(errors.New(outcome.Error))
	}
	return outcome.Emitted, err
}
