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
	// framesMissing is set if the new video was sampled at a lower frame rate
	// than the stored one has.
	framesMissing bool
}

// meeting is a stored moment with the new video's frames around the same time.
type meeting struct {
	stored *frame
	around []frame
	// thumbs are those frames on the stage.
	thumbs []grid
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

// unrelated is the likeness under which two frames show different scenes.
const unrelated = 0.6

// grade says how well one moment matches.
type grade int

const (
	alike grade = iota
	// blemished: the same scene, with something else in a part of it.
	blemished
	unlike
)

func newInspector(fresh outline, frames []frame, stored *Print, p placement) *inspector {
	in := &inspector{fresh: fresh, frames: frames, stored: stored, placement: p, gain: 1}
	var gaps []float64
	for _, f := range frames {
		if !f.lone() {
			gaps = append(gaps, f.until-f.time)
		}
	}
	in.framesMissing = len(gaps) > 0 && quantile(gaps, 0.75)*stored.fps > 1.1
	// Detailed frames place the area more exactly than thumbnails could.
	var couples []couple
	for _, m := range stored.moments {
		if f := nearest(frames, m.time-p.offset); m.detailed() && f != nil && f.detailed() {
			couples = append(couples, couple{f.luma, m.luma})
		}
	}
	in.area = register(couples, p.area, shared(fresh, stored.outline, p.area), 40)
	in.visible, in.content = wholeFrame().intersect(in.area.inverse().unmirrored()), shared(fresh, stored.outline, in.area)
	return in
}

// overlap is the stretch of the stored video that the new one runs alongside.
func (in *inspector) overlap() span {
	return span{max(in.stored.start, in.fresh.start+in.offset), min(in.stored.end, in.fresh.end+in.offset)}
}

// freshContent is where the new video's picture lies in the stored frame.
func (in *inspector) freshContent() rect {
	return in.area.inverse().part(in.fresh.content).unmirrored()
}

// untouched reports whether the two differ in neither framing nor tone.
func (in *inspector) untouched() bool {
	return in.area == wholeFrame() && abs(in.gain-1) < 0.03 && abs(128*(in.gain-1)+in.shift) < 3
}

// nested reports whether one picture is the other or a large crop of it. Two
// that merely overlap are two views of one scene.
func (in *inspector) nested() bool {
	nested := func(a, b rect, least float64) bool {
		both := a.intersect(b)
		return both.w > least*min(a.w, b.w) && both.h > least*min(a.h, b.h) && both.area() > 0.6*max(a.area(), b.area())
	}
	if nested(wholeFrame(), in.area.inverse().unmirrored(), 0.99) && in.content.area() > 0.4*max(in.stored.content.area(), in.freshContent().area()) {
		return true
	}
	// Bars are measured only to a line.
	barred := in.stored.content != wholeFrame() || in.fresh.content != wholeFrame()
	return barred && nested(in.stored.content, in.freshContent(), 0.97)
}

// meet pairs each stored moment with the frames that surround it.
func (in *inspector) meet(s stage) []meeting {
	// Changing the frame rate moves a picture by up to one frame of the slower.
	frameSlack := min(0.5, 0.75/min(in.fresh.fps, in.stored.fps))
	if in.fresh.fps < 0.95*in.stored.fps {
		// A stored frame that was dropped fits the one before as well as the one
		// after, so the offset may be a frame out and both must still be in reach.
		frameSlack = min(0.5, 1.6/in.fresh.fps)
	}
	overlap, middle := in.overlap(), s.pixels(s.central)
	coarse := newLens(thumbSide, in.area.part(s.shown), s.w, s.h)
	thumb := func(f *frame) grid {
		if f.detailed() {
			return s.fresh.view(f.luma)
		}
		return coarse.view(f.thumb)
	}
	var meetings []meeting
	for i := range in.stored.moments {
		m := meeting{stored: &in.stored.moments[i], likeness: -1}
		t := m.stored.time - in.offset
		if !overlap.holds(m.stored.time) || nearest(in.frames, t) == nil {
			continue
		}
		slack := frameSlack
		if m.stored.lone() {
			// Some containers give a keyframe only the time at which it is decoded.
			slack = max(slack, 0.2)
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
			b := thumb(&m.around[j])
			m.thumbs = append(m.thumbs, b)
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
	middle := s.pixels(s.central)
	for _, m := range meetings {
		if m.likeness > 0.8 {
			for _, i := range middle {
				if clipped := min(m.a[i], m.b[i]) < 8 || max(m.a[i], m.b[i]) > 247; !clipped {
					p.add(m.b[i], m.a[i])
				}
			}
		}
	}
	in.gain, in.shift = p.line(0.66, 1.52)
	mean := float32(p.x / max(p.n, 1))
	in.shift = clamp(in.gain*mean+in.shift, mean-60, mean+60) - in.gain*mean
}

// excess returns how far each stored pixel lies outside all that the new frames
// show there, signed. The range includes the levels before and after matching
// tone, because clipped highlights fall between the two. Sharp edges get more
// leeway, since scaling and compression blur them, and so does whatever moves
// if the very frame that was stored may be missing.
func (in *inspector) excess(s stage, stored grid, fresh []grid) grid {
	const edgeLeeway, motionLeeway = 0.12, 0.5
	lows, highs, moved := slices.Clone(fresh[0]), slices.Clone(fresh[0]), make(grid, len(stored))
	for _, g := range fresh[1:] {
		for i, v := range g {
			lows[i], highs[i] = min(lows[i], v), max(highs[i], v)
			if in.framesMissing {
				moved[i] = highs[i] - lows[i]
			}
		}
	}
	out := make(grid, len(stored))
	for i, v := range stored {
		low, high := min(lows[i], in.gain*lows[i]+in.shift), max(highs[i], in.gain*highs[i]+in.shift)
		if v < low || v > high {
			left, right, up, down := s.neighbours(moved, i, 1)
			leeway := edgeLeeway*s.contrast(stored, i) + motionLeeway*max(moved[i], left, right, up, down)
			out[i] = max(0, v-high-leeway) + min(0, v-low+leeway)
		}
	}
	return out
}

// grade judges each meeting by the given pixels.
func (in *inspector) grade(s stage, meetings []meeting, pixels []int, noise float32) {
	noise = min(noise, 6)
	stark := 11 + noise
	for i := range meetings {
		m := &meetings[i]
		m.excess = in.excess(s, m.a, m.thumbs)
		var off, faint int
		var mass float32
		for _, p := range pixels {
			e := abs(m.excess[p])
			if e > stark {
				off++
				mass += e - stark
			} else if e > 5 {
				faint++
			}
		}
		switch {
		case 5*off > len(pixels), m.likeness < unrelated:
			m.grade = unlike
		case mass > 18+5*noise, 5*(off+faint) > len(pixels), m.likeness < 0.85 && 20*(off+faint) > len(pixels):
			m.grade = blemished
		}
	}
}
