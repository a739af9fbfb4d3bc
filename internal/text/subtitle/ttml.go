package subtitle

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/reelin-dev/reelin/internal/text/markup"
)

const maxTTMLDepth = 100

var (
	offsetTime = regexp.MustCompile(`^([\d.]+)(h|ms|m|s|f|t)$`)
	spaces     = regexp.MustCompile(`\s+`)
)

// ttmlReader follows the elements of a document. An element's times count from
// its parent's start.
type ttmlReader struct {
	frameRate, tickRate float64
	open                []ttmlElement
	cues                []Cue
	text                strings.Builder
}

type ttmlElement struct {
	start, end time.Duration
	// isCue is set for the element that makes a cue, and inCue for those within it too.
	isCue, inCue, italic bool
}

func parseTTML(text string) ([]Cue, error) {
	r := ttmlReader{open: []ttmlElement{{}}}
	decoder := markup.NewXMLDecoder(strings.NewReader(text))
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return r.cues, nil
		} else if err != nil {
			return nil, fmt.Errorf("its TTML cannot be read: %.100s", err.Error())
		}
		switch token := token.(type) {
		case xml.StartElement:
			if len(r.open) > maxTTMLDepth {
				return nil, fmt.Errorf("its TTML is nested deeper than the limit of %d", maxTTMLDepth)
			}
			r.enter(token)
		case xml.EndElement:
			r.leave()
		case xml.CharData:
			if r.open[len(r.open)-1].inCue {
				r.text.WriteString(escaper.Replace(spaces.ReplaceAllString(string(token), " ")))
			}
		}
	}
}

func (r *ttmlReader) enter(element xml.StartElement) {
	attrs := map[string]string{}
	for _, attr := range element.Attr {
		attrs[attr.Name.Local] = strings.TrimSpace(attr.Value)
	}
	name := element.Name.Local
	if name == "tt" {
		r.setRates(attrs)
	}
	parent := r.open[len(r.open)-1]
	e := ttmlElement{start: min(parent.start+r.time(attrs["begin"]), maxTime), end: parent.end, inCue: parent.inCue}
	if attrs["end"] != "" {
		e.end = min(parent.start+r.time(attrs["end"]), maxTime)
	} else if attrs["dur"] != "" {
		e.end = min(e.start+r.time(attrs["dur"]), maxTime)
	}
	// A paragraph with no times may leave them to its spans.
	e.isCue = !parent.inCue && e.end > 0 && (name == "p" || name == "span")
	e.inCue = (e.inCue || e.isCue) && name != "metadata"
	if e.italic = e.inCue && attrs["fontStyle"] == "italic"; e.italic {
		r.text.WriteString("<i>")
	}
	if e.inCue && name == "br" {
		r.text.WriteString("\n")
	}
	r.open = append(r.open, e)
}

// leave relies on the decoder, which ends only elements that it has started.
func (r *ttmlReader) leave() {
	e := r.open[len(r.open)-1]
	r.open = r.open[:len(r.open)-1]
	if e.italic {
		r.text.WriteString("</i>")
	}
	if e.isCue {
		r.cues = append(r.cues, Cue{Start: e.start, End: e.end, Text: withoutBlankLines(r.text.String())})
		r.text.Reset()
	}
}

func (r *ttmlReader) setRates(attrs map[string]string) {
	const defaultFrameRate = 30
	stated := decimal(attrs["frameRate"])
	top, bottom, _ := strings.Cut(attrs["frameRateMultiplier"], " ")
	r.frameRate = cmp.Or(stated, defaultFrameRate) * cmp.Or(decimal(top), 1) / cmp.Or(decimal(bottom), 1)
	r.tickRate = cmp.Or(decimal(attrs["tickRate"]), stated, 1)
}

// time reads a clock time, which may end in frames, or a number with a unit.
func (r *ttmlReader) time(text string) time.Duration {
	if m := offsetTime.FindStringSubmatch(text); m != nil {
		unit := map[string]float64{"h": 3600, "m": 60, "s": 1, "ms": 0.001, "f": 1 / r.frameRate, "t": 1 / r.tickRate}[m[2]]
		return Seconds(decimal(m[1]) * unit)
	}
	if parts := strings.Split(text, ":"); len(parts) == 4 {
		return clock(strings.Join(parts[:3], ":")) + Seconds(decimal(parts[3])/r.frameRate)
	}
	return clock(text)
}

func decimal(text string) float64 {
	n, _ := strconv.ParseFloat(strings.TrimSpace(text), 64)
	return max(0, n)
}
