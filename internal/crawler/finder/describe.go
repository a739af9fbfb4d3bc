package finder

import (
	"cmp"
	"slices"
	"strings"

	"github.com/PuerkitoBio/goquery"
	"golang.org/x/net/html"
)

const headings = "h1, h2, h3, h4, h5, h6"

// describe returns the page's videos, with what the page around them says.
func (r *reader) describe() []Video {
	main := slices.DeleteFunc(slices.Clone(r.list), func(f *find) bool { return f.backdrop })
	within := map[*html.Node]int{} // how many videos an element holds
	for _, f := range r.list {
		for n := f.node; n != nil; n = n.Parent {
			within[n]++
		}
	}
	videos := make([]Video, len(r.list))
	for i, f := range r.list {
		if len(r.list) == 1 || len(main) == 1 && f == main[0] {
			videos[i] = r.soleVideo(f)
			continue
		}
		videos[i] = f.video().Or(r.card(f, within))
		if f.Page == r.page.URL {
			videos[i].Page = ""
		}
	}
	disown(videos)
	return videos
}

// soleVideo lets the whole page describe its only video.
func (r *reader) soleVideo(f *find) Video {
	v := f.video()
	if len(r.unsourced) == 1 {
		v = v.Or(r.unsourced[0])
	}
	v = v.Or(r.openGraph())
	if v.Title == "" && f.node != nil {
		v.Title = text(r.doc.FindNodes(f.node).Closest("figure").Find("figcaption"))
	}
	v.Title = cmp.Or(v.Title, r.pageTitle())
	if v.Page == "" && r.isOwnPage(f) {
		v.Page = r.page.URL
	}
	return v
}

// isOwnPage reports whether the page may be trusted to show f for good.
func (r *reader) isOwnPage(f *find) bool {
	canonical := resolve(r.page, attr(r.doc.Find(`link[rel="canonical" i]`), "href"))
	switch {
	case f.backdrop, canonical != "" && strings.Trim(pathOf(canonical), "/") != strings.Trim(pathOf(r.page.URL), "/"):
		return false
	case r.page.URL == r.page.Seed, f.kind == linked:
		return f.vouched
	}
	return true
}

// pageTitle prefers a heading to the title element, which often names the site.
func (r *reader) pageTitle() string {
	heading := r.doc.Find("h1").Not(`body > header h1, nav h1, h1:has(a[href="/"]), a[href="/"] h1`)
	title, site := text(r.doc.Find("head title")), r.meta("og:site_name")
	for _, separator := range []string{" | ", " - ", " – ", " — ", " · "} {
		title = strings.TrimSuffix(title, separator+site)
	}
	if title = cmp.Or(text(heading), title); strings.HasPrefix(title, "Index of /") {
		return ""
	}
	return title
}

// card reads the largest element that holds f and no other video.
func (r *reader) card(f *find, within map[*html.Node]int) Video {
	n := f.node
	if n == nil {
		return Video{}
	}
	for n.Parent != nil && within[n.Parent] == 1 && n.Parent.Data != "body" {
		n = n.Parent
	}
	card := goquery.NewDocumentFromNode(n).Selection
	v := Video{Title: cmp.Or(attr(card, "data-title"), caption(card), text(card.Prev().Filter(headings)))}
	if f.kind != linked {
		v.Thumbnail = resolve(r.page, attr(card.Find("img"), "data-src", "src"))
	}
	return v
}

func caption(s *goquery.Selection) string {
	return cmp.Or(text(s.Find("figcaption, "+headings)), text(s.Find(`[class*="title" i]`)))
}

// text returns what the first element of s shows.
func text(s *goquery.Selection) string { return strings.Join(strings.Fields(s.First().Text()), " ") }
