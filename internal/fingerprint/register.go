package fingerprint

import (
	"iter"
	"math"
)

// couple is one moment in both videos.
type couple struct{ fresh, stored plane }

// register moves and stretches area until the couples match best within content,
// on a grid of the given side. It takes Gauss-Newton steps (the Lucas-Kanade
// method), weighted so that an overlay does not pull the picture out of place.
func register(couples []couple, area, content rect, side int) rect {
	const steps, settled, furthest = 8, 3e-4, 0.12
	if len(couples) == 0 || content.area() == 0 {
		return area
	}
	r := registration{couples: couples, part: content.zoom(0.88), side: side}
	storedLens := newLens(couples[0].stored.side, r.part, side, side)
	for _, c := range couples {
		r.stored = append(r.stored, storedLens.view(c.stored).standardise())
	}
	fitted := area
	for range steps {
		move := r.step(fitted)
		if fitted = fitted.part(r.part.part(move).part(r.part.inverse())); !fitted.near(area, furthest) {
			return area
		}
		if move.near(wholeFrame(), settled) {
			break
		}
	}
	// Most copies are not cropped at all, and the exact answer beats any fit.
	for _, plain := range []rect{wholeFrame(), wholeFrame().mirror()} {
		if fitted.near(plain, 0.15/float64(side)) || fitted.near(plain, 0.05) && r.misfit(plain) < 1.15*r.misfit(fitted) {
			return plain
		}
	}
	return fitted
}

type registration struct {
	couples []couple
	// stored holds each couple's stored picture within part.
	stored []grid
	part   rect
	side   int
}

// pictures yields each couple that is not flat, stored picture first.
func (r registration) pictures(area rect) iter.Seq2[grid, grid] {
	return func(yield func(stored, fresh grid) bool) {
		l := newLens(r.couples[0].fresh.side, area.part(r.part), r.side, r.side)
		for i, c := range r.couples {
			if fresh := l.view(c.fresh).standardise(); r.stored[i] != nil && fresh != nil && !yield(r.stored[i], fresh) {
				return
			}
		}
	}
}

// step returns where within part the new picture should be taken from instead.
func (r registration) step(area rect) rect {
	var system normalEquations
	for stored, fresh := range r.pictures(area) {
		if dot(stored, fresh) > 0.5 {
			system.addPicture(stored, fresh, r.side)
		}
	}
	d := system.solve()
	return rect{d[0], d[1], 1, 1}.stretch(1+d[2], 1+d[3])
}

func (r registration) misfit(area rect) (sum float32) {
	for stored, fresh := range r.pictures(area) {
		for i, v := range fresh {
			sum += abs(v - stored[i])
		}
	}
	return sum
}

// normalEquations is a least-squares system in four unknowns: the shift across
// and down, and the stretch across and down. Its last column is the right side.
type normalEquations [4][5]float64

func (n *normalEquations) addPicture(stored, fresh grid, side int) {
	var typical float64
	for i := range stored {
		typical += float64(abs(stored[i]-fresh[i])) / float64(len(stored))
	}
	// The floor keeps a perfect match from outweighing all the others.
	typical = max(typical, 0.02/float64(side))
	slope := func(i, step int) float64 {
		return float64(stored[i+step]-stored[i-step]+fresh[i+step]-fresh[i-step]) * float64(side) / 4
	}
	for y := 1; y < side-1; y++ {
		for x := 1; x < side-1; x++ {
			i := y*side + x
			across, down, miss := slope(i, 1), slope(i, side), float64(stored[i]-fresh[i])
			row := [5]float64{across, down, across * ((float64(x)+0.5)/float64(side) - 0.5), down * ((float64(y)+0.5)/float64(side) - 0.5), miss}
			weight := 1 / (4*typical*typical + miss*miss)
			for r := range n {
				for c, v := range row {
					n[r][c] += weight * row[r] * v
				}
			}
		}
	}
}

// solve eliminates without pivoting, as the system is positive definite.
func (n *normalEquations) solve() (unknowns [4]float64) {
	// Damping holds still whatever the picture leaves open, as stripes do one axis.
	damping := 1e-3*(n[0][0]+n[1][1]) + math.SmallestNonzeroFloat32
	for r := range n {
		n[r][r] += damping
	}
	for r := range n {
		for other := range n {
			if other == r {
				continue
			}
			factor := n[other][r] / n[r][r]
			for c := range n[r] {
				n[other][c] -= factor * n[r][c]
			}
		}
	}
	for r := range n {
		unknowns[r] = n[r][4] / n[r][r]
	}
	return unknowns
}
