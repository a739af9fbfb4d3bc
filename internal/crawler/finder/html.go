package finder

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/reelin-dev/reelin/internal/text/markup"
	"github.com/reelin-dev/reelin/spider"
)

// A document is an HTML page, with its elements at hand.
type document struct {
	page     *spider.Page
	elements []*html.Node // in the page's order
	byTag    map[string][]*html.Node
	byID     map[string]*html.Node
	metas    map[string][]string // by property or name

	// heading says what the page is about. It may be nil.
	heading *html.Node
	title   string
	// headingIsTitle says that the title element agrees with the heading.
	headingIsTitle bool
	// spine holds the elements around the page's main part.
	spine  map[*html.Node]bool
	places map[*html.Node]place
}

func parse(p *spider.Page, markupText string) (*document, error) {
	root, err := markup.ParseHTML(markupText)
	if err != nil {
		return nil, fmt.Errorf("parse the page: %w", err)
	}
	d := newDocument(p)
	for n := range root.Descendants() {
		if n.Type != html.ElementNode {
			continue
		}
		d.elements = append(d.elements, n)
		d.byTag[n.Data] = append(d.byTag[n.Data], n)
		if id := attr(n, "id"); id != "" && d.byID[id] == nil {
			d.byID[id] = n
		}
	}
	for _, meta := range d.byTag["meta"] {
		name, content := readMeta(meta)
		d.metas[name] = append(d.metas[name], content)
	}
	d.readTitle()
	d.findSpine()
	return d, nil
}

func newDocument(p *spider.Page) *document {
	return &document{
		page: p, byTag: map[string][]*html.Node{}, byID: map[string]*html.Node{}, metas: map[string][]string{},
		spine: map[*html.Node]bool{}, places: map[*html.Node]place{},
	}
}

func readMeta(meta *html.Node) (name, content string) {
	return strings.ToLower(attr(meta, "property", "name", "itemprop")), attr(meta, "content", "value")
}

// meta returns the content of the first of the meta tags that the page has.
func (d *document) meta(names ...string) string {
	for _, name := range names {
		for _, content := range d.metas[name] {
			if content != "" {
				return content
			}
		}
	}
	return ""
}

// A reader gathers the videos of one document.
type reader struct {
	*document
	groups
	// mentions wait to be grouped, which is done in the order of their kinds.
	mentions []*find
	// unsourced is what the page says of videos without saying where they are.
	unsourced []*find
	// embeds are the players that the page declares, and frames those that it shows.
	embeds []string
	frames []frame
	// leads are the pages that previews link to.
	leads []Lead
	// downloads are the links that may or may not lead to a video file.
	downloads []*find
	// articleDate is from the page's linked data.
	articleDate string
}

func readHTML(p *spider.Page, markupText string) (Result, error) {
	d, err := parse(p, markupText)
	if err != nil {
		return Result{}, err
	}
	r := &reader{document: d}
	r.readPlayers()
	r.readLinkedData()
	r.readMicrodata()
	r.readOpenGraph()
	r.readLinks()
	r.readFrames()
	r.readAttributes()
	r.readScripts()
	r.readRequests()
	return r.result(), nil
}

func (r *reader) result() Result {
	slices.SortStableFunc(r.mentions, func(a, b *find) int { return int(a.kind - b.kind) })
	for _, f := range r.mentions {
		r.add(f)
	}
	own, left := r.choose()
	videos := r.describe(own)
	return Result{Videos: videos, Leads: r.chooseLeads(own), Left: left}
}

// mention records a find, if it has a source.
func (r *reader) mention(f *find) {
	if len(f.sources) == 0 {
		return
	}
	f.place = max(f.place, placeOfURL(f.sources[0].url))
	r.mentions = append(r.mentions, f)
}

// source returns the source at ref, or nothing if that is no URL.
func (d *document) source(ref string, stated size) []source {
	link := resolve(d.page, ref)
	if link == "" {
		return nil
	}
	return []source{newSource(link, stated)}
}

// readRequests takes what the browser asked for, less the playlists and
// segments that a playlist led it to.
func (r *reader) readRequests() {
	var folders []string
	for _, req := range r.page.Media {
		dir := path.Dir(pathOf(req.URL))
		audio := slices.Contains([]string{".mp3", ".m4a", ".ogg", ".wav"}, extension(req.URL))
		if audio || slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(dir+"/", folder) }) {
			continue
		}
		if isPlaylist(req.URL) {
			folders = append(folders, strings.TrimSuffix(dir, "/")+"/")
		}
		r.mention(&find{kind: requested, sources: r.source(req.URL, size{})})
	}
}
