package finder

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// A kind is the way in which a page names a video, the best evidence first.
type kind int

const (
	player     kind = iota // a video element
	declared               // JSON-LD, microdata, or a Media RSS group
	shared                 // Open Graph
	enclosed               // one file of a feed's entry
	linked                 // a link
	configured             // what a script or an attribute gives a player
	requested              // a URL that the browser asked for
	scripted               // a URL that merely occurs in a script
	kindCount              // how many kinds there are
)

// A find is one mention of a video, or several that were joined.
type find struct {
	Video
	kind    kind // of the first mention
	sources []source
	node    *html.Node // where it shows, if that is known
	place   place
	// vouched means that the page presents the video to other sites as its own.
	vouched bool
	// loop marks a silent player that has no controls.
	loop bool
	// sized says that the page, and not only the URL, states the size.
	sized bool

	// embed is the player that a declaration names.
	embed string
	// lastNode is the last of a row of links.
	lastNode *html.Node
	// A clip from a script may have an id, and be in a list with others. levels
	// counts the objects around it that have been read.
	id     string
	list   *literal
	levels int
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
	switch {
	case other.kind == shared:
		f.place = other.place
	case f.kind == declared && f.node == nil && other.node != nil && other.place == inRelated:
		f.place = inRelated
	case other.place < f.place && (other.kind == player && !other.loop || f.kind >= linked && other.kind <= configured):
		f.place, f.node, f.loop = other.place, other.node, false
	case f.kind == scripted && other.place == inContent:
		f.place = inContent // A list of related videos may have the page's own too.
	}
	f.vouched = f.vouched || other.vouched
	f.loop = f.loop && (other.kind != player || other.loop)
	f.node, f.list, f.id = cmp.Or(f.node, other.node), cmp.Or(f.list, other.list), cmp.Or(f.id, other.id)
}

// groups joins the mentions of each video of one page or one entry of a feed.
// They must be added in the order of their kinds.
type groups struct {
	list     []*find
	byURL    map[string]*find // by PageKey
	byKey    map[string]*find // by MediaKey
	byFamily map[string]*find
	byTitle  map[string]*find // of declarations
}

func (g *groups) add(f *find) {
	if len(f.sources) == 0 {
		return
	}
	if g.byKey == nil {
		g.byURL, g.byKey, g.byFamily, g.byTitle = map[string]*find{}, map[string]*find{}, map[string]*find{}, map[string]*find{}
	}
	f.sources = f.sources[:min(len(f.sources), 4*maxSources)]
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
	if f.kind == declared && f.Title != "" {
		g.byTitle[titleKey(f.Title)] = group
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
		if group := g.byFamily[strings.Join(family(s.url), " ")]; group != nil && group.takesRelative(f) {
			return group
		}
	}
	namesake := g.byTitle[titleKey(f.Title)]
	switch {
	case namesake == nil, f.place != inContent:
		return nil
	case f.kind >= configured && len(g.byTitle) == 1:
		return namesake
	case f.kind == declared && !differ(namesake.Page, f.Page) && namesake.sources[0].height != f.sources[0].height:
		return namesake // declared once for each size
	}
	return nil
}

// takesRelative reports whether a later mention, whose URL differs from one of
// f's only in size or format, is the same video.
func (f *find) takesRelative(later *find) bool {
	switch {
	case f.rivals(later), later.place == inPreview, f.place == inPreview:
		return false
	case f.kind != later.kind:
		return true
	case f.kind == player:
		// One for wide screens, and one for phones.
		return f.sources[0].height != later.sources[0].height && alike(f.Title, later.Title)
	}
	return f.kind > shared && alike(f.Title, later.Title)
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
// the URLs have nothing in common. It also returns the finds that it has used up.
func unite(finds []*find) (rest, joined []*find) {
	var byKind [kindCount][]*find
	for _, f := range finds {
		byKind[f.kind] = append(byKind[f.kind], f)
	}
	shown := byKind[player]
	if len(shown) == 0 {
		shown = byKind[configured]
	}
	if max(len(shown), len(byKind[declared]), len(byKind[shared])) > 1 {
		return finds, nil
	}
	parts := slices.Concat(shown, byKind[declared], byKind[shared])
	for i, a := range parts {
		if slices.ContainsFunc(parts[:i], func(b *find) bool { return siblings(a.sources[0].url, b.sources[0].url) || b.rivals(a) }) {
			return finds, nil
		}
	}
	if len(parts) == 0 {
		return finds, nil
	}
	whole := parts[0]
	for _, f := range slices.Concat(byKind[linked], byKind[configured]) {
		if len(byKind[f.kind]) == 1 && f != whole && whole.isOfferedBy(f) {
			parts = append(parts, f)
		}
	}
	for _, part := range parts[1:] {
		if part.kind == shared {
			part.sources = nil // It may be one trailer for the whole site.
		}
		whole.join(part)
	}
	return slices.DeleteFunc(finds, func(f *find) bool { return slices.Contains(parts[1:], f) }), parts[1:]
}

// isOfferedBy reports whether other is a script for f's player, or a link to
// download f.
func (f *find) isOfferedBy(other *find) bool {
	if other.kind == configured {
		return other.node != nil && other.node == f.node
	}
	return other.Title == "" && (other.sized || !siblings(f.sources[0].url, other.sources[0].url) && !f.rivals(other))
}
