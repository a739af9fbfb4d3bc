package export

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/text/textfile"
)

// With an id and a suffix, a name stays under the usual limit of 255 bytes,
// and leaves room for a folder within Windows's 260 characters.
const (
	maxTitleBytes = 150
	maxFieldBytes = 60
	maxStemBytes  = 170
	maxBaseBytes  = 205
	maxLabelBytes = 16
)

var (
	// plainID has one letter case, since many disks ignore it.
	plainID        = regexp.MustCompile(`^[a-z0-9_-]{1,40}$`)
	plainExtension = regexp.MustCompile(`^[a-z0-9]{1,10}$`)
	windowsDevice  = regexp.MustCompile(`(?i)^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)`)
)

// fileID is a video's id as its files have it.
func fileID(v model.Video) string {
	if plainID.MatchString(v.ID) {
		return v.ID
	}
	return fmt.Sprintf("%.10x", sha256.Sum256([]byte(v.ID)))
}

func extension(v model.Video) string {
	if ext := strings.ToLower(strings.TrimPrefix(v.Extension, ".")); plainExtension.MatchString(ext) && ext != "nfo" {
		return ext
	}
	return "bin"
}

// safeName makes text a visible file name on Linux, macOS and Windows, of at
// most limit bytes. It may come out empty.
func safeName(text string, limit int) string {
	const zeroWidthNonJoiner, zeroWidthJoiner = '\u200c', '\u200d' // parts of words and emoji
	name := strings.Map(func(r rune) rune {
		switch {
		case r == '"':
			return '\''
		case strings.ContainsRune(`/\|:`, r):
			return '-'
		case unicode.IsSpace(r):
			return ' '
		case strings.ContainsRune("<>?*\ufffd", r), !unicode.IsGraphic(r) && r != zeroWidthJoiner && r != zeroWidthNonJoiner:
			return -1
		}
		return r
	}, strings.ReplaceAll(text, ": ", " - "))
	name = strings.TrimLeft(strings.Join(strings.Fields(norm.NFC.String(name)), " "), " .-")

	// One byte is kept for the underscore.
	if cut := textfile.Cut(name, limit-1); cut != name {
		// A letter goes whole or not at all, with the marks that follow it.
		for cut != "" && startsWithMark(name[len(cut):]) {
			cut = textfile.Cut(cut, len(cut)-1)
		}
		name = cut
	}
	name = strings.TrimRight(name, " ."+string(zeroWidthJoiner))
	if windowsDevice.MatchString(name) {
		name = "_" + name
	}
	return name
}

func startsWithMark(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return unicode.IsMark(first)
}
