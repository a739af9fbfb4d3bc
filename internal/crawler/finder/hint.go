package finder

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
)

const (
	// fileWords are in the name or the type of a video file, however it is encoded.
	// "ahr0c" is how "http" begins in base64.
	fileWords = `mp4 m4v .mov mkv webm .avi flv wmv ogv mpg mpeg 3gp m3u8 mpd dash ahr0c %2e `
	// codeWords are in a script or an attribute that gives a player its file.
	codeWords = `video player plyr hls loadsource .setup( atob( `
	// tagWords are in the other tags that count. Those with a quote begin a path or
	// JSON in base64.
	tagWords = `iframe <frame embed download ="l2 ="l3 ="ly ="eyj `
)

var (
	mediaHints = newHints(fileWords + codeWords)
	tagHints   = newHints(fileWords + tagWords)
	pageHints  = newHints(fileWords + codeWords + tagWords)
)

// hints are texts of three bytes or more, one of which is in whatever has something
// to find. They are looked for in one pass, since every page is put to the test.
type hints struct {
	texts []string
	// starts marks the hashes of their first three bytes.
	starts [1 << 15]bool
}

func newHints(list string) *hints {
	h := &hints{texts: strings.Fields(list)}
	for _, text := range h.texts {
		h.starts[roll(roll(roll(0, text[0]), text[1]), text[2])] = true
	}
	return h
}

// roll returns the hash of the last three bytes. Five bits of each tell letters
// apart, whatever their case.
func roll(hash uint16, next byte) uint16 { return (hash<<5 | uint16(next&31)) & (1<<15 - 1) }

// areIn reports whether text has one of the hints, in any case.
func (h *hints) areIn(text string) bool { return hasHint(text, h) }

func hasHint[T string | []byte](text T, h *hints) bool {
	var hash uint16
	for i := range len(text) {
		if hash = roll(hash, text[i]); !h.starts[hash] || i < 2 {
			continue
		}
		rest := text[i-2:]
		for _, hint := range h.texts {
			if len(hint) <= len(rest) && hint[0]&31 == rest[0]&31 && strings.EqualFold(hint, string(rest[:len(hint)])) {
				return true
			}
		}
	}
	return false
}

func containsAny(text string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// mayHaveVideo reports whether a page is worth building a tree of, which costs
// more than all else that a crawl does with it.
func mayHaveVideo(content []byte) bool {
	if !hasHint(content, pageHints) {
		return false
	}
	page := strings.ToLower(string(content))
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
			if inCode && pageHints.areIn(token) || strings.Contains(token, "download") {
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
	case len(tag) < len("<video>"), !pageHints.areIn(tag):
		return false
	case tagHints.areIn(tag), mediaHints.areIn(name), strings.Contains(name, "-"):
		return true
	}
	return containsAny(attributes, []string{"data-", "onclick", "flashvars", "value", "type", "og:video", "twitter:player"})
}
