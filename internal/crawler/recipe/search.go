package recipe

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/reelin-dev/reelin/internal/crawler/finder"
	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/spider"
)

const robotsAdvice = `with the owner's consent, a recipe can say "robots: false" under politeness`

// findVideos searches a page for videos, and follows its leads.
func (c *Crawl) findVideos(ctx context.Context, p *spider.Page) error {
	var lead finder.Lead
	if stored := p.Meta[metaLead]; stored != "" {
		_ = json.Unmarshal([]byte(stored), &lead) // followLead wrote it
	} else if purposeOf(&p.Request) == spider.HopEmbed {
		return nil // It was fetched for an archive or for a rule.
	}
	found, err := finder.Find(p, lead)
	if err != nil {
		c.env.Warn(fmt.Errorf("%s: %w", httpx.Redact(p.URL), err))
	}
	c.misses.note(p, found)
	if c.recipe.Scope.Listing {
		found = c.keepToListing(p, found)
	}
	if c.declines(p, lead, found) {
		return nil
	}
	for _, next := range found.Leads {
		c.followLead(p, lead, next)
	}
	for _, v := range found.Videos {
		s := sighting{Video: v, values: map[string]any{}, page: p, lead: lead}
		if len(found.Videos) == 1 {
			maps.Copy(s.values, withoutHelpers(carriedBy(&p.Request)))
		}
		if s.Title == "" {
			s.Title = finder.TitleOf(s.Sources[0])
		}
		if err := yield(ctx, c, c.take, s); err != nil {
			return err
		}
	}
	if len(found.Videos) > 0 {
		c.turnPage(p)
	}
	return nil
}

// declines reports whether a page asks that its videos be left alone. noindex
// does not count on a page that the user named, nor on a player, which says it so
// that the page around it is listed in its place.
func (c *Crawl) declines(p *spider.Page, lead finder.Lead, found finder.Result) bool {
	if !p.NoIndex || !p.IsHTML() || purposeOf(&p.Request) == 0 || lead.IsEmbed() {
		return false
	}
	if len(found.Videos) > 0 || found.HasPlayer() {
		c.misses.noIndex.Add(1)
		c.env.Warn(fmt.Errorf("%s says noindex, so its video was left", httpx.Redact(p.URL)))
	}
	return true
}

// followLead queues next, a lead on p. The crawl came to p by from.
func (c *Crawl) followLead(p *spider.Page, from, next finder.Lead) {
	stored, _ := json.Marshal(next) // plain fields
	req := spider.Request{URL: next.URL, Meta: map[string]string{metaLead: string(stored)}}
	if !next.IsEmbed() {
		if !p.NoFollow {
			_ = p.Follow(req) // The finder gives only URLs.
		}
		return
	}
	// A player on another host is one step; what it frames in turn would be two.
	away := isPlayer(&p.Request) && from.Kind != finder.OEmbed && p.Host() != seedHost(&p.Request)
	if next.Kind != finder.Frame && !away {
		req.Meta[metaPlayer] = "yes"
	}
	if carried := p.Meta[metaCarried]; carried != "" && next.Page == p.URL {
		req.Meta[metaCarried] = carried
	}
	// A key of its own, or a plain link to the frame could have come first.
	req.Key = "frame " + next.URL
	_ = p.Embed(req)
}

func isPlayer(req *spider.Request) bool { return req.Meta[metaPlayer] != "" }

// misses gathers why a search may end without a video.
type misses struct {
	found atomic.Bool
	// noIndex counts the pages whose video was left for that.
	noIndex atomic.Int64
	// noFollow says that a start URL asked that its links be left.
	noFollow atomic.Bool
	// left is one of the videos that were not their page's own.
	left atomic.Pointer[finder.Left]
	// player is one of the players that a page frames.
	player atomic.Pointer[string]
}

func (m *misses) note(p *spider.Page, found finder.Result) {
	if p.NoFollow && purposeOf(&p.Request) == 0 {
		m.noFollow.Store(true)
	}
	if len(found.Left) > 0 {
		m.left.CompareAndSwap(nil, &found.Left[0])
	}
	if i := slices.IndexFunc(found.Leads, func(l finder.Lead) bool { return l.Kind == finder.Player }); i >= 0 {
		m.player.CompareAndSwap(nil, &found.Leads[i].URL)
	}
}

// whyNoVideo returns the likely reasons, if the search has found none.
func (c *Crawl) whyNoVideo() (lines []string) {
	m := &c.misses
	switch {
	case m.found.Load():
		return nil
	case m.noIndex.Load() > 0:
		return []string{"every page with a video says noindex; `reelin video add` takes the video of a page that you name, or, " + robotsAdvice}
	case m.noFollow.Load() && c.everyLink:
		return []string{"the start page has no video, and says nofollow, so its links were left; " + robotsAdvice}
	}
	if left := m.left.Load(); left != nil {
		lines = append(lines, fmt.Sprintf("%s was left, since it is %s; `reelin video add` takes such a link all the same", httpx.Redact(left.URL), left.Reason))
	}
	if player := m.player.Load(); player != nil {
		lines = append(lines, fmt.Sprintf("the frame %s gave no video file; if it is a video service's player, try its URL with yt-dlp installed", httpx.Redact(*player)))
	}
	if c.recipe.Scope.Listing {
		lines = append(lines, "the crawl kept to the start URL's listing; start at the site's front page to search all of it")
	}
	if c.browser == nil {
		lines = append(lines, `no page had a video; if JavaScript builds the pages, add --render to a URL, or "render: true" to a recipe`)
	}
	return lines
}
