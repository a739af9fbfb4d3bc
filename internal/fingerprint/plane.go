package fingerprint

import (
	"math"
	"slices"
)

// plane is one square channel of a frame.
type plane struct {
	side int
	pix  []byte
}

// shrink averages blocks of pixels. The new side must divide the old.
func (p plane) shrink(side int) plane {
	n := p.side / side
	out := plane{side, make([]byte, side*side)}
	sums := make([]int, side)
	for y := range side {
		clear(sums)
		for row := range slices.Chunk(p.pix[y*n*p.side:(y+1)*n*p.side], p.side) {
			for x := range sums {
				for _, v := range row[x*n : x*n+n] {
					sums[x] += int(v)
				}
			}
		}
		for x, sum := range sums {
			out.pix[y*side+x] = byte((sum + n*n/2) / (n * n))
		}
	}
	return out
}

// rect is a part of a frame, whose own sides count as 1. A negative width runs
// from right to left, and so describes a mirror image.
type rect struct{ x, y, w, h float64 }

func wholeFrame() rect { return rect{0, 0, 1, 1} }

// zoom scales r about its centre.
func (r rect) zoom(by float64) rect { return r.stretch(by, by) }

func (r rect) stretch(w, h float64) rect {
	return rect{r.x + r.w*(1-w)/2, r.y + r.h*(1-h)/2, r.w * w, r.h * h}
}

func (r rect) mirror() rect { return r.stretch(-1, 1) }

// part returns what inner covers when r stands for the whole frame.
func (r rect) part(inner rect) rect {
	return rect{r.x + inner.x*r.w, r.y + inner.y*r.h, inner.w * r.w, inner.h * r.h}
}

// inverse returns the rect q for which r.part(q) is the whole frame.
func (r rect) inverse() rect { return rect{-r.x / r.w, -r.y / r.h, 1 / r.w, 1 / r.h} }

// intersect returns what two rects that run from left to right have in common.
func (r rect) intersect(o rect) rect {
	x, y := max(r.x, o.x), max(r.y, o.y)
	return rect{x, y, max(0, min(r.x+r.w, o.x+o.w)-x), max(0, min(r.y+r.h, o.y+o.h)-y)}
}

// union returns the smallest rect around two that run from left to right.
func (r rect) union(o rect) rect {
	x, y := min(r.x, o.x), min(r.y, o.y)
	return rect{x, y, max(r.x+r.w, o.x+o.w) - x, max(r.y+r.h, o.y+o.h) - y}
}

// unmirrored returns the same part of the frame, running from left to right.
func (r rect) unmirrored() rect { return r.stretch(math.Copysign(1, r.w), 1) }

func (r rect) area() float64 { return math.Abs(r.w * r.h) }

// grid is a resampled picture, row by row.
type grid []float32

// lens resamples one rect of many planes, each output pixel being the mean of
// the area it covers. Beyond its edges a plane repeats its outermost pixels.
type lens struct {
	side          int
	columns, rows []taps
	line          []float32
}

// taps are the weights of consecutive source pixels in one output pixel.
type taps struct {
	first   int
	weights []float32
}

func newLens(side int, r rect, w, h int) *lens {
	return &lens{side, tapsAlong(side, r.x, r.w, w), tapsAlong(side, r.y, r.h, h), make([]float32, side)}
}

func tapsAlong(side int, from, length float64, n int) []taps {
	step := length * float64(side) / float64(n)
	// An area of at least one pixel makes enlarging interpolate.
	half := max(math.Abs(step), 1) / 2
	out := make([]taps, n)
	weights := make([]float32, 0, n*(int(2*half)+2))
	for i := range out {
		centre := clamp(from*float64(side)+(float64(i)+0.5)*step, 0.5, float64(side)-0.5)
		low, high := max(centre-half, 0), min(centre+half, float64(side))
		begin := len(weights)
		for p := math.Floor(low); p < high; p++ {
			weights = append(weights, float32((min(p+1, high)-max(p, low))/(high-low)))
		}
		out[i] = taps{int(low), weights[begin:]}
	}
	return out
}

