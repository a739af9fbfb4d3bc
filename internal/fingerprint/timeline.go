package fingerprint

import (
	"cmp"
	"math"
	"slices"
)

// line maps time in the query to time in the reference: speed·t + offset.
type line struct{ speed, offset float64 }

func (l line) refTime(t float64) float64   { return l.speed*t + l.offset }
func (l line) queryTime(t float64) float64 { return (t - l.offset) / l.speed }

// lineThrough returns the line of a given speed that joins two times.
func lineThrough(speed, query, ref float64) line { return line{speed, ref - speed*query} }

// segment is a span of the reference in which one line holds.
type segment struct {
	line
	span
}

func (s segment) inQuery() span { return span{s.queryTime(s.from), s.queryTime(s.to)} }

// timeline has one segment for a plain copy, and one more for each cut or break.
// They are in the reference's order, and apart.
type timeline []segment

// frameAt returns the query's frame for a time in the reference, or nil.
func (l timeline) frameAt(frames []frame, t float64) *frame {
	for _, s := range l {
		if s.holds(t) {
			return nearest(frames, s.queryTime(t))
		}
	}
	return nil
}

// along returns the segment in which both videos run under a line.
func (a aligner) along(l line) segment {
	return segment{l, span{max(a.ref.start, l.refTime(a.query.start)), min(a.ref.end, l.refTime(a.query.end))}}
}

// similarity is the matrix of how alike each moment of the reference is to each
// frame of the query. A copy shows as a line in it.
type similarity struct {
	aligner
	rows []row
}

type row struct {
	moment *frame
	// scores says how much more like each frame the moment is than like most, so
	// that a fixed backdrop counts for nothing.
	scores []float32
	best   int
	// backdrop is how alike it is to most frames.
	backdrop float64
}

func (a aligner) similarity(t affine) similarity {
	s := similarity{aligner: a}
	moments := spread(a.ref.moments, maxSimilarityRows)
	refLooks, queryLooks := a.describe(t, moments, a.frames)
	for i, ref := range refLooks {
		if ref == nil {
			continue
		}
		r := row{moment: &moments[i], scores: make([]float32, len(a.frames))}
		for j, query := range queryLooks {
			r.scores[j] = 1
			if query != nil {
				r.scores[j] -= dot(ref, query)
			}
			if r.scores[j] < r.scores[r.best] {
				r.best = j
			}
		}
		usual := clamp(float64(quantile(slices.Clone(spread(r.scores, 64)), 0.25)), 0, unrelatedDistance)
		for j, distance := range r.scores {
			r.scores[j] = mismatchScore
			if float64(distance) < 2*(usual+noiseDistance) {
				r.scores[j] = max(mismatchScore, float32(closeness(float64(distance), usual)))
			}
		}
		r.backdrop = closeness(usual, unrelatedDistance)
		s.rows = append(s.rows, r)
	}
	return s
}

// at returns a row's score on a line, and how much that counts: fully if the
// frame at that time was decoded, and a little if a keyframe near it was.
func (s similarity) at(r *row, l line) (score, weight float64) {
	j, miss := closest(s.frames, l.queryTime(r.moment.time))
	score = float64(r.scores[j])
	sameShot := sameShotWeight * (1 - miss/sameShotSeconds)
	switch {
	case s.frames[j].lone() && r.moment.lone():
		// Keyframes at regular intervals meet exactly at many a wrong offset.
		return max(0, score), max(0, sameShot)
	case miss < frameReachSeconds:
		return score, 1
	case !s.frames[j].lone() || score < 0:
		return 0, 0
	}
	return score, max(0, sameShot/momentRate, 1-miss*momentRate)
}

// votes is what the rows say of a timeline.
type votes struct {
	// motion counts only what singles out a time, and likeness a still backdrop as well.
	motion, likeness float64
}

// total lets a backdrop count a little, so that still videos overlap as far as they can.
func (v votes) total() float64 { return v.motion + backdropWeight*v.likeness }

func (s similarity) votes(l timeline) (v votes) {
	for _, seg := range l {
		first, _ := slices.BinarySearchFunc(s.rows, seg.from, func(r row, t float64) int { return cmp.Compare(r.moment.time, t) })
		for i := first; i < len(s.rows) && s.rows[i].moment.time <= seg.to; i++ {
			score, weight := s.at(&s.rows[i], seg.line)
			v.motion += weight * score
			if score > mismatchScore {
				v.likeness += weight * max(0, score+s.rows[i].backdrop)
			}
		}
		if s.hinted && seg.speed == 1 && math.Abs(seg.offset-s.hint) < soundAgreesSeconds {
			v.motion++
		}
	}
	return v
}

func (s similarity) total(l line) float64 { return s.votes(timeline{s.along(l)}).total() }

// anchor is a moment with the frame that is most like it.
type anchor struct{ ref, query, score float64 }

// anchors returns the most distinct one in each of up to n runs of rows.
func (s similarity) anchors(n int) (anchors []anchor) {
	for run := range slices.Chunk(s.rows, len(s.rows)/n+1) {
		r := slices.MaxFunc(run, func(a, b row) int { return cmp.Compare(a.scores[a.best], b.scores[b.best]) })
		if score := float64(r.scores[r.best]); score > 0 {
			anchors = append(anchors, anchor{r.moment.time, s.frames[r.best].time, score})
		}
	}
	return anchors
}

