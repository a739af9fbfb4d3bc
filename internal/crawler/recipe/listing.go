package recipe

import (
	"slices"

	"github.com/reelin-dev/reelin/internal/crawler/finder"
	"github.com/reelin-dev/reelin/spider"
)

// A listing is a page as scope.listing sees it.
//
// The start URL, its further pages and whatever lies below it are inside, and are
// crawled freely. The pages outside that they list are entries: those are searched
// for videos, but lead nowhere, since they also link to the rest of the site.
type listing struct {
	page        *spider.Page
	start, here finder.Address
}

func listingOf(p *spider.Page) listing {
	return listing{p, finder.AddressOf(p.Seed), finder.AddressOf(p.URL)}
}

// isFront reports whether the page is the start URL or one of its further pages.
func (l listing) isFront() bool {
	return purposeOf(&l.page.Request) == 0 || l.page.Meta[metaMore] != "" || l.start.Equal(l.here)
}

func (l listing) isInside() bool { return l.isFront() || l.start.Holds(l.here) }

func (l listing) isSitemap() bool { return purposeOf(&l.page.Request) == spider.HopInferred }

// mayBeEntry reports whether a link out of the listing could be to a video's page.
func (l listing) mayBeEntry(link string) bool {
	to := finder.AddressOf(link)
	otherListing := to.IsCollection() || finder.IsListing(link) || to.Holds(l.start) && !l.start.Holds(to)
	return !otherListing && !to.IsAboutSite()
}

// keep returns those of the page's links that the engine is to follow. An HTML
// page's entries are not among them: see [Crawl.keepToListing].
func (l listing) keep(links []spider.Link) []spider.Link {
	isFeed := l.isInside() && !l.page.IsHTML() && !l.isSitemap()
	return slices.DeleteFunc(links, func(link spider.Link) bool {
		switch link.Hop {
		case spider.HopEmbed, spider.HopRedirect, spider.HopInferred:
			return false
		}
		wanted := l.start.Holds(finder.AddressOf(link.URL)) || isFeed && l.mayBeEntry(link.URL)
		return !wanted
	})
}

// keepToListing follows a page's entries, and returns what of found belongs to the listing.
func (c *Crawl) keepToListing(p *spider.Page, found finder.Result) finder.Result {
	l := listingOf(p)
	switch {
	case purposeOf(&p.Request) == spider.HopEmbed:
	case l.isSitemap():
		found.Videos = slices.DeleteFunc(found.Videos, func(v finder.Video) bool { return !l.start.Holds(finder.AddressOf(v.Page)) })
	case l.isInside() && p.IsHTML():
		c.followEntries(l, found)
	case l.isInside():
	case l.start.IsLike(l.here) && len(found.Videos) > 1:
		return finder.Result{} // another listing
	default:
		found.Leads = slices.DeleteFunc(found.Leads, func(lead finder.Lead) bool { return lead.Kind == finder.Preview })
	}
	return found
}

func (c *Crawl) followEntries(l listing, found finder.Result) {
	// What a video's own page links to is related to it, and not listed by it.
	showsOne := len(found.Videos) == 1 || len(found.Videos) == 0 && found.HasPlayer()
	if !c.everyLink || l.page.NoFollow || showsOne && !l.isFront() {
		return
	}
	contents, err := finder.ReadContents(l.page)
	if err != nil {
		return // The search for videos has met the same error.
	}
	previewed := map[string]bool{}
	for _, lead := range found.Leads {
		previewed[lead.URL] = !lead.IsEmbed()
	}
	// Likewise, if the start URL is a video's page, the pages of its kind are other videos'.
	isVideoPage := showsOne && (!l.start.IsAtTop() || len(found.Videos) == 1 && found.Videos[0].Page == l.page.URL)
	follow := func(link string, meta map[string]string) {
		to := finder.AddressOf(link)
		if !previewed[link] && !l.start.Holds(to) && (!isVideoPage || !l.start.IsLike(to)) && c.wants(spider.Link{URL: link, Hop: spider.HopLink}) {
			_ = l.page.Follow(spider.Request{URL: link, Meta: meta}) // The finder gives only URLs.
		}
	}
	for _, link := range contents.More {
		if l.isFront() {
			follow(link, map[string]string{metaMore: "yes"})
		}
	}
	for _, link := range contents.Entries {
		if l.mayBeEntry(link) {
			follow(link, nil)
		}
	}
}
