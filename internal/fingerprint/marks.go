package fingerprint

import (
	"math"
	"slices"
)

// corner numbers the four places where a watermark may be.
type corner int

const noCorner corner = -1

// cornerAt returns the corner that a position in the picture belongs to: room
// for a line of text, or for a squarer logo.
func cornerAt(x, y float64) corner {
	fromSide, fromEnd := min(x, 1-x), min(y, 1-y)
	if (fromSide > 0.45 || fromEnd > 0.22) && (fromSide > 0.3 || fromEnd > 0.32) {
		return noCorner
	}
	return corner(2*int(clamp(2*y, 0, 1)) + int(clamp(2*x, 0, 1)))
}

// marks are the differences that last, as the detailed frames show them.
type marks struct {
	// examined is false if no detailed frame fell within the overlap.
	examined    bool
	watermarked [4]bool
	// captioned is set for a lasting difference that is no watermark.
	captioned  bool
	recoloured bool
}

// clear reports whether a position is free of watermarks.
func (m marks) clear(x, y float64) bool {
	c := cornerAt(x, y)
	return c == noCorner || !m.watermarked[c]
}

func (m marks) watermark() bool { return slices.Contains(m.watermarked[:], true) }

// findMarks looks closely at the moments that were stored in detail.
func (in *inspector) findMarks(meetings []meeting) marks {
	meetings = slices.DeleteFunc(slices.Clone(meetings), func(m meeting) bool {
		return !m.stored.detailed() || !m.best.detailed() || m.likeness < 0.6
	})
	if len(meetings) == 0 {
		return marks{}
	}
	s := in.detailStage(meetings)
	var stored, fresh, excesses []grid
	for _, m := range meetings {
		var around []grid
		for _, f := range m.around {
			if f.detailed() {
				around = append(around, s.fresh.view(f.luma))
			}
		}
		a := s.stored.view(m.stored.luma)
		stored, fresh, excesses = append(stored, a), append(fresh, s.fresh.view(m.best.luma)), append(excesses, in.excess(s, a, around))
	}
	lasting := median(excesses)

	// The bar rises with the differences that compression left all over.
	var noise []float32
	middle := s.pixels(central)
	for i, a := range stored {
		for _, p := range middle {
			noise = append(noise, abs(a[p]-in.gain*fresh[i][p]-in.shift))
		}
	}
	bar := float32(6)
	if len(noise) > 0 {
		bar = min(30, bar+2*quantile(spread(noise, 2048), 0.9))
	}

	found := marks{examined: true}
	var inCorner [4][]int
	var elsewhere float32
	for p, e := range lasting {
		x, y := s.position(p)
		if abs(e) <= bar || s.onRim(p) {
			continue
		}
		if c := cornerAt(x, y); c != noCorner {
			inCorner[c] = append(inCorner[c], p)
		} else {
			elsewhere += abs(e) - bar
		}
	}
	for c, pixels := range inCorner {
		if s.isWatermark(pixels, lasting, median(stored), median(fresh)) {
			found.watermarked[c] = true
			continue
		}
		for _, p := range pixels {
			elsewhere += abs(lasting[p]) - bar
		}
	}
	found.captioned = elsewhere > bar
	debugMarks(s, lasting, bar, elsewhere)
	found.recoloured = in.recoloured(meetings, found)
	return found
}

// detailStage is as fine as the smaller video allows. It first fits the area
// more exactly than the thumbnails could.
func (in *inspector) detailStage(meetings []meeting) stage {
	const side = 48
	part := in.content.zoom(0.9)
	storedLens := newLens(frameSide, part, side, side)
	meetings = spread(meetings, 3)
	var stored []grid
	for _, m := range meetings {
		stored = append(stored, storedLens.view(m.stored.luma).standardise())
	}
	area := descend(in.area, 0.004, 0.001, func(area rect) (cost float64) {
		l := newLens(frameSide, area.part(part), side, side)
		for i, m := range meetings {
			cost += mismatch(stored[i], l.view(m.best.luma).standardise())
		}
		return cost
	})
	seen := area.part(in.visible)
	across := func(storedShare, freshShare float64, storedPixels, freshPixels int) int {
		finest := func(pixels int) float64 { return min(frameSide*0.75, float64(pixels)/2) }
		return max(8, int(min(storedShare*finest(storedPixels), math.Abs(freshShare)*finest(freshPixels))))
	}
	w, h := across(in.visible.w, seen.w, in.stored.width, in.fresh.width), across(in.visible.h, seen.h, in.stored.height, in.fresh.height)
	return stage{
		w: w, h: h, visible: in.visible, content: in.content,
		stored: newLens(frameSide, in.visible, w, h), fresh: newLens(frameSide, seen, w, h),
	}
}

// onRim reports whether a pixel straddles the edge of the picture, where one
// video may have a bar and the other nothing.
func (s stage) onRim(i int) bool {
	x, y := s.position(i)
	return math.Abs(min(x, 1-x)) < 1.2*s.visible.w/s.content.w/float64(s.w) || math.Abs(min(y, 1-y)) < 1.2*s.visible.h/s.content.h/float64(s.h)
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

// isWatermark tells a mark that one video has and the other lacks from a label
// that both have and that reads differently, such as an episode number.
func (s stage) isWatermark(pixels []int, lasting, stored, fresh grid) bool {
	if len(pixels) < 4 {
		return false
	}
	left, right, top, bottom := s.w, 0, s.h, 0
	var lighter, darker float32
	for _, p := range pixels {
		left, right, top, bottom = min(left, p%s.w), max(right, p%s.w), min(top, p/s.w), max(bottom, p/s.w)
		lighter, darker = lighter+max(0, lasting[p]), darker+max(0, -lasting[p])
	}
	var storedEdges, freshEdges float32
	for y := top; y <= bottom; y++ {
		for x := left; x <= right; x++ {
			storedEdges, freshEdges = storedEdges+s.contrastAt(stored, y*s.w+x), freshEdges+s.contrastAt(fresh, y*s.w+x)
		}
	}
	alike := func(a, b, ratio float32) bool { return max(a, b) < ratio*min(a, b) }
	bothMarked := alike(storedEdges, freshEdges, 1.6) && min(storedEdges, freshEdges) > 25*float32((right-left+1)*(bottom-top+1))
	narrow := float64(right-left+1) < 0.08*float64(s.w)*s.content.w/s.visible.w
	return !bothMarked || !narrow && !(alike(lighter, darker, 2.5) && alike(storedEdges, freshEdges, 1.3))
}

// recoloured reports whether colours differ by more than a change of saturation
// or of colour matrix explains.
func (in *inspector) recoloured(meetings []meeting, found marks) bool {
	const side, grey = 12, 128
	s := stage{w: side, h: side, visible: in.content.zoom(0.94), content: in.content}
	s.stored, s.fresh = newLens(colourSide, s.visible, side, side), newLens(colourSide, in.area.part(s.visible), side, side)
	pixels := s.pixels(found.clear)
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
			leeway := 4 + 0.18*length(au[p]-grey, av[p]-grey) + 0.1*length(s.contrastAt(au, p), s.contrastAt(av, p))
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
