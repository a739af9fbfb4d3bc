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
	white := func(level float64) bool { return level > 255-burntLevels }
	black := func(level float64) bool { return level < burntLevels }
	for s, other := range p.bothWays() {
		switch {
		case shareOf(other, couples, white) > shareOf(s, couples, white)+leastBurntShare:
			s.has(highlights, "softer highlights")
		case shareOf(other, couples, black) > shareOf(s, couples, black)+leastBurntShare:
			// A copy may also have lifted the original's blacks, so this does not say which plays.
			s.has(otherContent, "softer shadows")
		}
	}
}

// shareOf is the share of a file's picture whose level passes a test.
func shareOf(s *side, couples []couple, passes func(level float64) bool) (share float64) {
	for _, c := range couples {
		for _, level := range c[s].luma.shrink(s.Shared, markSide, markSide) {
			if passes(level) {
				share++
			}
		}
	}
	return share / float64(len(couples)*markSide*markSide)
}
