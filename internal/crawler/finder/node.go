package finder

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// maxTextBytes is more than any title. It bounds the cost of reading an element.
const maxTextBytes = 4 << 10

// attr returns the first of the attributes that n has a value for. n may be nil.
func attr(n *html.Node, names ...string) string {
	if n == nil {
		return ""
	}
	for _, name := range names {
		for _, a := range n.Attr {
			if a.Key != name {
				continue
			}
			if value := strings.TrimSpace(a.Val); value != "" {
				return value
			}
		}
	}
	return ""
}

func hasAttr(n *html.Node, name string) bool {
	return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == name })
}

// hasToken reports whether an attribute that is a list, as rel is, holds a word.
func hasToken(n *html.Node, name, token string) bool {
	return slices.Contains(strings.Fields(strings.ToLower(attr(n, name))), token)
}

// is reports whether n is an element with one of the tags. n may be nil.
func is(n *html.Node, tags ...string) bool {
	return n != nil && n.Type == html.ElementNode && slices.Contains(tags, n.Data)
}

func isHeading(n *html.Node) bool { return is(n, "h1", "h2", "h3", "h4", "h5", "h6") }

// closest returns n or its nearest ancestor with one of the tags, or nil.
func closest(n *html.Node, tags ...string) *html.Node {
	for n != nil && !is(n, tags...) {
		n = n.Parent
	}
	return n
}

// first returns the first element below n that matches, or nil.
func first(n *html.Node, matches func(*html.Node) bool) *html.Node {
	if n == nil {
		return nil
	}
	for d := range n.Descendants() {
		if d.Type == html.ElementNode && matches(d) {
			return d
		}
	}
	return nil
}

func firstOf(n *html.Node, tags ...string) *html.Node {
	return first(n, func(d *html.Node) bool { return is(d, tags...) })
}

// isBlank reports whether n is a comment or white space.
func isBlank(n *html.Node) bool {
	return n.Type == html.CommentNode || n.Type == html.TextNode && strings.TrimSpace(n.Data) == ""
}

func before(n *html.Node) *html.Node { return skipBlanks(n, previousSibling) }

func after(n *html.Node) *html.Node { return skipBlanks(n, nextSibling) }

func previousSibling(n *html.Node) *html.Node { return n.PrevSibling }

func nextSibling(n *html.Node) *html.Node { return n.NextSibling }

func skipBlanks(n *html.Node, step func(*html.Node) *html.Node) *html.Node {
	n = step(n)
	for n != nil && isBlank(n) {
		n = step(n)
	}
	return n
}

// showsNoText reports whether the text within an element is not for reading.
func showsNoText(n *html.Node) bool {
	return is(n, "script", "style", "template", "svg", "video", "iframe", "select")
}

// text returns what n shows, on one line. n may be nil.
func text(n *html.Node) string {
	var shown strings.Builder
	var gather func(*html.Node)
	gather = func(n *html.Node) {
		switch {
		case n.Type == html.TextNode:
			shown.WriteString(n.Data[:min(len(n.Data), maxTextBytes)])
		case is(n, "br", "p", "div", "li", "td"):
			shown.WriteByte(' ')
		case showsNoText(n):
			return
		}
		for child := n.FirstChild; child != nil && shown.Len() < maxTextBytes; child = child.NextSibling {
			gather(child)
		}
	}
	if n != nil {
		gather(n)
	}
	return strings.Join(strings.Fields(shown.String()), " ")
}

// code returns the content of a script.
func code(script *html.Node) string {
	if script.FirstChild == nil {
		return ""
	}
	return script.FirstChild.Data
}
