package secret

import (
	"html"
	"strconv"
	"strings"
	"unicode/utf16"
)

// A reading is what some bytes of text may stand for.
type reading struct {
	means  string
	length int
}

// longestEscape bounds an escape, however often it was escaped again.
const longestEscape = 32

func startsEscape(b byte) bool { return b == '%' || b == '+' || b == '&' || b == '\\' }

// readings returns the ways to read an escape at a place in text, as URLs,
// HTML, JSON, Python and Go write them, once or twice over.
func readings(text string, at int) []reading {
	rest := text[at:min(len(text), at+longestEscape)]
	switch rest[0] {
	case '+':
		return []reading{{" ", 1}}
	case '%':
		return percentReadings(rest)
	case '&':
		return entityReadings(rest)
	case '\\':
		if at == 0 || text[at-1] != '\\' {
			return backslashReadings(rest)
		}
	}
	return nil
}

func percentReadings(text string) (all []reading) {
	for _, start := range []string{"%", "%25"} {
		digits, ok := strings.CutPrefix(text, start)
		if b, isHex := leadingHex(digits, 2); ok && isHex {
			all = append(all, reading{string([]byte{byte(b)}), len(start) + 2})
			if b == '+' && start == "%" {
				all = append(all, reading{" ", len("%2B")})
			}
		}
	}
	return all
}

func entityReadings(text string) (all []reading) {
	for _, start := range []string{"&", "&amp;"} {
		rest, ok := strings.CutPrefix(text, start)
		name, _, closed := strings.Cut(rest, ";")
		entity := "&" + name + ";"
		if ok && closed && html.UnescapeString(entity) != entity {
			all = append(all, reading{html.UnescapeString(entity), len(start) + len(name) + 1})
		}
	}
	return all
}

// backslashReadings reads a whole row of backslashes, which each round of
// quoting has doubled, and the escape that the last of them may begin.
func backslashReadings(text string) (all []reading) {
	rest := strings.TrimLeft(text, `\`)
	row := len(text) - len(rest)
	counts := []int{row / 2}
	if row > 1 {
		counts = append(counts, row/4)
	}
	for _, count := range counts {
		backslashes := text[:count]
		all = append(all, reading{backslashes, row})
		if r, ok := afterBackslash(rest); ok {
			all = append(all, reading{backslashes + r.means, row + r.length})
		}
	}
	return all
}

// afterBackslash reads an escape such as n, x41 or u00e9.
func afterBackslash(text string) (reading, bool) {
	if text == "" {
		return reading{}, false
	}
	if i := strings.IndexByte("abfnrtv", text[0]); i >= 0 {
		return reading{"\a\b\f\n\r\t\v"[i : i+1], 1}, true
	}
	switch text[0] {
	case 'x':
		b, ok := leadingHex(text[1:], 2)
		return reading{string([]byte{byte(b)}), len("x00")}, ok
	case 'U':
		r, ok := leadingHex(text[1:], 8)
		return reading{string(r), len("U00000000")}, ok
	case 'u':
		r, ok := leadingHex(text[1:], 4)
		if !ok || !utf16.IsSurrogate(r) {
			return reading{string(r), len("u0000")}, ok
		}
		second := strings.TrimLeft(text[len("u0000"):], `\u`)
		low, ok := leadingHex(second, 4)
		return reading{string(utf16.DecodeRune(r, low)), len(text) - len(second) + 4}, ok
	}
	return reading{}, false
}

func leadingHex(text string, digits int) (rune, bool) {
	if len(text) < digits {
		return 0, false
	}
	n, err := strconv.ParseUint(text[:digits], 16, 31)
	return rune(n), err == nil
}
