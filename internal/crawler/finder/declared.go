package finder

import (
	"cmp"
	"html"
	"strings"

	"github.com/PuerkitoBio/goquery"
	"github.com/tidwall/gjson"
)

const maxJSONDepth = 32

func (r *reader) readLinkedData() {
	for _, script := range r.doc.Find(`script[type*="ld+json" i]`).EachIter() {
		// gjson bears with the raw line breaks and stray commas that sites write.
		code := script.Text()
		if _, inner, wrapped := strings.Cut(code, "<![CDATA["); wrapped {
			code = inner
		}
		r.walkLinkedData(gjson.Parse(code[max(strings.IndexAny(code, "{["), 0):]), 0)
	}
}

func (r *reader) walkLinkedData(value gjson.Result, depth int) {
	if value.Type != gjson.JSON || depth > maxJSONDepth {
		return
	}
	if fields := value.Map(); strings.Contains(fields["@type"].Raw, "VideoObject") {
		r.readVideoObject(fields)
		return
	}
	value.ForEach(func(_, child gjson.Result) bool {
		r.walkLinkedData(child, depth+1)
		return true
	})
}

func (r *reader) readVideoObject(fields map[string]gjson.Result) {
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
	f := &find{kind: declared, vouched: true, Video: Video{
		Page:        resolve(r.page, cmp.Or(first("url", "@id"), first("mainEntityOfPage", "@id"))),
		Title:       html.UnescapeString(cmp.Or(first("name", "@value"), first("headline", "@value"))),
		Thumbnail:   resolve(r.page, cmp.Or(first("thumbnailUrl", "url"), first("thumbnail", "url"), first("thumbnail", "contentUrl"), first("image", "url"))),
		Description: html.UnescapeString(first("description", "@value")),
		Author:      cmp.Or(first("author", "name"), first("creator", "name")),
		Duration:    first("duration", "@value"),
		Published:   cmp.Or(first("uploadDate", "@value"), first("datePublished", "@value")),
	}}
	for _, keywords := range fields["keywords"].Array() {
		f.Tags = append(f.Tags, strings.Split(keywords.String(), ",")...)
	}
	for _, file := range append(fields["contentUrl"].Array(), fields["contentURL"].Array()...) {
		f.sources = append(f.sources, r.source(strings.ReplaceAll(file.Str, "&amp;", "&"))...)
	}
	for _, encoding := range fields["encoding"].Array() {
		f.sources = append(f.sources, r.source(encoding.Get("contentUrl").Str, encoding.Get("height").String())...)
	}
	r.declare(f, resolve(r.page, first("embedUrl", "@id")))
}

func (r *reader) readMicrodata() {
	for _, scope := range r.doc.Find(`[itemtype$="/VideoObject"]`).EachIter() {
		property := func(name string) string {
			s := scope.Find("[itemprop=" + name + "]").FilterFunction(func(_ int, s *goquery.Selection) bool {
				return s.Parent().Closest("[itemtype]").IsSelection(scope)
			}).First()
			return cmp.Or(attr(s, "content", "href", "src", "datetime"), text(s))
		}
		r.declare(&find{kind: declared, vouched: true, sources: r.source(property("contentUrl")), Video: Video{
			Title: property("name"), Thumbnail: resolve(r.page, property("thumbnailUrl")), Description: property("description"),
			Duration: property("duration"), Published: property("uploadDate"),
		}}, resolve(r.page, property("embedUrl")))
	}
}

// declare adds a VideoObject, which may name a player and no file.
func (r *reader) declare(f *find, embed string) {
	for _, link := range []*string{&embed, &f.Page} {
		if IsLink(*link) {
			f.sources, *link = append(f.sources, r.source(*link)...), ""
		}
	}
	if r.add(f); len(f.sources) == 0 {
		r.unsourced = append(r.unsourced, f.Video)
		r.frames = append(r.frames, embed)
	}
}

func (r *reader) readOpenGraph() {
	type file struct{ ref, kind string }
	var files []file
	for _, meta := range r.doc.Find("meta[content]").EachIter() {
		name, content := strings.ToLower(attr(meta, "property", "name")), attr(meta, "content")
		r.metas[name] = append(r.metas[name], content)
		switch last := len(files) - 1; {
		case name == "og:video", name == "og:video:url", name == "twitter:player:stream", name == "og:video:secure_url" && last < 0:
			files = append(files, file{ref: content})
		case last < 0:
		case name == "og:video:secure_url" && !strings.HasPrefix(r.page.URL, "http:"):
			files[last].ref = content
		case name == "og:video:type":
			files[last].kind = content
		}
	}
	f := &find{kind: shared, vouched: true}
	for _, file := range files {
		if IsLink(file.ref) || IsType(file.kind) {
			f.sources = append(f.sources, r.source(file.ref)...)
		} else {
			r.frames = append(r.frames, resolve(r.page, file.ref))
		}
	}
	f.Video = r.openGraph()
	r.add(f)
}

func (r *reader) meta(names ...string) string {
	for _, name := range names {
		if value := cmp.Or(r.metas[name]...); value != "" {
			return value
		}
	}
	return ""
}

func (r *reader) openGraph() Video {
	return Video{
		Title:       r.meta("og:title", "twitter:title"),
		Thumbnail:   resolve(r.page, r.meta("og:image", "og:image:url", "og:image:secure_url", "twitter:image")),
		Description: r.meta("og:description", "twitter:description", "description"),
		Author:      r.meta("author"),
		Duration:    r.meta("video:duration", "og:video:duration", "og:duration"),
		Published:   r.meta("video:release_date", "og:video:release_date", "article:published_time"),
		Tags:        append(r.metas["video:tag"], r.metas["og:video:tag"]...),
	}
}
