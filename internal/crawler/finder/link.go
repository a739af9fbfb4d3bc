package finder

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

func (r *reader) readLinks() {
	var last *find // the latest link to a video
	for _, n := range r.elements {
		if !is(n, "a", "area", "link") {
			continue
		}
		ref := attr(n, "href")
		file, _, _ := strings.Cut(ref, "#")
		isVideo := IsLink(file) || IsType(attr(n, "type")) || IsLink(attr(n, "download"))
		if !isVideo && !isDownload(n) || r.page.IsAction(resolve(r.page, ref)) {
			continue
		}
		f := r.readLink(n, ref)
		switch {
		case len(f.sources) == 0:
		case !isVideo:
			r.downloads = append(r.downloads, f)
		case last != nil && isAnotherSize(last, f):
			last.sources = append(last.sources, f.sources...)
			last.lastNode = n
		default:
			r.mention(f)
			last = f
		}
	}
}

func (r *reader) readLink(n *html.Node, ref string) *find {
	picture := firstOf(n, "img")
	labels := []string{attr(n, "data-title"), attr(n, "title"), attr(n, "aria-label"), caption(n), text(n), attr(picture, "alt")}
	f := &find{kind: linked, node: n, lastNode: n, place: r.placeOf(n)}
	f.Title = withoutCommand(firstTitle(labels...))
	f.Thumbnail = resolve(r.page, attr(picture, "data-src", "src"))
	// The words of a title are no sizes: "High tide".
	stated := sizeOf(slices.DeleteFunc(labels, func(label string) bool { return isTitle(label) && !heightLabel.MatchString(label) })...)
	f.sized = stated != size{}
	f.sources = r.source(ref, stated)
	if hasToken(n, "rel", "preload") || hasToken(n, "rel", "prefetch") {
		f.kind, f.node = scripted, nil
	}
	return f
}

// withoutCommand returns the title in a label such as "Download Grey heron".
func withoutCommand(label string) string {
	if command, rest, _ := strings.Cut(label, " "); strings.EqualFold(strings.TrimSuffix(command, ":"), "download") {
		return cmp.Or(firstTitle(rest), label)
	}
	return label
}

// isDownload reports whether a link offers a file, and its URL does not say of what kind.
func isDownload(n *html.Node) bool {
	if n.Data != "a" || !hasAttr(n, "download") && !slices.Contains(words(text(n)), "download") {
		return false
	}
	return mayBeFile(attr(n, "href")) && extension(attr(n, "download")) == ""
}

// maxStepsBetween bounds the nodes between two links to sizes of one video.
const maxStepsBetween = 40

// isAnotherSize reports whether next only adds to a row of links such as
// "360p | 720p", whatever their URLs are.
func isAnotherSize(last, next *find) bool {
	added := next.sources[0]
	repeats := func(s source) bool { return s.size == added.size && extension(s.url) == extension(added.url) }
	if !last.sized || !next.sized || next.Title != "" || len(last.sources) >= maxSources || slices.ContainsFunc(last.sources, repeats) {
		return false
	}
	n := following(last.lastNode)
	for range maxStepsBetween {
		switch {
		case n == nil, n.Type == html.TextNode && isTitle(n.Data), is(n, "img", "hr"):
			return false
		case n == next.node:
			return true
		case n.FirstChild != nil:
			n = n.FirstChild
		default:
			n = following(n)
		}
	}
	return false
}

// following returns the first node that comes after n and all that it holds.
func following(n *html.Node) *html.Node {
	for n != nil && n.NextSibling == nil {
		n = n.Parent
	}
	if n == nil {
		return nil
	}
	return n.NextSibling
}
