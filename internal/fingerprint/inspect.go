package fingerprint

import (
	"math"
	"slices"
)

// inspector compares two placed videos pixel by pixel. All its rects are parts
// of the reference's frame.
type inspector struct {
	query outline
	ref   *Print
	placement
	// queryPicture and refPicture are each video's picture within its borders, and
	// shared is where both show picture. The query's frame covers visible.
	queryPicture, refPicture, shared, visible rect
	// bare is set if neither video shows anything sharp outside what they share.
	bare bool
	// gain and shift bring the query's grey levels to the reference's.
	gain, shift float32
}

func newInspector(a aligner, p placement) *inspector {
	// Detailed frames give the transform more exactly than thumbnails could.
	var pairs []planePair
	var queries, refs []frame
	for _, m := range a.ref.moments {
		if f := p.timeline.frameAt(a.frames, m.time); m.detailed() && f != nil && f.detailed() {
			pairs = append(pairs, planePair{f.luma, m.luma})
			queries, refs = append(queries, *f), append(refs, m)
		}
	}
	p.transform = register(pairs, p.transform, a.shared(p.transform), a.ref.outline, fineFitSide)

	in := &inspector{query: a.query, ref: a.ref, placement: p, gain: 1}
	back := p.transform.inverse()
	in.queryPicture, in.refPicture = back.inside(a.query.inset), a.ref.inset
	if in.sameFrame() {
		// Neither video added a border, so what looks like one is a part of both.
		in.queryPicture, in.refPicture = back.inside(a.query.content), a.ref.content
		if len(pairs) > 0 && !in.queryPicture.affine().near(in.refPicture.affine(), wholeFrame(), sameFrameShare) {
			// The dark backdrop of an added title may have passed for bars.
			query, _ := findBorders(queries)
			in.refPicture, _ = findBorders(refs)
			in.queryPicture = back.inside(query)
		}
	}
	in.shared, in.visible = in.refPicture.intersect(in.queryPicture), wholeFrame().intersect(back.inside(wholeFrame()))
	in.bare = len(pairs) > 0 && !slices.ContainsFunc(pairs, func(p planePair) bool {
		return sharpOutside(p.ref, a.ref.inset, in.shared) || sharpOutside(p.query, a.query.inset, in.transform.inside(in.shared))
	})
	if len(pairs) > 0 && !in.nested() {
		in.dropFalseBars(pairs)
	}
	return in
}

// dropFalseBars takes one video's border for picture if the other's picture looks the
// same there. A night sky passes for bars in one copy, and not quite in the next.
func (in *inspector) dropFalseBars(pairs []planePair) {
	either := in.refPicture.union(in.queryPicture).intersect(in.visible)
	c := in.newCanvas(either, thumbSide, thumbSide)
	border := c.pixels(func(i int) bool { return c.depth(i, in.shared) < 0 })
	differing := 0
	for _, p := range pairs {
		ref, query := c.ref.view(p.ref), c.query.view(p.query)
		differing += len(filter(border, func(i int) bool { return abs(ref[i]-query[i]) > starkLevels }))
	}
	if float64(differing) < falseBarShare*float64(len(border)*len(pairs)) {
		in.refPicture, in.queryPicture, in.shared = in.refPicture.union(either), in.queryPicture.union(either), either
	}
}

func (in *inspector) speed() float64 { return in.timeline[0].speed }

// sameFrame reports whether the two frames cover each other, however they are turned.
func (in *inspector) sameFrame() bool {
	return in.transform.near(in.transform.orientation().affine(), wholeFrame(), sameFrameShare)
}

// untouched reports whether the two differ in neither framing nor tone.
func (in *inspector) untouched() bool {
	const midGrey = 128
	return in.transform == identity() && abs(in.gain-1) < untouchedGain && abs(midGrey*(in.gain-1)+in.shift) < untouchedLevels
}

