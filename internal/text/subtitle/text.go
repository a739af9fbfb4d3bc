package subtitle

import (
	"html"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/reelin-dev/reelin/internal/text/textfile"
)

var (
	// knownMarkup matches a tag of WebVTT or SubRip, an entity, or a word's timestamp.
	// Other text in angle brackets, such as <sighs>, is meant to be read.
	knownMarkup = regexp.MustCompile(`(?i)</?(b|i|u|s|c|v|lang|ruby|rt|font|span|br)([. \t][^<>]*)?/?>|&#?\w{1,32};|<[\d:.]{5,}>`)
	// setting matches what may follow a cue's times.
	setting = regexp.MustCompile(`^(vertical:(rl|lr)|(line|position|size):-?[\d.]{1,8}%?(,[a-z-]{1,10})?|align:(start|center|end|left|right))$`)

	escaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\r", "\n")
)

// atTop is the setting of a cue that keeps clear of the picture's lower part.
const atTop = "line:0"

// NewCue makes a cue from text and settings in WebVTT's syntax, keeping only what is safe.
func NewCue(start, end time.Duration, text, settings string) Cue {
	known := slices.DeleteFunc(strings.Fields(settings), func(s string) bool { return !setting.MatchString(s) })
	return Cue{Start: start, End: end, Text: cueText(text), Settings: strings.Join(known, " ")}
}

func cueText(text string) string {
	var out strings.Builder
	done := 0
	for _, at := range knownMarkup.FindAllStringSubmatchIndex(text, -1) {
		out.WriteString(escaper.Replace(text[done:at[0]]))
		done = at[1]
		switch found := text[at[0]:at[1]]; {
		case found[0] == '&':
			out.WriteString(escaper.Replace(html.UnescapeString(found)))
		case at[2] >= 0:
			out.WriteString(keptTag(strings.ToLower(text[at[2]:at[3]]), found[1] == '/'))
		}
	}
	out.WriteString(escaper.Replace(text[done:]))
	return withoutBlankLines(out.String())
}

func keptTag(name string, closes bool) string {
	switch {
	case name == "br":
		return "\n"
	case name != "b" && name != "i" && name != "u":
		return ""
	case closes:
		return "</" + name + ">"
	}
	return "<" + name + ">"
}

// withoutBlankLines keeps a cue's text from ending the cue.
func withoutBlankLines(text string) string {
	var lines []string
	for line := range strings.Lines(textfile.Clean(text)) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}
