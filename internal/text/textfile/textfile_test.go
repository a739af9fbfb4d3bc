package textfile_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/reelin-dev/reelin/internal/text/textfile"
)

func TestDecodeGivesOneResultHoweverTheFileWasSaved(t *testing.T) {
	t.Parallel()
	const want = "name: café\n\n海 🌊\n"
	for name, enc := range map[string]encoding.Encoding{
		"UTF-8":         unicode.UTF8,
		"UTF-8, marked": unicode.UTF8BOM,
		"UTF-16LE":      unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE":      unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		for _, end := range []string{"\n", "\r\n", "\r"} {
			saved, err := enc.NewEncoder().String(strings.ReplaceAll(want, "\n", end))
			require.NoError(t, err)
			got, err := textfile.Decode([]byte(saved))
			require.NoError(t, err, "%s %q", name, end)
			assert.Equal(t, want, string(got), "%s %q", name, end)
		}
	}
}

func TestDecodeNamesTheLineThatIsNotText(t *testing.T) {
	t.Parallel()
	_, err := textfile.Decode([]byte("one\r\ncaf\xe9\r\n"))
	require.ErrorContains(t, err, "line 2 is not UTF-8")
	_, err = textfile.Decode([]byte("\x00\x00\x00\x18ftypmp42"))
	require.ErrorContains(t, err, "not a text file")
}

func TestDecodeRefusesWhatItWouldHaveToGuess(t *testing.T) {
	t.Parallel()
	for name, enc := range map[string]encoding.Encoding{
		"UTF-16LE": unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
		"UTF-16BE": unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
		"UTF-32LE": utf32.UTF32(utf32.LittleEndian, utf32.UseBOM),
		"UTF-32BE": utf32.UTF32(utf32.BigEndian, utf32.UseBOM),
	} {
		saved, err := enc.NewEncoder().String("name: café\n")
		require.NoError(t, err)
		_, err = textfile.Decode([]byte(saved))
		assert.ErrorContains(t, err, "UTF-32, or UTF-16 with no byte order mark", name)
	}
}

func TestClean(t *testing.T) {
	t.Parallel()
	assert.Equal(t, "ab\uFFFDc海", textfile.Clean("a\x00b\xff\xfec海"))
}

func TestCutKeepsCharactersWhole(t *testing.T) {
	t.Parallel()
	assert.Equal(t, "a海", textfile.Cut("a海洋", 6))
	assert.Equal(t, "a海洋", textfile.Cut("a海洋", 7))
	assert.Empty(t, textfile.Cut("海", 2))
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte("\xFF\xFEa\x00\r\x00\n\x00"))
	f.Add([]byte("\uFEFFa\r\nb"))
	f.Fuzz(func(t *testing.T, data []byte) {
		text, err := textfile.Decode(data)
		if err != nil {
			return
		}
		require.True(t, utf8.Valid(text))
		require.NotContains(t, string(text), "\r")
		again, err := textfile.Decode(text)
		require.NoError(t, err)
		require.Equal(t, string(text), string(again))
	})
}
