package library

import (
	"iter"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/text/textfile"
)

// Postgres's own parser depends on the database's locale and does not split
// Chinese or Japanese, so terms are made here. Changing how takes a migration
// that rewrites videos.terms.

const (
	maxTermBytes      = 100
	maxSortTitleBytes = 400
	maxQueryTerms     = 64
)

// fold removes differences of case, width and Latin, Greek or Cyrillic accents.
func fold(text string) string {
	accent := runes.Predicate(func(r rune) bool { return r >= 0x300 && r <= 0x36f })
	folded, _, _ := transform.String(transform.Chain(norm.NFKD, runes.Remove(accent), cases.Fold(), norm.NFC), textfile.Clean(text))
	return folded
}

func sortTitle(title string) string { return textfile.Cut(fold(title), maxSortTitleBytes) }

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
		rest := []rune(fold(text))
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

// terms returns what a video is found by: its words, and in unspaced writing
// each character and each pair of neighbours.
func terms(m protocol.Metadata) []string {
	all := []string{}
	for c, word := range words(m.Title + " " + m.Author + " " + strings.Join(m.Tags, " ")) {
		if c == spaced {
			all = append(all, textfile.Cut(string(word), maxTermBytes))
			continue
		}
		all = append(append(all, strings.Split(string(word), "")...), pairs(word)...)
	}
	return all
}

// termQuery returns the tsquery for what a user typed. No term holds a quote
// or a backslash, since both are separators.
func termQuery(text string) string {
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
