// Package textfile reads text as editors, shells and spreadsheets save it, and
// repairs text that Postgres could not store.
package textfile

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const bom = "\uFEFF"

// Decode returns a file's text as UTF-8 with LF line ends and no byte order
// mark. It reads UTF-8, and UTF-16 that has such a mark. Anything else is
// refused, not guessed at; the error names the line but not the file.
func Decode(data []byte) ([]byte, error) {
	text := Normalize(data)
	if err := Check(text); err != nil {
		return nil, err
	}
	return text, nil
}

// Normalize is Decode without the check: bytes that are not UTF-8 stay as they are.
func Normalize(data []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // its decoders never fail
	// An editor that shows a mark as a character saves a second one before it.
	text = bytes.TrimLeft(text, bom)
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	return bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
}

// Check names the first line of normalized text that is not UTF-8 text.
func Check(text []byte) error {
	number := 0
	for line := range bytes.Lines(text) {
		number++
		if bytes.IndexByte(line, 0) >= 0 {
			return fmt.Errorf("line %d holds a NUL byte: this is not a text file, or it is UTF-32, or UTF-16 with no byte order mark; save it as UTF-8", number)
		}
		if !utf8.Valid(line) {
			return fmt.Errorf("line %d is not UTF-8 text: save the file as UTF-8", number)
		}
	}
	return nil
}

// Encode returns text as a file that says that it is UTF-8. Text that was typed
// or sent in JSON needs this where it may name another encoding within itself.
func Encode(text string) []byte { return []byte(bom + text) }

// Clean drops U+0000 and replaces each run of invalid UTF-8 with U+FFFD.
func Clean(s string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\x00", "")
}

// Cut shortens s to at most limit bytes, on a character boundary.
func Cut(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	for limit > 0 && !utf8.RuneStart(s[limit]) {
		limit--
	}
	return s[:limit]
}