// nested reports whether one picture is the other or a large crop of it. Two
// that merely overlap are two views of one scene.
func (in *inspector) nested() bool {
	nested := func(a, b rect, least float64) bool {
		both := a.intersect(b)
		return both.w > least*min(a.w, b.w) && both.h > least*min(a.h, b.h) && both.area() > leastCropShare*max(a.area(), b.area())
	}
	queryFrame := in.transform.inverse().inside(wholeFrame())
	// A border that was not found, such as a blur over black, shows now that the picture is.
	if in.bare && in.shared.area() > nestedBorderShare*nestedBorderShare*min(in.refPicture.area(), in.queryPicture.area()) {
		return true
	}
	for _, pair := range [][2]rect{{wholeFrame(), queryFrame}, {in.refPicture, queryFrame}, {wholeFrame(), in.queryPicture}, {in.refPicture, in.queryPicture}} {
		least := nestedBorderShare // borders are measured only to a line
		if pair == [2]rect{wholeFrame(), queryFrame} {
			least = nestedShare
		}
		if nested(pair[0], pair[1], least) {
			return in.shared.area() > leastSharedShare*max(in.refPicture.area(), in.queryPicture.area())
		}
	}
	return false
}

// framePair is a moment of the reference with the query's frames around the same time.
type framePair struct {
	moment *frame
	// segment is the index of the timeline's, and span how much of that the pair stands for.
	segment int
	span
	// ref is the moment on the thumbnail canvas, and query the frame that is most like it.
	ref, query grid
	envelope   envelope
	// around and best are those frames themselves, if the moment is detailed.
	around []frame
	best   *frame
	// likeness is the correlation of ref and query; 1 if both are flat.
	likeness float64
	grade    grade
}

// envelope is the range of levels that each pixel has in a few consecutive frames.
type envelope struct {
	low, high grid
	// gappy is set if the very frame that is sought may be missing from them.
	gappy bool
}

func (e *envelope) add(g grid) {
	if e.low == nil {
		e.low, e.high = slices.Clone(g), slices.Clone(g)
	}
	for i, v := range g {
		e.low[i], e.high[i] = min(e.low[i], v), max(e.high[i], v)
	}
}

// grade says how well one moment matches.
type grade int

const (
	alike grade = iota
	// blemished: the same scene, with something else in a part of it.
	blemished
	unlike
)

// pairFrames pairs each of the moments that the timeline and the frames reach,
// by their likeness in the middle pixels.
func (in *inspector) pairFrames(c canvas, middle []int, moments, frames []frame) (pairs []framePair) {
	gappy := in.framesMissing(frames)
	for i := range moments {
		m := &moments[i]
		n := slices.IndexFunc(in.timeline, func(s segment) bool { return s.holds(m.time) })
		if n < 0 || nearest(frames, in.timeline[n].queryTime(m.time)) == nil {
			continue
		}
		p := framePair{moment: m, segment: n, ref: c.ref.view(m.thumb), envelope: envelope{gappy: gappy}}
		around := framesAround(frames, in.timeline[n].queryTime(m.time), in.slack(m))
		for j := range around {
			query := c.query.view(around[j].luma)
			p.envelope.add(query)
			if l := likeness(p.ref, query, middle); l > p.likeness || j == 0 {
				p.likeness, p.query = l, query
				if m.detailed() {
					p.around, p.best = around, &around[j]
				}
			}
		}
		pairs = append(pairs, p)
	}
	return pairs
}

// framesMissing reports whether the query was sampled at a lower frame rate than the reference has.
func (in *inspector) framesMissing(frames []frame) bool {
	var gaps []float64
	for _, f := range frames {
		if !f.lone() {
			gaps = append(gaps, f.until-f.time)
		}
	}
	return len(gaps) > 0 && quantile(gaps, 0.75)*in.speed()*in.ref.fps > lowerRateRatio
}

// slack is by how many seconds a moment may lie off the timeline in the query.
func (in *inspector) slack(m *frame) float64 {
	refFPS := in.ref.fps * in.speed()
	frames := slackFrames
	if in.query.fps*lowerRateRatio < refFPS || in.speed() != 1 {
		frames = droppedSlackFrames
	}
	slack := min(maxSlackSeconds, frames/min(in.query.fps, refFPS))
	if m.lone() {
		return max(slack, keyframeSlackSeconds)
	}
	return slack
}

