package fingerprint

import "math"

const neutralChroma = 128

// swatch is the shared part of a frame, in a few cells of brightness and colour.
type swatch struct {
	luma, u, v grid
	// highlights is the share of each cell that is nearly white, from 0 to 255.
	highlights grid
}

func newSwatch(v viewer, f *frame) swatch {
	highlights := plane{f.luma.side, make([]byte, len(f.luma.pix))}
	for i, level := range f.luma.pix {
		if level >= sepiaHighlightLevel {
			highlights.pix[i] = 255
		}
	}
	return swatch{v.view(f.thumb), v.view(f.u), v.view(f.v), v.view(highlights)}
}

func (s swatch) chroma(i int) (u, v float32) { return s.u[i] - neutralChroma, s.v[i] - neutralChroma }

// contrast is the range of colours among a cell and its neighbours.
func (s swatch) contrast(c canvas, i int) float32 {
	return magnitude(c.contrast(s.u, i), c.contrast(s.v, i))
}

func magnitude(u, v float32) float32 { return float32(math.Hypot(float64(u), float64(v))) }

// recoloured reports whether colours differ by more than a change of saturation
// or of colour matrix explains. Grey or sepia has only lost its colours.
func (in *inspector) recoloured(pairs []framePair, found marks) bool {
	c := in.newCanvas(in.shared.zoom(colourShare), colourCells, colourCells)
	pixels := c.pixels(found.unmarked(c))
	var refs, queries []swatch
	differing := 0
	for _, p := range pairs {
		ref, query := newSwatch(c.ref, p.moment), newSwatch(c.query, p.best)
		refs, queries = append(refs, ref), append(queries, query)
		movement := make(grid, len(query.u))
		if in.otherFrameRates() {
			movement = colourMovement(c, p, query)
		}
		if coloursDiffer(c, ref, query, movement, min(found.noise, maxNoiseLevels), pixels) {
			differing++
		}
	}
	return float64(differing) > recolouredShare*float64(len(pairs)) && !monochrome(refs, pixels) && !monochrome(queries, pixels)
}

// otherFrameRates reports whether a moment of one video may lie between two frames of the other.
func (in *inspector) otherFrameRates() bool {
	refFPS := in.ref.fps * in.speed()
	return max(refFPS/in.query.fps, in.query.fps/refFPS) > lowerRateRatio
}

// colourMovement is how far each cell's colour moves in the frames around the query's.
func colourMovement(c canvas, p framePair, query swatch) grid {
	movement := make(grid, len(query.u))
	for i := range p.around {
		other := newSwatch(c.query, &p.around[i])
		for cell := range movement {
			movement[cell] = max(movement[cell], magnitude(other.u[cell]-query.u[cell], other.v[cell]-query.v[cell]))
		}
	}
	return movement
}

func coloursDiffer(c canvas, ref, query swatch, movement grid, noise float32, pixels []int) bool {
	var refSum, querySum float32 = 1, 1
	for _, i := range pixels {
		refSum, querySum = refSum+magnitude(ref.chroma(i)), querySum+magnitude(query.chroma(i))
	}
	gain := clamp(refSum/querySum, 1/maxSaturationGain, maxSaturationGain)
	off := 0
	for _, i := range pixels {
		u, v := ref.chroma(i)
		queryU, queryV := query.chroma(i)
		leeway := colourLevels + colourNoiseLeeway*noise + saturationLeeway*magnitude(u, v) + colourEdgeLeeway*ref.contrast(c, i)
		if magnitude(u-gain*queryU, v-gain*queryV) > leeway+colourMovementLeeway*movement[i] {
			off++
		}
	}
	return off >= leastRecolouredCells
}

// monochrome reports whether every cell is grey, or is the faint brown of sepia
// to the degree that it is bright.
func monochrome(swatches []swatch, pixels []int) bool {
	var tint [2]regression
	var warmest, coldest float32
	for _, s := range swatches {
		for _, i := range pixels {
			u, v := s.chroma(i)
			warmest, coldest = max(warmest, -u, v), max(coldest, u, -v)
			// Sepia burns out in the highlights, where it turns white again.
			if s.highlights[i] < 255*sepiaHighlightShare {
				tint[0].add(s.luma[i], u)
				tint[1].add(s.luma[i], v)
			}
		}
	}
	var unexplained float64
	for _, r := range tint {
		varLuma, varChroma, covariance := r.moments()
		unexplained += varChroma - covariance*covariance/(varLuma+1)
	}
	return coldest < colourLevels && warmest < sepiaLevels && unexplained < monochromeLevels*monochromeLevels
}

// tints are the colours that last over the detailed frames of two videos.
type tints struct{ ref, query swatch }

func (c canvas) tints(pairs []framePair) tints {
	var refU, refV, queryU, queryV []grid
	for _, p := range pairs {
		refU, refV = append(refU, c.ref.view(p.moment.u)), append(refV, c.ref.view(p.moment.v))
		queryU, queryV = append(queryU, c.query.view(p.best.u)), append(queryV, c.query.view(p.best.v))
	}
	return tints{swatch{u: median(refU), v: median(refV)}, swatch{u: median(queryU), v: median(queryV)}}
}

func (t tints) apart(i int) float32 {
	return magnitude(t.ref.u[i]-t.query.u[i], t.ref.v[i]-t.query.v[i])
}

// colouredPrint returns the pixels of a change that shows only in colour, as a red
// digit on brown does, between two videos whose colours are otherwise the same.
func (t tints) colouredPrint(c canvas, pixels []int) []int {
	var refSum, querySum float32 = 1, 1
	noise := []float32{0}
	for _, i := range pixels {
		refSum, querySum = refSum+magnitude(t.ref.chroma(i)), querySum+magnitude(t.query.chroma(i))
		noise = append(noise, t.apart(i))
	}
	usual := quantile(noise, 0.9)
	if abs(refSum/querySum-1) > untouchedGain || usual > cleanColourLevels {
		return nil
	}
	differing := filter(pixels, func(i int) bool {
		return t.apart(i) > colourLevels+digitNoiseRatio*usual+colourEdgeLeeway*t.ref.contrast(c, i)
	})
	if len(differing) < leastTintedPixels {
		return nil
	}
	return differing
}
