package recipe

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/reelin-dev/reelin/internal/crawler/finder"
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
	// Home is the page that need not be fetched again once the video is seen: its
	// own, or the one around its player. It may be empty.
	Home string
	// ChapterTrack is the URL of a WebVTT file that has the item's chapters.
	ChapterTrack string
}

// A sighting is a find that may yet lack its source id.
type sighting struct {
	finder.Video
	values map[string]any // the item's fields, as far as rules gave them
	page   *spider.Page
	// lead is what brought the crawl to the page, if anything.
	lead finder.Lead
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

// take names a sighting and hands it over.
func (c *Crawl) take(ctx context.Context, s sighting) error {
	c.misses.found.Store(true)
	id, certain, err := c.identify(ctx, s)
	if err != nil || c.env.Item == nil {
		return err
	}
	detail := s.Page
	switch {
	case detail != "":
	case s.isFile():
		detail = s.page.Via
	case s.lead.IsEmbed():
		detail = s.lead.From
	case s.page.IsHTML():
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
	if s.Subtitles != nil {
		s.values["subtitles"] = s.Subtitles
	}
	if s.Chapters != nil {
		s.values["chapters"] = s.Chapters
	}
	item, warnings, problem := protocol.ParseItem([]byte(Text(s.values)))
	for _, warning := range warnings {
		c.env.Warn(fmt.Errorf("%s: %s", httpx.Redact(s.page.URL), warning))
	}
	referer := cmp.Or(item.DetailURL, s.page.URL)
	if s.lead.IsEmbed() && s.page.IsHTML() {
		referer = s.page.URL // It is the player that asks for the file.
	}
	referer, _, _ = strings.Cut(referer, "#")
	item.Headers = c.headersFor(item.MediaURL, referer, s.page)
	if item.ThumbnailURL != "" {
		item.ThumbnailHeaders = c.headersFor(item.ThumbnailURL, referer, s.page)
	}
	for i, track := range item.Subtitles {
		if strings.HasPrefix(track.URL, "http") {
			item.Subtitles[i].Headers = c.headersFor(track.URL, referer, s.page)
		}
	}
	find := FoundVideo{Item: item, Problem: problem, Page: s.page, OwnPage: s.Page == s.page.URL, ChapterTrack: s.ChapterTrack}
	if find.OwnPage || s.Page == s.lead.From && s.lead.IsEmbed() {
		find.Home = s.Page
	}
	for _, link := range s.Sources[1:] {
		item.MediaURL, item.Headers = link, c.headersFor(link, referer, s.page)
		find.Spares = append(find.Spares, item)
	}
	if !certain {
		if find, err = c.name(ctx, find); err != nil {
			return err
		}
		if err := c.noteGUID(ctx, s, find.Item.SourceID); err != nil {
			return err
		}
	}
	return c.env.Item(ctx, find)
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
