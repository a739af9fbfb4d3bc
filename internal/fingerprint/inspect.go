package fingerprint

import (
	"math"
	"slices"
)

// inspector compares two placed videos pixel by pixel.
type inspector struct {
	fresh  outline
	frames []frame
	stored *Print
	placement
	// visible is the part of the stored frame that the new one also covers, and
	// content the part in which both show picture.
	visible, content rect
	// gain and shift bring the new video's grey levels to the stored one's.
	gain, shift float32
}

// meeting is a stored moment with the new video's frames around the same time.
type meeting struct {
	stored *frame
	around []frame
	// a and b are the stored thumbnail and the new one that is most like it.
	a, b grid
	best *frame
	// excess is by how much each pixel differs beyond what an encoder explains.
	excess grid
	// likeness is the correlation of a and b; 1 if both are flat.
	likeness float64
	grade    grade
	// seconds is how much of the video this meeting stands for.
	seconds float64
}

// grade says how well one moment matches.
type grade int

const (
	alike grade = iota
	// blemished: the same scene, with something else in a part of it.
	blemished
	unlike
)

func newInspector(fresh outline, frames []frame, stored *Print, p placement) *inspector {
	return &inspector{
		fresh: fresh, frames: frames, stored: stored, placement: p, gain: 1,
		visible: wholeFrame().intersect(p.area.inverse()), content: shared(fresh, stored.outline, p.area),
	}
}

// overlap is the stretch of the stored video that the new one runs alongside.
func (in *inspector) overlap() span {
	return span{max(in.stored.start, in.fresh.start+in.offset), min(in.stored.end, in.fresh.end+in.offset)}
}

// stage is the pixel grid on which the visible parts of two frames are compared.
type stage struct {
	w, h            int
	visible         rect
	fresh, stored   *lens
	content         rect
	freshLoneThumbs *lens
}

// thumbStage keeps the stored thumbnail's own pixels wherever it can.
func (in *inspector) thumbStage() stage {
	snap := func(from, length float64) (float64, float64, int) {
		first := math.Ceil(from*thumbSide - 0.1)
		n := max(1, math.Floor((from+length)*thumbSide+0.1)-first)
		return first / thumbSide, n / thumbSide, int(n)
	}
	var s stage
	s.visible.x, s.visible.w, s.w = snap(in.visible.x, in.visible.w)
	s.visible.y, s.visible.h, s.h = snap(in.visible.y, in.visible.h)
	s.content = in.content
	s.stored = newLens(thumbSide, s.visible, s.w, s.h)
	s.fresh = newLens(frameSide, in.area.part(s.visible), s.w, s.h)
	s.freshLoneThumbs = newLens(thumbSide, in.area.part(s.visible), s.w, s.h)
	return s
}

// position places pixel i in the shared picture, whose sides count as 1.
func (s stage) position(i int) (x, y float64) {
	x = s.visible.x + s.visible.w*(float64(i%s.w)+0.5)/float64(s.w)
	y = s.visible.y + s.visible.h*(float64(i/s.w)+0.5)/float64(s.h)
	return (x - s.content.x) / s.content.w, (y - s.content.y) / s.content.h
}

// pixels lists those whose position passes the test.
func (s stage) pixels(keep func(x, y float64) bool) []int {
	var out []int
	for i := range s.w * s.h {
		if keep(s.position(i)) {
			out = append(out, i)
		}
	}
	return out
}

// central is the shared picture less its rim and the corners.
func central(x, y float64) bool {
	return within(x, 0.03, 0.97) && within(y, 0.03, 0.97) && cornerAt(x, y) == noCorner
}

