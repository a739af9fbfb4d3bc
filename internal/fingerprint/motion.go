package fingerprint

import "slices"

// motion is what the changes from moment to moment say. It is what tells two
// recordings by one fixed camera apart.
type motion struct {
	agreed, disagreed int
	// cuts counts the abrupt changes to another shot.
	cuts int
	// unproven is the time in long shots that no shared movement vouches for. A
	// lively intro says nothing of the still scene that follows it.
	unproven float64
}

func (m *motion) add(o motion) {
	*m = motion{m.agreed + o.agreed, m.disagreed + o.disagreed, m.cuts + o.cuts, m.unproven + o.unproven}
}

func (m motion) changes() int { return m.agreed + m.disagreed }

// disagreement is the share of the changes that differ.
func (m motion) disagreement() float64 { return float64(m.disagreed) / float64(max(1, m.changes())) }

func followMotion(pairs []framePair, pixels []int) (total motion) {
	var unproven [][]framePair
	var vouchers []*framePair
	for i := 1; i < len(pairs); i++ {
		if likeness(pairs[i-1].ref, pairs[i].ref, pixels) < sameShotCorrelation {
			total.cuts++
		}
	}
	previous := &pairs[0]
	for _, shot := range splitShots(pairs, pixels) {
		inner := span{shot[0].moment.time + dissolveSeconds, shot[len(shot)-1].moment.time - dissolveSeconds}
		var vouched int
		for i := range shot {
			p := &shot[i]
			switch compareChange(previous, p, pixels) {
			case noChange:
				continue
			case sameChange:
				total.agreed++
				if inner.holds(p.moment.time) {
					vouched++
				}
			case otherChange:
				total.disagreed++
				vouched -= leastChanges
			}
			previous = p
		}
		if vouched > 0 {
			vouchers = append(vouchers, &shot[0], &shot[len(shot)/2], &shot[len(shot)-1])
		} else if len(shot) > 2 && inner.length() >= longShotSeconds {
			unproven = append(unproven, shot)
		}
	}
	// A car that fills the frame ends a shot, but the empty road before it is the same scene as after.
	vouchers = spread(vouchers, maxVouchers)
	for _, shot := range unproven {
		sameScene := func(p *framePair) bool { return likeness(p.ref, shot[len(shot)/2].ref, pixels) > sameShotCorrelation }
		if !slices.ContainsFunc(vouchers, sameScene) {
			total.unproven += shot[len(shot)-1].to - shot[0].from
		}
	}
	return total
}

// splitShots starts another shot wherever the picture no longer resembles the first of the last.
func splitShots(pairs []framePair, pixels []int) (shots [][]framePair) {
	for len(pairs) > 0 {
		n := 1
		for n < len(pairs) && likeness(pairs[0].ref, pairs[n].ref, pixels) > sameShotCorrelation {
			n++
		}
		shots, pairs = append(shots, pairs[:n]), pairs[n:]
	}
	return shots
}

type changeKind int

const (
	// noChange includes changes so slight that compression may have made them.
	noChange changeKind = iota
	sameChange
	otherChange
)

// compareChange compares what happens in the two videos between two pairs.
func compareChange(from, to *framePair, pixels []int) changeKind {
	a, b := change(from.ref, to.ref, pixels), change(from.query, to.query, pixels)
	var moved, apart int
	var ab, aa, bb float32
	for i := range a {
		if min(abs(a[i]), abs(b[i])) > movedLevels {
			moved++
		}
		if abs(a[i]-b[i]) > movedApartLevels {
			apart++
		}
		if max(abs(a[i]), abs(b[i])) > movedLevels/2 {
			ab, aa, bb = ab+a[i]*b[i], aa+a[i]*a[i], bb+b[i]*b[i]
		}
	}
	agreement := 2 * ab / (aa + bb + 1)
	switch {
	case moved >= leastMovedPixels && agreement > sameChangeAgreement:
		return sameChange
	case apart >= leastMovedPixels && agreement < otherChangeAgreement:
		return otherChange
	}
	return noChange
}

// change is what is new in a picture, beyond a fade.
func change(before, after grid, pixels []int) grid {
	var r regression
	for _, i := range pixels {
		r.add(before[i], after[i])
	}
	gain, shift := r.line(0, maxFadeGain)
	out := make(grid, len(pixels))
	for n, i := range pixels {
		out[n] = after[i] - gain*before[i] - shift
	}
	return out
}
