package finder

import (
	"bytes"
	"cmp"
	"mime"
	"net/url"
	"strings"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/download/manifest"
	"github.com/reelin-dev/reelin/spider"
)

// A Video is what a site says of one video. Its text is as the site wrote it.
type Video struct {
	// Sources are its files and playlists, the best first.
	Sources []string `json:"sources,omitempty"`
	// Page is the page that exists for this video alone, if one is known.
	Page string `json:"page,omitempty"`
	// GUID is what a feed calls the video, for good.
	GUID string `json:"guid,omitempty"`

	Title       string   `json:"title,omitempty"`
	Thumbnail   string   `json:"thumbnail,omitempty"`
	Description string   `json:"description,omitempty"`
	Author      string   `json:"author,omitempty"`
	Duration    string   `json:"duration,omitempty"`
	Published   string   `json:"published,omitempty"`
	Tags        []string `json:"tags,omitempty"`

	Subtitles []protocol.Subtitle `json:"subtitles,omitempty"`
	Chapters  []protocol.Chapter  `json:"chapters,omitempty"`
	// ChapterTrack is the URL of a WebVTT file of chapters.
	ChapterTrack string `json:"chapter_track,omitempty"`
}

// Or returns v with its gaps filled from other.
func (v Video) Or(other Video) Video {
	v.Page = cmp.Or(v.Page, other.Page)
	v.GUID = cmp.Or(v.GUID, other.GUID)
	v.Title = cmp.Or(v.Title, other.Title)
	v.Thumbnail = cmp.Or(v.Thumbnail, other.Thumbnail)
	v.Description = cmp.Or(v.Description, other.Description)
	v.Author = cmp.Or(v.Author, other.Author)
	v.Duration = cmp.Or(v.Duration, other.Duration)
	v.Published = cmp.Or(v.Published, other.Published)
	v.ChapterTrack = cmp.Or(v.ChapterTrack, other.ChapterTrack)
	if v.Sources == nil {
		v.Sources = other.Sources
	}
	if v.Tags == nil {
		v.Tags = other.Tags
	}
	if v.Subtitles == nil {
		v.Subtitles = other.Subtitles
	}
	if v.Chapters == nil {
		v.Chapters = other.Chapters
	}
	return v
}

// A Result is what a document has to offer.
type Result struct {
	// Videos are its own. A title may be empty: see [TitleOf].
	Videos []Video
	Leads  []Lead
	// Left are the videos that it names, and that are not its own.
	Left []Left
}

// A Left is a video that was not taken.
type Left struct {
	URL string
	// Reason completes "it is".
	Reason string
}

// Find returns the videos of an HTML page, a feed or a sitemap, or the page
// itself if it is a video. from is the lead by which the crawl came to it, if
// any. A broken document gives the videos before the break, and an error.
func Find(p *spider.Page, from Lead) (Result, error) {
	found, err := read(p, from)
	from.describe(p, &found)
	return found, err
}

func read(p *spider.Page, from Lead) (Result, error) {
	head := bytes.TrimLeft(p.Content[:min(len(p.Content), 2048)], "\ufeff \t\r\n")
	if bytes.HasPrefix(head, []byte("#EXTM3U")) {
		if videos := readM3U(p); videos != nil {
			return Result{Videos: videos}, nil
		}
	}
	switch {
	case IsType(p.MIME), bytes.HasPrefix(head, []byte("#EXTM3U")), !p.IsHTML() && bytes.Contains(head, []byte("<MPD")):
		_, disposition, _ := mime.ParseMediaType(p.ResponseHeader.Get("Content-Disposition"))
		return Result{Videos: []Video{{Sources: []string{p.URL}, Title: stem(disposition["filename"])}}}, nil
	case from.Kind == OEmbed:
		return readOEmbed(p)
	case from.Kind == Player && (bytes.HasPrefix(head, []byte("{")) || bytes.HasPrefix(head, []byte("["))):
		return readPlaylistData(p), nil
	case strings.HasSuffix(p.MIME, "xml") && !p.IsHTML(), feedRoot.Match(head):
		videos, err := readXML(p)
		return Result{Videos: videos}, err
	case p.IsHTML() && (len(p.Media) > 0 || mayHaveVideo(p.UTF8())):
		return readHTML(p, p.Text())
	}
	return Result{}, nil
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

// resolve returns the absolute URL of ref on p, or "" if it has none.
func resolve(p *spider.Page, ref string) string {
	if ref = strings.TrimSpace(ref); ref == "" {
		return ""
	}
	abs, _ := p.Resolve(ref)
	if ref[0] == '#' && !strings.Contains(abs, "#") {
		return "" // a place within the page, and no route
	}
	return abs
}

// disown takes away the pages and the guids that several videos claim.
func disown(videos []Video) {
	pages, guids := map[string]int{}, map[string]int{}
	for _, v := range videos {
		pages[v.Page]++
		guids[v.GUID]++
	}
	for i, v := range videos {
		if pages[v.Page] > 1 || IsListing(v.Page) {
			videos[i].Page = ""
		}
		if guids[v.GUID] > 1 {
			videos[i].GUID = ""
		}
	}
}
