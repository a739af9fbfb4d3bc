package fingerprint

import (
	"maps"
	"math"
	"math/bits"
	"slices"
)

// Hash sums up a frame, or a second and a half of sound. Similar inputs differ
// in few bits. The top bit is set for sound, and the others run from the
// coarsest feature to the finest, so similar inputs also tend to sort together.
type Hash uint64

const (
	soundBit Hash = 1 << 63

	patchSide = 16
	waves     = 8
	// hashedShare is the central part of the picture that is hashed. It leaves
	// out most of a corner watermark, and what a copy may have cropped.
	hashedShare = 0.8
	// leadingBits are those that decide where a hash sorts in a large library.
	leadingBits = 24

	maxDenseKeys   = 40
	maxSoundKeys   = 24
	maxFrameProbes = 2400
	maxSoundProbes = 600
)

func (h Hash) distance(o Hash) int { return bits.OnesCount64(uint64(h ^ o)) }

// signature is a hash with what is needed to guess at its variants.
type signature struct {
	hash, mirrored Hash
	// doubts are the two leading bits that came closest to the other value.
	doubts [2]Hash
}

// hasher takes the signs of a patch's lowest cosine-transform coefficients.
type hasher struct{ basis [waves][patchSide]float32 }

func newHasher() *hasher {
	var h hasher
	for k := range waves {
		for i := range patchSide {
			h.basis[k][i] = float32(math.Cos(math.Pi * float64(k) * (float64(i) + 0.5) / patchSide))
		}
	}
	return &h
}

// sign consumes the patch. It reports false for a flat one.
func (h *hasher) sign(patch grid) (signature, bool) {
	if patch = patch.standardise(); patch == nil {
		return signature{}, false
	}
	var across [waves][patchSide]float32
	for y := range patchSide {
		for u := range waves {
			across[u][y] = dot(h.basis[u][:], patch[y*patchSide:])
		}
	}
	// Symmetric pictures have coefficients of zero, whose sign would be noise.
	const threshold = 0.03
	var s signature
	margins := [2]float32{math.MaxFloat32, math.MaxFloat32}
	bit := soundBit
	for diagonal := 1; diagonal <= 2*(waves-1); diagonal++ {
		for u := max(0, diagonal-waves+1); u <= min(diagonal, waves-1); u++ {
			bit >>= 1
			c := dot(h.basis[diagonal-u][:], across[u][:])
			if c > threshold {
				s.hash |= bit
			}
			if c*float32(1-u%2*2) > threshold {
				s.mirrored |= bit
			}
			switch margin := abs(c - threshold); {
			case bit < soundBit>>leadingBits:
			case margin < margins[0]:
				margins, s.doubts = [2]float32{margin, margins[0]}, [2]Hash{bit, s.doubts[0]}
			case margin < margins[1]:
				margins[1], s.doubts[1] = margin, bit
			}
		}
	}
	return s, true
}

// signFrames hashes one part of each frame that is not flat.
func (h *hasher) signFrames(frames []frame, part rect) []signature {
	l := newLens(thumbSide, part.zoom(hashedShare), patchSide, patchSide)
	out := make([]signature, 0, len(frames))
	for _, f := range frames {
		if s, ok := h.sign(blankCorners(l.view(f.thumb))); ok {
			out = append(out, s)
		}
	}
	return out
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

// view is a guess at the part of a new video that a stored one shows.
type view struct {
	part       rect
	signatures []signature
}

// guessViews hashes frames as they are, and as if either video were a crop.
func guessViews(frames []frame, content rect) []view {
	var parts []rect
	if content != wholeFrame() {
		parts = append(parts, wholeFrame())
	}
	for _, keep := range []float64{0.95, 0.9, 0.85, 0.8} {
		parts = append(parts, content.zoom(keep), content.zoom(1/keep))
	}
	for _, corner := range [][2]float64{{0, 0}, {0.1, 0}, {0, 0.1}, {0.1, 0.1}} {
		crop := rect{corner[0], corner[1], 0.9, 0.9}
		parts = append(parts, content.part(crop), content.part(crop.inverse()))
	}
	h := newHasher()
	views := []view{{content, h.signFrames(frames, content)}}
	frames = thin(frames, maxFrames/3)
	for _, part := range parts {
		views = append(views, view{part, h.signFrames(frames, part)})
	}
	return views
}

// thin keeps every lone keyframe, and after them up to n of the other frames.
func thin(frames []frame, n int) []frame {
	var lone, dense []frame
	for _, f := range frames {
		if f.lone() {
			lone = append(lone, f)
		} else {
			dense = append(dense, f)
		}
	}
	return append(lone, spread(dense, n)...)
}

// Keys returns the hashes under which the print is indexed, in order.
func (p *Print) Keys() []Hash {
	h := newHasher()
	signatures := h.signFrames(thin(p.moments, maxDenseKeys), p.content)
	if p.content != wholeFrame() {
		// What looks like bars may be a dark backdrop, and look otherwise in a copy.
		signatures = append(signatures, h.signFrames(spread(p.moments, maxDenseKeys/4), wholeFrame())...)
	}
	for _, l := range p.sound.landmarks(maxSoundKeys, 0) {
		signatures = append(signatures, l.signature)
	}
	keys := make([]Hash, len(signatures))
	for i, s := range signatures {
		keys[i] = s.hash
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// Probes returns, in order, a bounded number of hashes near which the keys of
// another copy of this video are likely to sort.
func (s *Sample) Probes() []Hash {
	probes := map[Hash]struct{}{}
	// take adds variants of up to n of the signatures, evenly over the video.
	take := func(signatures []signature, n int, variant func(signature) Hash) {
		var fresh []Hash
		for _, sig := range signatures {
			hash := variant(sig)
			if _, known := probes[hash]; !known && (len(fresh) == 0 || hash.distance(fresh[len(fresh)-1]) > 0) {
				fresh = append(fresh, hash)
			}
		}
		for _, hash := range spread(fresh, max(n, 0)) {
			probes[hash] = struct{}{}
		}
	}
	plain := func(s signature) Hash { return s.hash }
	mirrored := func(s signature) Hash { return s.mirrored }
	doubting := func(i int) func(signature) Hash { return func(s signature) Hash { return s.hash ^ s.doubts[i] } }

	views := s.views()
	take(views[0].signatures, maxFrameProbes/4, plain)
	take(views[0].signatures, maxFrameProbes/6, mirrored)
	take(views[0].signatures, maxFrameProbes/12, doubting(0))
	for i, v := range views[1:] {
		share := (maxFrameProbes - len(probes)) / (len(views) - 1 - i)
		take(v.signatures, share*3/4, plain)
		take(v.signatures, share/4, mirrored)
	}

	var heard []signature
	for _, l := range s.landmarks() {
		heard = append(heard, l.signature)
	}
	take(heard, maxSoundProbes*2/3, plain)
	take(heard, maxSoundProbes/6, doubting(0))
	take(heard, maxSoundProbes/6, doubting(1))
	return slices.Sorted(maps.Keys(probes))
}
