package fingerprint

import (
	"math"
	"slices"
)

// placement lays a new video over a stored one.
type placement struct {
	// area is where the stored frame lies in the new one.
	area rect
	// offset is the stored video's time less the new one's.
	offset float64
	// support is how strongly the frames single out this offset.
	support float64
}

// aligner finds the placement under which most frames look alike. It only
// proposes: whether the videos are the same is for an inspection to say.
type aligner struct {
	fresh  outline
	frames []frame
	stored *Print
	// hint is the offset that the sound suggests, if hinted.
	hint   float64
	hinted bool
}

// place reports false if no frame of one video resembles any of the other.
func (a aligner) place(views []view) (placement, bool) {
	var best placement
	for _, area := range a.guesses(views) {
		p := a.vote(area)
		if p.support <= 0 {
			continue
		}
		if fitted := a.fit(p); !fitted.near(area, 0.004) {
			p = a.vote(fitted)
		}
		// Earlier guesses are plainer, and win a near tie.
		if p.support > 1.05*best.support {
			best = p
		}
	}
	if best.support <= 0 {
		return placement{}, false
	}
	best.offset = a.sharpen(best)
	return best, true
}

// guesses returns the few areas that the hashes make worth trying.
func (a aligner) guesses(views []view) []rect {
	const near = 14
	stored := newHasher().signFrames(a.stored.moments, a.stored.content)
	type guess struct {
		area  rect
		score int
	}
	var straight, mirrored []guess
	for _, v := range views {
		var score, mirrorScore int
		for _, s := range stored {
			d, mirrorD := near, near
			for _, f := range v.signatures {
				d, mirrorD = min(d, s.hash.distance(f.hash)), min(mirrorD, s.hash.distance(f.mirrored))
			}
			score, mirrorScore = score+(near-d)*(near-d), mirrorScore+(near-mirrorD)*(near-mirrorD)
		}
		straight = append(straight, guess{v.part.part(a.stored.content.inverse()), score})
		mirrored = append(mirrored, guess{v.part.mirror().part(a.stored.content.inverse()), mirrorScore})
	}
	byScore := func(a, b guess) int { return a.score - b.score }
	// The plain views are tried as well as the best, because in a zooming or
	// panning shot a crop looks like another moment.
	tries := []guess{straight[0], mirrored[0], slices.MaxFunc(straight, byScore), slices.MaxFunc(mirrored, byScore)}
	top := slices.MaxFunc(tries, byScore).score

	var areas []rect
	if a.fresh.content != a.stored.content || a.fresh.aspect() != a.stored.aspect() {
		// Bars cannot be told from a dark backdrop, but the frames' shapes imply them.
		ratio := a.stored.aspect() / a.fresh.aspect()
		if area := wholeFrame().stretch(ratio, 1); top > 0 || a.hinted {
			areas = append(areas, area, wholeFrame().stretch(1, 1/ratio))
		}
	}
	for _, g := range tries {
		if 3*g.score > 2*top || 3*g.score > top && (g == straight[0] || g == mirrored[0] && tries[3].score == top) {
			areas = append(areas, g.area)
		}
	}
	var distinct []rect
	for _, area := range areas {
		if !slices.ContainsFunc(distinct, func(r rect) bool { return r.near(area, 0.015) }) {
			distinct = append(distinct, area)
		}
	}
	return distinct
}

func (o outline) aspect() float64 { return float64(o.width) / float64(o.height) }

func (r rect) near(o rect, tolerance float64) bool {
	return max(math.Abs(r.x-o.x), math.Abs(r.y-o.y), math.Abs(r.w-o.w), math.Abs(r.h-o.h)) < tolerance
}

// shared is the part of the stored frame in which both videos show picture.
func shared(fresh, stored outline, area rect) rect {
	return stored.content.intersect(area.inverse().part(fresh.content).unmirrored())
}

