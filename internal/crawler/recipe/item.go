package recipe

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/reelin-dev/reelin/internal/crawler/finder"
	"github.com/reelin-dev/reelin/internal/crawler/identity"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/spider"
)

// A FoundVideo is a video that a crawl came across. One video may be found many
// times, and always has the same source id.
type FoundVideo struct {
	Item protocol.Item
	// Problem, if set, says which required field is wrong.
	Problem error
	// Spares are the item with other links to its video, the best first.
	Spares []protocol.Item
	// Page is where it was found. OwnPage says that the page has this video
	// alone, and is no listing.
	Page    *spider.Page
	OwnPage bool
}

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

// A sighting is a find that may yet lack its source id.
type sighting struct {
	finder.Video
	values map[string]any // the item's fields, as far as rules gave them
	page   *spider.Page
}

func (c *Crawl) yieldItem(ctx context.Context, r *rule, p *spider.Page, values map[string]any) error {
	s := sighting{values: withoutHelpers(values), page: p}
	s.Sources = []string{Text(values["media_url"])}
	if r.Each.chain == nil && p.URL != p.Seed && len(p.Body) == 0 && !finder.IsListing(p.URL) {
		s.Page = p.URL
	}
	if _, given := values["title"]; !given {
		s.Title = finder.TitleOf(s.Sources[0])
	}
	// One match is read as a script's would be, and may hold several tags.
	if tags, _ := values["tags"].([]any); len(tags) == 1 {
		values["tags"] = tags[0]
	}
	return yield(ctx, c, c.take, s)
}

func (c *Crawl) findVideos(ctx context.Context, p *spider.Page) error {
	videos, leads, err := finder.Find(p)
	if err != nil {
		c.env.Warn(fmt.Errorf("%s: %w", httpx.Redact(p.URL), err))
	}
	var known finder.Video
	_ = json.Unmarshal([]byte(p.Meta[metaLead]), &known) // Most pages have none.
	switch {
	case len(videos) == 1 && known.Sources == nil:
		videos[0] = known.Or(videos[0]) // The page around a player knows best.
	case len(videos) == 0 && len(leads) == 0 && known.Sources != nil:
		videos = append(videos, known) // The preview was all that there is.
	}
	for _, lead := range leads {
		text, _ := json.Marshal(lead.Known) // plain fields
		_ = p.Follow(spider.Request{URL: lead.URL, Meta: map[string]string{metaLead: string(text)}})
	}
	for _, v := range videos {
		s := sighting{Video: v, values: map[string]any{}, page: p}
		if len(videos) == 1 {
			maps.Copy(s.values, withoutHelpers(carriedBy(&p.Request)))
		}
		s.Title = cmp.Or(s.Title, finder.TitleOf(s.Sources[0]))
		if err := yield(ctx, c, c.take, s); err != nil {
			return err
		}
	}
	if len(videos) > 0 {
		c.turnPage(p)
	}
	return nil
}

// take names a sighting and hands it over.
func (c *Crawl) take(ctx context.Context, s sighting) error {
	c.sighted.Store(true)
	given := Text(s.values["source_id"]) != ""
	id, err := c.guessID(ctx, s)
	if err != nil || c.env.Item == nil {
		return err
	}
	detail := s.Page
	if detail == "" && s.isFile() {
		detail = s.page.Via
	} else if detail == "" && s.page.IsHTML() {
		detail = s.page.URL
	}
	for name, value := range map[string]any{
		"source_id": id, "title": s.Title, "media_url": s.Sources[0], "thumbnail_url": s.Thumbnail, "detail_url": detail,
		"author": s.Author, "tags": s.Tags, "duration_seconds": s.Duration, "description": s.Description, "published_at": s.Published,
	} {
		if isEmpty(s.values[name]) {
			s.values[name] = value
		}
	}
	item, warnings, problem := protocol.ParseItem([]byte(Text(s.values)))
	for _, warning := range warnings {
		c.env.Warn(fmt.Errorf("%s: %s", httpx.Redact(s.page.URL), warning))
	}
	referer := cmp.Or(item.DetailURL, s.page.URL)
	item.Headers = c.headersFor(item.MediaURL, referer, s.page)
	if item.ThumbnailURL != "" {
		item.ThumbnailHeaders = c.headersFor(item.ThumbnailURL, referer, s.page)
	}
	find := FoundVideo{Item: item, Problem: problem, Page: s.page, OwnPage: s.Page == s.page.URL}
	for _, link := range s.Sources[1:] {
		item.MediaURL, item.Headers = link, c.headersFor(link, referer, s.page)
		find.Spares = append(find.Spares, item)
	}
	if !given {
		if find, err = c.name(ctx, find); err != nil {
			return err
		}
	}
	return c.env.Item(ctx, find)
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
	proposed := finder.SourceID(best)
	if s.Page != "" {
		page := finder.PageKey(s.Page)
		asks, answers, proposed = []string{"page " + page}, []string{"page " + page}, finder.SourceID(page)
	}
	asks, answers = append(asks, "any "+best), append(answers, "any "+best, "best "+best)
	for _, link := range s.Sources[1:] {
		asks, answers = append(asks, "best "+finder.MediaKey(link)), append(answers, "any "+finder.MediaKey(link))
	}
	if s.isFile() {
		asks = append(asks, "page "+finder.PageKey(s.page.Via)) // a page's link to download its video
	}
	if id != "" {
		asks, proposed = nil, id
	}
	return c.env.Names.Name(ctx, asks, answers, proposed)
}

// isFile reports whether what was fetched is the video itself.
func (s sighting) isFile() bool { return s.Sources[0] == s.page.URL }

// headersFor returns the headers by which the site knows this crawl, as far as
// link's host may have them.
func (c *Crawl) headersFor(link, referer string, p *spider.Page) map[string]string {
	u, err := url.Parse(link)
	if err != nil {
		return nil
	}
	req := &http.Request{Header: http.Header{"Referer": {referer}}}
	if agents := slices.Concat(c.recipe.Requests.UserAgent...); len(agents) > 0 {
		req.Header.Set("User-Agent", agents[0])
	}
	maps.Copy(req.Header, http.Header(c.recipe.Requests.Headers).Clone())
	if login, trusted := c.logins.Load(u.Host); !trusted {
		req.Header.Del("Authorization")
		req.Header.Del("Cookie")
	} else if login != "" {
		req.Header.Set("Authorization", login.(string))
	}
	for _, cookie := range c.env.HTTP.Jar().Cookies(u) {
		req.AddCookie(cookie)
	}
	if i := slices.IndexFunc(p.Media, func(r spider.Request) bool { return r.URL == link }); i >= 0 {
		maps.Copy(req.Header, p.Media[i].Header)
	}
	c.hidePrivate(req.Header, u)
	headers := map[string]string{}
	for name, values := range req.Header {
		headers[name] = strings.Join(values, ", ")
	}
	return headers
}
