package fingerprint

import (
	"context"
	"math"
	"slices"
)

// Match is a verdict with its evidence. The numbers are zero if the two videos
// have nothing in common.
type Match struct {
	Verdict Verdict `json:"verdict"`
	Reason  Reason  `json:"reason"`
	// Speed is how many times as fast the new video plays. A time in it, multiplied
	// by Speed and added to Offset, gives that time in the stored video. Both are
	// those of the longest stretch.
	Speed  float64 `json:"speed"`
	Offset float64 `json:"offset_seconds"`
	// Overlap is the share of the longer video that both hold, from 0 to 1.
	Overlap float64 `json:"overlap"`
	// Score is how alike the pictures are within the overlap, from 0 to 1.
	Score float64 `json:"score"`
	// The new video is the stored one Mirrored, and then Turned clockwise by 0, 90, 180 or 270 degrees.
	Mirrored bool `json:"mirrored"`
	Turned   int  `json:"turned_degrees"`
	// Stretches are in the stored video's order. Different videos have none.
	Stretches []Stretch `json:"stretches,omitempty"`
	// Explanation is a sentence for a person.
	Explanation string `json:"explanation"`
}

// WithOtherLabel is the match once the two files have shown labels that read
// differently, and that are too fine for a print. It is then no duplicate.
func (m Match) WithOtherLabel() Match {
	if m.Verdict == Duplicate {
		m.Verdict, m.Reason, m.Explanation = Possible, ReasonOverlay, "The footage is the same, but a label on it reads differently."
	}
	return m
}

// Stretch is where both videos show the same footage, in seconds of the new one and of the stored one.
type Stretch struct {
	Start       float64 `json:"start_seconds"`
	End         float64 `json:"end_seconds"`
	StoredStart float64 `json:"stored_start_seconds"`
	StoredEnd   float64 `json:"stored_end_seconds"`
}

// Compare judges whether the sampled file is a copy of the stored video. It
// never needs the stored video's file. If the sampled file is long and the two
// look related, it decodes all of what they share.
func (s *Sample) Compare(ctx context.Context, stored *Print) (Match, error) {
	alignment, err := s.Align(ctx, stored)
	return alignment.Match, err
}

// Align is [Sample.Compare] with all that was found on the way to the verdict.
// Asking again about a print that matched costs nothing.
func (s *Sample) Align(ctx context.Context, stored *Print) (Alignment, error) {
	id := stored.id()
	if known, ok := s.alignments.Load(id); ok {
		return known.(Alignment), nil
	}
	f, err := s.find(ctx, stored)
	if err != nil {
		return Alignment{}, err
	}
	alignment := s.alignment(f)
	if alignment.Verdict != Different {
		s.alignments.Store(id, alignment)
	}
	return alignment, nil
}

// find places the videos and compares them.
func (s *Sample) find(ctx context.Context, ref *Print) (findings, error) {
	a := aligner{query: s.outline, frames: s.frames, ref: ref}
	a.hint, a.hinted = soundOffset(s.landmarks(), ref.sound.landmarks(maxHintLandmarks, 0))
	placed, ok := a.place(a.hypotheses(s.views(), s.keypoints()))
	if !ok && !a.hinted {
		return findings{}, nil
	}
	if !ok {
		placed = fit{transform: identity()}
	}
	if a.hinted {
		// A picture that hardly moves cannot find the offset by itself.
		heard := a.along(line{1, a.hint})
		agrees := func(l timeline) bool {
			return len(l) == 1 && l[0].speed == 1 && math.Abs(l[0].offset-a.hint) < soundAgreesSeconds
		}
		if !slices.ContainsFunc(placed.timelines, agrees) {
			placed.timelines = append(placed.timelines, timeline{heard})
		}
	}

	var best findings
	for _, l := range placed.timelines {
		f, err := s.examine(ctx, a, placement{placed.transform, l}, placed.peaks)
		if err != nil {
			return findings{}, err
		}
		if best.in == nil || f.decide().verdict.rank() > best.decide().verdict.rank() {
			best = f
		}
		// A long file is decoded again only if sound is all that there is to go by.
		if verdict := best.decide().verdict; verdict == Duplicate || verdict == Possible && s.sparse && best.motion.agreed >= leastChanges {
			break
		}
	}
	return best, nil
}

func (v Verdict) rank() int { return slices.Index([]Verdict{Different, Possible, Duplicate}, v) }

// examine compares the videos under one placement.
func (s *Sample) examine(ctx context.Context, a aligner, p placement, peaks []float64) (f findings, err error) {
	if s.sparse {
		if a, p, err = s.lookAgain(ctx, a, p, peaks); err != nil {
			return f, err
		}
	}
	if len(p.timeline) == 1 {
		p.timeline = timeline{a.along(a.sharpen(p.transform, p.timeline[0]))}
	}
	f = findings{in: newInspector(a, p), frames: s.frames}
	pairs, found := f.in.inspect(a.frames)
	if s.sparse && slices.ContainsFunc(pairs, func(p framePair) bool { return p.grade == alike }) {
		if pairs, err = s.lookEverywhere(ctx, f.in, pairs, found); err != nil {
			return f, err
		}
	}
	f.evidence = f.in.weigh(pairs, found)
	f.sound = s.hear(a, f)
	return f, nil
}

// hear compares the sound where the pictures match, and returns the worst that it finds.
func (s *Sample) hear(a aligner, f findings) (worst soundMatch) {
	for _, stretch := range f.audible() {
		heard := listen(s.sound, a.ref.sound, stretch)
		outOfStep := a.hinted && stretch.speed == 1 && math.Abs(a.hint-stretch.offset) < outOfStepShare*stretch.length()
		if heard >= partlySameSound && outOfStep && listen(s.sound, a.ref.sound, segment{line{1, a.hint}, stretch.span}) == sameSound {
			heard = neutralSound
		}
		worst = max(worst, heard)
	}
	return worst
}

// audible returns the stretches without the ends at which other footage may
// have begun between two moments.
func (f findings) audible() (stretches timeline) {
	margin := f.sameScene / float64(max(1, f.checked))
	if f.long() {
		margin = shortestSceneSeconds
	}
	for _, s := range f.stretches {
		whole := aligner{query: f.in.query, ref: f.in.ref}.along(s.line)
		if s.from > whole.from {
			s.from += margin
		}
		if s.to < whole.to {
			s.to -= margin
		}
		stretches = append(stretches, s)
	}
	return stretches
}

func (f findings) match() Match {
	r := f.decide()
	m := Match{Verdict: r.verdict, Reason: r.reason, Explanation: r.explanation}
	if len(f.stretches) == 0 || f.matched == 0 && m.Verdict == Different {
		return m
	}
	longest, orientation := f.longest(), f.in.transform.orientation()
	m.Speed, m.Offset = math.Round(longest.speed*1e6)/1e6, round(longest.offset)
	m.Mirrored, m.Turned = orientation.mirrored(), orientation.degrees()
	m.Overlap, m.Score = round(min(1, f.sameScene/f.longer())), round(clamp(f.likeness, 0, 1))
	if m.Verdict == Different {
		return m
	}
	for _, s := range f.stretches[:min(len(f.stretches), maxStretches)] {
		q := s.inQuery()
		m.Stretches = append(m.Stretches, Stretch{round(q.from), round(q.to), round(s.from), round(s.to)})
	}
	return m
}

// round keeps three decimals, and never gives a negative zero.
func round(v float64) float64 { return float64(int64(math.Round(v*1000))) / 1000 }
