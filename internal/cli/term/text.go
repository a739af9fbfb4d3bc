// Package term draws on a terminal: text made safe, tables, colours, and a
// board of progress bars. It knows nothing of reelin's commands.
package term

import (
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"
)

// Clean makes untrusted text one line that cannot move the cursor, recolour
// the terminal or reorder its neighbours.
func Clean(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\t', r == '\n', r == '\r', r == '\u2028', r == '\u2029':
			return ' '
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

// CleanLines is Clean for text that keeps its line breaks.
func CleanLines(s string) string {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		lines[i] = Clean(line)
	}
	return strings.Join(lines, "\n")
}

// Shorten cleans text and cuts it to a width on screen.
func Shorten(text string, width int) string { return runewidth.Truncate(Clean(text), width, "…") }

// Hyperlink returns text that opens target when it is clicked.
func Hyperlink(text, target string) string {
	return "\x1b]8;;" + Clean(target) + "\x1b\\" + Clean(text) + "\x1b]8;;\x1b\\"
}
