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
	burnt := map[*side]burntShares{p.a: measureBurnt(p.a, couples), p.b: measureBurnt(p.b, couples)}
	for s, other := range p.bothWays() {
		switch {
		case burnt[other].white > burnt[s].white+leastBurntShare:
			s.has(highlights, "softer highlights")
		case burnt[other].black > burnt[s].black+leastBurntShare:
			// A copy may also have lifted the original's blacks, so this does not say which plays.
			s.has(otherContent, "softer shadows")
		}
	}
}

// burntShares are the shares of a file's picture that are as white, and as black, as can be.
type burntShares struct{ white, black float64 }

func measureBurnt(s *side, couples []couple) burntShares {
	var white, black float64
	for _, c := range couples {
		for _, level := range c[s].luma.shrink(s.Shared, markSide, markSide) {
			switch {
			case level > 255-burntLevels:
				white++
			case level < burntLevels:
				black++
			}
		}
	}
	pixels := float64(len(couples) * markSide * markSide)
	return burntShares{white / pixels, black / pixels}
}
