package fingerprint

// evidence is all that the pictures say.
type evidence struct {
	// checked counts the moments compared, and matched those that are alike.
	checked, matched int
	// doubted holds the stored times of the others.
	doubted []float64
	// common is the stretch of the stored video that the two share, and conflict
	// how far from either end of their overlap they show different things.
	common   span
	conflict float64
	// alikeSeconds and sameScene sum the time that is alike, and not unlike.
	alikeSeconds, sameScene float64
	// interrupted is set if a stretch within common differs.
	interrupted bool
	// vague is set if the picture has too few features to go by.
	vague    bool
	likeness float64
	motion   motion
	marks    marks
}

func (in *inspector) inspect() evidence {
	if in.content.area() < 0.3*in.stored.content.area() {
		return evidence{}
	}
	s := in.thumbStage()
	meetings := in.meet(s)
	in.matchTone(s, meetings)
	e := evidence{checked: len(meetings), common: in.overlap(), marks: in.findMarks(meetings)}
	in.grade(s, meetings, s.pixels(s.comparable, e.marks.unmarked(s)), e.marks.noise)
	for _, m := range meetings {
		if m.grade != alike {
			e.doubted = append(e.doubted, m.stored.time)
		}
	}

	if meetings = e.trimEnds(meetings); len(meetings) == 0 {
		return e
	}
	e.tally(meetings)
	picture := s.pixels(s.inPicture, e.marks.unmarked(s))
	e.motion = followMotion(meetings, picture)
	e.vague = featureless(s, meetings, picture) && (!in.untouched() || !identical(meetings, picture))
	return e
}

// trimEnds drops the unlike meetings at both ends, and notes how far they reach.
func (e *evidence) trimEnds(meetings []meeting) []meeting {
	const moment = 1.0 / momentRate
	overlap := e.common
	for ; len(meetings) > 0 && meetings[0].grade == unlike; meetings = meetings[1:] {
		e.conflict = meetings[0].stored.time - overlap.from + moment/2
		e.common.from = meetings[min(1, len(meetings)-1)].stored.time
	}
	for n := len(meetings); n > 0 && meetings[n-1].grade == unlike; n-- {
		e.conflict = max(e.conflict, overlap.to-meetings[n-1].stored.time)
		e.common.to = meetings[n-2].stored.time
		meetings = meetings[:n-1]
	}
	return meetings
}

// tally sums the grades. A lone bad moment may be a flash or a dropped frame.
func (e *evidence) tally(meetings []meeting) {
	var run int
	var runSeconds, unlikeSeconds float64
	for _, m := range meetings {
		e.likeness += m.likeness / float64(len(meetings))
		if m.grade != unlike {
			e.sameScene += m.seconds
		}
		if m.grade == alike {
			e.matched++
			e.alikeSeconds += m.seconds
			run, runSeconds, unlikeSeconds = 0, 0, 0
			continue
		}
		run, runSeconds = run+1, runSeconds+m.seconds
		if m.grade == unlike {
			unlikeSeconds += m.seconds
		}
		e.interrupted = e.interrupted || run >= 3 && runSeconds >= 0.7 || unlikeSeconds >= 0.45 && (run > 1 || m.stored.lone())
	}
}

// featureless reports whether the picture is all smooth shading. Such pictures
// can be shifted, stretched and toned into one another.
func featureless(s stage, meetings []meeting, pixels []int) bool {
	const bend = 8
	meetings = spread(meetings, 16)
	features := 0
	for _, m := range meetings {
		for _, i := range pixels {
			if left, right, up, down := s.neighbours(m.a, i, 1); max(abs(left+right-2*m.a[i]), abs(up+down-2*m.a[i])) > bend {
				features++
			}
		}
	}
	return features < 8*len(meetings)
}

// identical reports whether the frames differ by no more than light compression.
func identical(meetings []meeting, pixels []int) bool {
	var sum float32
	for _, m := range meetings {
		for _, i := range pixels {
			sum += abs(m.a[i] - m.b[i])
		}
	}
	return sum < 1.2*float32(len(meetings)*len(pixels))
}
