package finder

import (
	"cmp"
	"html"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	dom "golang.org/x/net/html"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
)

const maxJSONDepth = 32

func isLinkedData(script *dom.Node) bool {
	return strings.Contains(strings.ToLower(attr(script, "type")), "ld+json")
}

func (r *reader) readLinkedData() {
	for _, script := range r.byTag["script"] {
		if !isLinkedData(script) {
			continue
		}
		// gjson bears with the raw line breaks and stray commas that sites write.
		data := code(script)
		if _, inner, wrapped := strings.Cut(data, "<![CDATA["); wrapped {
			data = inner
		}
		r.walkLinkedData(gjson.Parse(data[max(strings.IndexAny(data, "{["), 0):]), r.placeOf(script), 0)
	}
}

func (r *reader) walkLinkedData(value gjson.Result, at place, depth int) {
	if value.Type != gjson.JSON || depth > maxJSONDepth {
		return
	}
	fields := value.Map()
	switch kind := fields["@type"].Raw; {
	case strings.Contains(kind, "VideoObject"):
		r.readVideoObject(fields, at)
		return
	case strings.Contains(kind, "Article"), strings.Contains(kind, "Posting"):
		r.articleDate = cmp.Or(r.articleDate, fields["datePublished"].Str)
	}
	value.ForEach(func(key, child gjson.Result) bool {
		r.walkLinkedData(child, max(at, placeOfKey(key.Str)), depth+1)
		return true
	})
}

func (r *reader) readVideoObject(fields map[string]gjson.Result, at place) {
	// A value may be text, an object that has the text, or a list of either.
	first := func(name, inner string) string {
		values := fields[name].Array()
		if len(values) == 0 {
			return ""
		}
		value := values[0]
		if value.IsObject() {
			value = value.Map()[inner]
		}
		return strings.ReplaceAll(value.String(), "&amp;", "&")
	}
	f := &find{kind: declared, vouched: true, place: at, Video: Video{
		Page:  resolve(r.page, cmp.Or(first("url", "@id"), first("mainEntityOfPage", "@id"))),
		Title: html.UnescapeString(cmp.Or(first("name", "@value"), first("headline", "@value"))),
		Thumbnail: resolve(r.page, cmp.Or(
			first("thumbnailUrl", "url"), first("thumbnailURL", "url"), first("thumbnail", "url"), first("thumbnail", "contentUrl"), first("image", "url"),
		)),
		Description: html.UnescapeString(first("description", "@value")),
		Author:      cmp.Or(first("author", "name"), first("creator", "name")),
		Duration:    first("duration", "@value"),
		Published:   cmp.Or(first("uploadDate", "@value"), first("datePublished", "@value")),
		Chapters:    chaptersOf(fields["hasPart"]),
	}}
	for _, keywords := range fields["keywords"].Array() {
		f.Tags = append(f.Tags, strings.Split(keywords.String(), ",")...)
	}
	for _, file := range append(fields["contentUrl"].Array(), fields["contentURL"].Array()...) {
		f.sources = append(f.sources, r.source(strings.ReplaceAll(file.Str, "&amp;", "&"), sizeOfMedia(fields))...)
	}
	for _, encoding := range append(fields["encoding"].Array(), fields["associatedMedia"].Array()...) {
		f.sources = append(f.sources, r.source(encoding.Get("contentUrl").Str, sizeOfMedia(encoding.Map()))...)
	}
	for _, file := range fields["caption"].Array() {
		r.addTrack(&f.Video, file.Get("contentUrl").Str, "", file.Get("inLanguage").Str, file.Get("name").Str)
	}
	r.declare(f, resolve(r.page, cmp.Or(first("embedUrl", "@id"), first("embedURL", "@id"))))
}

func sizeOfMedia(fields map[string]gjson.Result) size {
	side := func(name string) string { return cmp.Or(fields[name].Get("value").String(), fields[name].String()) }
	s := measured(side("width"), side("height")).or(sizeOf(fields["videoQuality"].Str, fields["videoFrameSize"].Str))
	s.bitrate = cmp.Or(number(fields["bitrate"].String()), sizeOf(fields["bitrate"].Str).bitrate)
	s.bytes = cmp.Or(number(fields["contentSize"].String()), sizeOf(fields["contentSize"].Str).bytes)
	return s
}

// chaptersOf reads a video's key moments, which are of the type Clip.
func chaptersOf(parts gjson.Result) (chapters []protocol.Chapter) {
	for _, clip := range parts.Array() {
		if start := clip.Get("startOffset"); start.Exists() && len(chapters) < protocol.MaxChapters {
			chapters = append(chapters, protocol.Chapter{
				Title: html.UnescapeString(clip.Get("name").Str), StartSeconds: start.Float(), EndSeconds: clip.Get("endOffset").Float(),
			})
		}
	}
	return chapters
}

