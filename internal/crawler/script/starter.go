package script

import (
	_ "embed"
	"strconv"
	"strings"
	"unicode"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/text/textfile"
)

var (
	//go:embed starter.py
	starterV2 string
	//go:embed starter_v3.py
	starterV3 string
)

// Starter returns a script that works as written. Its name is the given one,
// brought within the protocol's rules.
func Starter(name string) []byte { return named(starterV2, name) }

// StarterV3 is [Starter] for crawler.v3.
func StarterV3(name string) []byte { return named(starterV3, name) }

func named(starter, name string) []byte {
	words := strings.FieldsFunc(textfile.Clean(name), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	letters := []rune(strings.Join(words, " "))
	if len(letters) == 0 {
		return []byte(starter)
	}
	// Python reads every escape that Go writes for valid text.
	literal := strconv.Quote(string(letters[:min(len(letters), protocol.MaxNameLength)]))
	return []byte(strings.Replace(starter, `"My site"`, literal, 1))
}
