package fingerprint

import (
	"cmp"
	"math"
	"slices"
)

// pieces aligns the videos piecewise at one speed. It takes the run of moments
// that some line suits best, then the best run of those that are left, and so on.
func (s similarity) pieces(speed float64) (pieces timeline) {
	// margins holds, for each line, how near each row comes to its own best score.
	var lines []line
	var margins [][]float64
	for _, a := range s.anchors(maxOffsetAnchors) {
		l := lineThrough(speed, a.query, a.ref)
		if slices.ContainsFunc(lines, func(o line) bool { return math.Abs(o.offset-l.offset) < frameReachSeconds/2 }) {
			continue
		}
		margin := make([]float64, len(s.rows))
		for i := range s.rows {
			r := &s.rows[i]
			score, weight := s.at(r, l)
			margin[i] = weight * (score - pieceScoreShare*max(0, float64(r.scores[r.best])))
		}
		lines, margins = append(lines, l), append(margins, margin)
	}

	for len(pieces) < maxStretches {
		var best segment
		most := leastPieceGain
		for n, l := range lines {
			if run, gain := s.bestRun(l, margins[n], pieces); gain > most {
				best, most = run, gain
			}
		}
		if most == leastPieceGain {
			break
		}
		pieces = append(pieces, best)
	}
	return s.join(pieces)
}

// bestRun returns the run of rows with the largest sum of margins (Kadane's
// algorithm), within what no piece has taken of either video.
func (s similarity) bestRun(l line, margins []float64, pieces timeline) (run segment, gain float64) {
	var sum, from float64
	for i, margin := range margins {
		t := s.rows[i].moment.time
		if slices.ContainsFunc(pieces, func(p segment) bool { return p.holds(t) || p.inQuery().holds(l.queryTime(t)) }) {
			sum = 0
			continue
		}
		if sum <= 0 {
			sum, from = 0, t
		}
		sum += margin
		if sum > gain && t-from >= leastPieceSeconds {
			run, gain = segment{l, span{from, t}}, sum
		}
	}
	return run, gain
}

// join sorts the pieces, makes one of neighbours on the same line, and lets each
// grow until it meets the next in either video.
func (s similarity) join(pieces timeline) (joined timeline) {
	slices.SortFunc(pieces, func(a, b segment) int { return cmp.Compare(a.from, b.from) })
	for _, p := range pieces {
		if n := len(joined); n > 0 && math.Abs(joined[n-1].offset-p.offset) < leastCutSeconds {
			joined[n-1].to = p.to
			continue
		}
		joined = append(joined, p)
	}
	grown := make(timeline, len(joined))
	for i, p := range joined {
		grown[i] = s.along(p.line)
		for _, o := range slices.Concat(joined[:i], joined[i+1:]) {
			inQuery := o.inQuery()
			for _, taken := range []span{o.span, {p.refTime(inQuery.from), p.refTime(inQuery.to)}} {
				if taken.from+taken.to < p.from+p.to {
					grown[i].from = max(grown[i].from, min(p.from, (taken.to+p.from)/2))
				} else {
					grown[i].to = min(grown[i].to, max(p.to, (taken.from+p.to)/2))
				}
			}
		}
	}
	return grown
}
