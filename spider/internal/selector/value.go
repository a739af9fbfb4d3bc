// Package selector picks values out of HTML, XML, JSON and plain text.
package selector

import (
	"fmt"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/reelin-dev/reelin/internal/text/markup"
)

// A Func selects within a value.
type Func func(*Value) ([]*Value, error)

// A Value is an element or a piece of text. Text is parsed when a selector
// first needs a tree.
type Value struct {
	text    string
	node    *html.Node
	element bool // node is the value, and not merely text parsed
	mayXML  bool
	markup  bool // text is an HTML page
}

// Document returns the value of a whole page. One that is not served as HTML
// is parsed as XML if it looks like that.
func Document(text string, notHTML bool) *Value {
	return &Value{text: text, mayXML: notHTML, markup: !notHTML}
}

func elements(nodes []*html.Node) []*Value {
	values := make([]*Value, len(nodes))
	for i, n := range nodes {
		values[i] = &Value{node: n, element: true}
	}
	return values
}

// Text returns the text that an element or an HTML page shows, or else the
// text as it is.
func (v *Value) Text() string {
	if !v.element && !v.markup {
		return v.text
	}
	n, err := v.tree()
	if err != nil {
		return v.text
	}
	return shown(n)
}

// source returns the markup inside an element, or else the text as it is.
func (v *Value) source() string {
	if !v.element {
		return v.text
	}
	if isRaw(v.node) {
		return rawText(v.node)
	}
	var b strings.Builder
	for child := range v.node.ChildNodes() {
		_ = html.Render(&b, child) // A strings.Builder does not fail.
	}
	return b.String()
}

// data returns the text in which to look for JSON.
func (v *Value) data() string {
	if v.element {
		return rawText(v.node)
	}
	return v.text
}

func (v *Value) tree() (*html.Node, error) {
	if v.node != nil {
		return v.node, nil
	}
	var err error
	if v.mayXML && isXML(v.text) {
		v.node, err = parseXML(v.text)
	} else {
		v.node, err = markup.ParseHTML(v.text)
	}
	if err != nil {
		return nil, fmt.Errorf("parse the page: %w", err)
	}
	return v.node, nil
}

func isRaw(n *html.Node) bool { return n.DataAtom == atom.Script || n.DataAtom == atom.Style }

func rawText(n *html.Node) string {
	if n.Type != html.ElementNode && n.Type != html.DocumentNode {
		return n.Data
	}
	var b strings.Builder
	for d := range n.Descendants() {
		if d.Type == html.TextNode {
			b.WriteString(d.Data)
		}
	}
	return b.String()
}

func shown(n *html.Node) string {
	if isRaw(n) {
		return strings.TrimSpace(rawText(n))
	}
	var (
		b    strings.Builder
		walk func(*html.Node)
	)
	walk = func(n *html.Node) {
		if n.Type == html.TextNode {
			b.WriteString(n.Data)
		}
		if breaksLine(n.DataAtom) {
			b.WriteByte(' ')
			defer b.WriteByte(' ')
		}
		for child := range n.ChildNodes() {
			if !isRaw(child) {
				walk(child)
			}
		}
	}
	walk(n)
	return strings.Join(strings.FieldsFunc(b.String(), func(r rune) bool { return r <= ' ' }), " ")
}

func breaksLine(tag atom.Atom) bool {
	switch tag {
	case atom.Br, atom.P, atom.Div, atom.Li, atom.Dt, atom.Dd, atom.Tr, atom.Td, atom.Th, atom.Title,
		atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Blockquote, atom.Section, atom.Article:
		return true
	}
	return false
}

// StripTags returns the text that markup shows.
func StripTags(markup string) string { return Document(markup, false).Text() }
