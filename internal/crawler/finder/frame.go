package finder

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/reelin-dev/reelin/spider"
)

// maxPlayers bounds the frames on other hosts that one page can send a crawl to.
const maxPlayers = 100

// A frame is another document that a page shows.
type frame struct {
	url  string
	node *html.Node
	// player says that it looks like a player's.
	player bool
}

func (f frame) kind() LeadKind {
	if f.player {
		return Player
	}
	return Perhaps
}

var (
	playerWords = setOf(`embed player video videos media watch play clip stream vod`)
	// bannerSizes are the standard sizes of adverts.
	bannerSizes = setOf(`300x250 336x280 728x90 970x90 970x250 160x600 300x600 320x50 320x100 468x60`)
	hiddenStyle = regexp.MustCompile(`(?i)display:\s*none|visibility:\s*hidden`)
)

func (r *reader) readFrames() {
	for _, n := range r.elements {
		if !is(n, "iframe", "frame", "amp-iframe", "embed", "object") {
			continue
		}
		link := resolve(r.page, decodeLink(attr(n, "data-src", "data-lazy-src", "src", "data")))
		if link == "" {
			continue
		}
		file := linkInQuery(link)
		if IsLink(link) || IsType(attr(n, "type")) {
			file = link
		}
		switch {
		case file != "":
			title := firstTitle(attr(n, "title"))
			r.mention(&find{kind: player, node: n, place: r.placeOf(n), sources: r.source(file, size{}), Video: Video{Title: title}})
		case !is(n, "embed", "object"):
			r.frames = append(r.frames, frame{url: link, node: n, player: looksLikePlayer(n, link)})
		}
	}
}

func looksLikePlayer(n *html.Node, link string) bool {
	allowed := attr(n, "allow")
	if hasAttr(n, "allowfullscreen") || strings.Contains(allowed, "fullscreen") || strings.Contains(allowed, "autoplay") {
		return true
	}
	address, _, _ := strings.Cut(link, "?")
	return playerWords.hasAny(words(address+" "+attr(n, "title"))) || isNamed(n, playerWords) || isNamed(n.Parent, playerWords)
}

// isShown reports whether a frame is in the content, at a size to watch.
func (r *reader) isShown(f frame) bool {
	width, height := attr(f.node, "width"), attr(f.node, "height")
	switch {
	case f.url == "", f.url == r.page.URL, max(r.placeOf(f.node), placeOfURL(f.url)) > inShowcase:
		return false
	case bannerSizes[width+"x"+height], width == "0", width == "1", height == "0", height == "1":
		return false
	}
	// A player may wait in a dialog.
	return f.player || !hasAttr(f.node, "hidden") && !hiddenStyle.MatchString(attr(f.node, "style"))
}

// chooseLeads returns where else the page's videos may be, given those that it has.
func (r *reader) chooseLeads(own []*find) []Lead {
	players, others := r.sortFrames()
	switch {
	case len(own) == 1 && len(players) == 1 && (own[0].kind == declared || own[0].kind == shared || own[0].kind == linked && own[0].Title == ""):
		players = nil // The frame plays the file that the page has named.
	case len(own) > 0:
		players = slices.DeleteFunc(players, func(f frame) bool { return r.placeOf(f.node) != inContent })
	case len(players) == 0 && len(r.embeds) == 0:
		players, others = others, nil
	}
	var leads []Lead
	if len(own) == 0 {
		leads = r.declaredPlayer(players)
	}
	leads = append(leads, r.describeFrames(players, len(own) == 0)...)
	for _, f := range others {
		leads = append(leads, Lead{URL: f.url, Kind: Frame})
	}
	if len(own) == 0 && len(r.leads) > 0 && !r.isLongRead() {
		leads = append(leads, r.leads...)
	}
	if len(own) == 0 {
		leads = append(leads, r.describeDownloads()...)
	}
	return leads
}