// vote finds the best offset for an area. Each stored moment votes for the
// offsets that pair it with frames more like it than most, and against the
// others, so that a fixed backdrop counts for nothing.
func (a aligner) vote(area rect) placement {
	const side, noise = 12, 0.002
	part := shared(a.fresh, a.stored.outline, area).zoom(0.9)
	freshLens, storedLens := newLens(thumbSide, area.part(part), side, side), newLens(thumbSide, part, side, side)
	looks := make([]grid, len(a.frames))
	for j, f := range a.frames {
		looks[j] = freshLens.view(f.thumb).standardise()
	}
	poll := newTally(span{a.stored.start - a.fresh.end - 1, a.stored.end - a.fresh.start + 1})
	distances := make([]float64, len(a.frames))
	for _, m := range a.stored.moments {
		look := storedLens.view(m.thumb).standardise()
		if look == nil {
			continue
		}
		for j := range looks {
			distances[j] = 1
			if looks[j] != nil {
				distances[j] -= float64(dot(look, looks[j]))
			}
		}
		usual := min(0.3, quantile(slices.Clone(spread(distances, 64)), 0.25))
		for j, d := range distances {
			f := &a.frames[j]
			weight := -0.3
			if d < 1.5*usual+noise {
				weight = math.Log((usual+noise)/(d+noise)) + 0.1*max(0, 1-10*d)
			}
			reach := min(f.until-f.time, 0.125) / 2
			offsets := span{m.time - f.until + reach, m.time - f.time + reach}
			switch {
			case f.lone() && m.lone():
				// Keyframes at like intervals meet at many a wrong offset.
				offsets, weight = span{offsets.from - 0.04, offsets.to + 0.04}, weight/20
			case f.lone():
				reach = min(m.until-m.time, 1) / 2
				offsets = span{offsets.from - reach, offsets.to + reach}
			case !m.lone():
				weight /= momentRate
			}
			poll.add(offsets, weight)
		}
	}
	if a.hinted {
		poll.add(span{a.hint - 0.15, a.hint + 0.15}, 1)
	}
	offset, support := poll.winner()
	return placement{area, offset, support}
}

// tally sums weights over ranges of offsets.
type tally struct {
	origin, step float64
	// steps holds each bin's difference from the one before.
	steps []float32
}

func newTally(offsets span) tally {
	const finest, maxBins = 0.01, 1 << 18
	step := max(finest, offsets.length()/maxBins)
	return tally{offsets.from, step, make([]float32, int(offsets.length()/step)+2)}
}

func (t tally) add(offsets span, weight float64) {
	bin := func(offset float64) int { return clamp(int((offset-t.origin)/t.step+0.5), 0, len(t.steps)-1) }
	t.steps[bin(offsets.from)] += float32(weight)
	t.steps[bin(offsets.to)] -= float32(weight)
}

// winner returns the middle of the highest plateau.
func (t tally) winner() (offset, votes float64) {
	const rounding = 1e-3
	var sum float64
	var first, last int
	for i, step := range t.steps {
		sum += float64(step)
		if sum > votes+rounding {
			votes, first, last = sum, i, i
		} else if sum > votes-rounding && last == i-1 {
			last = i
		}
	}
	return t.origin + float64(first+last+1)/2*t.step, votes
}

// fit moves and stretches the area until the paired thumbnails match best.
func (a aligner) fit(p placement) rect {
	var couples []couple
	for _, m := range a.stored.moments {
		if f := nearest(a.frames, m.time-p.offset); f != nil {
			couples = append(couples, couple{f.thumb, m.thumb})
		}
	}
	return register(spread(couples, 12), p.area, shared(a.fresh, a.stored.outline, p.area), 20)
}

// sharpen moves the offset by up to a few frames, to where the grey levels agree
// best. Unlike a vote, it can tell the steps of a fade apart.
func (a aligner) sharpen(p placement) float64 {
	const side, step, steps = 12, 0.02, 6
	part := shared(a.fresh, a.stored.outline, p.area).zoom(0.9)
	freshLens, storedLens := newLens(thumbSide, p.area.part(part), side, side), newLens(thumbSide, part, side, side)
	var fits [2*steps + 1]pairs
	var usable []frame
	for _, m := range a.stored.moments {
		if t := m.time - p.offset; nearest(a.frames, t-steps*step) != nil && nearest(a.frames, t+steps*step) != nil {
			usable = append(usable, m)
		}
	}
	for _, m := range spread(usable, 40) {
		stored := storedLens.view(m.thumb)
		for n := range fits {
			if f := nearest(a.frames, m.time-p.offset-float64(n-steps)*step); f != nil {
				for i, v := range freshLens.view(f.thumb) {
					fits[n].add(v, stored[i])
				}
			}
		}
	}
	best := steps
	// Of the moves that fit about equally, the least wins.
	for move := 1; move <= steps; move++ {
		for _, n := range [2]int{steps - move, steps + move} {
			if 1-fits[n].correlation() < 0.9*(1-fits[best].correlation()) {
				best = n
			}
		}
	}
	return p.offset + float64(best-steps)*step
}

// nearest returns the frame that shows time t, or nil if none was decoded.
func nearest(frames []frame, t float64) *frame {
	const reach = 0.07
	var best *frame
	i := firstAfter(frames, t)
	if i > 0 && t < frames[i-1].until+reach {
		best = &frames[i-1]
	}
	if i < len(frames) && frames[i].time-t < reach && (best == nil || frames[i].time-t < t-best.time) {
		best = &frames[i]
	}
	return best
}
