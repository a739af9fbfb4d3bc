package finder

import (
	"encoding/base64"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"
)

// maxEncodings is how many times over a URL may be encoded.
const maxEncodings = 3

var (
	// base64Start matches how "http", a path and JSON begin in base64.
	base64Start = regexp.MustCompile(`^(aHR0c|L[y2-3mn][\w+/-]{6}|eyJ|W3s)`)
	// percentStart matches a URL or JSON that is percent-encoded as a whole.
	percentStart = regexp.MustCompile(`(?i)^(https?%(25)?3A|%(25)?(2F|7B|5B|68%74)|[\w.-]+%2F[^/]*$)`)
)

// decodeLink undoes the encodings in which pages keep a URL, or the JSON around one.
func decodeLink(text string) string {
	text = strings.TrimSpace(text)
	for range maxEncodings {
		plain, encoded := decodeOnce(text)
		if !encoded {
			break
		}
		text = strings.TrimSpace(plain)
	}
	return strings.ReplaceAll(text, "&amp;", "&")
}

func decodeOnce(text string) (plain string, encoded bool) {
	switch {
	case strings.Contains(text, "%") && percentStart.MatchString(text):
		plain, err := url.PathUnescape(text)
		return plain, err == nil
	case text != "" && strings.IndexByte("aLeW", text[0]) >= 0 && base64Start.MatchString(text):
		return fromBase64(text)
	}
	return "", false
}

var standardAlphabet = strings.NewReplacer("-", "+", "_", "/")

// fromBase64 decodes text in either alphabet, with or without padding.
func fromBase64(encoded string) (text string, ok bool) {
	decoded, err := base64.RawStdEncoding.DecodeString(standardAlphabet.Replace(strings.TrimRight(encoded, "=")))
	return string(decoded), err == nil && utf8.Valid(decoded)
}

var (
	// otherFile matches the names of pages, and of files that are no videos.
	otherFile = regexp.MustCompile(`(?i)\.(s?html?|js|css|json|xml|rss|txt|swf|jpe?g|png|gif|webp|avif|svg|ico|vtt|srt|mp3|m4a|wav|pdf|zip|exe|dmg|apk)$`)
	// playerPage matches the addresses at which video services keep their players.
	playerPage = regexp.MustCompile(`(?i)/(embed|iframe)(/|\?|$)|/watch\?|//youtu\.be/|vimeo\.com/(video/)?\d+/?(\?|$)`)
)

func isPlayerPage(link string) bool { return playerPage.MatchString(link) && !IsLink(link) }

// mayBeFile reports whether a URL that is not named like a video could be one.
func mayBeFile(link string) bool {
	file := pathOf(link)
	if link == "" || link[0] == '#' || strings.ContainsAny(link, " <>{}") || isPlayerPage(link) {
		return false
	}
	// A type, such as image.gif?format=mp4, may overrule the name.
	return !otherFile.MatchString(file) || formatNames.hasAny(words(link[strings.IndexByte(link+"?", '?'):]))
}
