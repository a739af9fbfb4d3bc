// Package subtitle reads WebVTT, SubRip, ASS and TTML as people and sites write
// them, and writes WebVTT. What it writes has no markup but b, i and u, whatever
// it read.
package subtitle

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/reelin-dev/reelin/internal/text/markup"
	"github.com/reelin-dev/reelin/internal/text/textfile"
)

const (
	// MaxBytes is the size limit of one subtitle.
	MaxBytes = 16 << 20
	// maxTime is later than any video ends.
	maxTime = 1_000_000 * time.Hour
)

// ErrFormat means that a text is in none of the formats.
var ErrFormat = errors.New("it is not WebVTT, SubRip, ASS or TTML")

// Cue is text that is shown for a while.
type Cue struct {
	Start, End time.Duration
	// Text and Settings are in WebVTT's syntax.
	Text, Settings string
}

// codePages has the encodings in which each language was saved before UTF-8.
var codePages = map[string]string{
	"windows-1250": "bs cs hr hu pl ro sk sl sq sr-Latn",
	"windows-1251": "be bg kk mk ru sr uk",
	"windows-1253": "el",
	"windows-1254": "az tr",
	"windows-1255": "he",
	"windows-1256": "ar fa ur",
	"windows-1257": "et lt lv",
	"windows-1258": "vi",
	"windows-874":  "th",
	"gb18030":      "zh",
	"big5":         "zh-Hant zh-TW zh-HK",
	"shift_jis":    "ja",
	"euc-kr":       "ko",
}

// Decode returns a file's text in UTF-8 with LF line ends. A file that is not
// Unicode is read in the code page of its language, or else as Windows-1252.
func Decode(data []byte, language string) string {
	base, _, _ := strings.Cut(language, "-")
	var assumed string
	if !utf8.Valid(data) {
		assumed = cmp.Or(codePageOf(language), codePageOf(base))
	}
	text, _ := markup.Decode(data, "", false, assumed)
	return textfile.Clean(string(textfile.Normalize(text)))
}

func codePageOf(language string) string {
	for name, languages := range codePages {
		if slices.Contains(strings.Fields(languages), language) {
			return name
		}
	}
	return ""
}

var (
	ttmlRoot = regexp.MustCompile(`(?s)^\s*(<[?!].*?>\s*)*<(\w+:)?tt[\s>/]`)
	assStart = regexp.MustCompile(`(?im)^\s*\[(script info|events)\]`)
)

// Parse reads decoded text in any of the formats. There may be no cues.
func Parse(text string) (cues []Cue, err error) {
	const headBytes = 4096
	switch head := text[:min(len(text), headBytes)]; {
	case ttmlRoot.MatchString(head):
		cues, err = parseTTML(text)
	case strings.HasPrefix(strings.ToUpper(strings.TrimSpace(head)), "WEBVTT"):
		cues = parseTimedBlocks(text, true)
	case assStart.MatchString(head):
		cues = parseASS(text)
	default:
		if cues = parseTimedBlocks(text, false); len(cues) == 0 {
			err = ErrFormat
		}
	}
	return slices.DeleteFunc(cues, func(c Cue) bool { return c.Text == "" || c.End <= c.Start }), err
}

// Shift moves cues by some seconds, and drops those that then end before zero.
func Shift(cues []Cue, by float64) []Cue {
	return Retime(cues, func(seconds float64) float64 { return seconds + by })
}

// Retime is Shift for any change of times.
func Retime(cues []Cue, change func(seconds float64) float64) (changed []Cue) {
	for _, c := range cues {
		c.Start, c.End = max(0, Seconds(change(c.Start.Seconds()))), Seconds(change(c.End.Seconds()))
		if c.End > c.Start {
			changed = append(changed, c)
		}
	}
	return changed
}

// Seconds returns a time as a cue has it, in whole milliseconds.
func Seconds(seconds float64) time.Duration {
	limit := maxTime.Seconds()
	if math.IsNaN(seconds) {
		return 0
	}
	return time.Duration(math.Round(max(-limit, min(seconds, limit))*1000)) * time.Millisecond
}

// Join puts the cues of a stream's segments in order. A cue that is repeated or
// continued in the next segment becomes one.
func Join(cues []Cue) []Cue {
	const rounding = 2 * time.Millisecond
	var joined []Cue
	latest := map[[2]string]int{}
	for _, c := range inOrder(cues) {
		key := [2]string{c.Text, c.Settings}
		if i, seen := latest[key]; seen && c.Start <= joined[i].End+rounding {
			joined[i].End = max(joined[i].End, c.End)
			continue
		}
		latest[key] = len(joined)
		joined = append(joined, c)
	}
	return joined
}

func inOrder(cues []Cue) []Cue {
	return slices.SortedStableFunc(slices.Values(cues), func(a, b Cue) int { return cmp.Compare(a.Start, b.Start) })
}

// VTT writes cues as a WebVTT file.
func VTT(cues []Cue) []byte {
	out := []byte("WEBVTT\n")
	for _, c := range inOrder(cues) {
		timing := strings.TrimSpace(fmt.Sprintf("%s --> %s %s", timestamp(c.Start), timestamp(c.End), c.Settings))
		out = fmt.Appendf(out, "\n%s\n%s\n", timing, c.Text)
	}
	return out
}

func timestamp(t time.Duration) string {
	ms := t.Milliseconds()
	return fmt.Sprintf("%02d:%02d:%02d.%03d", ms/3_600_000, ms/60_000%60, ms/1000%60, ms%1000)
}