// meet pairs each stored moment with the frames that surround it.
func (in *inspector) meet(s stage) []meeting {
	// Changing the frame rate moves a picture by up to one frame of the slower.
	slack := min(0.5, 0.75/min(in.fresh.fps, in.stored.fps))
	overlap, middle := in.overlap(), s.pixels(central)
	var meetings []meeting
	for i := range in.stored.moments {
		m := meeting{stored: &in.stored.moments[i], likeness: -1}
		t := m.stored.time - in.offset
		if !overlap.holds(m.stored.time) || nearest(in.frames, t) == nil {
			continue
		}
		from, to := firstAfter(in.frames, t-slack), firstAfter(in.frames, t+slack)
		if from > 0 && (from == to || in.frames[from].time > t) && nearest(in.frames[:from], t) != nil {
			from--
		}
		if to < len(in.frames) && (from == to || in.frames[to-1].time < t && in.frames[to].time-t < 0.3) {
			to++
		}
		m.around, m.a = in.frames[from:to], s.stored.view(m.stored.thumb)
		for j := range m.around {
			b := s.thumb(&m.around[j])
			if l := likeness(m.a, b, middle); l > m.likeness || m.best == nil {
				m.likeness, m.b, m.best = l, b, &m.around[j]
			}
		}
		meetings = append(meetings, m)
	}
	for i := range meetings {
		own := overlap
		if i > 0 {
			own.from = (meetings[i-1].stored.time + meetings[i].stored.time) / 2
		}
		if i+1 < len(meetings) {
			own.to = (meetings[i].stored.time + meetings[i+1].stored.time) / 2
		}
		meetings[i].seconds = own.length()
	}
	return meetings
}

func (s stage) thumb(f *frame) grid {
	if f.detailed() {
		return s.fresh.view(f.luma)
	}
	return s.freshLoneThumbs.view(f.thumb)
}

// likeness is the correlation over the given pixels, eased toward 1 as both
// pictures approach flatness, where it would measure only noise.
func likeness(a, b grid, pixels []int) float64 {
	var p pairs
	for _, i := range pixels {
		p.add(a[i], b[i])
	}
	varA, varB, covariance := p.moments()
	const ease = flatLevels * flatLevels
	return (covariance + ease) / math.Sqrt((varA+ease)*(varB+ease))
}

// matchTone fits one change of brightness and contrast to the whole video.
func (in *inspector) matchTone(s stage, meetings []meeting) {
	var p pairs
	middle := s.pixels(central)
	for _, m := range meetings {
		if m.likeness > 0.8 {
			for _, i := range middle {
				p.add(m.b[i], m.a[i])
			}
		}
	}
	in.gain, in.shift = p.line(0.6, 1.6)
	mean := float32(p.x / max(p.n, 1))
	in.shift = clamp(in.gain*mean+in.shift, mean-60, mean+60) - in.gain*mean
}

// excess returns how far each stored pixel lies outside all that the new frames
// show there, signed. The range includes the levels before and after matching
// tone, because clipped highlights fall between the two. Sharp edges get more
// leeway, since scaling and compression blur them.
func (in *inspector) excess(s stage, stored grid, fresh []grid) grid {
	const edgeLeeway = 0.12
	out := make(grid, len(stored))
	for i, v := range stored {
		low, high := fresh[0][i], fresh[0][i]
		for _, g := range fresh[1:] {
			low, high = min(low, g[i]), max(high, g[i])
		}
		low, high = min(low, in.gain*low+in.shift), max(high, in.gain*high+in.shift)
		if v < low || v > high {
			leeway := edgeLeeway * s.contrastAt(stored, i)
			out[i] = max(0, v-high-leeway) + min(0, v-low+leeway)
		}
	}
	return out
}

// contrastAt is the range of levels among a pixel and its four neighbours.
func (s stage) contrastAt(g grid, i int) float32 {
	x, y := i%s.w, i/s.w
	left, right := g[i-min(x, 1)], g[i+min(s.w-1-x, 1)]
	up, down := g[i-s.w*min(y, 1)], g[i+s.w*min(s.h-1-y, 1)]
	return max(g[i], left, right, up, down) - min(g[i], left, right, up, down)
}

// grade judges each meeting by the given pixels.
func (in *inspector) grade(s stage, meetings []meeting, pixels []int) {
	for i := range meetings {
		m := &meetings[i]
		var fresh []grid
		for j := range m.around {
			fresh = append(fresh, s.thumb(&m.around[j]))
		}
		m.excess = in.excess(s, m.a, fresh)
		var off, faint int
		var mass float32
		for _, p := range pixels {
			e := abs(m.excess[p])
			if e > 12 {
				off++
				mass += e - 12
			} else if e > 5 {
				faint++
			}
		}
		switch {
		case 5*off > len(pixels), m.likeness < 0.6:
			m.grade = unlike
		case mass > 20, 5*(off+faint) > len(pixels), m.likeness < 0.85 && 20*(off+faint) > len(pixels):
			m.grade = blemished
		}
	}
}

// motion is what the changes from moment to moment say. It is what tells two
// recordings by one fixed camera apart.
type motion struct {
	agreed, disagreed int
	// unproven is the time in long shots that no shared movement vouches for.
	unproven float64
}

