package fingerprint

import (
	"cmp"
	"math"
	"slices"
)

// These define the keypoints that libraries have stored, and must never change.
const (
	// Keypoints are sought in a picture of about keypointPixels, with square pixels.
	keypointPixels = 2560
	// The scale space has scaleLevels, from a blur of firstSigma pixels up.
	scaleLevels = 7
	firstSigma  = 1.4
	sigmaStep   = 1.26
	// patchSigmas is the side of a keypoint's patch, in units of its scale.
	patchSigmas = 7.5
)

// keypoint is a blob or a saddle in a frame, with the hash of the patch around
// it. It is found again wherever the picture is moved, scaled or turned to.
type keypoint struct {
	centre point
	// width is the patch's, which is square on the screen.
	width float64
	// orientation is the one in which the patch was hashed: with its brighter
	// sides to the left and the top, and its steeper slope across.
	orientation orientation
	signature
	// otherWay is the hash in the next likeliest orientation. A print does not keep it.
	otherWay Hash
}

// patch takes the hashed patch to its place in a frame of the given aspect ratio.
func (k keypoint) patch(aspect float64) affine {
	w, h := k.width, k.width*aspect
	return rect{k.centre.x - w/2, k.centre.y - h/2, w, h}.affine().after(k.orientation.affine())
}

// keypointOrder puts last the bits that follow from how a patch is chosen and
// turned, since they would crowd all keys into one corner of the index.
var keypointOrder = func() []frequency {
	given := []frequency{{0, 1}, {1, 0}, {0, 2}, {2, 0}}
	return append(filter(zigzag, func(f frequency) bool { return !slices.Contains(given, f) }), given...)
}()

// detector finds keypoints in the frames of one video, as the peaks of the
// determinant of the Hessian over a Gaussian scale space.
type detector struct {
	outline
	w, h    int
	viewer  viewer
	kernels [scaleLevels][]float32
	// responses holds the determinant at each level.
	responses [scaleLevels]grid
	scratch   grid
}

func newDetector(o outline) *detector {
	const leastSide = 16
	shape := o.aspect() * o.inset.w / o.inset.h
	d := &detector{outline: o}
	d.w = clamp(int(math.Round(math.Sqrt(keypointPixels*shape))), leastSide, keypointPixels/leastSide)
	d.h = keypointPixels / d.w
	d.viewer, d.scratch = newViewer(o.inset.affine(), d.w, d.h), make(grid, d.w*d.h)
	blurred := 0.5 // as resampling leaves it
	for level := range scaleLevels {
		sigma := sigmaAt(float64(level))
		d.kernels[level], d.responses[level] = gaussian(math.Sqrt(sigma*sigma-blurred*blurred)), make(grid, d.w*d.h)
		blurred = sigma
	}
	return d
}

func sigmaAt(level float64) float64 { return firstSigma * math.Pow(sigmaStep, level) }

func gaussian(sigma float64) []float32 {
	radius := 2 * int(math.Ceil(1.1*sigma))
	kernel := make([]float32, 2*radius+1)
	var sum float32
	for i := range kernel {
		x := float64(i-radius) / sigma
		kernel[i] = float32(math.Exp(-x * x / 2))
		sum += kernel[i]
	}
	for i := range kernel {
		kernel[i] /= sum
	}
	return kernel
}

// blur convolves g, in place, with a symmetric kernel down and then across.
func (d *detector) blur(g grid, kernel []float32) {
	radius := len(kernel) / 2
	copy(d.scratch, g)
	padded := make([]float32, d.w+2*radius)
	line := padded[radius:][:d.w]
	for y := range d.h {
		row := func(down int) []float32 { return d.scratch[clamp(y+down, 0, d.h-1)*d.w:] }
		convolve(line, kernel[radius:], row)
		for x := range radius {
			padded[x], padded[radius+d.w+x] = line[0], line[d.w-1]
		}
		convolve(g[y*d.w:][:d.w], kernel[radius:], func(across int) []float32 { return padded[radius+across:] })
	}
}

// convolve sets out to a weighted sum of shifted lines, given half a kernel from its middle on.
func convolve(out, weights []float32, shifted func(by int) []float32) {
	for i, v := range shifted(0)[:len(out)] {
		out[i] = weights[0] * v
	}
	// Two taps at a time halve the passes. The kernel's radius is even.
	for k := 1; k < len(weights); k += 2 {
		a, b, c, d := shifted(-k)[:len(out)], shifted(k)[:len(out)], shifted(-k - 1)[:len(out)], shifted(k + 1)[:len(out)]
		near, far := weights[k], weights[k+1]
		for i := range out {
			out[i] += near*(a[i]+b[i]) + far*(c[i]+d[i])
		}
	}
}

