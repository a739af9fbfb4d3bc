package recipe

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/reelin-dev/reelin/internal/crawler/finder"
	"github.com/reelin-dev/reelin/internal/crawler/identity"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/spider"
)

// Names remembers which source id a URL has stood for.
type Names interface {
	// Name returns the id of the first of asks that has one, or else proposed.
	// That id is then given to each of answers that has none.
	Name(ctx context.Context, asks, answers []string, proposed string) (string, error)
}

type localNames map[string]string

func (names localNames) Name(_ context.Context, asks, answers []string, proposed string) (string, error) {
	for _, key := range slices.Backward(asks) {
		proposed = cmp.Or(names[key], proposed)
	}
	for _, key := range answers {
		names[key] = cmp.Or(names[key], proposed)
	}
	return proposed, nil
}

// identify returns a sighting's source id, and whether that is for certain. A
// guess has yet to go through [Crawl.name].
func (c *Crawl) identify(ctx context.Context, s sighting) (id string, certain bool, err error) {
	if s.GUID != "" {
		if id, err = c.env.Names.Name(ctx, s.guidNames(), nil, ""); id != "" || err != nil {
			return id, true, err
		}
	}
	id, err = c.guessID(ctx, s)
	return id, Text(s.values["source_id"]) != "", err
}

// minUniqueGUIDBytes is the length of a guid that two feeds do not have by chance.
const minUniqueGUIDBytes = 24

// guidNames returns what a sighting's guid is remembered as. A guid such as "7"
// holds only within its feed.
func (s sighting) guidNames() []string {
	if len(s.GUID) >= minUniqueGUIDBytes || strings.Contains(s.GUID, "://") {
		return []string{"guid " + s.GUID}
	}
	return []string{"guid " + finder.PageKey(s.page.URL) + " " + s.GUID}
}

// noteGUID records the id that a sighting's guid stands for from now on.
func (c *Crawl) noteGUID(ctx context.Context, s sighting, id string) error {
	if s.GUID == "" {
		return nil
	}
	_, err := c.env.Names.Name(ctx, nil, s.guidNames(), id)
	return err
}

// proposeID returns the id for a video that has no name yet: its guid, or else one
// made of its page or its link. One of those that is on the seen list goes first,
// since the list may have been made when less was known of the video.
func (c *Crawl) proposeID(ctx context.Context, s sighting) (string, error) {
	var ids []string
	if s.GUID != "" {
		ids = append(ids, protocol.SourceID(s.GUID))
	}
	if s.Page != "" {
		ids = append(ids, finder.SourceID(finder.PageKey(s.Page)))
	}
	ids = append(ids, finder.SourceID(finder.MediaKey(s.Sources[0])))
	if len(ids) == 1 || c.env.Seen == nil {
		return ids[0], nil
	}
	for _, id := range ids {
		if seen, err := c.env.Seen(ctx, id); seen || err != nil {
			return id, err
		}
	}
	return ids[0], nil
}

// name replaces a find's guessed id by one that no other video has.
func (c *Crawl) name(ctx context.Context, find FoundVideo) (FoundVideo, error) {
	candidate := identity.Candidate{Guess: find.Item.SourceID, Title: find.Item.Title, URLs: []string{find.Item.MediaURL}, OwnPage: find.OwnPage}
	for _, spare := range find.Spares {
		candidate.URLs = append(candidate.URLs, spare.MediaURL)
	}
	// The namer may keep this until the round ends, so it lets go of the page's content.
	kept := find
	kept.Page = &spider.Page{Result: spider.Result{Request: find.Page.Request}}
	id, err := c.env.Namer.Name(ctx, candidate, func(ctx context.Context, id string) error { return c.env.Item(ctx, kept.withID(id)) })
	return find.withID(id), err
}

func (f FoundVideo) withID(id string) FoundVideo {
	f.Item.SourceID = id
	f.Spares = slices.Clone(f.Spares)
	for i := range f.Spares {
		f.Spares[i].SourceID = id
	}
	return f
}

// guessID returns the source id that a rule gave a sighting, or else a guess.
func (c *Crawl) guessID(ctx context.Context, s sighting) (string, error) {
	id := Text(s.values["source_id"])
	if id != "" && !c.recipe.Videos {
		return id, nil
	}
	// Two sightings get one guess if they have one page, or if the best source
	// of either is among the other's. A shared fallback is not enough.
	var asks, answers []string
	best := finder.MediaKey(s.Sources[0])
	if s.Page != "" {
		page := finder.PageKey(s.Page)
		asks, answers = []string{"page " + page}, []string{"page " + page}
	}
	asks, answers = append(asks, "any "+best), append(answers, "any "+best, "best "+best)
	for _, link := range s.Sources[1:] {
		asks, answers = append(asks, "best "+finder.MediaKey(link)), append(answers, "any "+finder.MediaKey(link))
	}
	if s.isFile() {
		asks = append(asks, "page "+finder.PageKey(s.page.Via)) // a page's link to download its video
	}
	if id != "" {
		return c.env.Names.Name(ctx, nil, answers, id)
	}
	proposed, err := c.proposeID(ctx, s)
	if err != nil {
		return "", err
	}
	return c.env.Names.Name(ctx, asks, answers, proposed)
}
