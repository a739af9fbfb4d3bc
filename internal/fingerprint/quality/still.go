package quality

import (
	"image"
	"math"
	"slices"

	"github.com/reelin-dev/reelin/internal/fingerprint"
)

// picture has brightness, and the two channels of colour.
type picture [3]raster

func (p picture) crop(to image.Rectangle) picture {
	return picture{p[0].crop(to), p[1].crop(to), p[2].crop(to)}
}

// still is what lasts in two files, nearly as fine as the smaller shows it. What
// moves is blurred, and what was laid over the picture stays sharp.
type still struct {
	a, b picture
	// difference is a less b, as far as most moments agree on it.
	difference picture
	// flicker is how far the difference goes both up and down over the moments, as noise does.
	flicker picture
	// reframed is set if the two had to be shifted or scaled onto each other.
	reframed bool
}

// pixels turns a share of the shorter side into a length.
func (s still) pixels(share float64) int { return int(share * float64(min(s.a[0].w, s.a[0].h))) }

// still takes as many couples as there are bursts, evenly spaced.
func (p *pair) still(couples []couple) still {
	parts := map[*side]fingerprint.Rect{p.a: p.a.Shared, p.b: p.b.Shared}
	a, b := p.a.Shared, p.b.Shared
	reframed := max(math.Abs(a.X-b.X), math.Abs(a.Y-b.Y), math.Abs(a.W-b.W), math.Abs(a.H-b.H)) > sameFrameShare
	width, height := math.Inf(1), math.Inf(1)
	for s := range parts {
		if !reframed {
			// A label may be on bars that both have.
			parts[s] = fingerprint.Rect{W: 1, H: 1}
		}
		w, h := s.frameSize()
		width, height = min(width, float64(w)*parts[s].W), min(height, float64(h)*parts[s].H)
	}
	scale := min(1, maxStillSide/max(width, height))
	w, h := max(1, int(math.Round(scale*width))), max(1, int(math.Round(scale*height)))

	s := still{reframed: reframed}
	count := min(bursts, len(couples))
	for channel := range s.a {
		var a, b []raster
		for n := range count {
			c := couples[(2*n+1)*len(couples)/(2*count)]
			a = append(a, raster{w, h, c[p.a].planes()[channel].shrink(parts[p.a], w, h)})
			b = append(b, raster{w, h, c[p.b].planes()[channel].shrink(parts[p.b], w, h)})
		}
		s.fill(channel, a, b)
	}
	return s
}

// fill sums up one channel of the same few moments of both files.
func (s *still) fill(channel int, a, b []raster) {
	gain, shift := fitLevels(a, b)
	w, h := a[0].w, a[0].h
	var differences []raster
	for n := range b {
		b[n] = newRaster(w, h, func(i int) float64 { return gain*b[n].levels[i] + shift })
		differences = append(differences, newRaster(w, h, func(i int) float64 { return a[n].levels[i] - b[n].levels[i] }))
	}
	s.a[channel], s.b[channel] = combine(a, mean), combine(b, mean)
	s.difference[channel], s.flicker[channel] = combine(differences, lesserMedian), combine(differences, bothWays)
}

// lesserMedian is the middle value, or what the middle two have in common. It sorts the values.
func lesserMedian(values grid) float64 {
	slices.Sort(values)
	return min(max(0, values[(len(values)-1)/2]), values[len(values)/2])
}

// bothWays is how far values reach to both sides of zero.
func bothWays(values grid) float64 { return max(0, min(slices.Max(values), -slices.Min(values))) }

// fitLevels returns the gain and shift that bring b's levels to a's. It fits them
// a second time without the pixels that fit worst, which may be a mark's.
func fitLevels(a, b []raster) (gain, shift float64) {
	var as, bs grid
	for n := range a {
		as, bs = append(as, sample(a[n].levels)...), append(bs, sample(b[n].levels)...)
	}
	fit := func(a, b grid) {
		gain = (math.Sqrt(max(0, covariance(a, a))) + 1) / (math.Sqrt(max(0, covariance(b, b))) + 1)
		gain = min(max(gain, 1/maxGain), maxGain)
		shift = mean(a) - gain*mean(b)
	}
	fit(as, bs)
	misfits := make(grid, len(as))
	for i := range as {
		misfits[i] = math.Abs(as[i] - gain*bs[i] - shift)
	}
	worst := quantile(misfits, fittedShare)
	var keptA, keptB grid
	for i, misfit := range misfits {
		if misfit <= worst {
			keptA, keptB = append(keptA, as[i]), append(keptB, bs[i])
		}
	}
	fit(keptA, keptB)
	return gain, shift
}

// sampleStep is a prime, so that a sample does not keep to a few columns.
const sampleStep = 13

// sample takes enough of a picture's levels for their statistics.
func sample(levels grid) (some grid) {
	for i := 0; i < len(levels); i += sampleStep {
		some = append(some, levels[i])
	}
	return some
}
