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

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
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
	whole.Page, whole.GUID = resolve(p, entry.text("link")), entry.text("guid", "id")
	var finds []*find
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
				f.sources = append(f.sources, newSource(link, sizeOfEnclosure(file)))
				f.Video = f.Or(describeEntry(p, file))
			case e.XMLName.Local == "link" && cmp.Or(e.attr("rel"), "alternate") == "alternate":
				whole.Page = cmp.Or(whole.Page, link)
			}
		}
		f.sized = len(f.sources) == 1 && sizeOfEnclosure(e).height+sizeOfEnclosure(e).bitrate+number(e.attr("fileSize")) > 0
		finds = append(finds, f)
	}
	var g groups
	for _, f := range joinRenditions(finds) {
		g.add(f)
	}
	if IsLink(whole.Page) {
		g.add(&find{kind: enclosed, sources: []source{{url: whole.Page}}})
		whole.Page = ""
	}
	videos := make([]Video, len(g.list))
	for i, f := range g.list {
		videos[i] = f.video().Or(whole)
		if len(videos) > 1 && whole.GUID != "" {
			videos[i].GUID += "#" + stem(pathOf(videos[i].Sources[0]))
		}
	}
	return videos
}

func sizeOfEnclosure(file element) size {
	s := measured(file.attr("width"), file.attr("height"))
	s.bitrate, s.bytes = number(file.attr("bitrate")), number(cmp.Or(file.attr("fileSize"), file.attr("length")))
	return s
}

// joinRenditions joins the files of an entry that are told apart by nothing but
// their stated sizes, which feeds often list with no group around them.
func joinRenditions(finds []*find) []*find {
	var whole *find
	return slices.DeleteFunc(finds, func(f *find) bool {
		if !f.sized {
			return false
		}
		if whole == nil {
			whole = f
			return false
		}
		added := f.sources[0]
		sameSize := func(s source) bool {
			return extension(s.url) == extension(added.url) && (s.size == added.size || s.height != 0 && s.height == added.height && s.bitrate == added.bitrate)
		}
		if differ(whole.Title, f.Title) || differ(whole.Duration, f.Duration) || len(whole.sources) >= maxSources || slices.ContainsFunc(whole.sources, sameSize) {
			return false
		}
		whole.join(f)
		return true
	})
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
	for file := range e.all("subTitle", "transcript") {
		if link := resolve(p, cmp.Or(file.attr("href"), file.attr("url"))); link != "" && isTimedText(file.attr("type")) && len(v.Subtitles) < protocol.MaxSubtitles {
			v.Subtitles = append(v.Subtitles, protocol.Subtitle{URL: link, Language: cmp.Or(file.attr("lang"), file.attr("language"))})
		}
	}
	for tag := range e.all("category") {
		v.Tags = append(v.Tags, cmp.Or(tag.attr("term"), tag.Text))
	}
	if keywords := e.text("keywords"); keywords != "" {
		v.Tags = append(v.Tags, strings.Split(keywords, ",")...)
	}
	return v
}

// isTimedText reports whether a MIME type is that of subtitles, and not of a plain transcript.
func isTimedText(mimeType string) bool {
	return containsAny(strings.ToLower(mimeType), []string{"vtt", "srt", "subrip", "ttml"})
}
