package quality

import (
	"cmp"
	"math"
	"math/bits"
	"math/cmplx"
	"slices"

	"github.com/reelin-dev/reelin/internal/fingerprint"
)

// A tile is a small square of the scene, described by the waves that make it up.
// It covers the same part of the scene in both files, whatever their sizes, so
// they are compared without scaling either, which would blur it.
//
// Waves are counted in cycles across a tile, and grouped in octaves.
const (
	// tileSide is in the smaller file's pixels, which can hold half as many cycles.
	tileSide    = 16
	sharedTop   = tileSide / 2
	coarse      = 0 // 1 cycle
	medium      = 1 // 2 cycles
	fine        = 2 // 3 and 4
	finest      = 3 // 5 to 8
	beyond      = 4 // 9 to 16, which only a larger file holds
	octaveCount = 5
)

// waves holds a tile's waves by octave. A wave's size is in grey levels.
type waves [octaveCount][]complex128

// tile is one place in one couple.
type tile struct{ a, b waves }

// size is how many pixels of a file show the shared picture.
func (s *side) size() (w, h float64) {
	frameW, frameH := s.frameSize()
	return s.Shared.W * float64(frameW), s.Shared.H * float64(frameH)
}

// tiles picks the busiest tiles of each couple, away from marks.
func (p *pair) tiles(couples []couple, marked zones) (tiles []tile) {
	aw, ah := p.a.size()
	bw, bh := p.b.size()
	w, h := min(tileSide/min(aw, bw), 0.5), min(tileSide/min(ah, bh), 0.5)
	top := sharedTop
	if max(aw/bw, bw/aw, ah/bh, bh/ah) > largerRatio {
		top = tileSide
	}
	for n, c := range couples {
		// Tiles that kept step with an encoder's blocks would miss or overrate their edges.
		shift := float64(2+n) / tileSide
		var places []fingerprint.Rect
		for y := shift * h; y+h < 1; y += max(h, 1.0/maxTilesAcross) {
			for x := shift * w; x+w < 1; x += max(w, 1.0/maxTilesAcross) {
				if !marked.holds(x+w/2, y+h/2) {
					places = append(places, fingerprint.Rect{X: x, Y: y, W: w, H: h})
				}
			}
		}
		for _, place := range p.busiest(c, places) {
			tiles = append(tiles, tile{c[p.a].luma.waves(part(p.a.Shared, place), top), c[p.b].luma.waves(part(p.b.Shared, place), top)})
		}
	}
	return tiles
}

// busiest returns the places with the most contrast in both files.
func (p *pair) busiest(c couple, places []fingerprint.Rect) []fingerprint.Rect {
	contrast := map[fingerprint.Rect]float64{}
	for _, place := range places {
		contrast[place] = covariance(c[p.a].luma.shrink(part(p.a.Shared, place), 3, 3), c[p.b].luma.shrink(part(p.b.Shared, place), 3, 3))
	}
	slices.SortStableFunc(places, func(a, b fingerprint.Rect) int { return cmp.Compare(contrast[b], contrast[a]) })
	return places[:min(len(places), tilesPerCouple)]
}

// waves takes the Fourier transform of a part of the plane, up to top cycles.
func (p plane) waves(r fingerprint.Rect, top int) (out waves) {
	cosX, sinX := waveTaps(r.X, r.W, p.w, top)
	cosY, sinY := waveTaps(r.Y, r.H, p.h, top)
	left, width := cosX[0].first, len(cosX[0].weights)
	re, im := make([]float64, width), make([]float64, width)
	for down := range top + 1 {
		p.addRows(re, left, cosY[down])
		p.addRows(im, left, sinY[down])
		for across := range top + 1 {
			cycles := max(across, down)
			if cycles == 0 {
				continue
			}
			cos := complex(dot(cosX[across].weights, re), dot(cosX[across].weights, im))
			sin := complex(dot(sinX[across].weights, re), dot(sinX[across].weights, im))
			// One wave leans to the left, and one to the right.
			octave := bits.Len(uint(cycles - 1))
			out[octave] = append(out[octave], cos+1i*sin, cos-1i*sin)
		}
	}
	return out
}

// waveTaps returns, for each count of cycles from 0 to top, the weights that find
// that wave in a share of a line of pixels. A wave too fine for the pixels has none.
func waveTaps(from, length float64, pixels, top int) (cos, sin []taps) {
	from, length = from*float64(pixels), length*float64(pixels)
	first := min(max(0, int(from)), pixels-1)
	n := max(1, min(pixels, int(math.Ceil(from+length)))-first)
	window, turn, phase := make([]float64, n), make([]complex128, n), make([]complex128, n)
	for i := range n {
		turn[i] = cmplx.Rect(1, 2*math.Pi*min(max((float64(first+i)+0.5-from)/length, 0), 1))
		window[i], phase[i] = (1-real(turn[i]))/length, 1
	}
	for cycles := range top + 1 {
		c, s := make([]float64, n), make([]float64, n)
		if float64(cycles) <= length/2+0.5 {
			for i := range n {
				c[i], s[i] = window[i]*real(phase[i]), window[i]*imag(phase[i])
				phase[i] *= turn[i]
			}
		}
		if cycles > 0 {
			// Plain brightness must count as no wave.
			cosShare, sinShare := mean(c)/mean(window), mean(s)/mean(window)
			for i := range n {
				c[i], s[i] = c[i]-cosShare*window[i], s[i]-sinShare*window[i]
			}
		}
		cos, sin = append(cos, taps{first, c}), append(sin, taps{first, s})
	}
	return cos, sin
}
