package finder

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// A place says what a part of a page is for. The higher it is, the less likely
// is a video there to be the page's own.
type place int

const (
	inContent  place = iota
	inShowcase       // what a site is pushing: a promotion, the most popular
	atEdge           // a menu, a sidebar or a footer
	inBackdrop
	inPreview
	inRelated
	inAdvert
)

// reasons complete "it is".
var reasons = [...]string{
	inContent:  "only named in a script",
	inShowcase: "one of the site's promotions",
	atEdge:     "in a menu, a sidebar or a footer",
	inBackdrop: "a backdrop",
	inPreview:  "a preview",
	inRelated:  "among related videos",
	inAdvert:   "an advert",
}

var (
	advertWords = setOf(`ad ads advert adverts advertisement advertisements advertising adslot adunit adserver adsbygoogle
		sponsor sponsored preroll midroll postroll outstream vast vmap vpaid dfp`)
	relatedWords  = setOf(`related recommended recommendation recommendations suggested suggestions similar recirc recirculation upnext`)
	edgeWords     = setOf(`sidebar rail footer navbar navigation menu breadcrumb breadcrumbs`)
	showcaseWords = setOf(`promo promos promoted promotion promotions teaser teasers trending popular comments`)
	backdropWords = setOf(`background backdrop bg`)
	// stateWords mark a class that says how an element is, and not what it is:
	// has-sidebar, ad-playing, tag-promo.
	stateWords = setOf(`has with without no not free enabled disabled playing loading flag supported show hide tag category layout`)

	relatedHeading = regexp.MustCompile(`^(related|recommended|similar|suggested)( (videos?|clips|stories|articles|posts|content|channels|for you))?$|` +
		`^(you (may|might) (also )?(like|enjoy)|we recommend|(up|watch) next|next up)$`)
	showcaseHeading = regexp.MustCompile(`^(more|other|trending|(most )?popular|most (watched|viewed|read))( (videos|clips|stories|channels|now))?$|^more from `)
	advertHeading   = regexp.MustCompile(`^(advert(isement)?s?|ads?|sponsored( (content|video))?)$`)
	advertURL       = regexp.MustCompile(`(?i)[/.](ads?|adverts?|advertising|adserver|prerolls?|doubleclick|googlesyndication)[/.]|/(advert|preroll)[-_]|[-_]preroll\b`)
)

// placeOfWords judges by the words of a class, an id or a key in a script.
func placeOfWords(said []string) place {
	joined := strings.Join(said, "")
	switch {
	case stateWords.hasAny(said):
		return inContent
	case advertWords.hasAny(said):
		return inAdvert
	case relatedWords.hasAny(said), containsAny(joined, []string{"upnext", "nextup", "nextvideo", "watchnext"}):
		return inRelated
	case edgeWords.hasAny(said) && !slices.Contains(said, "content"):
		return atEdge
	case showcaseWords.hasAny(said), strings.Contains(joined, "morevideos"):
		return inShowcase
	}
	return inContent
}

func placeOfURL(link string) place {
	link, _, _ = strings.Cut(link, "?")
	if advertURL.MatchString(link) {
		return inAdvert
	}
	return inContent
}

func placeOfHeading(label string) place {
	switch said := strings.Join(words(label), " "); {
	case advertHeading.MatchString(said):
		return inAdvert
	case relatedHeading.MatchString(said):
		return inRelated
	case showcaseHeading.MatchString(said):
		return inShowcase
	}
	return inContent
}

// findSpine marks what holds the page's heading or its main element. Whatever
// its class says, that is no sidebar.
func (d *document) findSpine() {
	for _, n := range slices.Concat([]*html.Node{d.heading}, d.byTag["main"], d.byTag["body"]) {
		for ; n != nil && !d.spine[n]; n = n.Parent {
			d.spine[n] = true
		}
	}
}

// placeOf returns the place of an element, which may be nil.
func (d *document) placeOf(n *html.Node) place {
	if n == nil || d.spine[n] {
		return inContent
	}
	p, known := d.places[n]
	if !known {
		p = max(d.placeOf(n.Parent), d.ownPlace(n))
		d.places[n] = p
	}
	return p
}

// ownPlace judges an element by itself and by its heading.
func (d *document) ownPlace(n *html.Node) place {
	p := inContent
	if isEdge(n) {
		p = atEdge
	}
	if is(n, "article") && d.isOtherPost(n) {
		p = inRelated
	}
	for _, said := range namesOf(n) {
		p = max(p, placeOfWords(said))
	}
	if hasAttr(n, "data-ad") || hasAttr(n, "data-ad-slot") || hasAttr(n, "data-ad-unit") || hasToken(n, "rel", "sponsored") {
		return inAdvert
	}
	if label := attr(n, "aria-label", "title"); label != "" {
		p = max(p, placeOfHeading(label))
	}
	// A heading speaks for the section that it opens, or for what comes next.
	opening := n.FirstChild
	if opening != nil && isBlank(opening) {
		opening = after(opening)
	}
	for _, heading := range []*html.Node{opening, before(n)} {
		if isHeading(heading) && heading != d.heading {
			p = max(p, placeOfHeading(text(heading)))
		}
	}
	// An advert's label need be no heading.
	if is(opening, "span", "small", "p", "div") && opening.FirstChild == opening.LastChild && isLabelled(n) && placeOfHeading(text(opening)) == inAdvert {
		return inAdvert
	}
	return p
}

// isLabelled reports whether an element holds little more than a label and one thing.
func isLabelled(n *html.Node) bool {
	const most = 3
	parts := 0
	for child := range n.ChildNodes() {
		if !isBlank(child) {
			parts++
		}
		if parts > most {
			return false
		}
	}
	return true
}

// isOtherPost reports whether an article follows the one that the page is about,
// as on a site that scrolls on to its next story.
func (d *document) isOtherPost(article *html.Node) bool {
	own := closest(d.heading, "article")
	if own == nil || !d.headingIsTitle {
		return false
	}
	for n := range article.Ancestors() {
		if n == own {
			return false
		}
	}
	return true
}

func isEdge(n *html.Node) bool {
	switch attr(n, "role") {
	case "navigation", "complementary", "contentinfo", "banner":
		return true
	}
	if is(n, "header", "footer") && closest(n, "article", "main", "figure", "section") == nil {
		return n.Data == "footer" || firstOf(n, "nav") != nil
	}
	return is(n, "aside", "nav")
}

// namesOf returns the words of each name that a page gives an element.
func namesOf(n *html.Node) (names [][]string) {
	if strings.Contains(n.Data, "-") {
		names = append(names, words(n.Data))
	}
	for _, a := range n.Attr {
		switch a.Key {
		case "class", "id", "data-position", "data-placement", "data-component", "data-module", "data-testid":
		default:
			continue
		}
		for name := range strings.FieldsSeq(a.Val) {
			said := nameWords(name)
			// A generated name such as kAdXy has no words.
			generated := !strings.ContainsAny(name, "-_") && slices.ContainsFunc(said, func(word string) bool { return len(word) == 1 })
			isColour := strings.HasPrefix(name, "bg-") && !strings.Contains(name, "video")
			if !generated && !isColour && len(said) <= maxNameWords {
				names = append(names, said)
			}
		}
	}
	return names
}

// maxNameWords tells a name from an id that is made of a title, which may have any word.
const maxNameWords = 6

// isNamed reports whether one of an element's names has one of the words.
func isNamed(n *html.Node, set wordSet) bool {
	return n != nil && slices.ContainsFunc(namesOf(n), set.hasAny)
}
