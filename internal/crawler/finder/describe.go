package finder

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// maxLabelBytes is the longest text beside a video that may be its title.
const maxLabelBytes = 200

// describe returns the finds' videos, with what the page around them says.
func (r *reader) describe(finds []*find) []Video {
	if len(finds) == 0 {
		return nil
	}
	nodes := make([]*html.Node, len(finds))
	titles := map[string]int{}
	for i, f := range finds {
		nodes[i] = f.node
		titles[f.Title]++
	}
	players, _ := r.sortFrames()
	if len(finds) == 1 && (finds[0].kind != player || len(players) == 0) {
		videos := []Video{r.soleVideo(finds[0])}
		disown(videos)
		return videos
	}
	for _, f := range players {
		nodes = append(nodes, f.node)
	}
	cards := r.newCards(nodes)
	var published string
	if r.isArticle() {
		published = r.published()
	}
	videos := make([]Video, len(finds))
	for i, f := range finds {
		card := cards.read(f.node)
		// A label that several links have is a button's, in whatever language.
		if titles[f.Title] > 1 && f.kind == linked {
			f.Title = cmp.Or(card.Title, f.Title)
		}
		v := f.video().Or(card)
		v.Published = cmp.Or(v.Published, published)
		if len(finds) == 1 {
			v = v.Or(r.soleVideo(f))
		} else if v.Page == r.page.URL {
			v.Page = ""
		}
		videos[i] = v
	}
	disown(videos)
	return videos
}

// soleVideo lets the whole page describe its only video.
func (r *reader) soleVideo(f *find) Video {
	v := f.video()
	for _, k := range []kind{declared, player} {
		said := slices.DeleteFunc(slices.Clone(r.unsourced), func(u *find) bool { return u.kind != k || u.place != inContent })
		if len(said) == 1 {
			v = v.Or(said[0].Video)
		}
	}
	if v.Title == "" && r.meta("og:title") == "" {
		v.Title = text(firstOf(closest(f.node, "figure"), "figcaption"))
	}
	// A link in a list has its title beside it, however short the list is.
	if entry := cmp.Or(closest(f.node, "tr"), closest(f.node, "li")); v.Title == "" && f.kind == linked && entry != nil && !isTitle(r.title) {
		v.Title = r.newCards([]*html.Node{f.node}).labelIn(entry)
	}
	v = v.Or(r.openGraph())
	v.Published = cmp.Or(v.Published, r.published())
	if v.Page == "" && r.isOwnPage(f) {
		v.Page = r.page.URL
	}
	return v
}

// isOwnPage reports whether the page may be trusted to show f for good.
func (r *reader) isOwnPage(f *find) bool {
	canonical := r.canonical()
	switch {
	case f.loop && !f.vouched, IsListing(r.page.URL):
		return false
	case canonical != "" && strings.Trim(pathOf(canonical), "/") != strings.Trim(pathOf(r.page.URL), "/"):
		return false
	case r.page.URL == r.page.Seed, f.kind == linked:
		return f.vouched
	}
	return true
}

// published returns the date of the page as a whole.
func (r *reader) published() string {
	declared := r.meta("article:published_time", "datepublished", "uploaddate", "date", "pubdate", "dc.date.issued", "dc.date", "dcterms.issued")
	if date := cmp.Or(declared, r.articleDate); date != "" {
		return date
	}
	times := slices.DeleteFunc(slices.Clone(r.byTag["time"]), func(n *html.Node) bool { return dateOf(n) == "" || r.placeOf(n) != inContent })
	for _, n := range times {
		if len(times) == 1 || hasAttr(n, "pubdate") || strings.Contains(strings.ToLower(attr(n, "itemprop")+attr(n, "class")), "publish") {
			return dateOf(n)
		}
	}
	return ""
}

// dateOf returns the date of a time element, which may also hold a duration.
func dateOf(n *html.Node) string {
	const yearDigits = 4
	date := attr(n, "datetime")
	if year, _, _ := strings.Cut(date, "-"); len(year) != yearDigits || number(year) == 0 {
		return ""
	}
	return date
}

// cards tells which part of a page belongs to which of its videos.
type cards struct {
	*document
	// within counts the videos that an element holds.
	within map[*html.Node]int
	// titlesBelow remembers whether an element's videos come before their titles.
	titlesBelow map[*html.Node]bool
}

func (d *document) newCards(videos []*html.Node) cards {
	c := cards{document: d, within: map[*html.Node]int{}, titlesBelow: map[*html.Node]bool{}}
	for _, n := range videos {
		for ; n != nil; n = n.Parent {
			c.within[n]++
		}
	}
	return c
}

// read describes a video by the largest element that holds it and no other, and
// by what stands beside that.
func (c cards) read(video *html.Node) Video {
	if video == nil {
		return Video{}
	}
	card := video
	for card.Parent != nil && c.within[card.Parent] == 1 && card.Parent.Data != "body" {
		card = card.Parent
	}
	v := Video{Published: dateOf(firstOf(card, "time"))}
	v.Title = cmp.Or(attr(card, "data-title"), c.captionNear(video, card))
	switch {
	case v.Title != "":
	case videoExtension.MatchString(text(video)), strings.HasSuffix(text(video), "..>"):
		// A folder's index has dates and sizes beside its file names.
	case is(video, "a"):
		v.Title = cmp.Or(c.labelIn(card), c.neighbour(card))
	default:
		v.Title = cmp.Or(c.neighbour(card), c.labelIn(card))
	}
	if !is(video, "a") {
		v.Thumbnail = resolve(c.page, attr(firstOf(card, "img"), "data-src", "src"))
	}
	return v
}

