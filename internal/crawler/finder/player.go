package finder

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/reelin-dev/reelin/spider"
)

// isPlayer reports whether n is a video element, or a custom element that
// stands for one, such as video-js, amp-video or media-player.
func isPlayer(n *html.Node) bool {
	if n.Type != html.ElementNode {
		return false
	}
	custom := strings.Contains(n.Data, "-") && (strings.Contains(n.Data, "video") || strings.Contains(n.Data, "player"))
	return custom || n.Data == "video"
}

func (r *reader) readPlayers() {
	parts := map[*html.Node][]*html.Node{} // each player's sources and tracks
	for _, n := range slices.Concat(r.byTag["source"], r.byTag["track"]) {
		owner := n.Parent
		for owner != nil && !isPlayer(owner) && !is(owner, "audio", "picture") {
			owner = owner.Parent
		}
		parts[owner] = append(parts[owner], n)
	}
	for _, n := range r.elements {
		if isPlayer(n) {
			r.readPlayer(n, parts[n])
		}
	}
}

func (r *reader) readPlayer(n *html.Node, parts []*html.Node) {
	f := &find{kind: player, node: n, place: r.placeOf(n), loop: isLoop(n)}
	f.Title = firstTitle(attr(n, "data-title"), attr(n, "title"), attr(n, "aria-label"))
	f.Thumbnail = resolve(r.page, attr(n, "data-poster", "poster"))
	if n.Data == "video" {
		f.sources = r.source(sourceRef(n), size{})
	}
	for _, part := range parts {
		switch kind := attr(part, "type"); {
		case part.Data == "track":
			r.addTrack(&f.Video, attr(part, "src", "data-src"), attr(part, "kind"), attr(part, "srclang"), attr(part, "label"))
		case strings.HasPrefix(kind, "audio/") && !IsType(kind):
		case isPlayerPage(sourceRef(part)):
			r.frames = append(r.frames, frame{url: resolve(r.page, sourceRef(part)), node: n, player: true})
		default:
			f.sources = append(f.sources, r.source(sourceRef(part), sizeOfSource(part))...)
		}
	}
	r.configure(f)
	if len(f.sources) == 0 {
		r.unsourced = append(r.unsourced, f)
		return
	}
	runs := f.loop || hasAttr(n, "autoplay") && !hasAttr(n, "controls")
	if runs && isDecoration(n, f.sources[0].url) {
		f.place = max(f.place, inBackdrop)
	}
	r.readLinkAround(f)
	r.mention(f)
}

// sourceRef prefers the address that a lazy loader will put in place.
func sourceRef(n *html.Node) string {
	return decodeLink(attr(n, "data-src", "data-lazy-src", "src"))
}

var narrowScreen = regexp.MustCompile(`(?i)max-(device-)?width`)

func sizeOfSource(n *html.Node) size {
	s := measured(attr(n, "width", "data-width"), attr(n, "height", "data-height"))
	for _, name := range []string{"size", "res", "data-res", "label", "data-label", "quality", "data-quality", "title"} {
		s = s.or(sizeOf(attr(n, name)))
	}
	s.bitrate = cmp.Or(number(attr(n, "data-bitrate", "bitrate", "data-bandwidth")), s.bitrate)
	if s.height == 0 && narrowScreen.MatchString(attr(n, "media")) {
		s.height = lowHeight
	}
	return s
}

// configure adds what a player's further attributes say, such as data-setup.
func (r *reader) configure(f *find) {
	clips := r.clipsInAttributes(f.node)
	if main := soleIn(clips, f.place); main != nil {
		f.sources = append(f.sources, main.sources...)
		f.Video = f.Or(main.Video)
		clips = slices.DeleteFunc(clips, func(clip *find) bool { return clip == main })
	}
	for _, clip := range clips {
		r.mention(clip)
	}
}

// isLoop reports whether a player runs by itself, with no way to stop it.
func isLoop(n *html.Node) bool {
	signs := 0
	for _, name := range []string{"autoplay", "loop", "muted"} {
		if hasAttr(n, name) {
			signs++
		}
	}
	return signs >= 2 && !hasAttr(n, "controls")
}

var decorationWords = setOf(`background backdrop bg hero banner ambient masthead splash jumbotron decoration decorative cover`)

// isDecoration reports whether a player is named or placed as a backdrop is.
func isDecoration(n *html.Node, link string) bool {
	if decorationWords.hasAny(words(pathOf(link))) || attr(n, "aria-hidden") == "true" || is(n.Parent, "header") {
		return true
	}
	return isNamed(n, decorationWords) || isNamed(n.Parent, decorationWords) || isNamed(n.Parent.Parent, decorationWords)
}

// readLinkAround judges a player that is inside a link. With no controls it only
// advertises the link's target.
func (r *reader) readLinkAround(f *find) {
	link := closest(f.node, "a")
	target := resolve(r.page, attr(link, "href"))
	switch onSite := (&spider.Request{URL: target}).Host() == r.page.Host(); {
	case target == "", target == r.page.URL, target == f.sources[0].url, IsLink(target):
	case hasAttr(f.node, "controls"):
		if onSite {
			f.Page = target
		}
	case !onSite:
		f.place = inAdvert
	default:
		if f.place == inContent {
			preview := f.video()
			preview.Title = cmp.Or(f.Title, caption(link), text(link))
			r.leads = append(r.leads, Lead{URL: target, Kind: Preview, Video: preview})
		}
		f.place = max(f.place, inPreview)
	}
}
