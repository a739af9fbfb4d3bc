package fingerprint

// edge is one side of a frame. It starts at pixel origin, and inward and along
// are steps in pixels.
type edge struct{ origin, inward, along int }

var (
	leftEdge   = edge{0, 1, frameSide}
	rightEdge  = edge{frameSide - 1, -1, frameSide}
	topEdge    = edge{0, frameSide, 1}
	bottomEdge = edge{(frameSide - 1) * frameSide, -frameSide, 1}
)

// line returns the middle of the line at some depth from the edge, in each frame in turn.
func (e edge) line(frames []frame, depth, length int) []int {
	levels := make([]int, 0, len(frames)*length)
	first := e.origin + depth*e.inward + (frameSide-length)/2*e.along
	for _, f := range frames {
		for i := range length {
			levels = append(levels, int(f.luma.pix[first+i*e.along]))
		}
	}
	return levels
}

func absDiff(a, b int) int { return max(a-b, b-a) }

// findBorders returns the picture within any black bars, and within any other
// border besides: a frame, a caption bar or a blurred copy of itself.
func findBorders(frames []frame) (content, inset rect) {
	frames = filter(frames, func(f frame) bool { return f.detailed() })
	if len(frames) == 0 {
		return wholeFrame(), wholeFrame()
	}
	frames = spread(frames, clamp(int(frames[len(frames)-1].time-frames[0].time), leastBorderFrames, borderFrames))
	content = wholeFrame().stretch(betweenBars(frames, leftEdge, rightEdge), betweenBars(frames, topEdge, bottomEdge))
	x, w := betweenBorders(frames, leftEdge, rightEdge)
	y, h := betweenBorders(frames, topEdge, bottomEdge)
	inset = content.intersect(rect{x, y, w, h})
	if inset.affine().near(content.affine(), wholeFrame(), 2.0/frameSide) || min(inset.w, inset.h) < narrowestInsetShare {
		return content, content
	}
	return content, inset
}

// betweenBars returns the share of the frame between two equal black bars.
func betweenBars(frames []frame, a, b edge) float64 {
	lines := min(a.barWidth(frames), b.barWidth(frames))
	if lines == 0 || lines == widestBorder {
		return 1
	}
	return 1 - (2*float64(lines)+0.5)/frameSide // the first lit line is partly bar
}

// barWidth counts the lines that in most frames keep the dark level of the edge.
// It looks only along the middle of the edge, clear of any corner watermark.
func (e edge) barWidth(frames []frame) int {
	const length = frameSide / 4
	level := quantile(e.line(frames, 0, length), 0.5)
	if level > brightestBarLevel {
		return 0
	}
	for depth := range widestBorder {
		litFrames := 0
		for i := range frames {
			lit := 0
			for _, v := range e.line(frames[i:i+1], depth, length) {
				if absDiff(v, level) > brightInBarLevels {
					lit = length
				} else if absDiff(v, level) > faintInBarLevels {
					lit++
				}
			}
			if 2*lit > length {
				litFrames++
			}
		}
		if 2*litFrames > len(frames) {
			return depth
		}
	}
	return widestBorder
}

// betweenBorders returns where the picture lies between two opposite edges.
func betweenBorders(frames []frame, a, b edge) (from, length float64) {
	before, after := a.plainWidth(frames), b.plainWidth(frames)
	if blurred := blurWidth(frames, a, b); blurred > max(before, after)+1 {
		before, after = blurred, blurred
	}
	return before / frameSide, 1 - (before+after)/frameSide
}

// plainWidth is the width in lines of a border of one colour, which may have
// lettering on it.
func (e edge) plainWidth(frames []frame) float64 {
	const length, beyond = frameSide * 5 / 8, 8
	level := quantile(e.line(frames, 0, length), 0.5)
	var shares [widestBorder + beyond]float64
	last := -1
	for depth := range shares {
		line := e.line(frames, depth, length)
		for _, v := range line {
			if absDiff(v, level) <= plainBorderLevels {
				shares[depth] += 1 / float64(len(line))
			}
		}
		if shares[depth] >= plainLineShare && depth < widestBorder {
			last = depth
		}
		if depth == 0 && last < 0 {
			return 0
		}
	}
	// The line after the last plain one is partly border, and those after it are picture.
	for _, share := range shares[last+2 : last+beyond] {
		if share > pictureLineShare {
			return 0
		}
	}
	return float64(last) + 1.5
}

// blurWidth is the width in lines of two equal, smooth borders that end in a step.
func blurWidth(frames []frame, a, b edge) float64 {
	const length, first = frameSide * 3 / 4, 4
	var steps [2][widestBorder]float64
	for side, e := range [2]edge{a, b} {
		var lines [][]int
		for depth := range first + 1 {
			lines = append(lines, e.line(frames, depth, length))
		}
		var rough float64
		for depth := first; depth < widestBorder && rough <= roughBlurShare*float64(depth+first); depth++ {
			lines = append(lines, e.line(frames, depth+1, length))
			outer, rim, inner := lines[depth-3], lines[depth-1], lines[depth+1]
			for i := range rim {
				if absDiff(inner[i], rim[i]) > blurStepLevels+2*absDiff(rim[i], outer[i]) {
					steps[side][depth] += 1 / float64(len(rim))
				}
				if absDiff(outer[i]+rim[i], 2*lines[depth-2][i]) > roughBlurLevels {
					rough += 1 / float64(len(rim))
				}
			}
		}
	}
	// A step shows at one depth if it falls within a line, and at two if between lines.
	strength := func(depth int) float64 { return (steps[0][depth] + steps[1][depth]) / 2 }
	best := first
	for depth := first; depth < widestBorder-1; depth++ {
		if strength(depth) > strength(best) {
			best = depth
		}
	}
	if strength(best) < blurStepShare || min(steps[0][best], steps[1][best]) < blurStepShare/2 {
		return 0
	}
	before, here, after := strength(best-1), strength(best), strength(best+1)
	return float64(best) + 0.5 + (after-before)/(before+here+after)
}

// sharpOutside reports whether a picture has sharp detail anywhere but in a part of it.
func sharpOutside(luma plane, picture, part rect) bool {
	const margin = 2.5 / frameSide
	holds := func(r rect, x, y int, margin float64) bool {
		return within((float64(x)+0.5)/frameSide, r.x-margin, r.x+r.w+margin) && within((float64(y)+0.5)/frameSide, r.y-margin, r.y+r.h+margin)
	}
	sharp := 0
	for y := range frameSide {
		for x := range frameSide {
			if !holds(picture, x, y, -margin) || holds(part, x, y, margin) {
				continue
			}
			i := y*frameSide + x
			bend := func(step int) int { return absDiff(int(luma.pix[i-step])+int(luma.pix[i+step]), 2*int(luma.pix[i])) }
			if max(bend(1), bend(frameSide)) > sharpBendLevels {
				sharp++
			}
		}
	}
	return sharp > strayPixels
}
