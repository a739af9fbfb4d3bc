// Package textfile reads text as editors, shells and spreadsheets save it, and
// repairs text that Postgres could not store.
package textfile

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const bom = "\uFEFF"

// Decode returns a file's text as UTF-8 with LF line ends and no byte order
// mark. It reads UTF-8, UTF-16 and UTF-32. Legacy code pages cannot be told
// apart, so they are refused rather than guessed at, as is binary data; the
// error names the line but not the file.
func Decode(data []byte) ([]byte, error) {
	if wide := wideEncoding(data); wide != nil {
		var err error
		if data, err = wide.NewDecoder().Bytes(data); err != nil {
			return nil, fmt.Errorf("unreadable text (%w): save the file as UTF-8", err)
		}
	}
	data = bytes.TrimLeft(data, bom)
	data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))

	number := 0
	for line := range bytes.Lines(data) {
		number++
		if bytes.IndexByte(line, 0) >= 0 {
			return nil, fmt.Errorf("line %d holds a NUL byte: this is not a text file", number)
		}
		if !utf8.Valid(line) {
			return nil, fmt.Errorf("line %d is not UTF-8 text: save the file as UTF-8", number)
		}
	}
	return data, nil
}

// wideEncoding recognises UTF-16 and UTF-32. Without a byte order mark it
// relies on the zero bytes of two leading ASCII characters.
func wideEncoding(data []byte) encoding.Encoding {
	starts := func(mark string) bool { return bytes.HasPrefix(data, []byte(mark)) }
	ascii := func(at, zero int) bool {
		return len(data) >= 4 && len(data)%2 == 0 &&
			data[at] != 0 && data[zero] == 0 && data[at+2] != 0 && data[zero+2] == 0
	}
	switch {
	case starts("\xFF\xFE\x00\x00"):
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case starts("\x00\x00\xFE\xFF"):
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case starts("\xFF\xFE"), ascii(0, 1):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case starts("\xFE\xFF"), ascii(1, 0):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}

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