// best returns the line with the most votes, and the earliest of equals.
func (s similarity) best(lines []line) line {
	best, most := lines[0], math.Inf(-1)
	for _, l := range lines {
		if total := s.total(l); total > most {
			best, most = l, total
		}
	}
	return best
}

// climb nudges a line while that gains votes. If it may, it nudges each end by itself.
func (s similarity) climb(l line, mayRetime bool) line {
	for _, step := range []float64{0.16, 0.08, 0.04, 0.04, 0.02, 0.02} {
		tries := []line{l, {l.speed, l.offset - step}, {l.speed, l.offset + step}}
		if seg := s.along(l); mayRetime && seg.length() > 1 {
			q := seg.inQuery()
			for _, move := range []float64{-step, step} {
				speed := (seg.length() + move) / q.length()
				tries = append(tries, lineThrough(speed, q.from, seg.from), lineThrough(speed, q.to, seg.to), lineThrough(speed, q.from, seg.from-move/2))
			}
		}
		l = s.best(tries)
	}
	return l
}

// bestAtSpeed returns the best line of one speed.
func (s similarity) bestAtSpeed(speed float64) line {
	lines := []line{lineThrough(speed, s.query.start, s.ref.start), lineThrough(speed, s.query.end, s.ref.end)}
	if s.hinted && speed == 1 {
		lines = append(lines, line{1, s.hint})
	}
	for _, a := range s.anchors(maxOffsetAnchors) {
		lines = append(lines, lineThrough(speed, a.query, a.ref))
	}
	return s.climb(s.best(lines), false)
}

// retimed returns the best lines of other speeds: the one that joins the videos
// from end to end, and the best through any two anchors.
func (s similarity) retimed() (found []line) {
	possible := func(l line) bool {
		return within(l.speed, 1/maxSpeed, maxSpeed) && math.Abs(l.speed-1)*s.along(l).length() > leastDriftSeconds
	}
	if speed := s.ref.duration() / s.query.duration(); within(speed, 1/maxSpeed, maxSpeed) {
		found = append(found, lineThrough(speed, s.query.start, s.ref.start))
	}
	lines := slices.Clone(found)
	anchors := s.anchors(maxSpeedAnchors)
	for i, a := range anchors {
		for _, b := range anchors[:i] {
			if l := lineThrough((a.ref-b.ref)/(a.query-b.query), a.query, a.ref); possible(l) {
				lines = append(lines, l)
			}
		}
	}
	if len(lines) > 0 {
		found = append(found, s.climb(s.best(lines), true))
	}
	return filter(found, possible)
}

// fitTime finds the timelines that suit a transform.
func (a aligner) fitTime(t affine) fit {
	if !a.plausible(t) {
		return fit{}
	}
	s := a.similarity(t)
	type option struct {
		timeline timeline
		votes
		// handicap is by how much it must beat the plainest.
		handicap float64
	}
	consider := func(l timeline, handicap float64) option { return option{l, s.votes(l), handicap} }
	plain := consider(timeline{a.along(s.bestAtSpeed(1))}, 1)
	options := []option{plain}
	speeds := []float64{1}
	for i, l := range s.retimed() {
		// Only movement can show another speed. A still picture fits any.
		o := consider(timeline{a.along(l)}, math.Pow(plainerWinsRatio, float64(i+1)))
		if o.motion > plainerWinsRatio*plain.motion+leastRetimedGain {
			options, speeds = append(options, o), []float64{1, l.speed}
		}
	}
	for _, speed := range speeds {
		if pieces := s.pieces(speed); len(pieces) > 0 {
			options = append(options, consider(pieces, piecewiseHandicap))
		}
	}

	slices.SortStableFunc(options, func(a, b option) int { return cmp.Compare(b.total()/b.handicap, a.total()/a.handicap) })
	f := fit{transform: t, support: options[0].likeness, peaks: s.peaks(options[0].timeline)}
	for _, o := range options {
		sameAs := func(l timeline) bool { return slices.EqualFunc(l, o.timeline, segment.coincides) }
		if len(f.timelines) == 0 || o.total() >= runnerUpShare*options[0].total() && !slices.ContainsFunc(f.timelines, sameAs) {
			f.timelines = append(f.timelines, o.timeline)
		}
	}
	return f
}

// peaks returns the time of the best moment in each segment.
func (s similarity) peaks(l timeline) (times []float64) {
	for _, seg := range l {
		var best, most float64
		for i := range s.rows {
			t := s.rows[i].moment.time
			if score, weight := s.at(&s.rows[i], seg.line); seg.holds(t) && score*weight > most {
				best, most = t, score*weight
			}
		}
		if most > 0 {
			times = append(times, best)
		}
	}
	return times
}

// coincides reports whether the two lines stay within a frame or so of each other.
func (s segment) coincides(o segment) bool {
	apart := func(t float64) float64 { return math.Abs(s.queryTime(t) - o.queryTime(t)) }
	return max(apart(s.from), apart(s.to)) < frameReachSeconds
}
