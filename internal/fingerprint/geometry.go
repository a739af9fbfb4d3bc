package fingerprint

import (
	"math"
	"slices"
)

// rect is a part of a frame, whose own sides count as 1.
type rect struct{ x, y, w, h float64 }

func wholeFrame() rect { return rect{0, 0, 1, 1} }

// zoom scales r about its centre.
func (r rect) zoom(by float64) rect { return r.stretch(by, by) }

func (r rect) stretch(w, h float64) rect {
	return rect{r.x + r.w*(1-w)/2, r.y + r.h*(1-h)/2, r.w * w, r.h * h}
}

// part returns what inner covers when r stands for the whole frame.
func (r rect) part(inner rect) rect {
	return rect{r.x + inner.x*r.w, r.y + inner.y*r.h, inner.w * r.w, inner.h * r.h}
}

// inverse returns the rect q for which r.part(q) is the whole frame.
func (r rect) inverse() rect { return rect{-r.x / r.w, -r.y / r.h, 1 / r.w, 1 / r.h} }

func (r rect) intersect(o rect) rect {
	x, y := max(r.x, o.x), max(r.y, o.y)
	return rect{x, y, max(0, min(r.x+r.w, o.x+o.w)-x), max(0, min(r.y+r.h, o.y+o.h)-y)}
}

// union returns the smallest rect around both.
func (r rect) union(o rect) rect {
	x, y := min(r.x, o.x), min(r.y, o.y)
	return rect{x, y, max(r.x+r.w, o.x+o.w) - x, max(r.y+r.h, o.y+o.h) - y}
}

func (r rect) area() float64 { return r.w * r.h }

// affine returns the transform that takes the whole frame to r.
func (r rect) affine() affine { return affine{xx: r.w, x0: r.x, yy: r.h, y0: r.y} }

type point struct{ x, y float64 }

func (r rect) corners() [4]point {
	return [4]point{{r.x, r.y}, {r.x + r.w, r.y}, {r.x, r.y + r.h}, {r.x + r.w, r.y + r.h}}
}

// affine is a transform of the plane: any mix of shifting, scaling, mirroring
// and rotating.
type affine struct{ xx, xy, x0, yx, yy, y0 float64 }

func identity() affine { return affine{xx: 1, yy: 1} }

func (t affine) apply(p point) point {
	return point{t.xx*p.x + t.xy*p.y + t.x0, t.yx*p.x + t.yy*p.y + t.y0}
}

// after returns the transform that applies u, and then t.
func (t affine) after(u affine) affine {
	origin := t.apply(point{u.x0, u.y0})
	return affine{
		t.xx*u.xx + t.xy*u.yx, t.xx*u.xy + t.xy*u.yy, origin.x,
		t.yx*u.xx + t.yy*u.yx, t.yx*u.xy + t.yy*u.yy, origin.y,
	}
}

func (t affine) determinant() float64 { return t.xx*t.yy - t.xy*t.yx }

func (t affine) inverse() affine {
	d := t.determinant()
	linear := affine{xx: t.yy / d, xy: -t.xy / d, yx: -t.yx / d, yy: t.xx / d}
	return linear.after(affine{xx: 1, x0: -t.x0, yy: 1, y0: -t.y0})
}

// inside returns where t takes r. If t tilts it, that is an upright rect within it.
func (t affine) inside(r rect) rect {
	var xs, ys [4]float64
	for i, corner := range r.corners() {
		p := t.apply(corner)
		xs[i], ys[i] = p.x, p.y
	}
	slices.Sort(xs[:])
	slices.Sort(ys[:])
	return rect{xs[1], ys[1], xs[2] - xs[1], ys[2] - ys[1]}
}

// near reports whether the two take each corner of r to about the same place.
func (t affine) near(u affine, r rect, tolerance float64) bool {
	for _, corner := range r.corners() {
		p, q := t.apply(corner), u.apply(corner)
		if !(math.Abs(p.x-q.x) < tolerance && math.Abs(p.y-q.y) < tolerance) {
			return false
		}
	}
	return true
}

// orientation is one of the eight ways to turn and mirror a square. The axes are
// swapped first, and then reversed.
type orientation uint8

const (
	flipX orientation = 1 << iota
	flipY
	swapAxes

	orientations = 8
)

// affine returns the transform that takes the whole frame to itself in this way.
func (o orientation) affine() affine {
	t := identity()
	if o&swapAxes != 0 {
		t = affine{xy: 1, yx: 1}
	}
	if o&flipX != 0 {
		t = rect{1, 0, -1, 1}.affine().after(t)
	}
	if o&flipY != 0 {
		t = rect{0, 1, 1, -1}.affine().after(t)
	}
	return t
}

// orientation returns the one that is nearest to t.
func (t affine) orientation() (o orientation) {
	x, y := t.xx, t.yy
	if math.Abs(t.xy*t.yx) > math.Abs(t.xx*t.yy) {
		o, x, y = swapAxes, t.xy, t.yx
	}
	if x < 0 {
		o |= flipX
	}
	if y < 0 {
		o |= flipY
	}
	return o
}

func (o orientation) mirrored() bool { return o.affine().determinant() < 0 }

// degrees is how far a picture is turned clockwise, after any mirroring of left and right.
func (o orientation) degrees() int {
	t := o.affine()
	return (360 + int(math.Round(math.Atan2(-t.xy, t.yy)*180/math.Pi))) % 360
}

// level returns t without its tilt.
func (t affine) level() affine {
	if t.orientation()&swapAxes != 0 {
		return affine{xy: t.xy, x0: t.x0 + t.xx/2, yx: t.yx, y0: t.y0 + t.yy/2}
	}
	return affine{xx: t.xx, x0: t.x0 + t.xy/2, yy: t.yy, y0: t.y0 + t.yx/2}
}

func (t affine) tilted() bool { return t != t.level() }
