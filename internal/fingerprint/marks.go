package fingerprint

import (
	"math"
	"slices"
)

// marks are the differences that last, as the detailed frames show them.
type marks struct {
	// examined is false if no detailed frame fell within the overlap.
	examined    bool
	watermarked [4]bool
	// captioned is set for a lasting difference that is no watermark.
	captioned bool
	// subtitled is set if all of that is where subtitles go, and retitled if it
	// is lettering that both videos have and that reads differently.
	subtitled, retitled bool
	recoloured          bool
	// noise is the size of the differences that compression left all over.
	noise float32
}

// unmarked returns a test for the pixels that no watermark or subtitle may cover.
func (m marks) unmarked(c canvas) func(int) bool {
	return func(i int) bool {
		if m.subtitled && c.inSubtitles(i) {
			return false
		}
		return c.corner(i) == noCorner || !m.watermarked[c.corner(i)]
	}
}

func (m marks) watermark() bool { return slices.Contains(m.watermarked[:], true) }

func (c canvas) inSubtitles(i int) bool {
	_, y := c.place(i, c.shared)
	return y > 1-subtitleHeight
}

// closeUp is what stays the same over the detailed frames of two videos.
type closeUp struct {
	canvas
	refMedian, queryMedian grid
	// difference is the reference less the query, and residual the part of it that
	// neither motion nor blur explains.
	difference, residual grid
	noise                float32
}

func (in *inspector) closeUp(pairs []framePair) closeUp {
	c := in.detailCanvas()
	middle := spread(c.pixels(c.central), 512)
	var refs, queries, differences, residuals []grid
	noise := []float32{0}
	for _, p := range pairs {
		around := envelope{gappy: p.envelope.gappy}
		for _, f := range p.around {
			if f.detailed() {
				around.add(c.query.view(f.luma))
			}
		}
		ref, query := c.ref.view(p.moment.luma), c.query.view(p.best.luma)
		difference := make(grid, len(ref))
		for i := range query {
			query[i] = in.gain*query[i] + in.shift
			difference[i] = ref[i] - query[i]
		}
		for _, i := range middle {
			noise = append(noise, abs(difference[i]))
		}
		refs, queries = append(refs, ref), append(queries, query)
		differences, residuals = append(differences, difference), append(residuals, in.residual(c, ref, around))
	}
	return closeUp{c, median(refs), median(queries), median(differences), median(residuals), quantile(noise, 0.9)}
}

// median takes each pixel's middle value, or the smaller of the middle two.
func median(grids []grid) grid {
	out := make(grid, len(grids[0]))
	values := make([]float32, len(grids))
	for p := range out {
		for i, g := range grids {
			values[i] = g[p]
		}
		slices.Sort(values)
		out[p] = clamp(0, values[(len(values)-1)/2], values[len(values)/2])
	}
	return out
}

// findMarks looks closely at the moments that were stored in detail.
func (in *inspector) findMarks(pairs []framePair) marks {
	pairs = filter(pairs, func(p framePair) bool {
		return p.best != nil && p.best.detailed() && p.likeness >= unrelatedCorrelation
	})
	if len(pairs) == 0 {
		return marks{}
	}
	c := in.closeUp(pairs)
	bar := min(maxMarkLevels, markLevels+markNoiseRatio*c.noise)
	differing := c.pixels(func(i int) bool { return abs(c.residual[i]) > bar }, c.comparable)

	found := marks{examined: true, noise: c.noise}
	for corner := range found.watermarked {
		found.watermarked[corner] = c.isWatermark(filter(differing, func(i int) bool { return c.corner(i) == corner }))
	}
	unmarked := found.unmarked(c.canvas)
	unexplained := filter(differing, unmarked)
	var mass, subtitleMass float32
	for _, i := range unexplained {
		mass += abs(c.residual[i]) - bar
		if c.inSubtitles(i) {
			subtitleMass += abs(c.residual[i]) - bar
		}
	}
	found.captioned = mass > bar
	if !found.captioned && in.untouched() {
		unexplained = c.smallPrint(c.pixels(c.comparable, unmarked))
		found.captioned = len(unexplained) > 0
	}
	if found.captioned {
		found.subtitled = mass > bar && mass-subtitleMass < bar
		found.retitled = !found.subtitled && in.sameFrame() && c.isOtherTitle(unexplained)
	}
	found.recoloured = in.recoloured(pairs, found)
	return found
}

