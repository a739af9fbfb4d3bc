package finder

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// maxHeadings is how many of a page's headings of one level may be its title.
const maxHeadings = 20

var (
	// titleSeparator stands between a page's title and its site's name.
	titleSeparator = regexp.MustCompile(`\s+(?:[-|–—·•»«‹›/]|::)\s+|\s*｜\s*|:\s+`)
	// siteSuffix is a last part that is set off as titles themselves seldom are.
	siteSuffix  = regexp.MustCompile(`^(.+?)\s+(?:[|·•»«]|::)\s+.+$|^(.+)\s+[–—]\s+.+$`)
	bannerNames = setOf(`header masthead site-header banner`)
	logoWords   = setOf(`logo brand branding site sitename blogname`)
)

// readTitle works out what the page is called, without its site's name. The
// title element mostly has both, and a heading may be either.
func (d *document) readTitle() {
	var element string
	if i := slices.IndexFunc(d.byTag["title"], func(n *html.Node) bool { return n.Namespace == "" }); i >= 0 {
		element = text(d.byTag["title"][i])
	}
	shared := d.meta("og:title", "twitter:title")
	site := []string{d.meta("og:site_name"), d.meta("application-name"), siteName(d.page.Host())}

	best := 0
	var banners []string
	for _, tag := range []string{"h1", "h2"} {
		for _, n := range d.byTag[tag][:min(len(d.byTag[tag]), maxHeadings)] {
			score := d.scoreHeading(n, element, shared, site)
			if score > best {
				d.heading, best = n, score
			}
			if tag == "h1" && score <= 0 && (inBanner(n) || d.linksAway(n)) {
				banners = append(banners, text(n))
			}
		}
	}
	site = append(site, banners...)
	heading := text(d.heading)
	d.headingIsTitle = isPartOf(heading, element)
	if shared = withoutSite(shared, site); isPartOf(heading, shared) {
		shared = heading
	}
	plain := withoutSite(element, site)
	if m := siteSuffix.FindStringSubmatch(plain); m != nil && plain == element {
		plain = m[1] + m[2]
	}
	d.title = cmp.Or(shared, heading, plain, d.postTitle())
	if strings.HasPrefix(d.title, "Index of /") {
		d.title = ""
	}
}

// scoreHeading is above 0 for a heading that may be the page's title.
func (d *document) scoreHeading(n *html.Node, element, shared string, site []string) (score int) {
	label := text(n)
	inTitle := isPartOf(label, element) || isPartOf(label, shared)
	switch {
	case label == "", n.Data != "h1" && !inTitle, closest(n, "nav", "aside", "footer") != nil:
		return 0
	case slices.ContainsFunc(site, func(name string) bool { return sameWords(name, label) }):
		return 0
	case n.Data == "h1":
		score++
	}
	if inTitle {
		score += 2
	}
	if strings.HasPrefix(element, label) && element != label {
		score++ // The site's name comes last more often than first.
	}
	if closest(n, "article", "main") != nil {
		score += 2
	}
	if inBanner(n) {
		score -= 3
	}
	if d.linksAway(n) || isNamed(n, logoWords) || isNamed(n.Parent, logoWords) && !is(n.Parent, "main", "body") && n.Parent.FirstChild == n.Parent.LastChild {
		score -= 4
	}
	return score
}

// postTitle returns the one lesser heading that a theme marks as a title, or "".
func (d *document) postTitle() string {
	titles := slices.DeleteFunc(slices.Clone(d.byTag["h2"]), func(n *html.Node) bool {
		return !strings.Contains(attr(n, "class"), "title") && closest(n, "article") == nil || closest(n, "nav", "aside", "footer") != nil
	})
	if len(titles) != 1 {
		return ""
	}
	return text(titles[0])
}

// inBanner reports whether n is in the header of the whole site.
func inBanner(n *html.Node) bool {
	if closest(n, "article", "main", "section") != nil {
		return false
	}
	for up := range n.Ancestors() {
		if is(up, "header") || bannerNames[attr(up, "id")] || bannerNames[attr(up, "class")] {
			return true
		}
	}
	return false
}

// linksAway reports whether a heading is a link to another page, as a site's name is.
func (d *document) linksAway(heading *html.Node) bool {
	link := cmp.Or(closest(heading, "a"), firstOf(heading, "a"))
	if link == nil || hasToken(link, "rel", "bookmark") || text(link) == "" || len(text(link)) < len(text(heading)) {
		return false
	}
	ref := attr(link, "href")
	if strings.HasPrefix(ref, "#") {
		return false
	}
	target := resolve(d.page, ref)
	return target == "" || PageKey(target) != PageKey(d.page.URL) && target != d.canonical() || pathOf(target) == "/"
}

func (d *document) canonical() string {
	for _, link := range d.byTag["link"] {
		if hasToken(link, "rel", "canonical") {
			return resolve(d.page, attr(link, "href"))
		}
	}
	return ""
}

// siteName guesses "example" of www.example.org.
func siteName(host string) string {
	name, _, _ := strings.Cut(strings.TrimPrefix(host, "www."), ".")
	return name
}

// isPartOf reports whether part is a title, or its beginning or end up to a separator.
func isPartOf(part, title string) bool {
	if len(title) > maxTextBytes {
		return false
	}
	key := titleKey(part)
	if key == "" || !strings.Contains(titleKey(title), key) {
		return false
	}
	for _, cut := range titleSeparator.FindAllStringIndex(title, maxHeadings) {
		if titleKey(title[:cut[0]]) == key || titleKey(title[cut[1]:]) == key {
			return true
		}
	}
	return titleKey(title) == key
}

// withoutSite removes a site's name from either end of a title, or all of a title that is one.
func withoutSite(title string, names []string) string {
	isSite := func(part string) bool {
		squeezed := strings.Join(words(part), "")
		return slices.ContainsFunc(names, func(name string) bool { return name != "" && strings.Join(words(name), "") == squeezed })
	}
	if isSite(title) {
		return ""
	}
	for _, cut := range titleSeparator.FindAllStringIndex(title, maxHeadings) {
		switch start, end := title[:cut[0]], title[cut[1]:]; {
		case isSite(end):
			return start
		case isSite(start):
			return end
		}
	}
	return title
}

// isPageTitle reports whether a video's title is that of the page.
func (d *document) isPageTitle(title string) bool {
	return title != "" && (sameWords(title, d.title) || sameWords(title, text(d.heading)))
}