// captionNear returns the caption within card that is nearest to the video.
func (c cards) captionNear(video, card *html.Node) string {
	for n, levels := video, 0; ; n, levels = n.Parent, levels+1 {
		if n == card || levels < maxCaptionLevels {
			if found := caption(n); found != "" {
				return found
			}
		}
		if n == card {
			return ""
		}
	}
}

const maxCaptionLevels = 4

func caption(n *html.Node) string {
	titled := first(n, func(d *html.Node) bool { return isHeading(d) || d.Data == "figcaption" })
	if titled == nil {
		titled = first(n, func(d *html.Node) bool {
			class := strings.ToLower(attr(d, "class"))
			return strings.Contains(class, "title") && !strings.Contains(class, "subtitle")
		})
	}
	return firstTitle(text(titled))
}

// labelIn returns the first line of a card that can be a title.
func (c cards) labelIn(card *html.Node) string {
	if row := firstOf(card, "tr"); row != nil {
		card = row
	}
	if is(card, "tr") || firstOf(card, "p", "div") != nil {
		for child := range card.ChildNodes() {
			// A table's first column may only count its rows.
			if label := asLabel(text(child)); label != "" && number(label) == 0 {
				return label
			}
		}
	}
	return asLabel(c.lineOf(slices.Collect(card.ChildNodes())))
}

// neighbour returns the title that stands above or beside a card, among the
// siblings that lie between it and the next video.
func (c cards) neighbour(card *html.Node) string {
	if card.Parent == nil {
		return ""
	}
	above, below := c.between(card, previousSibling), c.between(card, nextSibling)
	near := above
	if c.hasTitlesBelow(card.Parent) {
		near = below
	}
	if is(card, "a") {
		// Within its line, that is.
		for _, side := range [][]*html.Node{above, below} {
			line := slices.Clone(side[:endOfLine(side)])
			if len(above) > 0 && len(line) > 0 && line[0] == above[0] {
				slices.Reverse(line)
			}
			if label := asLabel(c.lineOf(line)); label != "" {
				return label
			}
		}
	}
	if i := slices.IndexFunc(near, func(n *html.Node) bool { return isHeading(n) || is(n, "dt") }); i >= 0 {
		return firstTitle(text(near[i]))
	}
	if i := slices.IndexFunc(near, func(n *html.Node) bool { return !isBlank(n) && !is(n, "br") }); i >= 0 {
		return asLabel(text(near[i]))
	}
	return ""
}

// between returns the siblings on one side of a card, the nearest first, as far as
// another video or the page's heading.
func (c cards) between(card *html.Node, step func(*html.Node) *html.Node) (nodes []*html.Node) {
	for n := step(card); n != nil && c.within[n] == 0 && !c.spine[n] && !is(n, "header", "nav", "footer"); n = step(n) {
		nodes = append(nodes, n)
	}
	return nodes
}

func endOfLine(nodes []*html.Node) int {
	inline := func(n *html.Node) bool {
		return n.Type != html.ElementNode || is(n, "a", "b", "i", "em", "strong", "span", "small", "cite", "font", "img")
	}
	if i := slices.IndexFunc(nodes, func(n *html.Node) bool { return !inline(n) }); i >= 0 {
		return i
	}
	return len(nodes)
}

// hasTitlesBelow reports whether nothing stands above the first of an element's
// videos, and something below the last.
func (c cards) hasTitlesBelow(parent *html.Node) bool {
	below, known := c.titlesBelow[parent]
	if known {
		return below
	}
	var videos []*html.Node
	for child := range parent.ChildNodes() {
		if c.within[child] > 0 {
			videos = append(videos, child)
		}
	}
	top, bottom := c.between(videos[0], previousSibling), c.between(videos[len(videos)-1], nextSibling)
	hasText := func(n *html.Node) bool { return text(n) != "" }
	if slices.ContainsFunc(slices.Concat(top, bottom), isHeading) {
		below = !slices.ContainsFunc(top, isHeading)
	} else {
		below = !slices.ContainsFunc(top, hasText) && slices.ContainsFunc(bottom, hasText)
	}
	c.titlesBelow[parent] = below
	return below
}

// lineOf returns the text of some nodes outside their links, or else the first
// link that has a title.
func (c cards) lineOf(nodes []*html.Node) string {
	var line strings.Builder
	var link string
	for _, n := range nodes {
		switch {
		case line.Len() > maxTextBytes, is(n, "button", "time"):
		case n.Type == html.TextNode:
			line.WriteString(n.Data)
		case !is(n, "a"):
			line.WriteString(text(n))
		case link == "" && c.within[n] == 0:
			link = firstTitle(text(n))
		}
	}
	return firstTitle(strings.Join(strings.Fields(line.String()), " "), link)
}

// asLabel returns a short text without the sizes and the punctuation at its
// ends, or "" if no title is left.
func asLabel(line string) string {
	const punctuation = " -–—|:,·•/([" // and, at the start, what closes a bracket
	if len(line) > maxLabelBytes {
		return ""
	}
	for {
		line = strings.TrimLeft(strings.TrimRight(line, punctuation), punctuation+")]")
		open := strings.LastIndexAny(line, "([")
		if open < 0 || isTitle(line[open:]) {
			return firstTitle(line)
		}
		line = line[:open]
	}
}
