package quality

import (
	"math"
	"slices"

	"github.com/reelin-dev/reelin/internal/fingerprint"
)

// plane is one channel of a frame, row by row.
type plane struct {
	w, h int
	pix  []byte
}

// grid is a small picture, row by row.
type grid []float64

// shrink returns a part of the plane as w by h means.
func (p plane) shrink(r fingerprint.Rect, w, h int) grid {
	columns, rows := boxes(r.X, r.W, p.w, w), boxes(r.Y, r.H, p.h, h)
	out := make(grid, 0, w*h)
	left, last := columns[0].first, columns[w-1]
	line := make([]float64, last.first+len(last.weights)-left)
	for _, row := range rows {
		p.addRows(line, left, row)
		for _, column := range columns {
			out = append(out, dot(column.weights, line[column.first-left:]))
		}
	}
	return out
}

// part returns what inner covers when outer stands for the whole frame.
func part(outer, inner fingerprint.Rect) fingerprint.Rect {
	return fingerprint.Rect{X: outer.X + inner.X*outer.W, Y: outer.Y + inner.Y*outer.H, W: inner.W * outer.W, H: inner.H * outer.H}
}

// inset takes a share of a rect off each of its sides.
func inset(r fingerprint.Rect, share float64) fingerprint.Rect {
	return part(r, fingerprint.Rect{X: share, Y: share, W: 1 - 2*share, H: 1 - 2*share})
}

// addRows sets line to the weighted sum of some rows, from column x on.
func (p plane) addRows(line []float64, x int, rows taps) {
	clear(line)
	for k, weight := range rows.weights {
		for i, v := range p.pix[(rows.first+k)*p.w+x:][:len(line)] {
			line[i] += weight * float64(v)
		}
	}
}

// taps are the weights of consecutive pixels.
type taps struct {
	first   int
	weights []float64
}

// boxes cuts a share of a line of pixels into n equal parts.
func boxes(from, length float64, pixels, n int) []taps {
	out := make([]taps, n)
	step := length * float64(pixels) / float64(n)
	for i := range out {
		low := min(max(from*float64(pixels)+float64(i)*step, 0), float64(pixels)-0.5)
		high := min(low+max(step, 0.5), float64(pixels))
		out[i].first = int(low)
		for x := math.Floor(low); x < high; x++ {
			out[i].weights = append(out[i].weights, (min(x+1, high)-max(x, low))/(high-low))
		}
	}
	return out
}

// mean is 0 for no values.
func mean(values grid) float64 {
	var sum float64
	for _, v := range values {
		sum += v
	}
	return sum / float64(max(1, len(values)))
}

// covariance of a grid with itself is its variance.
func covariance(a, b grid) float64 { return dot(a, b)/float64(len(a)) - mean(a)*mean(b) }

// distance is the root mean square of the differences.
func distance(a, b grid) float64 {
	var sum float64
	for i, v := range a {
		sum += (v - b[i]) * (v - b[i])
	}
	return math.Sqrt(sum / float64(len(a)))
}

// quantile is 0 for no values.
func quantile(values []float64, q float64) float64 {
	if len(values) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(values))[int(q*float64(len(values)-1))]
}

// dot ignores any surplus in b.
func dot(a, b []float64) (sum float64) {
	b = b[:len(a)]
	for i, v := range a {
		sum += v * b[i]
	}
	return sum
}
