package fingerprint

import (
	"iter"
	"math"
)

// planePair is one moment in both videos.
type planePair struct{ query, ref plane }

// registration fits a transform to pairs of pictures. It takes Gauss-Newton steps
// (the Lucas-Kanade method), weighted so that an overlay does not pull the
// picture out of place.
type registration struct {
	pairs []planePair
	// part is the part of the reference's frame that is fitted, and shape its
	// aspect ratio on the screen.
	part  rect
	shape float64
	// refs holds that part of each reference picture, on a grid of the given side.
	refs []grid
	side int
}

func newRegistration(pairs []planePair, shared rect, ref outline, side int) registration {
	r := registration{pairs: pairs, part: shared.zoom(registeredShare), shape: ref.aspect() * shared.w / shared.h, side: side}
	refViewer := newViewer(r.part.affine(), side, side)
	for _, p := range pairs {
		r.refs = append(r.refs, refViewer.view(p.ref).standardise())
	}
	return r
}

// register moves, stretches and tilts a transform until the pairs match best.
func register(pairs []planePair, t affine, shared rect, ref outline, side int) affine {
	if len(pairs) == 0 || shared.area() == 0 {
		return t
	}
	r := newRegistration(pairs, shared, ref, side)
	// Few copies are tilted, and most are not even cropped. The exact answer beats any fit.
	level := r.fit(t.level(), false)
	if plain := t.orientation().affine(); level.near(plain, wholeFrame(), plainPixels/float64(side)) ||
		level.near(plain, wholeFrame(), plainShare) && r.misfit(plain) < plainMisfitRatio*r.misfit(level) {
		level = plain
	}
	if !t.tilted() {
		t = level
		if _, tilt := r.step(t, true); math.Abs(tilt) < leastTiltDegrees*math.Pi/180 {
			return level
		}
	}
	if tilted := r.fit(t, true); tiltedMisfitRatio*r.misfit(tilted) < r.misfit(level) {
		return tilted
	}
	return level
}

// fit returns its start if the steps lead too far from it.
func (r registration) fit(start affine, mayTilt bool) affine {
	const maxSteps, settled = 10, 3e-4
	t, part := start, r.part.affine()
	for range maxSteps {
		move, _ := r.step(t, mayTilt)
		t = t.after(part).after(move).after(part.inverse())
		if !t.near(start, r.part, furthestFitShare) || !(t.determinant()/start.determinant() > 0.25) {
			return start
		}
		if move.near(identity(), wholeFrame(), settled) {
			break
		}
	}
	return t
}

// pictures yields each pair that is not flat, the reference's picture first.
func (r registration) pictures(t affine) iter.Seq2[grid, grid] {
	return func(yield func(ref, query grid) bool) {
		v := newViewer(t.after(r.part.affine()), r.side, r.side)
		for i, p := range r.pairs {
			query := v.view(p.query).standardise()
			if r.refs[i] == nil || query == nil || dot(r.refs[i], query) < sameShotCorrelation {
				continue
			}
			if !yield(r.refs[i], matchLevels(query, r.refs[i])) {
				return
			}
		}
	}
}

// matchLevels fits one standardised picture's levels to another's, without the
// pixels that differ most. A bright logo would otherwise dim all the rest.
func matchLevels(g, model grid) grid {
	// On this scale, a picture's spread is 1.
	scale := float32(math.Sqrt(float64(len(g))))
	for range 2 {
		var usual float32
		for i, v := range g {
			usual += abs(v-model[i]) / float32(len(g))
		}
		var r regression
		for i, v := range g {
			if abs(v-model[i]) <= outlierRatio*usual {
				r.add(v*scale, model[i]*scale)
			}
		}
		varOwn, varModel, _ := r.moments()
		gain := float32(math.Sqrt((varModel + leastInlierVariance) / (varOwn + leastInlierVariance)))
		shift := (float32(r.y) - gain*float32(r.x)) / float32(max(r.n, 1)) / scale
		for i, v := range g {
			g[i] = gain*v + shift
		}
	}
	return g
}

// step returns where within part the query's picture should be taken from
// instead, and by how many radians that tilts it.
func (r registration) step(t affine, mayTilt bool) (move affine, tilt float64) {
	system := normalEquations{n: unknowns - 1}
	if mayTilt {
		system.n = unknowns
	}
	for ref, query := range r.pictures(t) {
		r.addPicture(&system, ref, query)
	}
	d := system.solve()
	move = affine{xx: 1 + d[2], xy: -d[4] / r.shape, yx: d[4] * r.shape, yy: 1 + d[3]}
	centre := move.apply(point{0.5, 0.5})
	move.x0, move.y0 = 0.5+d[0]-centre.x, 0.5+d[1]-centre.y
	return move, d[4]
}

// misfit is the mean difference in the pictures that are alike at all.
func (r registration) misfit(t affine) float32 {
	var sum, n float32
	for ref, query := range r.pictures(t) {
		for i, v := range query {
			sum += abs(v - ref[i])
		}
		n++
	}
	if n == 0 {
		return math.MaxFloat32
	}
	return sum / n
}

func (r registration) addPicture(system *normalEquations, ref, query grid) {
	side := float64(r.side)
	var typical float64
	for i := range ref {
		typical += float64(abs(ref[i]-query[i])) / float64(len(ref))
	}
	// The floor keeps a perfect match from outweighing all the others.
	typical = max(typical, 0.02/side)
	slope := func(i, step int) float64 {
		return float64(ref[i+step]-ref[i-step]+query[i+step]-query[i-step]) * side / 4
	}
	for row := 1; row < r.side-1; row++ {
		for column := 1; column < r.side-1; column++ {
			i, x, y := row*r.side+column, (float64(column)+0.5)/side-0.5, (float64(row)+0.5)/side-0.5
			across, down, miss := slope(i, 1), slope(i, r.side), float64(ref[i]-query[i])
			slopes := [unknowns]float64{across, down, across * x, down * y, down*x*r.shape - across*y/r.shape}
			system.add(&slopes, miss, 1/(4*typical*typical+miss*miss))
		}
	}
}

// unknowns are the shift across and down, the stretch across and down, and the tilt.
const unknowns = 5

// normalEquations is a least-squares system in the first n unknowns.
type normalEquations struct {
	n int
	// Of left, only the lower triangle is summed.
	left  [unknowns][unknowns]float64
	right [unknowns]float64
}

func (e *normalEquations) add(slopes *[unknowns]float64, miss, weight float64) {
	for r, slope := range slopes[:e.n] {
		for c, other := range slopes[:r+1] {
			e.left[r][c] += weight * slope * other
		}
		e.right[r] += weight * slope * miss
	}
}

// solve eliminates without pivoting, as the system is positive definite.
func (e *normalEquations) solve() (x [unknowns]float64) {
	// Damping holds still whatever the picture leaves open, as stripes do one axis.
	damping := 1e-3*(e.left[0][0]+e.left[1][1]) + math.SmallestNonzeroFloat32
	for r := range e.n {
		e.left[r][r] += damping
		for c := range r {
			e.left[c][r] = e.left[r][c]
		}
	}
	for r := range e.n {
		for other := range e.n {
			if other == r {
				continue
			}
			factor := e.left[other][r] / e.left[r][r]
			for c := range e.n {
				e.left[other][c] -= factor * e.left[r][c]
			}
			e.right[other] -= factor * e.right[r]
		}
	}
	for r := range e.n {
		x[r] = e.right[r] / e.left[r][r]
	}
	return x
}
