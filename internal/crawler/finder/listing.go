package finder

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/spider"
)

// An Address is a URL as a place in its site, without its page number.
type Address struct {
	host    string
	folders []string
	query   url.Values
}

var (
	pageSuffix    = regexp.MustCompile(`(?i)/(page[/-]?\d+|(index|default)\d*\.\w+)/?$|\.(s?html?|php|aspx?)$`)
	pageParameter = regexp.MustCompile(`(?i)^(page|paged|pg|offset|start|from|after|cursor|sort|order|view|tab|lang)$`)
	// collectionWords name the folders and parameters whose entries are listings.
	collectionWords = setOf(`channel channels c user users u profile author authors creator creators people
		tag tags category categories cat topic topics playlist playlists collection collections search`)
	// siteWords name the pages that a site has about itself.
	siteWords = setOf(`about about-us contact contact-us privacy privacy-policy terms imprint legal help faq careers advertise`)
)

// AddressOf returns the address of an absolute URL. An app's route counts as a
// part of its path.
func AddressOf(link string) Address {
	plain, _, _ := strings.Cut(link, "#")
	u, err := url.Parse(plain)
	if err != nil {
		return Address{}
	}
	a := Address{host: strings.TrimPrefix(u.Host, "www."), query: u.Query()}
	route, routeQuery, _ := strings.Cut(strings.TrimLeft(httpx.Route(link), "#!"), "?")
	for _, path := range []string{u.Path, route} {
		a.folders = append(a.folders, strings.FieldsFunc(pageSuffix.ReplaceAllString(path, ""), func(r rune) bool { return r == '/' })...)
	}
	more, _ := url.ParseQuery(routeQuery) // It keeps the pairs that it can read.
	maps.Copy(a.query, more)
	maps.DeleteFunc(a.query, func(name string, _ []string) bool {
		return pageParameter.MatchString(name) || trackingName.MatchString(name)
	})
	return a
}

// IsRoot reports whether a is that of a whole site.
func (a Address) IsRoot() bool { return len(a.folders) == 0 && len(a.query) == 0 }

// Holds reports whether other is a itself or lies below it.
func (a Address) Holds(other Address) bool {
	if a.host != other.host || len(other.folders) < len(a.folders) || !slices.Equal(a.folders, other.folders[:len(a.folders)]) {
		return false
	}
	for name, values := range a.query {
		if !slices.Equal(values, other.query[name]) {
			return false
		}
	}
	return true
}

// Equal reports whether two addresses differ at most in their page numbers.
func (a Address) Equal(other Address) bool { return a.Holds(other) && other.Holds(a) }

// IsLike reports whether other is of a's kind, as /channel/cats is of
// /channel/birds, and /watch?v=2 of /watch?v=1.
func (a Address) IsLike(other Address) bool {
	if len(a.folders) != len(other.folders) || !slices.Equal(slices.Sorted(maps.Keys(a.query)), slices.Sorted(maps.Keys(other.query))) {
		return false
	}
	if len(a.query) > 0 {
		return slices.Equal(a.folders, other.folders)
	}
	parent := max(len(a.folders)-1, 0)
	return slices.Equal(a.folders[:parent], other.folders[:parent])
}

// IsAtTop reports whether a stands in its site's top folder, as pages of any kind do.
func (a Address) IsAtTop() bool { return len(a.folders) == 1 && len(a.query) == 0 }

// IsAboutSite reports whether a is one of the pages that a site has about itself.
func (a Address) IsAboutSite() bool { return a.IsAtTop() && siteWords[strings.ToLower(a.folders[0])] }

// IsCollection reports whether a is named as a channel, a tag or the like is.
func (a Address) IsCollection() bool {
	for i, folder := range a.folders {
		rest := a.folders[i+1:]
		if strings.HasPrefix(folder, "@") && len(rest) == 0 || collectionWords[strings.ToLower(folder)] && len(rest) <= 1 {
			return true
		}
	}
	return len(a.query) == 1 && collectionWords.hasAny(slices.Collect(maps.Keys(a.query)))
}

// Contents are the links of a listing, without those of the site around it.
type Contents struct {
	// Entries may lead to the listing's videos.
	Entries []string
	// More lead to its further pages.
	More []string
}

var (
	pagerWords = setOf(`pagination pager paging paginator pages`)
	nextLabel  = regexp.MustCompile(`(?i)^\W*(next|older|(load|show) more)( (page|posts|entries|videos))?\W*$|^[›»→>]+$`)
)

// ReadContents returns the links of an HTML page that is taken for a listing.
func ReadContents(p *spider.Page) (Contents, error) {
	d, err := parse(p, p.Text())
	if err != nil {
		return Contents{}, err
	}
	var contents Contents
	var edge []string
	for _, n := range slices.Concat(d.byTag["a"], d.byTag["area"], d.byTag["link"]) {
		link := resolve(p, attr(n, "href"))
		switch place := d.placeOf(n); {
		case link == "", place >= inRelated:
		case isNextPage(n):
			contents.More = append(contents.More, link)
		case n.Data == "link":
		case place == atEdge:
			edge = append(edge, link)
		default:
			contents.Entries = append(contents.Entries, link)
		}
	}
	if len(contents.Entries) == 0 && len(d.byTag["video"]) == 0 {
		contents.Entries = edge // The listing is set as a menu.
	}
	return contents, nil
}

func isNextPage(n *html.Node) bool {
	if hasToken(n, "rel", "next") || nextLabel.MatchString(text(n)) {
		return true
	}
	const levels = 3 // a link, its list item and the list
	for up, i := n.Parent, 0; up != nil && i < levels && number(text(n)) > 0; up, i = up.Parent, i+1 {
		if isNamed(up, pagerWords) {
			return true
		}
	}
	return false
}
