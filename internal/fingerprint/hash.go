package fingerprint

import (
	"math"
	"math/bits"
)

// Hash sums up a frame, a patch of one, or a second and a half of sound. Similar
// inputs differ in few bits. The top bit is set for sound, and the others run
// from the coarsest feature to the finest, so similar inputs also tend to sort
// together.
type Hash uint64

// These define the hashes that libraries have stored, and must never change.
const (
	soundBit Hash = 1 << 63

	patchSide   = 16
	frequencies = 8
	// hashedShare is the central part of the picture that is hashed. It leaves
	// out most of a corner watermark, and what a copy may have cropped.
	hashedShare = 0.8
	// Symmetric pictures have coefficients of zero, whose sign would be noise.
	// So a bit is set only above signBias.
	signBias = 0.03
)

func (h Hash) distance(o Hash) int { return bits.OnesCount64(uint64(h ^ o)) }

// dct holds the lowest coefficients of a patch's discrete cosine transform, by
// their frequencies across and down.
type dct [frequencies][frequencies]float32

var cosines = func() (basis [frequencies][patchSide]float32) {
	for k := range frequencies {
		for i := range patchSide {
			basis[k][i] = float32(math.Cos(math.Pi * float64(k) * (float64(i) + 0.5) / patchSide))
		}
	}
	return basis
}()

// transformPatch consumes the patch. It reports false for a flat one.
func transformPatch(patch grid) (c dct, ok bool) {
	if patch = patch.standardise(); patch == nil {
		return c, false
	}
	for u := range frequencies {
		var across [patchSide]float32
		for y := range patchSide {
			across[y] = dot(cosines[u][:], patch[y*patchSide:])
		}
		for v := range frequencies {
			c[u][v] = dot(cosines[v][:], across[:])
		}
	}
	return c, true
}

// seenAs returns the coefficients of the patch as it looks through o's transform.
func (c *dct) seenAs(o orientation) (out dct) {
	for u := range frequencies {
		for v := range frequencies {
			value := c[u][v]
			if (o&flipX != 0 && u%2 == 1) != (o&flipY != 0 && v%2 == 1) {
				value = -value
			}
			if o&swapAxes != 0 {
				out[v][u] = value
			} else {
				out[u][v] = value
			}
		}
	}
	return out
}

type frequency struct{ u, v int }

// zigzag lists the 63 coefficients of a hash, coarsest first.
var zigzag = func() (order []frequency) {
	for diagonal := 1; diagonal <= 2*(frequencies-1); diagonal++ {
		for u := max(0, diagonal-frequencies+1); u <= min(diagonal, frequencies-1); u++ {
			order = append(order, frequency{u, diagonal - u})
		}
	}
	return order
}()

// signature is a hash with what is needed to guess at its variants.
type signature struct {
	hash Hash
	// weakBits are the two leading bits that came closest to the other value.
	weakBits [2]Hash
}

// sign takes a bit from each coefficient, in the given order.
func (c *dct) sign(order []frequency) (s signature) {
	margins := [2]float32{math.MaxFloat32, math.MaxFloat32}
	for i, f := range order {
		bit, value := soundBit>>(i+1), c[f.u][f.v]
		if value > signBias {
			s.hash |= bit
		}
		switch margin := abs(value - signBias); {
		case i >= leadingBits:
		case margin < margins[0]:
			margins, s.weakBits = [2]float32{margin, margins[0]}, [2]Hash{bit, s.weakBits[0]}
		case margin < margins[1]:
			margins[1], s.weakBits[1] = margin, bit
		}
	}
	return s
}

// view is one way to look at a video's frames, with the hashes that follow.
type view struct {
	// transform takes the hashed picture to its place in the frame.
	transform       affine
	plain, mirrored []signature
}

// newView hashes each frame that is not flat.
func newView(frames []frame, t affine) view {
	v := view{transform: t}
	r := newResampler(thumbSide, t.after(wholeFrame().zoom(hashedShare).affine()), patchSide, patchSide)
	for _, f := range frames {
		if c, ok := transformPatch(blankCorners(r.resample(f.thumb))); ok {
			mirrored := c.seenAs(flipX)
			v.plain, v.mirrored = append(v.plain, c.sign(zigzag)), append(v.mirrored, mirrored.sign(zigzag))
		}
	}
	return v
}

// blankCorners gives the mean level to where a watermark may reach into a patch.
func blankCorners(patch grid) grid {
	const w, h = 3, 2
	inCorner := func(i int) bool {
		x, y := i%patchSide, i/patchSide
		return (x < w || x >= patchSide-w) && (y < h || y >= patchSide-h)
	}
	var sum float32
	for i, v := range patch {
		if !inCorner(i) {
			sum += v
		}
	}
	for i := range patch {
		if inCorner(i) {
			patch[i] = sum / (patchSide*patchSide - 4*w*h)
		}
	}
	return patch
}
