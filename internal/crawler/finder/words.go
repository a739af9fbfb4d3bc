package finder

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// A wordSet holds lower-case words.
type wordSet map[string]bool

func setOf(text string) wordSet {
	set := wordSet{}
	for word := range strings.FieldsSeq(text) {
		set[word] = true
	}
	return set
}

func (set wordSet) hasAny(words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return set[word] })
}

func isSeparator(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) }

// words returns the words of text, in lower case.
func words(text string) []string { return strings.FieldsFunc(strings.ToLower(text), isSeparator) }

// nameWords is words for a name in code, which may be in camel case.
func nameWords(name string) []string {
	var spaced strings.Builder
	afterLower := false
	for _, r := range name {
		if afterLower && unicode.IsUpper(r) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(r)
		afterLower = unicode.IsLower(r) || unicode.IsDigit(r)
	}
	return words(spaced.String())
}

// sameWords reports whether two texts say the same, and say something.
func sameWords(a, b string) bool {
	ours := words(a)
	return len(ours) > 0 && slices.Equal(ours, words(b))
}

var (
	// labelWords are what buttons and players say of any video.
	labelWords = setOf(`a an the this it as to in of or and for at on now click tap save view open see full direct free
		version format quality resolution size definition standard medium small large best clip true false
		embed embedded iframe frame untitled youtube vimeo html5 ogg quicktime kbps fps right
		herunterladen télécharger descargar scarica baixar скачать 下载 ダウンロード 다운로드`)
	// measures are sizes and lengths: 12 MB, 800 kbps, 3:20.
	measures = regexp.MustCompile(`(?i)\b\d+(?:[.,]\d+)? ?(?:[kmg]i?b|[km]bps|fps|min)\b|\b\d{1,2}(?::\d\d)+\b|\d{3,4} ?[x×] ?\d{3,4}`)
)

// isTitle reports whether a label says which video is meant, as "Download (MP4,
// 12 MB)" and a file's name do not.
func isTitle(label string) bool {
	// A folder's index shows file names, and cuts the long ones short.
	if videoExtension.MatchString(label) || strings.HasSuffix(label, "..>") || strings.Contains(label, "://") {
		return false
	}
	return slices.ContainsFunc(tellingWords(measures.ReplaceAllString(label, " ")), func(word string) bool {
		return !labelWords[strings.ToLower(word)] && !slices.Contains(usualHeights, number(word))
	})
}

// firstTitle returns the first of the labels that is a title, or "".
func firstTitle(labels ...string) string {
	if i := slices.IndexFunc(labels, isTitle); i >= 0 {
		return labels[i]
	}
	return ""
}
