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
	captioned  bool
	recoloured bool
	// noise is the size of the differences that compression left all over.
	noise float32
}

// unmarked returns a test for the pixels that no watermark may cover.
func (m marks) unmarked(s stage) func(int) bool {
	return func(i int) bool { return s.corner(i) == noCorner || !m.watermarked[s.corner(i)] }
}

func (m marks) watermark() bool { return slices.Contains(m.watermarked[:], true) }

// closeUp is what stays the same over the detailed frames of two videos.
type closeUp struct {
	stage
	stored, fresh grid
	// difference is stored less fresh, and excess the part of it that neither
	// motion nor blur explains.
	difference, excess grid
	noise              float32
}

func (in *inspector) closeUp(meetings []meeting) closeUp {
	s := in.detailStage()
	middle := spread(s.pixels(s.central), 512)
	var stored, fresh, differences, excesses []grid
	noise := []float32{0}
	for _, m := range meetings {
		var around []grid
		for _, f := range m.around {
			if f.detailed() {
				around = append(around, s.fresh.view(f.luma))
			}
		}
		a, b := s.stored.view(m.stored.luma), s.fresh.view(m.best.luma)
		difference := make(grid, len(a))
		for i := range b {
			b[i] = in.gain*b[i] + in.shift
			difference[i] = a[i] - b[i]
		}
		for _, i := range middle {
			noise = append(noise, abs(difference[i]))
		}
		stored, fresh = append(stored, a), append(fresh, b)
		differences, excesses = append(differences, difference), append(excesses, in.excess(s, a, around))
	}
	return closeUp{s, median(stored), median(fresh), median(differences), median(excesses), quantile(noise, 0.9)}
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
func (in *inspector) findMarks(meetings []meeting) marks {
	meetings = slices.DeleteFunc(slices.Clone(meetings), func(m meeting) bool {
		return !m.stored.detailed() || !m.best.detailed() || m.likeness < unrelated
	})
	if len(meetings) == 0 {
		return marks{}
	}
	c := in.closeUp(meetings)
	bar := min(30, 6+2*c.noise)
	differing := c.pixels(func(i int) bool { return abs(c.excess[i]) > bar }, c.comparable)

	found := marks{examined: true, noise: c.noise}
	for corner := range found.watermarked {
		found.watermarked[corner] = c.isWatermark(slices.DeleteFunc(slices.Clone(differing), func(i int) bool { return c.corner(i) != corner }))
	}
	unmarked := found.unmarked(c.stage)
	var unexplained float32
	for _, i := range differing {
		if unmarked(i) {
			unexplained += abs(c.excess[i]) - bar
		}
	}
	found.captioned = unexplained > bar || in.untouched() && c.smallPrintDiffers(c.pixels(c.comparable, unmarked))
	found.recoloured = in.recoloured(meetings, found)
	return found
}

// smallPrintDiffers finds a change as slight as one digit, between two videos
// that are otherwise far more alike than that, even at their sharp edges.
func (c closeUp) smallPrintDiffers(pixels []int) bool {
	const sharp = 20
	slight := min(7, 3+4*c.noise)
	// A difference is measured against the contrast around it.
	relative := func(i int) float32 { return abs(c.difference[i]) / (c.contrast(c.stored, i) + sharp) }
	var atEdges []float32
	for _, i := range pixels {
		if c.contrast(c.stored, i) > sharp {
			atEdges = append(atEdges, relative(i))
		}
	}
	if len(atEdges) < 100 {
		return false
	}
	// Rougher compression leaves lasting flaws as large as a digit's.
	usual := quantile(atEdges, 0.9)
	if usual > 0.015 {
		return false
	}
	bar := 0.04 + 10*usual
	count := 0
	for _, i := range pixels {
		if abs(c.difference[i]) > slight && relative(i) > bar {
			count++
		}
	}
	return count >= 2
}

// isWatermark tells a mark that one video has and the other lacks from a label
// that both have and that reads differently, such as an episode number.
func (c closeUp) isWatermark(pixels []int) bool {
	const boldStroke = 30
	if len(pixels) < 4 {
		return false
	}
	left, right, top, bottom := c.w, 0, c.h, 0
	var storedStrokes, freshStrokes int
	var lighter, darker float32
	for _, i := range pixels {
		left, right, top, bottom = min(left, i%c.w), max(right, i%c.w), min(top, i/c.w), max(bottom, i/c.w)
		lighter, darker = lighter+max(0, c.excess[i]), darker+max(0, -c.excess[i])
		sign := float32(math.Copysign(1, float64(c.excess[i])))
		if stored, fresh := c.stroke(c.stored, i, sign), c.stroke(c.fresh, i, -sign); stored > max(boldStroke, 2*fresh) {
			storedStrokes++
		} else if fresh > max(boldStroke, 2*stored) {
			freshStrokes++
		}
	}
	width, height := right-left+1, bottom-top+1
	solid := 10*len(pixels) > 7*width*height
	share := float64(width) / float64(c.w) * c.shown.w / c.content.w
	// Letters added to one video change it one way. Two labels differ both ways.
	balance := min(lighter, darker) / (lighter + darker)
	bothLettered := min(storedStrokes, freshStrokes) >= max(2, (storedStrokes+freshStrokes)/20)
	if solid {
		return share > 0.045 && (!bothLettered || balance < 0.2)
	}
	return share > 0.07 && (!bothLettered || balance < 0.01)
}

// recoloured reports whether colours differ by more than a change of saturation
// or of colour matrix explains.
func (in *inspector) recoloured(meetings []meeting, found marks) bool {
	const side, grey = 12, 128
	s := in.newStage(in.content.zoom(0.94), colourSide, colourSide, side, side)
	pixels := s.pixels(found.unmarked(s))
	length := func(u, v float32) float64 { return math.Hypot(float64(u), float64(v)) }
	differing := 0
	for _, m := range meetings {
		au, av, bu, bv := s.stored.view(m.stored.u), s.stored.view(m.stored.v), s.fresh.view(m.best.u), s.fresh.view(m.best.v)
		storedSum, freshSum := 1.0, 1.0
		for _, p := range pixels {
			storedSum, freshSum = storedSum+length(au[p]-grey, av[p]-grey), freshSum+length(bu[p]-grey, bv[p]-grey)
		}
		gain := float32(clamp(storedSum/freshSum, 0.65, 1.55))
		off := 0
		for _, p := range pixels {
			leeway := 4 + 0.18*length(au[p]-grey, av[p]-grey) + 0.1*length(s.contrast(au, p), s.contrast(av, p))
			if length(au[p]-grey-gain*(bu[p]-grey), av[p]-grey-gain*(bv[p]-grey)) > leeway {
				off++
			}
		}
		if off >= 2 {
			differing++
		}
	}
	return 2*differing > len(meetings)
}
