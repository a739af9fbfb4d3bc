package fingerprint

import "math"

// resampler takes one part of many planes onto a grid, each output pixel being
// the mean of the area it covers. Beyond its edges a plane repeats its outermost
// pixels. It is not safe for concurrent use.
type resampler struct {
	side int
	// columns and rows are the plane's. A tilted part has one of each for every
	// output pixel; any other part is resampled one axis at a time.
	columns, rows   []taps
	tilted, swapped bool
	line            []float32
}

// taps are the weights of consecutive source pixels in one output pixel.
type taps struct {
	first   int
	weights []float32
}

// newResampler is for planes of the given side. The transform takes the grid,
// whose sides count as 1, to its place in the plane.
func newResampler(side int, t affine, w, h int) *resampler {
	r := &resampler{side: side, line: make([]float32, side)}
	switch {
	case t.tilted():
		r.tilted = true
		width, height := math.Hypot(t.xx/float64(w), t.xy/float64(h)), math.Hypot(t.yx/float64(w), t.yy/float64(h))
		centre := func(i int) point {
			return t.apply(point{(float64(i%w) + 0.5) / float64(w), (float64(i/w) + 0.5) / float64(h)})
		}
		r.columns = boxTaps(side, w*h, width, func(i int) float64 { return centre(i).x })
		r.rows = boxTaps(side, w*h, height, func(i int) float64 { return centre(i).y })
	case t.xx == 0:
		r.swapped = true
		r.columns, r.rows = tapsAlong(side, t.x0, t.xy, h), tapsAlong(side, t.y0, t.yx, w)
	default:
		r.columns, r.rows = tapsAlong(side, t.x0, t.xx, w), tapsAlong(side, t.y0, t.yy, h)
	}
	return r
}

// tapsAlong cuts a share of a line of pixels into n equal boxes.
func tapsAlong(side int, from, length float64, n int) []taps {
	step := length / float64(n)
	return boxTaps(side, n, math.Abs(step), func(i int) float64 { return from + (float64(i)+0.5)*step })
}

// boxTaps returns n boxes on a line of pixels. Their width and centres are shares of the line.
func boxTaps(side, n int, width float64, centre func(i int) float64) []taps {
	// A box of at least one pixel makes enlarging interpolate.
	half := clamp(width*float64(side), 1, float64(side)) / 2
	out := make([]taps, n)
	weights := make([]float32, 0, n*(int(2*half)+2))
	for i := range out {
		middle := clamp(centre(i)*float64(side), 0.5, float64(side)-0.5)
		low, high := max(middle-half, 0), min(middle+half, float64(side))
		begin := len(weights)
		for p := math.Floor(low); p < high; p++ {
			weights = append(weights, float32((min(p+1, high)-max(p, low))/(high-low)))
		}
		out[i] = taps{int(low), weights[begin:]}
	}
	return out
}

func (r *resampler) resample(p plane) grid {
	if r.tilted {
		return r.resampleTilted(p)
	}
	out := make(grid, len(r.columns)*len(r.rows))
	rowStep, columnStep := len(r.columns), 1
	if r.swapped {
		rowStep, columnStep = 1, len(r.rows)
	}
	first, last := r.columns[0], r.columns[len(r.columns)-1]
	left, right := min(first.first, last.first), max(first.first+len(first.weights), last.first+len(last.weights))
	line := r.line[left:right]
	for y, row := range r.rows {
		clear(line)
		for k, weight := range row.weights {
			for x, v := range p.pix[(row.first+k)*r.side+left:][:len(line)] {
				line[x] += weight * float32(v)
			}
		}
		for x, column := range r.columns {
			var sum float32
			for k, v := range r.line[column.first:][:len(column.weights)] {
				sum += column.weights[k] * v
			}
			out[y*rowStep+x*columnStep] = sum
		}
	}
	return out
}

func (r *resampler) resampleTilted(p plane) grid {
	out := make(grid, len(r.rows))
	for i, row := range r.rows {
		column := r.columns[i]
		for k, weight := range row.weights {
			var sum float32
			for x, v := range p.pix[(row.first+k)*r.side+column.first:][:len(column.weights)] {
				sum += column.weights[x] * float32(v)
			}
			out[i] += weight * sum
		}
	}
	return out
}

// viewer is a resampler for planes of any side.
type viewer struct {
	transform affine
	w, h      int
	bySide    map[int]*resampler
}

func newViewer(t affine, w, h int) viewer { return viewer{t, w, h, map[int]*resampler{}} }

func (v viewer) view(p plane) grid {
	r, known := v.bySide[p.side]
	if !known {
		r = newResampler(p.side, v.transform, v.w, v.h)
		v.bySide[p.side] = r
	}
	return r.resample(p)
}
