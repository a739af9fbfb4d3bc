// Package searchterm makes the terms that videos are found by, and the keys that
// their titles are sorted by.
//
// Postgres's own parser depends on the database's locale and does not split
// Chinese or Japanese. A change here takes a migration that rewrites the
// columns terms and sort_title of videos.
package searchterm

import (
	"crypto/sha256"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"

	"github.com/reelin-dev/reelin/internal/text/textfile"
)

const (
	maxTermBytes      = 100
	maxSortTitleBytes = 400
	maxQueryTerms     = 64
)

// Fold removes differences of case, width and Latin, Greek or Cyrillic accents.
func Fold(text string) string {
	accent := runes.Predicate(func(r rune) bool { return r >= 0x300 && r <= 0x36f })
	folded, _, _ := transform.String(transform.Chain(norm.NFKD, runes.Remove(accent), cases.Fold(), norm.NFC), textfile.Clean(text))
	return folded
}

var numberPattern = regexp.MustCompile(`[0-9]{1,99}`)

// SortKey returns text whose bytes put titles in order. Each number is led by
// its length, so that "clip 6" comes before "clip 56".
func SortKey(title string) string {
	key := numberPattern.ReplaceAllStringFunc(Fold(title), func(digits string) string {
		digits = strings.TrimLeft(digits, "0")
		return fmt.Sprintf("%02d%s", len(digits), digits)
	})
	return textfile.Cut(key, maxSortTitleBytes)
}

type class int

const (
	separator class = iota
	// spaced is writing that has spaces between its words.
	spaced
	// unspaced is writing that does not, and emoji.
	unspaced
)

func classOf(r rune) class {
	switch {
	case r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.So):
		return unspaced
	case unicode.In(r, unicode.L, unicode.N, unicode.Mc, unicode.Mn) && !unicode.Is(unicode.Variation_Selector, r):
		return spaced
	}
	return separator
}

// words yields the longest runs of one class in text, folded.
func words(text string) iter.Seq2[class, []rune] {
	return func(yield func(class, []rune) bool) {
		rest := []rune(Fold(text))
		for len(rest) > 0 {
			c := classOf(rest[0])
			end := slices.IndexFunc(rest, func(r rune) bool { return classOf(r) != c })
			if end < 0 {
				end = len(rest)
			}
			if c != separator && !yield(c, rest[:end]) {
				return
			}
			rest = rest[end:]
		}
	}
}

func pairs(word []rune) []string {
	var all []string
	for i := 1; i < len(word); i++ {
		all = append(all, string(word[i-1:i+1]))
	}
	return all
}

// Of returns what a video is found by: its words; in unspaced writing each
// character and each pair of neighbours; and its author and each tag as a whole.
func Of(title, author string, tags []string) []string {
	all := []string{wholeName('@', author)}
	for _, tag := range tags {
		all = append(all, wholeName('#', tag))
	}
	for c, word := range words(title + " " + author + " " + strings.Join(tags, " ")) {
		if c == spaced {
			all = append(all, textfile.Cut(string(word), maxTermBytes))
			continue
		}
		all = append(append(all, strings.Split(string(word), "")...), pairs(word)...)
	}
	return all
}

// wholeName is a term that no word can be or begin, since its mark is a separator.
func wholeName(mark rune, name string) string {
	return fmt.Sprintf("%c%.8x", mark, sha256.Sum256([]byte(Fold(strings.TrimSpace(name)))))
}

// Tag returns the tsquery for videos that have the tag, in any letter case.
func Tag(tag string) string { return "'" + wholeName('#', tag) + "'" }

// Author is [Tag] for an author.
func Author(author string) string { return "'" + wholeName('@', author) + "'" }

// Words returns the tsquery for what a user typed. No term holds a quote or a
// backslash, since both are separators.
func Words(text string) string {
	var parts []string
	for c, word := range words(text) {
		switch {
		case c == spaced:
			parts = append(parts, "'"+textfile.Cut(string(word), maxTermBytes)+"':*")
		case len(word) == 1:
			parts = append(parts, "'"+string(word)+"'")
		default:
			for _, pair := range pairs(word) {
				parts = append(parts, "'"+pair+"'")
			}
		}
	}
	return strings.Join(parts[:min(len(parts), maxQueryTerms)], " & ")
}
