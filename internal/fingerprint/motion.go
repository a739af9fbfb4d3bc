package fingerprint

// motion is what the changes from moment to moment say. It is what tells two
// recordings by one fixed camera apart.
type motion struct {
	agreed, disagreed int
	// unproven is the time in long shots that no shared movement vouches for. A
	// lively intro says nothing of the still scene that follows it.
	unproven float64
}

func followMotion(meetings []meeting, pixels []int) (total motion) {
	// A change this near the end of a shot may be a dissolve into the next.
	const dissolve = 0.6
	anchor := &meetings[0]
	for len(meetings) > 0 {
		n := 1
		for n < len(meetings) && likeness(meetings[0].a, meetings[n].a, pixels) > 0.5 {
			n++
		}
		inner := span{meetings[0].stored.time + dissolve, meetings[n-1].stored.time - dissolve}
		var seconds float64
		var vouched int
		for i := range meetings[:n] {
			m := &meetings[i]
			seconds += m.seconds
			switch compareChange(anchor, m, pixels) {
			case noChange:
				continue
			case sameChange:
				total.agreed++
				if inner.holds(m.stored.time) {
					vouched++
				}
			case otherChange:
				total.disagreed++
				vouched -= 3
			}
			anchor = m
		}
		if n > 2 && inner.length() >= 0.8 && vouched <= 0 {
			total.unproven += seconds
		}
		meetings = meetings[n:]
	}
	return total
}

type changeKind int

const (
	// noChange includes changes so slight that compression may have made them.
	noChange changeKind = iota
	sameChange
	otherChange
)

// compareChange compares what happens in the two videos between two meetings.
func compareChange(from, to *meeting, pixels []int) changeKind {
	const visible, stark, minPixels = 8, 14, 3
	a, b := change(from.a, to.a, pixels), change(from.b, to.b, pixels)
	var moved, apart int
	var ab, aa, bb float32
	for i := range a {
		if min(abs(a[i]), abs(b[i])) > visible {
			moved++
		}
		if abs(a[i]-b[i]) > stark {
			apart++
		}
		if max(abs(a[i]), abs(b[i])) > visible/2 {
			ab, aa, bb = ab+a[i]*b[i], aa+a[i]*a[i], bb+b[i]*b[i]
		}
	}
	agreement := 2 * ab / (aa + bb + 1)
	switch {
	case moved >= minPixels && agreement > 0.7:
		return sameChange
	case apart >= minPixels && agreement < 0.5:
		return otherChange
	}
	return noChange
}

// change is what is new in a picture, beyond a fade.
func change(before, after grid, pixels []int) grid {
	var p pairs
	for _, i := range pixels {
		p.add(before[i], after[i])
	}
	gain, shift := p.line(0, 8)
	out := make(grid, len(pixels))
	for n, i := range pixels {
		out[n] = after[i] - gain*before[i] - shift
	}
	return out
}
