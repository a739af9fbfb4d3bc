package finder

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/PuerkitoBio/goquery"
	"golang.org/x/net/html"

	"github.com/reelin-dev/reelin/internal/text/markup"
	"github.com/reelin-dev/reelin/spider"
)

// A reader gathers the videos of one HTML page.
type reader struct {
	groups
	page  *spider.Page
	doc   *goquery.Document
	metas map[string][]string // by property or name
	leads []Lead
	// previews holds the keys of clips that only advertise another page.
	previews map[string]bool
	// unsourced is what the page says of videos without saying where they are.
	unsourced []Video
	frames    []string
}

func readHTML(p *spider.Page) ([]Video, []Lead, error) {
	root, err := markup.ParseHTML(p.Text())
	if err != nil {
		return nil, nil, fmt.Errorf("parse the page: %w", err)
	}
	r := &reader{page: p, doc: goquery.NewDocumentFromNode(root), metas: map[string][]string{}, previews: map[string]bool{}}
	r.readPlayers()
	r.readLinkedData()
	r.readMicrodata()
	r.readOpenGraph()
	r.readLinks()
	r.readScripts()
	r.readRequests()
	r.unite()
	if len(r.list) == 0 {
		r.followFrame()
	}
	return r.describe(), r.leads, nil
}

func attr(s *goquery.Selection, names ...string) string {
	for _, name := range names {
		if value := strings.TrimSpace(s.AttrOr(name, "")); value != "" {
			return value
		}
	}
	return ""
}

func (r *reader) source(ref string, labels ...string) []source {
	link := resolve(r.page, ref)
	if link == "" {
		return nil
	}
	return []source{{link, heightOf(append(labels, pathOf(link))...)}}
}

func (r *reader) readPlayers() {
	for _, v := range r.doc.Find("video").EachIter() {
		f := &find{kind: player, node: v.Nodes[0], backdrop: v.Is("[autoplay][loop]:not([controls])")}
		f.Title, f.Thumbnail = attr(v, "data-title", "title", "aria-label"), resolve(r.page, attr(v, "data-poster", "poster"))
		if len(tellingWords(f.Title)) == 0 {
			f.Title = ""
		}
		f.sources = r.source(attr(v, "data-src", "src"))
		for _, s := range v.Find("source").EachIter() {
			if !strings.HasPrefix(attr(s, "type"), "audio/") {
				f.sources = append(f.sources, r.source(attr(s, "data-src", "src"), attr(s, "size", "res", "data-res", "label", "title"))...)
			}
		}
		target := r.linkAround(v)
		switch {
		case len(f.sources) == 0:
			r.unsourced = append(r.unsourced, f.Video)
		case target != "" && !v.Is("[controls]"):
			f.Title = cmp.Or(f.Title, caption(v.Closest("a")), text(v.Closest("a")))
			r.leads = append(r.leads, Lead{target, f.video()})
			for _, s := range f.sources {
				r.previews[PageKey(s.url)] = true
			}
		default:
			f.Page = target
			r.add(f)
		}
	}
}

// linkAround returns the other page of this site that s is inside a link to.
func (r *reader) linkAround(s *goquery.Selection) string {
	target := resolve(r.page, attr(s.Closest("a"), "href"))
	if IsLink(target) || target == r.page.URL || (&spider.Request{URL: target}).Host() != r.page.Host() {
		return ""
	}
	return target
}

func (r *reader) readLinks() {
	for _, a := range r.doc.Find("a[href], area[href], link[href], embed[src], object[data], iframe[src]").EachIter() {
		ref := attr(a, "href", "src", "data")
		file, _, _ := strings.Cut(ref, "#")
		if !IsLink(file) && !IsType(attr(a, "type")) && !IsLink(attr(a, "download")) {
			if a.Is("iframe") {
				r.frames = append(r.frames, resolve(r.page, ref))
			}
			continue
		}
		if r.page.IsAction(resolve(r.page, ref)) {
			continue
		}
		label := cmp.Or(attr(a, "title", "aria-label"), caption(a), text(a), attr(a.Find("img"), "alt"))
		f := &find{kind: linked, node: a.Nodes[0], sources: r.source(ref, label)}
		// A folder's index shows file names, and cuts the long ones short.
		if len(tellingWords(label)) > 0 && !IsLink(label) && !strings.HasSuffix(label, "..>") {
			f.Title = label
		}
		f.Thumbnail = resolve(r.page, attr(a.Find("img"), "data-src", "src"))
		r.add(f)
	}
}

var (
	// quotedLink also takes what comes before and after, to tell a whole URL
	// from a part of one that the script puts together.
	quotedLink = regexp.MustCompile(`(?i)(\+\s*)?["'` + "`" + `]([^"'` + "`" + `\s<>{}]*[^"'` + "`" + `\s<>{}/]\.(?:` + extensions + `)(?:\?[^"'` + "`" + `\s<>{}]*)?)["'` + "`" + `](\s*\+)?`)
	unescaper  = strings.NewReplacer(`\\/`, "/", `\/`, "/", `\u002F`, "/", `\u002f`, "/", `\x2F`, "/", `\x2f`, "/",
		`\\u0026`, "&", `\u0026`, "&", `\x26`, "&", `&amp;`, "&", `\u003d`, "=", `\u003D`, "=", `\"`, `"`)
	previewName = regexp.MustCompile(`preview|teaser|trailer|hover|thumb`)
)

func (r *reader) readScripts() {
	for n := range r.doc.Nodes[0].Descendants() {
		if n.Data == "script" && n.FirstChild != nil && !slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return strings.Contains(a.Val, "ld+json") }) {
			r.readScript(n.FirstChild.Data, nil)
		}
		for _, a := range n.Attr {
			if strings.HasPrefix(a.Key, "data-") && strings.Contains(a.Val, ".") && !previewName.MatchString(a.Key) &&
				r.linkAround(goquery.NewDocumentFromNode(n).Selection) == "" {
				r.readScript(`"`+a.Val+`"`, n)
			}
		}
	}
}

func (r *reader) readScript(code string, at *html.Node) {
	for _, m := range quotedLink.FindAllStringSubmatch(unescaper.Replace(code), -1) {
		// A bare "clip.mp4" is more often a name to save under than a URL.
		if m[1] == "" && m[3] == "" && (strings.Contains(m[2], "/") || isPlaylist(m[2]) || at != nil) {
			r.addLoose(&find{kind: scripted, node: at, sources: r.source(m[2])})
		}
	}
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
		r.addLoose(&find{kind: scripted, sources: r.source(req.URL)})
	}
}

func (r *reader) addLoose(f *find) {
	if len(f.sources) > 0 && !r.previews[PageKey(f.sources[0].url)] {
		r.add(f)
	}
}

// followFrame hands a page's description to its player, if it has just one.
func (r *reader) followFrame() {
	frames := slices.DeleteFunc(r.frames, func(link string) bool { return link == "" })
	if frames = slices.Compact(frames); len(frames) == 1 {
		r.leads = append(r.leads, Lead{frames[0], r.soleVideo(&find{})})
	}
}
