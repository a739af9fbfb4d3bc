package manifest

import (
	"cmp"
	"math"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/reelin-dev/reelin/internal/httpx"
)

// sliver is the longest last segment, in seconds, that may be an artefact of
// a rounded presentation duration.
const sliver = 0.25

// addressing is a SegmentTemplate, a SegmentList or a SegmentBase.
type addressing struct {
	Media       string `xml:"media,attr"`
	InitPattern string `xml:"initialization,attr"`
	Timescale   string `xml:"timescale,attr"`
	Duration    string `xml:"duration,attr"`
	StartNumber string `xml:"startNumber,attr"`
	EndNumber   string `xml:"endNumber,attr"`
	TimeOffset  string `xml:"presentationTimeOffset,attr"`

	Init *struct {
		URL   string `xml:"sourceURL,attr"`
		Range string `xml:"range,attr"`
	} `xml:"Initialization"`
	Timeline []struct {
		Time     string `xml:"t,attr"`
		Duration string `xml:"d,attr"`
		Repeat   string `xml:"r,attr"`
	} `xml:"SegmentTimeline>S"`
	Entries []struct {
		URL   string `xml:"media,attr"`
		Range string `xml:"mediaRange,attr"`
	} `xml:"SegmentURL"`
}

func (a *addressing) under(parent *addressing) *addressing {
	if a == nil || parent == nil {
		return cmp.Or(a, parent)
	}
	return &addressing{
		Media:       cmp.Or(a.Media, parent.Media),
		InitPattern: cmp.Or(a.InitPattern, parent.InitPattern),
		Timescale:   cmp.Or(a.Timescale, parent.Timescale),
		Duration:    cmp.Or(a.Duration, parent.Duration),
		StartNumber: cmp.Or(a.StartNumber, parent.StartNumber),
		EndNumber:   cmp.Or(a.EndNumber, parent.EndNumber),
		TimeOffset:  cmp.Or(a.TimeOffset, parent.TimeOffset),
		Init:        cmp.Or(a.Init, parent.Init),
		Timeline:    inherit(a.Timeline, parent.Timeline),
		Entries:     inherit(a.Entries, parent.Entries),
	}
}

// track lists the segments of a representation that lasts length seconds.
func (n node) track(links *linker, base *url.URL, length float64) (t Track, err error) {
	for _, ref := range n.bases {
		if base, err = links.resolve(base, strings.TrimSpace(ref)); err != nil {
			return t, err
		}
	}
	switch {
	case n.List != nil && len(n.List.Entries) > 0:
		t.Segments, err = n.listed(links, base, length)
		t.place(n.List, length)
	case n.Template != nil && n.Template.Media != "":
		t.Segments, err = n.templated(links, base, length)
		t.place(n.Template, length)
	case len(n.bases) > 0: // SegmentBase, or nothing: one file, whose index we do not need
		t.Segments = []Segment{{URL: base, Duration: length}}
		t.place(cmp.Or(n.Base, n.Template, n.List, &addressing{}), length)
	}
	if err == nil && len(t.Segments) == 0 {
		err = unreadable("representation %.40q has no segments", n.ID)
	}
	return t, err
}

func (n node) listed(links *linker, base *url.URL, length float64) ([]Segment, error) {
	init, err := n.initSegment(n.List, links, base)
	if err != nil {
		return nil, err
	}
	slots, _ := n.List.slots(length) // durations are welcome, but the list stands without them
	segments := make([]Segment, len(n.List.Entries))
	for i, entry := range n.List.Entries {
		s := &segments[i]
		if s.URL, err = links.segment(base, entry.URL); err != nil {
			return nil, err
		}
		if s.Range, err = inclusiveRange(entry.Range); err != nil {
			return nil, err
		}
		if s.Init = init; i < len(slots) {
			s.Duration = slots[i].seconds
		}
	}
	return segments, nil
}

func (n node) templated(links *linker, base *url.URL, length float64) ([]Segment, error) {
	init, err := n.initSegment(n.Template, links, base)
	if err != nil {
		return nil, err
	}
	slots, err := n.Template.slots(length)
	if err != nil {
		return nil, err
	}
	segments := make([]Segment, len(slots))
	for i, slot := range slots {
		u, err := links.segment(base, n.expand(n.Template.Media, slot))
		if err != nil {
			return nil, err
		}
		optional := i > 0 && i == len(slots)-1 && len(n.Template.Timeline) == 0 && slot.seconds < sliver
		segments[i] = Segment{URL: u, Init: init, Duration: slot.seconds, Optional: optional}
	}
	return segments, nil
}