func (r *reader) readMicrodata() {
	properties := map[*dom.Node]map[string]*dom.Node{} // by the element that they describe
	var videos []*dom.Node
	for _, n := range r.elements {
		if strings.HasSuffix(attr(n, "itemtype"), "/VideoObject") {
			videos, properties[n] = append(videos, n), map[string]*dom.Node{}
		}
		if len(videos) == 0 || !hasAttr(n, "itemprop") {
			continue
		}
		scope := n.Parent
		for scope != nil && !hasAttr(scope, "itemtype") {
			scope = scope.Parent
		}
		if name := strings.ToLower(attr(n, "itemprop")); properties[scope] != nil && properties[scope][name] == nil {
			properties[scope][name] = n
		}
	}
	for _, scope := range videos {
		property := func(name string) string {
			n := properties[scope][name]
			return cmp.Or(attr(n, "content", "href", "src", "datetime"), text(n))
		}
		r.declare(&find{kind: declared, vouched: true, place: r.placeOf(scope), sources: r.source(property("contenturl"), size{}), Video: Video{
			Title: property("name"), Thumbnail: resolve(r.page, property("thumbnailurl")), Description: property("description"),
			Duration: property("duration"), Published: property("uploaddate"),
		}}, resolve(r.page, property("embedurl")))
	}
}

// declare adds a VideoObject, which may name a player and no file.
func (r *reader) declare(f *find, embed string) {
	for _, link := range []*string{&embed, &f.Page} {
		if IsLink(*link) {
			f.sources, *link = append(f.sources, r.source(*link, size{})...), ""
		}
	}
	// Many a site gives the video's page as its content.
	f.sources = slices.DeleteFunc(f.sources, func(s source) bool {
		isPage := !IsLink(s.url) && (s.url == f.Page || s.url == embed || s.url == r.page.URL || !mayBeFile(s.url))
		if isPage {
			embed = cmp.Or(embed, s.url)
		}
		return isPage
	})
	if len(f.sources) == 0 {
		f.sources = r.source(linkInQuery(embed), size{})
	}
	if len(f.sources) > 0 {
		r.mention(f)
		return
	}
	f.embed = embed
	r.unsourced = append(r.unsourced, f)
	if f.place <= inShowcase {
		r.declareEmbed(embed)
	}
}

func (r *reader) declareEmbed(link string) {
	if link != "" && link != r.page.URL {
		r.embeds = append(r.embeds, link)
	}
}

func (r *reader) readOpenGraph() {
	type file struct{ ref, kind, width, height string }
	var files []file
	for _, meta := range r.byTag["meta"] {
		name, content := readMeta(meta)
		switch last := len(files) - 1; {
		case name == "og:video", name == "og:video:url", name == "twitter:player:stream", name == "og:video:secure_url" && last < 0:
			files = append(files, file{ref: content})
		case last < 0:
		case name == "og:video:secure_url" && !strings.HasPrefix(r.page.URL, "http:"):
			files[last].ref = content
		case name == "og:video:type", name == "twitter:player:stream:content_type":
			files[last].kind = content
		case name == "og:video:width":
			files[last].width = content
		case name == "og:video:height":
			files[last].height = content
		}
	}
	files = append(files, file{ref: r.meta("twitter:player", "twitter:player:url")})
	f := &find{kind: shared, vouched: true, Video: r.openGraph()}
	for _, file := range files {
		link := resolve(r.page, file.ref)
		var stated size
		if len(files) > 2 { // Of one file, it is the size of the box that shows it.
			stated = measured(file.width, file.height)
		}
		switch wrapped := linkInQuery(link); {
		case IsLink(link), IsType(file.kind) && mayBeFile(link):
			f.sources = append(f.sources, r.source(link, stated)...)
		case wrapped != "":
			f.sources = append(f.sources, r.source(wrapped, size{})...)
		case extension(link) != ".swf":
			r.declareEmbed(link)
		}
	}
	r.mention(f)
}

// openGraph returns what the page says of itself.
func (d *document) openGraph() Video {
	return Video{
		Title:       d.title,
		Thumbnail:   resolve(d.page, d.meta("og:image", "og:image:url", "og:image:secure_url", "twitter:image")),
		Description: d.meta("og:description", "twitter:description", "description"),
		Author:      d.meta("author"),
		Duration:    d.meta("video:duration", "og:video:duration", "og:duration"),
		Published:   d.meta("video:release_date", "og:video:release_date"),
		Tags:        append(d.metas["video:tag"], d.metas["og:video:tag"]...),
	}
}
