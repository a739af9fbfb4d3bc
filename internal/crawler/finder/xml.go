package finder

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/reelin-dev/reelin/internal/text/markup"
	"github.com/reelin-dev/reelin/spider"
)

// feedRoot finds feeds and sitemaps, which come under every type there is.
var feedRoot = regexp.MustCompile(`^(?:<[?!][^>]*>\s*)*<(?:urlset|rss|feed|rdf:RDF)[\s>]`)

// An element goes by its local name, since feeds get their namespaces wrong.
type element struct {
	XMLName  xml.Name
	Attrs    []xml.Attr `xml:",any,attr"`
	Text     string     `xml:",chardata"`
	Children []element  `xml:",any"`
}

func (e element) attr(name string) string {
	if i := slices.IndexFunc(e.Attrs, func(a xml.Attr) bool { return a.Name.Local == name }); i >= 0 {
		return e.Attrs[i].Value
	}
	return ""
}

func (e element) all(names ...string) iter.Seq[element] {
	return func(yield func(element) bool) {
		for _, name := range names {
			for _, child := range e.Children {
				if child.XMLName.Local == name && !yield(child) {
					return
				}
			}
		}
	}
}

// text returns the first text that a child of one of the names has.
func (e element) text(names ...string) string {
	for child := range e.all(names...) {
		if text := cmp.Or(strings.TrimSpace(child.Text), child.text("name")); text != "" {
			return text
		}
	}
	return ""
}

func readXML(p *spider.Page) (videos []Video, err error) {
	d := markup.NewXMLDecoder(strings.NewReader(p.Text()))
	for err == nil {
		var token xml.Token
		token, err = d.Token()
		start, _ := token.(xml.StartElement)
		read := readFeedEntry
		switch start.Name.Local {
		case "url":
			read = readSitemapEntry
		case "item", "entry":
		default:
			continue
		}
		var e element
		if err = d.DecodeElement(&e, &start); err == nil {
			videos = append(videos, read(p, e)...)
		}
	}
	disown(videos)
	if errors.Is(err, io.EOF) {
		return videos, nil
	}
	return videos, fmt.Errorf("read XML: %w", err)
}

func readSitemapEntry(p *spider.Page, entry element) (videos []Video) {
	page := resolve(p, entry.text("loc"))
	if IsLink(page) {
		return []Video{{Sources: []string{page}}}
	}
	for e := range entry.all("video") {
		file := resolve(p, e.text("content_loc"))
		if file == "" {
			continue
		}
		v := Video{
			Sources: []string{file}, Page: page, Title: e.text("title"), Thumbnail: resolve(p, e.text("thumbnail_loc")),
			Description: e.text("description"), Author: e.text("uploader"), Duration: e.text("duration"), Published: e.text("publication_date"),
		}
		for tag := range e.all("tag") {
			v.Tags = append(v.Tags, tag.Text)
		}
		videos = append(videos, v)
	}
	return videos
}

// readFeedEntry reads an entry of RSS or Atom, with or without Media RSS.
func readFeedEntry(p *spider.Page, entry element) []Video {
	whole := describeEntry(p, entry)
	whole.Page = resolve(p, entry.text("link"))
	var g groups
	for e := range entry.all("group", "content", "enclosure", "link") {
		f := &find{Video: describeEntry(p, e), kind: enclosed}
		files := []element{e}
		if e.XMLName.Local == "group" {
			f.kind, files = declared, slices.Collect(e.all("content"))
		}
		for _, file := range files {
			link := resolve(p, cmp.Or(file.attr("url"), file.attr("href"), file.attr("src")))
			switch kind := file.attr("type"); {
			case link == "":
			case IsType(kind), file.attr("medium") == "video" && kind == "", IsLink(link) && !strings.HasPrefix(kind, "audio/"):
				f.sources = append(f.sources, source{link, heightOf(file.attr("height"), pathOf(link))})
				f.Video = f.Or(describeEntry(p, file))
			case e.XMLName.Local == "link" && cmp.Or(e.attr("rel"), "alternate") == "alternate":
				whole.Page = cmp.Or(whole.Page, link)
			}
		}
		g.add(f)
	}
	if IsLink(whole.Page) {
		g.add(&find{kind: enclosed, sources: []source{{url: whole.Page}}})
		whole.Page = ""
	}
	videos := make([]Video, len(g.list))
	for i, f := range g.list {
		videos[i] = f.video().Or(whole)
	}
	return videos
}

func describeEntry(p *spider.Page, e element) Video {
	v := Video{
		Title: e.text("title"), Description: spider.StripTags()(e.text("description", "summary")),
		Author: e.text("creator", "author", "credit"), Published: e.text("pubDate", "published", "date", "updated"),
		Duration: cmp.Or(e.attr("duration"), e.text("duration")),
	}
	for picture := range e.all("thumbnail", "image") {
		v.Thumbnail = cmp.Or(v.Thumbnail, resolve(p, cmp.Or(picture.attr("url"), picture.attr("href"))))
	}
	for tag := range e.all("category") {
		v.Tags = append(v.Tags, cmp.Or(tag.attr("term"), tag.Text))
	}
	if keywords := e.text("keywords"); keywords != "" {
		v.Tags = append(v.Tags, strings.Split(keywords, ",")...)
	}
	return v
}
