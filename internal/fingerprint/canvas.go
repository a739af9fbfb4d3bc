package fingerprint

import "math"

// canvas is a pixel grid on which two placed frames are compared. All its rects
// are parts of the reference's frame.
type canvas struct {
	w, h int
	// shown is what the grid covers.
	shown rect
	// shared is where both videos show picture, and either bounds where one does.
	shared, either rect
	query, ref     viewer
}

func (in *inspector) newCanvas(shown rect, w, h int) canvas {
	return canvas{
		w: w, h: h, shown: shown, shared: in.shared, either: in.refPicture.union(in.queryPicture),
		ref: newViewer(shown.affine(), w, h), query: newViewer(in.transform.after(shown.affine()), w, h),
	}
}

// thumbCanvas keeps the reference thumbnail's own pixels.
func (in *inspector) thumbCanvas() canvas {
	snap := func(from, length float64) (float64, float64, int) {
		first := math.Ceil(from*thumbSide - 0.1)
		n := max(1, math.Floor((from+length)*thumbSide+0.1)-first)
		return first / thumbSide, n / thumbSide, int(n)
	}
	x, width, w := snap(in.visible.x, in.visible.w)
	y, height, h := snap(in.visible.y, in.visible.h)
	return in.newCanvas(rect{x, y, width, height}, w, h)
}

// detailCanvas is as fine as the smaller video allows.
func (in *inspector) detailCanvas() canvas {
	const leastSide = 8
	pixels := func(o outline, r rect) (w, h float64) {
		return r.w * min(detailShare*frameSide, float64(o.width)/2), r.h * min(detailShare*frameSide, float64(o.height)/2)
	}
	refW, refH := pixels(in.ref.outline, in.visible)
	queryW, queryH := pixels(in.query, in.transform.inside(in.visible))
	if in.transform.orientation()&swapAxes != 0 {
		queryW, queryH = queryH, queryW
	}
	return in.newCanvas(in.visible, max(leastSide, int(min(refW, queryW))), max(leastSide, int(min(refH, queryH))))
}

// place returns the centre of pixel i within r, whose sides count as 1.
func (c canvas) place(i int, r rect) (x, y float64) {
	x = c.shown.x + c.shown.w*(float64(i%c.w)+0.5)/float64(c.w)
	y = c.shown.y + c.shown.h*(float64(i/c.w)+0.5)/float64(c.h)
	return (x - r.x) / r.w, (y - r.y) / r.h
}

// depth is how many pixels inside r the centre of pixel i lies.
func (c canvas) depth(i int, r rect) float64 {
	x, y := c.place(i, r)
	return min(min(x, 1-x)*r.w/c.shown.w*float64(c.w), min(y, 1-y)*r.h/c.shown.h*float64(c.h))
}

func (c canvas) inPicture(i int) bool { return c.depth(i, c.shared) > rimPixels }

// comparable also admits bars that both videos have, since a caption may be there.
func (c canvas) comparable(i int) bool { return c.inPicture(i) || c.depth(i, c.either) < -rimPixels }

func (c canvas) central(i int) bool { return c.inPicture(i) && c.corner(i) == noCorner }

const noCorner = -1

// corner numbers from 0 to 3 the places where a watermark may be: room for a
// line of text, or for a squarer logo.
func (c canvas) corner(i int) int { return cornerAt(c.place(i, c.shared)) }

func cornerAt(x, y float64) int {
	fromSide, fromEnd := min(x, 1-x), min(y, 1-y)
	if (fromSide > textMarkWidth || fromEnd > textMarkHeight) && (fromSide > logoMarkWidth || fromEnd > logoMarkHeight) {
		return noCorner
	}
	return nearestCorner(x, y)
}

func nearestCorner(x, y float64) int { return 2*int(clamp(2*y, 0, 1)) + int(clamp(2*x, 0, 1)) }

// pixels lists those that pass every test.
func (c canvas) pixels(tests ...func(i int) bool) []int {
	var out []int
next:
	for i := range c.w * c.h {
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
func (c canvas) neighbours(g grid, i, n int) (left, right, up, down float32) {
	x, y := i%c.w, i/c.w
	return g[i-min(x, n)], g[i+min(c.w-1-x, n)], g[i-c.w*min(y, n)], g[i+c.w*min(c.h-1-y, n)]
}

// contrast is the range of levels among a pixel and its four neighbours.
func (c canvas) contrast(g grid, i int) float32 {
	left, right, up, down := c.neighbours(g, i, 1)
	return max(g[i], left, right, up, down) - min(g[i], left, right, up, down)
}

// stroke is by how much a pixel stands out from both sides of it, as the line
// of a letter does: lighter for a sign of 1, darker for -1.
func (c canvas) stroke(g grid, i int, sign float32) float32 {
	left, right, up, down := c.neighbours(g, i, 2)
	over := func(a, b float32) float32 { return min(sign*(g[i]-a), sign*(g[i]-b)) }
	return max(over(left, right), over(up, down))
}
