package fingerprint

import "math"

// stage is a pixel grid on which two placed frames are compared. All its rects
// are parts of the stored frame.
type stage struct {
	w, h int
	// shown is what the grid covers.
	shown rect
	// content is where both videos show picture, and either bounds where one does.
	content, either rect
	fresh, stored   *lens
}

func (in *inspector) newStage(shown rect, storedSide, freshSide, w, h int) stage {
	return stage{
		w: w, h: h, shown: shown, content: in.content, either: in.stored.content.union(in.freshContent()),
		stored: newLens(storedSide, shown, w, h), fresh: newLens(freshSide, in.area.part(shown), w, h),
	}
}

// thumbStage keeps the stored thumbnail's own pixels.
func (in *inspector) thumbStage() stage {
	snap := func(from, length float64) (float64, float64, int) {
		first := math.Ceil(from*thumbSide - 0.1)
		n := max(1, math.Floor((from+length)*thumbSide+0.1)-first)
		return first / thumbSide, n / thumbSide, int(n)
	}
	x, width, w := snap(in.visible.x, in.visible.w)
	y, height, h := snap(in.visible.y, in.visible.h)
	return in.newStage(rect{x, y, width, height}, thumbSide, frameSide, w, h)
}

// detailStage is as fine as the smaller video allows.
func (in *inspector) detailStage() stage {
	seen := in.area.part(in.visible)
	across := func(storedShare, freshShare float64, storedPixels, freshPixels int) int {
		finest := func(pixels int) float64 { return min(frameSide*0.75, float64(pixels)/2) }
		return max(8, int(min(storedShare*finest(storedPixels), math.Abs(freshShare)*finest(freshPixels))))
	}
	return in.newStage(in.visible, frameSide, frameSide,
		across(in.visible.w, seen.w, in.stored.width, in.fresh.width),
		across(in.visible.h, seen.h, in.stored.height, in.fresh.height))
}

// place returns the centre of pixel i within r, whose sides count as 1.
func (s stage) place(i int, r rect) (x, y float64) {
	x = s.shown.x + s.shown.w*(float64(i%s.w)+0.5)/float64(s.w)
	y = s.shown.y + s.shown.h*(float64(i/s.w)+0.5)/float64(s.h)
	return (x - r.x) / r.w, (y - r.y) / r.h
}

// depth is how many pixels inside r the centre of pixel i lies.
func (s stage) depth(i int, r rect) float64 {
	x, y := s.place(i, r)
	return min(min(x, 1-x)*r.w/s.shown.w*float64(s.w), min(y, 1-y)*r.h/s.shown.h*float64(s.h))
}

// rim is the depth within which a pixel may blend a picture with its bar.
const rim = 1.2

func (s stage) inPicture(i int) bool { return s.depth(i, s.content) > rim }

// comparable also admits bars that both videos have, since a caption may be there.
func (s stage) comparable(i int) bool { return s.inPicture(i) || s.depth(i, s.either) < -rim }

func (s stage) central(i int) bool { return s.inPicture(i) && s.corner(i) == noCorner }

const noCorner = -1

// corner numbers from 0 to 3 the places where a watermark may be: room for a
// line of text, or for a squarer logo.
func (s stage) corner(i int) int {
	x, y := s.place(i, s.content)
	fromSide, fromEnd := min(x, 1-x), min(y, 1-y)
	if (fromSide > 0.45 || fromEnd > 0.22) && (fromSide > 0.3 || fromEnd > 0.32) {
		return noCorner
	}
	return 2*int(clamp(2*y, 0, 1)) + int(clamp(2*x, 0, 1))
}

// pixels lists those that pass every test.
func (s stage) pixels(tests ...func(i int) bool) []int {
	var out []int
next:
	for i := range s.w * s.h {
		for _, passes := range tests {
			if !passes(i) {
				continue next
			}
		}
		out = append(out, i)
	}
	return out
}

// neighbours returns the levels n pixels to each side of pixel i.
func (s stage) neighbours(g grid, i, n int) (left, right, up, down float32) {
	x, y := i%s.w, i/s.w
	return g[i-min(x, n)], g[i+min(s.w-1-x, n)], g[i-s.w*min(y, n)], g[i+s.w*min(s.h-1-y, n)]
}

// contrast is the range of levels among a pixel and its four neighbours.
func (s stage) contrast(g grid, i int) float32 {
	left, right, up, down := s.neighbours(g, i, 1)
	return max(g[i], left, right, up, down) - min(g[i], left, right, up, down)
}

// stroke is by how much a pixel stands out from both sides of it, as the line
// of a letter does: lighter for a sign of 1, darker for -1.
func (s stage) stroke(g grid, i int, sign float32) float32 {
	left, right, up, down := s.neighbours(g, i, 2)
	over := func(a, b float32) float32 { return min(sign*(g[i]-a), sign*(g[i]-b)) }
	return max(over(left, right), over(up, down))
}