func (n node) initSegment(a *addressing, links *linker, base *url.URL) (init *Segment, err error) {
	init = &Segment{}
	ref := a.InitPattern
	if ref == "" {
		if a.Init == nil {
			return nil, nil
		}
		ref = a.Init.URL
		if init.Range, err = inclusiveRange(a.Init.Range); err != nil {
			return nil, err
		}
	}
	init.URL, err = links.resolve(base, n.expand(ref, slot{}))
	return init, err
}

// slot is a segment's place in time.
type slot struct {
	number, time uint64
	seconds      float64
}

func (a *addressing) slots(length float64) ([]slot, error) {
	scale := cmp.Or(number(a.Timescale), 1)
	first := integer(cmp.Or(a.StartNumber, "1"))
	if len(a.Timeline) > 0 {
		return a.timeline(first, scale, length)
	}
	each := cmp.Or(number(a.Duration)/scale, length)
	count := math.Ceil(length/each - 1e-6)
	if last := integer(a.EndNumber); a.EndNumber != "" && last >= first {
		count = float64(last-first) + 1
	}
	switch {
	case count > MaxSegments:
		return nil, errTooManySegments()
	case math.IsNaN(count) || count < 1:
		return nil, unreadable("it does not say how long the video is")
	}
	slots := make([]slot, int(count))
	for i := range slots {
		slots[i] = slot{number: first + uint64(i), time: integer(a.TimeOffset) + uint64(i)*integer(a.Duration), seconds: each}
		if length > 0 {
			slots[i].seconds = max(0, min(each, length-float64(i)*each))
		}
	}
	return slots, nil
}

func (a *addressing) timeline(first uint64, scale, length float64) ([]slot, error) {
	var (
		slots []slot
		time  uint64
	)
	for i, s := range a.Timeline {
		if s.Time != "" {
			time = integer(s.Time)
		}
		each := integer(s.Duration)
		if each == 0 {
			return nil, unreadable("a timeline entry has no duration")
		}
		count := float64(integer(s.Repeat)) + 1
		if strings.HasPrefix(s.Repeat, "-") { // until the next entry, or the period's end
			end := integer(a.TimeOffset) + uint64(length*scale)
			if i+1 < len(a.Timeline) && a.Timeline[i+1].Time != "" {
				end = integer(a.Timeline[i+1].Time)
			}
			if end <= time {
				return nil, unreadable("it does not say how long the video is")
			}
			count = math.Ceil(float64(end-time) / float64(each))
		}
		if float64(len(slots))+count > MaxSegments {
			return nil, errTooManySegments()
		}
		for range int(count) {
			slots = append(slots, slot{number: first + uint64(len(slots)), time: time, seconds: float64(each) / scale})
			time += each
		}
	}
	return slots, nil
}

var placeholder = regexp.MustCompile(`\$(?:(RepresentationID|Number|Time|Bandwidth)(?:%0?(\d{1,2})?[diu])?)?\$`)

// expand fills in a template, and stops once it is too long to be a URL.
func (n node) expand(template string, s slot) string {
	room := httpx.MaxURLBytes
	return placeholder.ReplaceAllStringFunc(template, func(ref string) string {
		m := placeholder.FindStringSubmatch(ref)
		value := "$"
		switch m[1] {
		case "RepresentationID":
			value = n.ID
		case "Bandwidth":
			value = n.Bandwidth
		case "Number":
			value = strconv.FormatUint(s.number, 10)
		case "Time":
			value = strconv.FormatUint(s.time, 10)
		}
		if room < 0 {
			return ref
		}
		value = strings.Repeat("0", max(0, int(integer(m[2]))-len(value))) + value
		room -= len(value)
		return value
	})
}

// integer keeps the 64 bits of a timestamp that a float would round.
func integer(s string) uint64 {
	if n, err := strconv.ParseUint(strings.TrimSpace(s), 10, 64); err == nil {
		return n
	}
	return uint64(number(s))
}

// inclusiveRange reads first-last, or nothing for the whole resource.
func inclusiveRange(value string) (Range, error) {
	if value == "" {
		return Range{}, nil
	}
	firstText, lastText, _ := strings.Cut(value, "-")
	first, firstOK := offset(firstText)
	last, lastOK := offset(lastText)
	if !firstOK || !lastOK || last < first {
		return Range{}, unreadable("%.40q is not a byte range", value)
	}
	return Range{Offset: first, Length: last - first + 1}, nil
}
