package selector

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/net/html"

	"github.com/reelin-dev/reelin/internal/text/markup"
)

const maxXMLDepth = 512

func isXML(text string) bool {
	head := strings.TrimSpace(text[:min(len(text), 512)])
	return strings.HasPrefix(head, "<") && !strings.Contains(strings.ToLower(head), "<html") &&
		!strings.Contains(strings.ToLower(head), "<!doctype html")
}

// parseXML builds the same kind of tree as for HTML, so that CSS and XPath work
// on both. Names keep their case and their prefix: "media:content".
func parseXML(text string) (*html.Node, error) {
	if err := markup.CheckSize(text); err != nil {
		return nil, err
	}
	d := markup.NewXMLDecoder(strings.NewReader(text))
	root := &html.Node{Type: html.DocumentNode}
	open, depth := root, 0
	for {
		token, err := d.RawToken()
		if errors.Is(err, io.EOF) {
			return root, nil
		}
		if err != nil {
			return nil, err
		}
		switch t := token.(type) {
		case xml.StartElement:
			if depth++; depth > maxXMLDepth {
				return nil, fmt.Errorf("elements are nested more than %d deep", maxXMLDepth)
			}
			n := &html.Node{Type: html.ElementNode, Data: qualified(t.Name)}
			for _, a := range t.Attr {
				n.Attr = append(n.Attr, html.Attribute{Key: qualified(a.Name), Val: a.Value})
			}
			open.AppendChild(n)
			open = n
		case xml.EndElement:
			if depth > 0 {
				open, depth = open.Parent, depth-1
			}
		case xml.CharData:
			open.AppendChild(&html.Node{Type: html.TextNode, Data: string(t)})
		}
	}
}

func qualified(name xml.Name) string {
	if name.Space == "" {
		return name.Local
	}
	return name.Space + ":" + name.Local
}