// sortFrames returns the frames that are shown, each once.
func (r *reader) sortFrames() (players, others []frame) {
	listed := map[string]bool{}
	for _, f := range r.frames {
		if listed[f.url] || !r.isShown(f) {
			continue
		}
		listed[f.url] = true
		if f.player {
			players = append(players, f)
		} else {
			others = append(others, f)
		}
	}
	return players, others
}

// declaredPlayer returns the lead to the player that the page offers to other
// sites, unless one of its frames seems to be that.
func (r *reader) declaredPlayer(frames []frame) []Lead {
	isShown := func(link string) bool {
		return slices.ContainsFunc(frames, func(f frame) bool { return hostOf(f.url) == hostOf(link) })
	}
	declarations := slices.DeleteFunc(slices.Clone(r.unsourced), func(f *find) bool { return f.embed == "" || f.place > inShowcase })
	switch {
	case slices.ContainsFunc(r.embeds, isShown):
		return nil
	case len(declarations) > 1:
		var leads []Lead
		for _, f := range declarations[:min(len(declarations), maxPlayers)] {
			leads = append(leads, Lead{URL: f.embed, Kind: Player, Video: f.Video})
		}
		return leads
	case len(r.embeds) > 0:
		return []Lead{r.soleLead(r.embeds[0], Player)}
	case slices.ContainsFunc(frames, func(f frame) bool { return f.player }):
		return nil
	}
	for _, link := range r.byTag["link"] {
		if kind := strings.ToLower(attr(link, "type")); strings.HasSuffix(kind, "+oembed") && resolve(r.page, attr(link, "href")) != "" {
			return []Lead{r.soleLead(resolve(r.page, attr(link, "href")), OEmbed)}
		}
	}
	return nil
}

// soleLead hands the whole page's description to its one player.
func (r *reader) soleLead(link string, kind LeadKind) Lead {
	return Lead{URL: link, Kind: kind, Video: r.soleVideo(&find{})}
}

// describeFrames returns the leads to the frames. alone says that the page has no
// video beside theirs.
func (r *reader) describeFrames(frames []frame, alone bool) (leads []Lead) {
	if alone && len(frames) == 1 {
		return []Lead{r.soleLead(frames[0].url, frames[0].kind())}
	}
	nodes := make([]*html.Node, len(frames))
	for i, f := range frames {
		nodes[i] = f.node
	}
	cards := r.newCards(nodes)
	for i, f := range frames {
		lead := Lead{URL: f.url, Kind: f.kind(), Video: cards.read(f.node), Fallback: r.title}
		lead.Title = cmp.Or(lead.Title, firstTitle(attr(f.node, "title")))
		if !f.player {
			lead.Title = r.title // At most one of them will have a video.
		}
		if i >= maxPlayers {
			lead.Kind = Frame
		}
		leads = append(leads, lead)
	}
	return leads
}

func (r *reader) describeDownloads() (leads []Lead) {
	links := slices.DeleteFunc(r.downloads, func(f *find) bool { return f.place != inContent })
	for i, v := range r.describe(links) {
		leads = append(leads, Lead{URL: links[i].sources[0].url, Kind: Download, Video: Video{Title: v.Title, Published: v.Published}})
	}
	return leads
}

func hostOf(link string) string { return (&spider.Request{URL: link}).Host() }

// linkInQuery returns the video that a player's address names, as in
// player.html?file=https%3A%2F%2F…, or "".
func linkInQuery(link string) string {
	base, err := url.Parse(link)
	if err != nil {
		return ""
	}
	for _, pair := range queryOf(base.RawQuery).items {
		ref := decodeLink(pair.text)
		// A bare name is one that the player looks up.
		if !IsLink(ref) || !strings.HasPrefix(ref, "/") && !strings.Contains(ref, "://") || placeOfKey(pair.key) != inContent {
			continue
		}
		if file, err := base.Parse(ref); err == nil {
			return file.String()
		}
	}
	return ""
}