// smallPrint returns the pixels of a change as slight as one digit, between two
// videos that are otherwise far more alike than that, even at their sharp edges.
func (c closeUp) smallPrint(pixels []int) []int {
	// A difference is measured against the contrast around it.
	relative := func(i int) float32 { return abs(c.difference[i]) / (c.contrast(c.refMedian, i) + sharpEdgeLevels) }
	var atEdges []float32
	for _, i := range pixels {
		if c.contrast(c.refMedian, i) > sharpEdgeLevels {
			atEdges = append(atEdges, relative(i))
		}
	}
	if len(atEdges) < leastEdgePixels {
		return nil
	}
	usual := quantile(atEdges, 0.9)
	if usual > cleanEdgeShare {
		return nil
	}
	slight, bar := min(maxDigitLevels, digitLevels+digitNoiseRatio*c.noise), digitShare+digitEdgeRatio*usual
	differing := filter(pixels, func(i int) bool { return abs(c.difference[i]) > slight && relative(i) > bar })
	if len(differing) < leastDigitPixels {
		return nil
	}
	return differing
}

// box bounds some pixels of a canvas, inclusively.
type box struct{ left, right, top, bottom int }

func (c canvas) bounds(pixels []int) box {
	b := box{c.w, 0, c.h, 0}
	for _, i := range pixels {
		b = box{min(b.left, i%c.w), max(b.right, i%c.w), min(b.top, i/c.w), max(b.bottom, i/c.w)}
	}
	return b
}

func (b box) width() int  { return b.right - b.left + 1 }
func (b box) height() int { return b.bottom - b.top + 1 }

// lettering sums the strokes over a given level that last in each video, on a line of text through a box.
func (c closeUp) lettering(b box, level float32) (ref, query float32) {
	reach := int(wordWidth * float64(c.w))
	for y := max(0, b.top); y <= min(c.h-1, b.bottom); y++ {
		for x := max(0, b.left-reach); x <= min(c.w-1, b.right+reach); x++ {
			bold := func(g grid) float32 { return max(0, max(c.stroke(g, y*c.w+x, 1), c.stroke(g, y*c.w+x, -1))-level) }
			ref, query = ref+bold(c.refMedian), query+bold(c.queryMedian)
		}
	}
	return ref, query
}

// isOtherTitle reports whether the pixels lie on a line of text that both videos
// have: one with more strokes than the picture above and below it.
func (c closeUp) isOtherTitle(pixels []int) bool {
	b := c.bounds(pixels)
	if float64(b.height()) > titleHeight*float64(c.h) || !slices.ContainsFunc(pixels, c.central) {
		return false
	}
	var backdrop float32
	lineHeight := max(b.height()+2, int(leastTitleHeight*float64(c.h)))
	for _, down := range []int{-lineHeight, lineHeight} {
		ref, query := c.lettering(box{b.left, b.right, b.top + down, b.bottom + down}, titleStrokeLevels)
		backdrop += min(ref, query) / 2
	}
	ref, query := c.lettering(b, titleStrokeLevels)
	return min(ref, query) > leastLetteringLevels+titleBackdropRatio*backdrop && max(ref, query) < oneSidedRatio*min(ref, query)
}

// isWatermark tells a mark that one video has and the other lacks from a label
// that both have and that reads differently, such as an episode number.
func (c closeUp) isWatermark(pixels []int) bool {
	if len(pixels) < leastMarkPixels {
		return false
	}
	var refStrokes, queryStrokes int
	var lighter, darker float32
	for _, i := range pixels {
		lighter, darker = lighter+max(0, c.residual[i]), darker+max(0, -c.residual[i])
		sign := float32(math.Copysign(1, float64(c.residual[i])))
		ref, query := c.stroke(c.refMedian, i, sign), c.stroke(c.queryMedian, i, -sign)
		if ref > max(strokeLevels, 2*query) {
			refStrokes++
		} else if query > max(strokeLevels, 2*ref) {
			queryStrokes++
		}
	}
	b := c.bounds(pixels)
	if ref, query := c.lettering(b, strokeLevels); max(ref, query) > oneSidedRatio*min(ref, query) {
		return true
	}
	share := float64(b.width()) / float64(c.w) * c.shown.w / c.shared.w
	// Letters added to one video change it one way. Two labels differ both ways.
	balance := min(lighter, darker) / (lighter + darker)
	bothLettered := float64(min(refStrokes, queryStrokes)) >= max(2, bothLetteredShare*float64(refStrokes+queryStrokes))
	if float64(len(pixels)) > solidMarkShare*float64(b.width()*b.height()) {
		return share > solidMarkWidth && (!bothLettered || balance < solidMarkBalance)
	}
	return share > letteredMarkWidth && (!bothLettered || balance < letteredMarkBalance)
}
