package finder

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// Hints are lower-case texts, one of which is in whatever has something to find.
var (
	// fileHints are in the name or the type of a video file, however it is encoded.
	// "ahr0c" is how "http" begins in base64.
	fileHints = strings.Fields(`mp4 m4v .mov mkv webm .avi flv wmv ogv mpg mpeg 3gp m3u8 mpd dash ahr0c %2e`)
	// mediaHints are in a script or an attribute that gives a player its file.
	mediaHints = append(strings.Fields(`video player plyr hls loadsource .setup( atob(`), fileHints...)
	// tagHints are in the other tags that count. Those with a quote begin a path or
	// JSON in base64.
	tagHints  = append(strings.Fields(`iframe <frame embed download ="l2 ="l3 ="ly ="eyj`), fileHints...)
	pageHints = slices.Compact(slices.Sorted(slices.Values(slices.Concat(mediaHints, tagHints))))
)

func containsAny(text string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// mayHaveVideo reports whether a page is worth building a tree of, which costs
// more than all else that a crawl does with it.
func mayHaveVideo(page string) bool {
	page = strings.ToLower(page)
	if !containsAny(page, pageHints) {
		return false
	}
	// Many a page only speaks of videos, in its text and its links.
	z := html.NewTokenizer(strings.NewReader(page))
	inCode := false
	for end := 0; ; {
		kind := z.Next()
		token := page[end : end+len(z.Raw())]
		end += len(token)
		switch kind {
		case html.ErrorToken:
			return false
		case html.TextToken:
			if inCode && containsAny(token, pageHints) || strings.Contains(token, "download") {
				return true
			}
		case html.StartTagToken, html.SelfClosingTagToken:
			if isTellingTag(token) {
				return true
			}
			inCode = strings.HasPrefix(token, "<script") || strings.HasPrefix(token, "<noscript")
		case html.EndTagToken:
			inCode = false
		}
	}
}

func isTellingTag(tag string) bool {
	name, attributes, _ := strings.Cut(tag, " ")
	switch {
	case len(tag) < len("<video>"), !containsAny(tag, pageHints):
		return false
	case containsAny(tag, tagHints), containsAny(name, mediaHints), strings.Contains(name, "-"):
		return true
	}
	return containsAny(attributes, []string{"data-", "onclick", "flashvars", "value", "type", "og:video", "twitter:player"})
}
