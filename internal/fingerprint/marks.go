package fingerprint

import "slices"

// marks are the differences that last, as the detailed frames show them.
type marks struct {
	// examined is false if no detailed frame fell within the overlap.
	examined   bool
	watermarks []watermark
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
		return !slices.ContainsFunc(m.watermarks, func(w watermark) bool { return w.mayCover(c, i) })
	}
}

func (m marks) watermark() bool { return len(m.watermarks) > 0 }

// offCorner reports whether a watermark lies where a caption might as well.
func (m marks) offCorner() bool {
	return slices.ContainsFunc(m.watermarks, func(w watermark) bool { return w.corner == noCorner })
}

func (c canvas) inSubtitles(i int) bool {
	_, y := c.place(i, c.shared)
	return y > 1-subtitleHeight
}

// closeUp is what stays the same over the detailed frames of two videos.
type closeUp struct {
	canvas
	// refs and queries are the frames themselves, in pairs.
	refs, queries          []grid
	refMedian, queryMedian grid
	// difference is the reference less the query, and residual the part of it that
	// neither motion nor blur explains.
	difference, residual grid
	noise                float32
	// differing lists the pixels whose residual is over bar.
	differing []int
	bar       float32
	tints     tints
}

func (in *inspector) closeUp(pairs []framePair, known marks) closeUp {
	c := in.detailCanvas()
	middle := spread(c.pixels(c.central, known.unmarked(c)), 512)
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
	up := closeUp{
		canvas: c, refs: refs, queries: queries, refMedian: median(refs), queryMedian: median(queries),
		difference: median(differences), residual: median(residuals), noise: quantile(noise, 0.9), tints: c.tints(pairs),
	}
	up.bar = min(maxMarkLevels, markLevels+markNoiseRatio*up.noise)
	up.differing = c.pixels(func(i int) bool { return abs(up.residual[i]) > up.bar }, c.comparable)
	return up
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

// findMarks looks closely at the moments that were stored in detail. It measures
// the noise away from the marks that are known.
func (in *inspector) findMarks(pairs []framePair, known marks) marks {
	pairs = filter(pairs, func(p framePair) bool {
		return p.best != nil && p.best.detailed() && p.likeness >= unrelatedCorrelation
	})
	if len(pairs) == 0 {
		return marks{}
	}
	c := in.closeUp(pairs, known)
	found := marks{examined: true, noise: c.noise, watermarks: c.findWatermarks()}
	if found.recoloured = in.recoloured(pairs, found); found.recoloured {
		withLogos := marks{noise: c.noise, watermarks: slices.Concat(found.watermarks, c.findColouredLogos())}
		if !in.recoloured(pairs, withLogos) {
			found.watermarks, found.recoloured = withLogos.watermarks, false
		}
	}
	in.findCaptions(c, &found)
	if found.subtitled && found.recoloured {
		found.recoloured = in.recoloured(pairs, found)
	}
	return found
}

// findCaptions judges the lasting differences that no watermark explains.
func (in *inspector) findCaptions(c closeUp, found *marks) {
	unmarked := found.unmarked(c.canvas)
	unexplained := filter(c.differing, unmarked)
	if !in.sameFrame() {
		// A mark on the other video's bar may just reach the picture.
		unexplained = filter(unexplained, func(i int) bool { return !within(c.depth(i, c.shared), 0, sliverPixels) })
	}
	var mass, subtitleMass float32
	for _, i := range unexplained {
		mass += abs(c.residual[i]) - c.bar
		if c.inSubtitles(i) {
			subtitleMass += abs(c.residual[i]) - c.bar
		}
	}
	found.captioned = mass > c.bar
	found.subtitled = found.captioned && mass-subtitleMass < c.bar
	if !found.captioned && in.untouched() {
		// Both frames have the same rim, and a small digit may sit right at it.
		pixels := c.pixels(unmarked)
		unexplained = slices.Concat(c.smallPrint(pixels), c.tints.colouredPrint(c.canvas, pixels))
		found.captioned = len(unexplained) > 0
	}
	found.retitled = found.captioned && !found.subtitled && in.sameFrame() && c.isOtherTitle(unexplained)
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

// grown adds a row above and one below, for the faint ends of strokes.
func (b box) grown() box { return box{b.left, b.right, b.top - 1, b.bottom + 1} }

func (b box) moved(down int) box { return box{b.left, b.right, b.top + down, b.bottom + down} }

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
	if float64(b.height()) > titleHeight*float64(c.h) || 2*len(filter(pixels, c.central)) <= len(pixels) {
		return false
	}
	// One changed letter may only add strokes, but a whole word that does is a stamp.
	if float64(b.width()) > stampWidth*float64(c.w) && c.hasOneOwner(pixels) {
		return false
	}
	var backdrop float32
	lineHeight := max(b.height()+2, int(leastTitleHeight*float64(c.h)))
	for _, down := range []int{-lineHeight, lineHeight} {
		ref, query := c.lettering(b.moved(down), titleStrokeLevels)
		backdrop += min(ref, query) / 2
	}
	ref, query := c.lettering(b, titleStrokeLevels)
	return min(ref, query) > leastLetteringLevels+titleBackdropRatio*backdrop && max(ref, query) < oneSidedRatio*min(ref, query)
}
