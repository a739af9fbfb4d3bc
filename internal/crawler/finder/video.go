// Package finder finds the videos on a page that nobody has written rules for,
// and tells when two finds are one video.
//
// Where it is in doubt it keeps two finds apart: that costs a download, which
// the library then knows for a copy, whereas joining them would lose a video.
package finder

import (
	"bytes"
	"cmp"
	"mime"
	"net/url"
	"slices"
	"strings"

	"github.com/reelin-dev/reelin/internal/download/manifest"
	"github.com/reelin-dev/reelin/spider"
)

// A Video is what a site says of one video. Its text is as the site wrote it.
type Video struct {
	// Sources are its files and playlists, the best first.
	Sources []string `json:"sources,omitempty"`
	// Page is the page that exists for this video alone, if one is known.
	Page string `json:"page,omitempty"`

	Title       string   `json:"title,omitempty"`
	Thumbnail   string   `json:"thumbnail,omitempty"`
	Description string   `json:"description,omitempty"`
	Author      string   `json:"author,omitempty"`
	Duration    string   `json:"duration,omitempty"`
	Published   string   `json:"published,omitempty"`
	Tags        []string `json:"tags,omitempty"`
}

// Or returns v with its gaps filled from other.
func (v Video) Or(other Video) Video {
	v.Page = cmp.Or(v.Page, other.Page)
	v.Title = cmp.Or(v.Title, other.Title)
	v.Thumbnail = cmp.Or(v.Thumbnail, other.Thumbnail)
	v.Description = cmp.Or(v.Description, other.Description)
	v.Author = cmp.Or(v.Author, other.Author)
	v.Duration = cmp.Or(v.Duration, other.Duration)
	v.Published = cmp.Or(v.Published, other.Published)
	if v.Sources == nil {
		v.Sources = other.Sources
	}
	if v.Tags == nil {
		v.Tags = other.Tags
	}
	return v
}

// A Lead is a page on which a video is expected: a player's frame, or what a
// preview clip links to.
type Lead struct {
	URL string
	// Known is what the page that has the lead says of the video.
	Known Video
}

// Find returns the videos of an HTML page, a feed or a sitemap, or the page
// itself if it is a video. A broken document gives those before the break, and
// an error. A title may be empty: see [TitleOf].
func Find(p *spider.Page) ([]Video, []Lead, error) {
	head := bytes.TrimLeft(p.Content[:min(len(p.Content), 2048)], "\ufeff \t\r\n")
	if bytes.HasPrefix(head, []byte("#EXTM3U")) {
		if videos := readM3U(p); videos != nil {
			return videos, nil, nil
		}
	}
	switch {
	case IsType(p.MIME), bytes.HasPrefix(head, []byte("#EXTM3U")), !p.IsHTML() && bytes.Contains(head, []byte("<MPD")):
		_, disposition, _ := mime.ParseMediaType(p.ResponseHeader.Get("Content-Disposition"))
		return []Video{{Sources: []string{p.URL}, Title: stem(disposition["filename"])}}, nil, nil
	case strings.HasSuffix(p.MIME, "xml") && !p.IsHTML(), feedRoot.Match(head):
		videos, err := readXML(p)
		return videos, nil, err
	case p.IsHTML():
		return readHTML(p)
	}
	return nil, nil, nil
}

// readM3U returns the videos of a list of whole files, and nil for a stream's playlist.
func readM3U(p *spider.Page) (videos []Video) {
	base, err := url.Parse(p.URL)
	if err != nil {
		return nil
	}
	list, err := manifest.ParseHLS(p.Content, base, nil)
	if err != nil || !list.ListsFiles() {
		return nil // The download says what is wrong with it.
	}
	for _, s := range list.Segments {
		videos = append(videos, Video{Sources: []string{s.URL.String()}, Title: s.Title})
	}
	return videos
}

// IsType reports whether a MIME type is that of a video file or a playlist.
func IsType(mimeType string) bool {
	mimeType = strings.ToLower(mimeType)
	return strings.HasPrefix(mimeType, "video/") || strings.Contains(mimeType, "mpegurl") || strings.HasPrefix(mimeType, "application/dash+xml")
}

// A source is one URL of a video.
type source struct {
	url    string
	height int // 0 if unknown
}

// rank returns the URLs by falling height, and otherwise in their order. A
// playlist of unknown height is taken to offer the best.
func rank(sources []source) []string {
	labelled := slices.ContainsFunc(sources, func(s source) bool { return s.height > 0 })
	worth := func(s source) int {
		if labelled && s.height == 0 && isPlaylist(s.url) {
			return 1 << 20
		}
		return s.height
	}
	slices.SortStableFunc(sources, func(a, b source) int { return worth(b) - worth(a) })
	var urls []string
	for _, s := range sources[:min(len(sources), maxSources)] {
		if !slices.Contains(urls, s.url) {
			urls = append(urls, s.url)
		}
	}
	return urls
}

const maxSources = 32

// resolve returns the absolute URL of ref on p, or "" if it has none.
func resolve(p *spider.Page, ref string) string {
	if ref = strings.TrimSpace(ref); ref == "" || ref[0] == '#' {
		return ""
	}
	abs, _ := p.Resolve(ref)
	return abs
}

// disown takes away the pages that several videos claim.
func disown(videos []Video) {
	claims := map[string]int{}
	for _, v := range videos {
		claims[v.Page]++
	}
	for i, v := range videos {
		if claims[v.Page] > 1 || IsListing(v.Page) {
			videos[i].Page = ""
		}
	}
}
