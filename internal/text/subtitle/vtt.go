package subtitle

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

const clockPattern = `(?:\d{1,7}:)?\d{1,2}:\d{1,2}(?:[.,]\d{1,9})?`

var (
	timingLine = regexp.MustCompile(`^\s*(` + clockPattern + `)\s*-{1,2}>\s*(` + clockPattern + `)(.*)$`)
	counter    = regexp.MustCompile(`^[\s\x{feff}]*\d+\s*$`)
	// override matches a style of ASS, which SubRip files borrow.
	override = regexp.MustCompile(`\{\\[^{}]*\}`)

	timestampMap = regexp.MustCompile(`(?m)^X-TIMESTAMP-MAP=.*`)
	mapStream    = regexp.MustCompile(`MPEGTS:(\d+)`)
	mapLocal     = regexp.MustCompile(`LOCAL:(` + clockPattern + `)`)
)

// clock reads hours, minutes and seconds, of which the first ones may be missing.
func clock(text string) time.Duration {
	var seconds float64
	for part := range strings.SplitSeq(strings.ReplaceAll(text, ",", "."), ":") {
		n, _ := strconv.ParseFloat(strings.TrimSpace(part), 64)
		seconds = seconds*60 + n
	}
	return Seconds(max(0, seconds))
}

// parseTimedBlocks reads WebVTT or SubRip: a line of times starts each cue. In
// WebVTT an empty line ends it. SubRip files have stray ones, so there the text
// goes on to the next cue's number.
func parseTimedBlocks(text string, isVTT bool) (cues []Cue) {
	var timing, body []string
	finish := func() {
		if timing == nil {
			return
		}
		content, settings := strings.Join(body, "\n"), timing[3]
		if !isVTT {
			settings = placement(content)
			content = override.ReplaceAllString(content, "")
		}
		cues = append(cues, NewCue(clock(timing[1]), clock(timing[2]), content, settings))
		timing, body = nil, nil
	}
	for line := range strings.SplitSeq(text, "\n") {
		next := timingLine.FindStringSubmatch(line)
		switch {
		case next != nil:
			if last := len(body) - 1; last >= 0 && counter.MatchString(body[last]) {
				body = body[:last]
			}
			finish()
			timing = next
		case isVTT && line == "" && len(body) > 0:
			finish()
		case isVTT && line == "":
			timing = nil
		case timing != nil && strings.TrimSpace(line) != "":
			body = append(body, line)
		case timing != nil && isVTT:
			body = append(body, "") // a line of spaces is a part of the cue
		}
	}
	finish()
	return cues
}

// StreamOffset returns the seconds to add to the times in an HLS segment to get
// those of the stream's own clock, if the segment says.
func StreamOffset(text string) (seconds float64, found bool) {
	const ticksPerSecond = 90000
	header := timestampMap.FindString(text)
	stream := mapStream.FindStringSubmatch(header)
	if stream == nil {
		return 0, false
	}
	ticks, _ := strconv.ParseUint(stream[1], 10, 64)
	if local := mapLocal.FindStringSubmatch(header); local != nil {
		seconds = -clock(local[1]).Seconds()
	}
	return seconds + float64(ticks)/ticksPerSecond, true
}
