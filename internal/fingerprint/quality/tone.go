package quality

import "math"

// tonesDiffer reports whether the files differ in brightness or contrast.
func (p *pair) tonesDiffer(couples []couple) bool {
	const cells = 8
	var gaps []float64
	for _, c := range couples {
		a, b := c[p.a].luma.shrink(p.a.Shared, cells, cells), c[p.b].luma.shrink(p.b.Shared, cells, cells)
		for i := range a {
			gaps = append(gaps, math.Abs(a[i]-b[i]))
		}
	}
	return quantile(gaps, 0.75) > toneLevels
}

// compareExposure keeps a file if the other has burnt more of the picture out to
// white or black. More contrast also sharpens edges, and so may pass for a cleaner picture.
func (p *pair) compareExposure(couples []couple) {
	if !p.retoned {
		return
	}
	burnt := map[*side]float64{p.a: burntShare(p.a, couples), p.b: burntShare(p.b, couples)}
	for s, other := range p.bothWays() {
		if burnt[other] > burnt[s]+leastBurntShare {
			s.has(exposure, "softer highlights or shadows")
		}
	}
}

// burntShare is the share of a file's picture that is as white or as black as can be.
func burntShare(s *side, couples []couple) (share float64) {
	for _, c := range couples {
		for _, level := range c[s].luma.shrink(s.Shared, markSide, markSide) {
			if level < burntLevels || level > 255-burntLevels {
				share++
			}
		}
	}
	return share / float64(len(couples)*markSide*markSide)
}