func followMotion(meetings []meeting, pixels []int) (total motion) {
	for len(meetings) > 0 {
		n := 1
		for n < len(meetings) && likeness(meetings[n-1].a, meetings[n].a, pixels) > 0.5 {
			n++
		}
		var shot motion
		var seconds float64
		anchor := &meetings[0]
		for i := range meetings[:n] {
			seconds += meetings[i].seconds
			if shot.count(anchor, &meetings[i], pixels) {
				anchor = &meetings[i]
			}
		}
		if n > 2 && seconds >= 2 && shot.agreed <= 3*shot.disagreed {
			total.unproven += seconds
		}
		if n < len(meetings) {
			shot.count(&meetings[n-1], &meetings[n], pixels)
		}
		total.agreed, total.disagreed = total.agreed+shot.agreed, total.disagreed+shot.disagreed
		meetings = meetings[n:]
	}
	return total
}

// count reports whether either video changes between two meetings, and records
// whether they change alike.
func (m *motion) count(from, to *meeting, pixels []int) bool {
	const visible, minPixels = 8, 3
	a, b := change(from.a, to.a, pixels), change(from.b, to.b, pixels)
	var moved int
	var ab, aa, bb float32
	for i := range a {
		size := max(abs(a[i]), abs(b[i]))
		if size > visible {
			moved++
		}
		if size > visible/2 {
			ab, aa, bb = ab+a[i]*b[i], aa+a[i]*a[i], bb+b[i]*b[i]
		}
	}
	switch {
	case moved < minPixels:
		return false
	case 2*ab > 0.55*(aa+bb):
		m.agreed++
	default:
		m.disagreed++
	}
	return true
}

// change is what is new in a picture, beyond a fade.
func change(before, after grid, pixels []int) grid {
	var p pairs
	for _, i := range pixels {
		p.add(before[i], after[i])
	}
	gain, shift := p.line(0, 8)
	out := make(grid, len(pixels))
	for n, i := range pixels {
		out[n] = after[i] - gain*before[i] - shift
	}
	return out
}

// evidence is all that the pictures say.
type evidence struct {
	// checked counts the moments compared, and matched those that are alike.
	checked, matched int
	// common is the stretch of the stored video that the two share, and conflict
	// the time before and after it in which they show different things.
	common   span
	conflict float64
	// alikeSeconds and sameScene sum the time that is alike, and not unlike.
	alikeSeconds, sameScene float64
	// interrupted is set if a stretch within common differs.
	interrupted bool
	likeness    float64
	motion      motion
	marks       marks
}

func (in *inspector) inspect() evidence {
	if in.content.area() < 0.3*in.stored.content.area() {
		return evidence{}
	}
	s := in.thumbStage()
	meetings := in.meet(s)
	in.matchTone(s, meetings)
	e := evidence{checked: len(meetings), common: in.overlap(), marks: in.findMarks(meetings)}
	in.grade(s, meetings, s.pixels(e.marks.clear))
	debug(in, meetings, e)

	first := slices.IndexFunc(meetings, func(m meeting) bool { return m.grade != unlike })
	if first < 0 {
		return e
	}
	if first > 0 {
		e.common.from = meetings[first].stored.time
	}
	for ; meetings[len(meetings)-1].grade == unlike; meetings = meetings[:len(meetings)-1] {
		e.conflict += meetings[len(meetings)-1].seconds
		e.common.to = meetings[len(meetings)-2].stored.time
	}
	for _, m := range meetings[:first] {
		e.conflict += m.seconds
	}
	meetings = meetings[first:]

	var run int
	var runSeconds, unlikeSeconds float64
	for _, m := range meetings {
		e.likeness += m.likeness / float64(len(meetings))
		if m.grade != unlike {
			e.sameScene += m.seconds
		}
		if m.grade == alike {
			e.matched++
			e.alikeSeconds += m.seconds
			run, runSeconds, unlikeSeconds = 0, 0, 0
			continue
		}
		run, runSeconds = run+1, runSeconds+m.seconds
		if m.grade == unlike {
			unlikeSeconds += m.seconds
		}
		e.interrupted = e.interrupted || run >= 3 && runSeconds >= 0.7 || unlikeSeconds >= 0.45 && (run > 1 || m.seconds > 2)
	}
	e.motion = followMotion(meetings, s.pixels(func(x, y float64) bool { return within(x, 0, 1) && within(y, 0, 1) && e.marks.clear(x, y) }))
	return e
}
