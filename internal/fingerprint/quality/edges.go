package quality

import (
	"math"
	"slices"

	"github.com/reelin-dev/reelin/internal/fingerprint"
)

// edge is one side of the shared picture. Distances from it are outward, in
// shares of that picture's width or height.
type edge struct{ upright, far bool }

var edges = []edge{{true, false}, {true, true}, {false, false}, {false, true}}

// compareEdges weighs what each file has around the picture that both show: more
// of the scene, bars, or a border with something on it.
func (p *pair) compareEdges(couples []couple) {
	for s, other := range p.bothWays() {
		for _, e := range edges {
			own, others := e.margin(s), e.margin(other)
			if both := min(own, others); both > maskedShare {
				// The other file's bars may hide a part of the scene.
				if e.look(s, couples, 0, both).usual > markedLevels && e.look(other, couples, 0, both).blank() {
					s.has(wholeFrame, "more of the picture")
				}
			}
			if own-others < marginShare {
				continue
			}
			border := own - e.reach(s.Picture, s.Shared)
			seam := e.hasSeam(s, couples, others) || border > borderShare && math.Abs(own-border) < borderShare
			switch strip := e.look(s, couples, others, own); {
			case strip.blank() && (seam || strip.level < blackLevel):
				other.has(noBars, "no bars")
			case strip.blank():
				s.has(slightFootage, "more of the backdrop")
			case seam && border > borderShare && e.blurred(s, couples, others, own):
				other.has(noMark, "no border")
			case seam:
				s.has(otherContent, "a border around the picture")
				other.has(noMark, "no border")
			default:
				s.has(wholeFrame, "more of the picture")
			}
		}
	}
}

// margin is how far a file's frame reaches beyond the edge.
func (e edge) margin(s *side) float64 { return e.reach(fingerprint.Rect{W: 1, H: 1}, s.Shared) }

// reach is how far a part of the frame reaches beyond the edge of the shared picture.
func (e edge) reach(r, shared fingerprint.Rect) float64 {
	from, length, sharedFrom, sharedLength := r.Y, r.H, shared.Y, shared.H
	if e.upright {
		from, length, sharedFrom, sharedLength = r.X, r.W, shared.X, shared.W
	}
	if e.far {
		return (from + length - sharedFrom - sharedLength) / sharedLength
	}
	return (sharedFrom - from) / sharedLength
}

// lineCells is how many grey levels a line along an edge has.
const lineCells = 64

// line returns the grey levels along the edge between two distances, in all couples.
func (e edge) line(s *side, couples []couple, from, to float64) (levels grid) {
	start := -to
	if e.far {
		start = 1 + from
	}
	r, w, h := fingerprint.Rect{Y: start, W: 1, H: to - from}, lineCells, 1
	if e.upright {
		r, w, h = fingerprint.Rect{X: start, W: to - from, H: 1}, 1, lineCells
	}
	for _, c := range couples {
		levels = append(levels, c[s].luma.shrink(part(s.Shared, r), w, h)...)
	}
	return levels
}

// strip sums up the lines of a margin, in grey levels.
type strip struct {
	level float64
	// usual and most are the median and the largest spread within a line.
	usual, most float64
}

func (s strip) blank() bool { return s.usual < blankLevels && s.most < markedLevels }

// look sums up a margin, without the lines into which the picture may bleed.
func (e edge) look(s *side, couples []couple, from, to float64) strip {
	const lines = 8
	from += min(bleedShare, (to-from)/2)
	step := (to - from) / lines
	var levels, spreads []float64
	for i := range lines {
		line := e.line(s, couples, from+float64(i)*step, from+float64(i+1)*step)
		levels = append(levels, mean(line))
		spreads = append(spreads, math.Sqrt(max(0, covariance(line, line))))
	}
	return strip{mean(levels), quantile(spreads, 0.5), slices.Max(spreads)}
}

// blurred reports whether a margin is too smooth to show anything, as one that
// is filled with a blurred copy of the picture is.
func (e edge) blurred(s *side, couples []couple, from, to float64) bool {
	const lines = 32
	from += min(bleedShare, (to-from)/2)
	step := (to - from) / lines
	for i := range lines {
		for line := range slices.Chunk(e.line(s, couples, from+float64(i)*step, from+float64(i+1)*step), lineCells) {
			for k := 2; k < len(line); k++ {
				if math.Abs(line[k]+line[k-2]-2*line[k-1]) > blurredLevels {
					return false
				}
			}
		}
	}
	return true
}

// hasSeam reports whether the picture breaks off at a distance from the edge, all
// along it, as it does where it was set into a border.
func (e edge) hasSeam(s *side, couples []couple, at float64) bool {
	const inside, outside, near = 10, 3, 5
	var lines []grid
	for i := -inside; i < outside; i++ {
		lines = append(lines, e.line(s, couples, at+float64(i)*seamLineShare, at+float64(i+1)*seamLineShare))
	}
	var steps []float64
	for i := 2; i < len(lines); i++ {
		var gaps []float64
		for k, v := range lines[i] {
			gaps = append(gaps, math.Abs(v-lines[i-2][k]))
		}
		steps = append(steps, quantile(gaps, 0.5))
	}
	within, around := steps[:len(steps)-near], steps[len(steps)-near:]
	return slices.Max(around) > seamRatio*(quantile(within, 0.5)+blankLevels)
}