// detect returns a frame's keypoints, the strongest first.
func (d *detector) detect(luma plane) (keypoints []keypoint) {
	g := d.viewer.view(luma)
	for level, response := range d.responses {
		d.blur(g, d.kernels[level])
		scale := float32(math.Pow(sigmaAt(float64(level)), 4))
		for y := 1; y < d.h-1; y++ {
			for i := y*d.w + 1; i < (y+1)*d.w-1; i++ {
				xx, yy := g[i-1]+g[i+1]-2*g[i], g[i-d.w]+g[i+d.w]-2*g[i]
				xy := (g[i+d.w+1] + g[i-d.w-1] - g[i+d.w-1] - g[i-d.w+1]) / 4
				response[i] = scale * abs(xx*yy-xy*xy)
			}
		}
	}
	peaks := d.peaks()
	slices.SortFunc(peaks, func(a, b peak) int { return cmp.Compare(b.strength, a.strength) })
	for _, p := range peaks[:min(len(peaks), keypointsPerFrame)] {
		if k, ok := d.describe(luma, p); ok {
			keypoints = append(keypoints, k)
		}
	}
	return keypoints
}

// peak is a maximum in the scale space. Its place and scale are in pixels.
type peak struct{ x, y, sigma, strength float64 }

func (d *detector) peaks() (peaks []peak) {
	w, h := float64(d.w), float64(d.h)
	for level := 1; level < scaleLevels-1; level++ {
		below, here, above := d.responses[level-1], d.responses[level], d.responses[level+1]
		margin := int(patchInsideShare * patchSigmas / 2 * sigmaAt(float64(level)))
		for y := margin; y < d.h-margin; y++ {
			for x := margin; x < d.w-margin; x++ {
				i := y*d.w + x
				if here[i] < weakestKeypoint || !d.isPeak(level, i) {
					continue
				}
				p := peak{
					x:     float64(x) + 0.5 + parabolaTop(here[i-1], here[i], here[i+1]),
					y:     float64(y) + 0.5 + parabolaTop(here[i-d.w], here[i], here[i+d.w]),
					sigma: sigmaAt(float64(level) + parabolaTop(below[i], here[i], above[i])),
				}
				// A crop keeps the middle, and captions and logos keep away from it.
				central := math.Sin(math.Pi*p.x/w) * math.Sin(math.Pi*p.y/h)
				p.strength = math.Sqrt(float64(here[i])) * p.sigma * central * central
				peaks = append(peaks, p)
			}
		}
	}
	return peaks
}

func (d *detector) isPeak(level, i int) bool {
	value := d.responses[level][i]
	for _, l := range [3]int{level, level - 1, level + 1} {
		for row := i - d.w; row <= i+d.w; row += d.w {
			for _, neighbour := range d.responses[l][row-1 : row+2] {
				if neighbour > value {
					return false
				}
			}
		}
	}
	return true
}

// parabolaTop places the top of three values, from -0.5 to 0.5 of a step.
func parabolaTop(before, top, after float32) float64 {
	return float64((after - before) / (2*(2*top-before-after) + 1e-3))
}

func (d *detector) describe(luma plane, p peak) (keypoint, bool) {
	k := keypoint{
		centre: d.inset.affine().apply(point{p.x / float64(d.w), p.y / float64(d.h)}),
		width:  patchSigmas * p.sigma / float64(d.w) * d.inset.w,
	}
	c, ok := transformPatch(newResampler(luma.side, k.patch(d.aspect()), patchSide, patchSide).resample(luma))
	if !ok {
		return k, false
	}
	across, down := c[1][0], c[0][1]
	if across < 0 {
		k.orientation |= flipX
	}
	if down < 0 {
		k.orientation |= flipY
	}
	doubtful := flipY
	if abs(down) > abs(across) {
		k.orientation, doubtful = k.orientation|swapAxes, flipX
	}
	if abs(abs(across)-abs(down)) < min(abs(across), abs(down)) {
		doubtful = swapAxes
	}
	turned, otherWay := c.seenAs(k.orientation), c.seenAs(k.orientation^doubtful)
	k.signature, k.otherWay = turned.sign(keypointOrder), otherWay.sign(keypointOrder).hash
	return k, true
}

// findKeypoints returns those of some of the frames, frame by frame.
func findKeypoints(frames []frame, o outline) (byFrame [][]keypoint) {
	var lone, dense []frame
	for _, f := range frames {
		switch {
		case f.luma.pix == nil:
		case f.lone():
			lone = append(lone, f)
		case len(dense) == 0 || f.time-dense[len(dense)-1].time >= keypointGapSeconds:
			dense = append(dense, f)
		}
	}
	d := newDetector(o)
	for _, f := range slices.Concat(spread(lone, maxKeypointFrames), spread(dense, maxKeypointFrames)) {
		if found := d.detect(f.luma); len(found) > 0 {
			byFrame = append(byFrame, found)
		}
	}
	return byFrame
}

// byRank lists the strongest keypoint of every frame, then the second strongest, and so on.
func byRank(byFrame [][]keypoint) (ranked []keypoint) {
	for rank := range keypointsPerFrame {
		for _, found := range byFrame {
			if rank < len(found) {
				ranked = append(ranked, found[rank])
			}
		}
	}
	return ranked
}