// framesAround returns the frames within some slack of a time, and at least those on either side of it.
func framesAround(frames []frame, t, slack float64) []frame {
	from, to := firstAfter(frames, t-slack), firstAfter(frames, t+slack)
	if from > 0 && (from == to || frames[from].time > t) && nearest(frames[:from], t) != nil {
		from--
	}
	if to < len(frames) && (from == to || frames[to-1].time < t && frames[to].time-t < nextFrameSeconds) {
		to++
	}
	return frames[from:to]
}

// likeness is the correlation over the given pixels, eased toward 1 as both
// pictures approach flatness, where it would measure only noise.
func likeness(a, b grid, pixels []int) float64 {
	var r regression
	for _, i := range pixels {
		r.add(a[i], b[i])
	}
	varA, varB, covariance := r.moments()
	const ease = flatLevels * flatLevels
	return (covariance + ease) / math.Sqrt((varA+ease)*(varB+ease))
}

// matchTone fits one change of brightness and contrast to the whole video.
func (in *inspector) matchTone(pairs []framePair, middle []int) {
	var r regression
	for _, p := range pairs {
		if p.likeness < toneCorrelation {
			continue
		}
		for _, i := range middle {
			if min(p.ref[i], p.query[i]) >= clippedLevels && max(p.ref[i], p.query[i]) <= 255-clippedLevels {
				r.add(p.query[i], p.ref[i])
			}
		}
	}
	in.gain, in.shift = r.line(1/maxGain, maxGain)
	mean := float32(r.x / max(r.n, 1))
	in.shift = clamp(in.gain*mean+in.shift, mean-maxShiftLevels, mean+maxShiftLevels) - in.gain*mean
}

// residual returns how far each pixel of the reference lies outside all that the
// query's frames show there, signed. The range includes the levels before and
// after matching tone, because clipped highlights fall between the two. Sharp
// edges get more leeway, since scaling and compression blur them, and so does
// whatever moves if the very frame that was stored may be missing.
func (in *inspector) residual(c canvas, ref grid, e envelope) grid {
	out := make(grid, len(ref))
	for i, v := range ref {
		low, high := min(e.low[i], in.gain*e.low[i]+in.shift), max(e.high[i], in.gain*e.high[i]+in.shift)
		if v >= low && v <= high {
			continue
		}
		leeway := edgeLeeway * c.contrast(ref, i)
		if e.gappy {
			left, right, up, down := c.neighbours(e.high, i, 1)
			lowLeft, lowRight, lowUp, lowDown := c.neighbours(e.low, i, 1)
			leeway += motionLeeway * max(e.high[i]-e.low[i], left-lowLeft, right-lowRight, up-lowUp, down-lowDown)
		}
		out[i] = max(0, v-high-leeway) + min(0, v-low+leeway)
	}
	return out
}

// grade judges each pair by the pixels that no watermark covers.
func (in *inspector) grade(c canvas, pairs []framePair, found marks) {
	pixels := c.pixels(c.comparable, found.unmarked(c))
	noise := min(found.noise, maxNoiseLevels)
	for i := range pairs {
		p := &pairs[i]
		residual := in.residual(c, p.ref, p.envelope)
		// Stark and faint are shares of the pixels, and mass sums the stark levels.
		var stark, faint float64
		var mass float32
		for _, at := range pixels {
			if over := abs(residual[at]) - starkLevels - noise; over > 0 {
				stark += 1 / float64(len(pixels))
				mass += over
			} else if abs(residual[at]) > faintLevels {
				faint += 1 / float64(len(pixels))
			}
		}
		switch {
		case stark > differingShare, p.likeness < unrelatedCorrelation:
			p.grade = unlike
		case mass > blemishLevels+blemishNoiseRatio*noise, stark+faint > differingShare,
			p.likeness < weakCorrelation && stark+faint > weakDifferingShare:
			p.grade = blemished
		default:
			p.grade = alike
		}
	}
}
