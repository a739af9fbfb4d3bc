package subtitle

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// braces matches an override or a comment.
	braces  = regexp.MustCompile(`\{[^{}]*\}`)
	toggle  = regexp.MustCompile(`\\([biup])(\d+)`)
	topRow  = regexp.MustCompile(`\{[^{}]*\\an[789]`)
	assText = strings.NewReplacer(`\N`, "\n", `\n`, " ", `\h`, "\u00a0")
)

// parseASS reads the events of ASS or SSA. Styles and drawings are left out.
func parseASS(text string) (cues []Cue) {
	columns := []string{"layer", "start", "end", "style", "name", "marginl", "marginr", "marginv", "effect", "text"}
	for line := range strings.SplitSeq(text, "\n") {
		kind, value, _ := strings.Cut(line, ":")
		switch strings.ToLower(strings.TrimSpace(kind)) {
		case "format": // of the styles, or of the events
			named := strings.Split(strings.ToLower(strings.ReplaceAll(value, " ", "")), ",")
			const maxColumns = 32
			if slices.Contains(named, "start") && slices.Contains(named, "end") && len(named) <= maxColumns {
				columns = named
			}
		case "dialogue":
			values := strings.SplitN(value, ",", len(columns))
			if len(values) < len(columns) {
				continue
			}
			content := values[len(values)-1]
			cues = append(cues, Cue{
				Start: clock(values[slices.Index(columns, "start")]), End: clock(values[slices.Index(columns, "end")]),
				Text: dialogue(content), Settings: placement(content),
			})
		}
	}
	return cues
}

func placement(content string) string {
	if topRow.MatchString(content) {
		return atTop
	}
	return ""
}

// dialogue turns an event's text into a cue's.
func dialogue(content string) string {
	var out strings.Builder
	on := map[string]bool{}
	write := func(plain string) {
		if !on["p"] { // else it is a drawing's outline
			out.WriteString(escaper.Replace(assText.Replace(plain)))
		}
	}
	done := 0
	for _, at := range braces.FindAllStringIndex(content, -1) {
		write(content[done:at[0]])
		done = at[1]
		for _, m := range toggle.FindAllStringSubmatch(content[at[0]:at[1]], -1) {
			if name, now := m[1], m[2] != "0"; on[name] != now {
				on[name] = now
				out.WriteString(keptTag(name, !now))
			}
		}
	}
	write(content[done:])
	return withoutBlankLines(out.String())
}