func (l *lens) view(p plane) grid {
	out := make(grid, 0, len(l.columns)*len(l.rows))
	line := l.line
	for _, row := range l.rows {
		clear(line)
		for k, weight := range row.weights {
			for x, v := range p.pix[(row.first+k)*l.side:][:len(line)] {
				line[x] += weight * float32(v)
			}
		}
		for _, column := range l.columns {
			var sum float32
			for k, v := range line[column.first:][:len(column.weights)] {
				sum += column.weights[k] * v
			}
			out = append(out, sum)
		}
	}
	return out
}

// dot ignores any surplus in b.
func dot(a, b []float32) float32 {
	b = b[:len(a)]
	// Four sums let the processor overlap the additions.
	var s0, s1, s2, s3 float32
	i := 0
	for ; i+4 <= len(a); i += 4 {
		x, y := (*[4]float32)(a[i:]), (*[4]float32)(b[i:])
		s0, s1, s2, s3 = s0+x[0]*y[0], s1+x[1]*y[1], s2+x[2]*y[2], s3+x[3]*y[3]
	}
	for ; i < len(a); i++ {
		s0 += a[i] * b[i]
	}
	return s0 + s1 + s2 + s3
}

// flatLevels is the spread of grey levels under which a picture shows nothing.
const flatLevels = 2

// standardise gives g mean 0 and length 1, so that the dot product of two such
// grids is their correlation. It returns nil for a flat picture.
func (g grid) standardise() grid {
	var sum float32
	for _, v := range g {
		sum += v
	}
	mean := sum / float32(len(g))
	for i := range g {
		g[i] -= mean
	}
	energy := dot(g, g)
	if energy <= flatLevels*flatLevels*float32(len(g)) {
		return nil
	}
	scale := 1 / float32(math.Sqrt(float64(energy)))
	for i := range g {
		g[i] *= scale
	}
	return g
}

// pairs accumulates a least-squares fit of y to x.
type pairs struct{ n, x, y, xx, yy, xy float64 }

func (p *pairs) add(x, y float32) {
	a, b := float64(x), float64(y)
	*p = pairs{p.n + 1, p.x + a, p.y + b, p.xx + a*a, p.yy + b*b, p.xy + a*b}
}

func (p *pairs) moments() (varX, varY, covariance float64) {
	n := max(p.n, 1)
	return max(0, p.xx-p.x*p.x/n) / n, max(0, p.yy-p.y*p.y/n) / n, (p.xy - p.x*p.y/n) / n
}

func (p *pairs) correlation() float64 {
	varX, varY, covariance := p.moments()
	return covariance / math.Sqrt(varX*varY+1e-9)
}

// line returns the best y = gain·x + shift with its gain between the bounds.
func (p *pairs) line(low, high float64) (gain, shift float32) {
	varX, _, covariance := p.moments()
	// The added 1 makes the gain of a flat picture 1.
	g := clamp((covariance+1)/(varX+1), low, high)
	return float32(g), float32((p.y - g*p.x) / max(p.n, 1))
}

func clamp[T int | float32 | float64](v, low, high T) T { return min(max(v, low), high) }

func abs(v float32) float32 { return math.Float32frombits(math.Float32bits(v) &^ (1 << 31)) }

// quantile sorts values, which must not be empty.
func quantile[T byte | float32 | float64](values []T, q float64) T {
	slices.Sort(values)
	return values[int(q*float64(len(values)-1))]
}

// spread picks up to n items evenly.
func spread[T any](items []T, n int) []T {
	if len(items) <= n {
		return items
	}
	out := make([]T, n)
	for i := range out {
		out[i] = items[(2*i+1)*len(items)/(2*n)]
	}
	return out
}
