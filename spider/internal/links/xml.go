package links

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"strings"

	"github.com/reelin-dev/reelin/internal/text/markup"
)

// XML returns the links of a sitemap, a sitemap index, or an RSS or Atom feed.
// If the document is broken, it returns those before the break, and the error.
func XML(doc []byte) (*Found, error) {
	f := new(Found)
	d := markup.NewXMLDecoder(bytes.NewReader(doc))
	var (
		open []string // the names of the enclosing elements
		text []byte
	)
	for {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			return f, nil
		}
		if err != nil {
			return f, err
		}
		switch t := token.(type) {
		case xml.StartElement:
			open, text = append(open, t.Name.Local), text[:0]
			f.attributes(t)
		case xml.CharData:
			text = append(text, t...)
		case xml.EndElement:
			if open = open[:len(open)-1]; len(open) > 0 {
				f.element(open[len(open)-1], t.Name.Local, bytes.TrimSpace(text))
			}
			text = text[:0]
		}
	}
}

func (f *Found) attributes(e xml.StartElement) {
	var href, rel string
	for _, a := range e.Attr {
		switch a.Name.Local {
		case "href", "url", "src":
			href = strings.TrimSpace(a.Value)
		case "rel":
			rel = a.Value
		}
	}
	switch e.Name.Local {
	case "link", "player":
		if rel == "enclosure" {
			f.add(href, Embed)
		} else {
			f.add(href, Anchor)
		}
	case "enclosure", "content", "thumbnail", "image":
		f.add(href, Embed)
	}
}

func (f *Found) element(parent, name string, text []byte) {
	switch {
	case name == "loc" && parent == "sitemap":
		f.add(string(text), Sitemap)
	case name == "loc" && parent == "url":
		f.add(string(text), Listed)
	case name == "link", name == "player_loc":
		f.add(string(text), Anchor)
	case name == "loc", name == "content_loc", name == "thumbnail_loc", name == "url" && parent == "image":
		f.add(string(text), Embed)
	}
}
