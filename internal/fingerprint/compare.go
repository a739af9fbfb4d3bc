package fingerprint

import (
	"cmp"
	"context"
	"math"
	"slices"
)

// Verdict says what to do with a new video, given a stored one.
type Verdict string

const (
	// Different videos are both kept.
	Different Verdict = "different"
	// Possible copies are both kept, and the pair is flagged for a person.
	Possible Verdict = "possible"
	// Duplicate videos are merged.
	Duplicate Verdict = "duplicate"
)

// Match is a verdict with its evidence. The numbers are zero if the two videos
// have nothing in common.
type Match struct {
	Verdict Verdict `json:"verdict"`
	// Offset, added to a time in the new video, gives that time in the stored one.
	Offset float64 `json:"offset_seconds"`
	// Overlap is the share of the longer video that both hold, from 0 to 1.
	Overlap float64 `json:"overlap"`
	// Score is how alike the pictures are within the overlap, from 0 to 1.
	Score    float64 `json:"score"`
	Mirrored bool    `json:"mirrored"`
	// Explanation is a sentence for a person.
	Explanation string `json:"explanation"`
}

// Compare judges whether the sampled file is a copy of the stored video. It
// never needs the stored video's file. It decodes more of a long sampled file,
// but only once the two look related.
func (s *Sample) Compare(ctx context.Context, stored *Print) (Match, error) {
	alignment, err := s.Align(ctx, stored)
	return alignment.Match, err
}

// Align is [Sample.Compare] with all that was found on the way to the verdict.
func (s *Sample) Align(ctx context.Context, stored *Print) (Alignment, error) {
	a := aligner{fresh: s.outline, frames: s.frames, stored: stored}
	a.hint, a.hinted = soundOffset(s.landmarks(), stored.sound.landmarks(2*maxSoundKeys, 0))
	p, placed := a.place(s.views())
	if !placed && !a.hinted {
		return Alignment{Match: Match{Verdict: Different, Explanation: "Neither the pictures nor the sound match."}}, nil
	}
	if !placed {
		p = placement{area: wholeFrame(), offset: a.hint}
	}
	match, err := s.examine(ctx, a, p)
	if err == nil && match.Verdict != Duplicate && a.hinted && math.Abs(a.hint-p.offset) > 0.15 {
		// A picture that hardly moves cannot find the offset by itself.
		p.offset = a.hint
		var second Alignment
		if second, err = s.examine(ctx, a, p); second.Verdict == Duplicate || match.Verdict == Different {
			match = second
		}
	}
	return match, err
}

// examine judges the pair under one placement.
func (s *Sample) examine(ctx context.Context, a aligner, p placement) (Alignment, error) {
	f := findings{in: newInspector(s.outline, s.frames, a.stored, p)}
	f.evidence = f.in.inspect()
	if promising := f.checked == 0 || f.sameScene >= 0.5*f.in.overlap().length(); s.sparse && promising {
		var err error
		if f.in, err = s.lookAgain(ctx, a, f); err != nil {
			return Alignment{}, err
		}
		f.evidence = f.in.inspect()
	}
	f.heard = s.hear(a, f)

	var m Match
	m.Verdict, m.Explanation = f.decide()
	if f.matched > 0 || m.Verdict != Different {
		m.Offset, m.Mirrored = round(f.in.offset), f.in.area.w < 0
		m.Overlap, m.Score = round(min(1, f.sameScene/f.longer())), round(clamp(f.likeness, 0, 1))
	}
	return f.alignment(m), nil
}

// round keeps three decimals, and never gives a negative zero.
func round(v float64) float64 { return float64(int64(math.Round(v*1000))) / 1000 }

// hear compares the sound where the pictures match.
func (s *Sample) hear(a aligner, f findings) hearing {
	during := f.common
	if overlap := f.in.overlap(); during.length() >= longSeconds {
		during = span{max(during.from, overlap.from+freeEnd(overlap)), min(during.to, overlap.to-freeEnd(overlap))}
	}
	heard := listen(s.sound, a.stored.sound, f.in.offset, during)
	outOfStep := a.hinted && math.Abs(a.hint-f.in.offset) < 0.1*during.length()
	if heard >= partlySameSound && outOfStep && listen(s.sound, a.stored.sound, a.hint, during) == sameSound {
		return neutralSound
	}
	return heard
}

// checkpointReach is how far to each side of a checkpoint is decoded. It allows
// for the error in an offset that was found from keyframes.
const checkpointReach = 0.6

// lookAgain decodes a long file at moments that the print holds, and places the
// videos anew by those frames.
func (s *Sample) lookAgain(ctx context.Context, a aligner, first findings) (*inspector, error) {
	var spans []span
	var seconds float64
	for _, t := range s.checkpoints(first) {
		// Decoding through a short gap is cheaper than starting again.
		if n := len(spans); n > 0 && t-spans[n-1].to < 2 {
			seconds += t + checkpointReach - spans[n-1].to
			spans[n-1].to = t + checkpointReach
		} else {
			seconds += 2 * checkpointReach
			spans = append(spans, span{max(0, t-checkpointReach), t + checkpointReach})
		}
	}
	if len(spans) == 0 {
		return first.in, nil
	}
	// In fast motion only the very frame that was stored will match, so hardly any is skipped.
	const maxCheckedFrames = maxFrames * 7 / 4
	more, err := s.windows(ctx, spans, max(finestGap, seconds/maxCheckedFrames))
	if err != nil {
		return nil, err
	}
	a.frames = overlay(slices.DeleteFunc(slices.Clone(s.frames), func(f frame) bool { return f.lone() }), more)
	p := first.in.placement
	if again := a.vote(p.area); again.support > 0 && math.Abs(again.offset-p.offset) < checkpointReach {
		p = again
	}
	p.area = a.fit(p)
	p.offset = a.sharpen(p)
	return newInspector(s.outline, a.frames, a.stored, p), nil
}

// checkpoints returns, in order, the times in the new video of the stored
// moments that have detail, of those just past where another intro or ending may
// reach, of a few that seemed to differ, and of one in each stretch of the overlap.
func (s *Sample) checkpoints(first findings) []float64 {
	const stretches, secondChances = 20, 8
	in := first.in
	overlap := in.overlap()
	body := span{overlap.from + freeEnd(overlap), overlap.to - freeEnd(overlap)}
	var times, inBody []float64
	var byStretch [stretches][]float64
	for _, m := range in.stored.moments {
		if !overlap.holds(m.time) || overlap.length() == 0 {
			continue
		}
		t := m.time - in.offset
		if m.detailed() {
			times = append(times, t)
		}
		if body.holds(m.time) {
			inBody = append(inBody, t)
		}
		n := min(stretches-1, int(stretches*(m.time-overlap.from)/overlap.length()))
		byStretch[n] = append(byStretch[n], t)
	}
	if len(inBody) > 0 {
		times = append(times, inBody[0], inBody[len(inBody)-1])
	}
	for _, t := range spread(first.doubted, secondChances) {
		times = append(times, t-in.offset)
	}
	// The cheapest moment to decode is the one soonest after a keyframe.
	cost := func(t float64) float64 { return t - s.keyframeBefore(t-checkpointReach) }
	for _, choices := range byStretch {
		if len(choices) > 0 {
			times = append(times, slices.MinFunc(choices, func(a, b float64) int { return cmp.Compare(cost(a), cost(b)) }))
		}
	}
	slices.Sort(times)
	return times
}
