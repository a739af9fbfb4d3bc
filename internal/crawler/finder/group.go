package finder

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// A kind is the way in which a page names a video.
type kind int

const (
	player    kind = iota // a video element
	declared              // JSON-LD, microdata, or a Media RSS group
	shared                // Open Graph
	enclosed              // one file of a feed's entry
	linked                // a link
	scripted              // a URL in a script, or one that the browser asked for
	kindCount             // how many kinds there are
)

// A find is one mention of a video, or several that were joined.
type find struct {
	Video
	kind    kind // of the first mention
	sources []source
	node    *html.Node // where the first mention is, if in the body
	// vouched means that the page presents the video to other sites as its own.
	vouched bool
	// backdrop marks a clip that only decorates the page.
	backdrop bool
}

func (f *find) video() Video {
	f.Sources = rank(f.sources)
	return f.Video
}

func (f *find) join(other *find) {
	f.sources = append(f.sources, other.sources...)
	if other.kind == declared {
		f.Video = other.Or(f.Video)
	} else if other.kind != linked || f.kind == linked {
		f.Video = f.Or(other.Video)
	}
	f.vouched = f.vouched || other.vouched
	f.backdrop = f.backdrop && other.kind > shared
}

// groups joins the mentions of each video of one page or one entry of a feed.
// They must be added in the order of their kinds.
type groups struct {
	list     []*find
	byURL    map[string]*find // by PageKey
	byKey    map[string]*find // by MediaKey
	byFamily map[string]*find
}

func (g *groups) add(f *find) {
	if len(f.sources) == 0 {
		return
	}
	if g.byKey == nil {
		g.byURL, g.byKey, g.byFamily = map[string]*find{}, map[string]*find{}, map[string]*find{}
	}
	group := g.match(f)
	if group == nil {
		group, g.list = f, append(g.list, f)
	} else {
		group.join(f)
	}
	for _, s := range f.sources {
		g.byURL[PageKey(s.url)] = group
		g.byKey[MediaKey(s.url)] = group
		g.byFamily[strings.Join(family(s.url), " ")] = group
	}
}

func (g *groups) match(f *find) *find {
	for i, s := range f.sources {
		// Two players that share only a fallback are still two videos.
		if group := g.byURL[PageKey(s.url)]; group != nil && (i == 0 || group.kind != f.kind) {
			return group
		}
	}
	for i, s := range f.sources {
		if group := g.byKey[MediaKey(s.url)]; group != nil && (i == 0 || group.kind != f.kind) && !group.rivals(f) {
			return group
		}
	}
	for _, s := range f.sources {
		group := g.byFamily[strings.Join(family(s.url), " ")]
		if group != nil && (group.kind != f.kind || f.kind > shared && alike(group.Title, f.Title)) && !group.rivals(f) {
			return group
		}
	}
	return nil
}

// rivals reports whether a later mention may be another video, although its URL
// is much like one of f's. A page's own account of its player is believed.
func (f *find) rivals(later *find) bool {
	if later.kind != f.kind && later.kind <= shared && alike(f.Title, later.Title) {
		return false
	}
	for _, ours := range f.sources[:min(len(f.sources), maxSources)] {
		if slices.ContainsFunc(later.sources, func(theirs source) bool { return rivals(ours.url, theirs.url) }) {
			return true
		}
	}
	return false
}

func alike(title, other string) bool {
	return title == "" || other == "" || slices.Equal(tellingWords(title), tellingWords(other))
}

// unite joins what a page with one video says of it in different ways, though
// the URLs have nothing in common.
func (g *groups) unite() {
	var byKind [kindCount][]*find
	for _, f := range g.list {
		if !f.backdrop {
			byKind[f.kind] = append(byKind[f.kind], f)
		}
	}
	if max(len(byKind[player]), len(byKind[declared]), len(byKind[shared])) > 1 {
		return
	}
	parts := slices.Concat(byKind[player], byKind[declared], byKind[shared])
	if len(byKind[player]) == 0 && len(byKind[scripted]) == 1 {
		parts = append(parts, byKind[scripted]...)
	}
	for i, a := range parts {
		if slices.ContainsFunc(parts[:i], func(b *find) bool { return siblings(a.sources[0].url, b.sources[0].url) || b.rivals(a) }) {
			return
		}
	}
	for _, part := range parts[min(1, len(parts)):] {
		if part.kind == shared {
			part.sources = nil // It may be one trailer for the whole site.
		}
		parts[0].join(part)
		g.list = slices.DeleteFunc(g.list, func(f *find) bool { return f == part })
	}
}
