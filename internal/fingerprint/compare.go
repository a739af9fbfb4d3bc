package fingerprint

import (
	"cmp"
	"context"
	"fmt"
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
	a := aligner{fresh: s.outline, frames: s.frames, stored: stored}
	a.hint, a.hinted = soundOffset(s.landmarks(), stored.sound.landmarks(2*maxSoundKeys, 0))
	p, placed := a.place(s.views())
	if !placed && !a.hinted {
		return Match{Verdict: Different, Explanation: "Neither the pictures nor the sound match."}, nil
	}
	if !placed {
		p = placement{area: wholeFrame(), offset: a.hint}
	}
	match, err := s.examine(ctx, a, p)
	if err == nil && match.Verdict != Duplicate && a.hinted && math.Abs(a.hint-p.offset) > 0.15 {
		// A picture that hardly moves cannot find the offset by itself.
		p.offset = a.hint
		var second Match
		if second, err = s.examine(ctx, a, p); second.Verdict == Duplicate || match.Verdict == Different {
			match = second
		}
	}
	return match, err
}

func (s *Sample) examine(ctx context.Context, a aligner, p placement) (Match, error) {
	in := newInspector(s.outline, s.frames, a.stored, p)
	e := in.inspect()
	if s.sparse && e.sameScene >= 0.5*in.overlap().length() || s.sparse && e.checked == 0 {
		spans := s.checkpoints(a.stored, in.overlap(), p.offset)
		var err error
		if a.frames, err = s.windows(ctx, spans, max(1.0/32, totalLength(spans)/maxFrames)); err != nil {
			return Match{}, err
		}
		a.frames = overlay(slices.DeleteFunc(slices.Clone(s.frames), func(f frame) bool { return f.lone() }), a.frames)
		if again := a.vote(p.area); math.Abs(again.offset-p.offset) < checkpointReach && again.support > 0 {
			p = again
		}
		p.area = a.fit(p)
		in = newInspector(s.outline, a.frames, a.stored, p)
		e = in.inspect()
	}
	heard := listen(s.sound, a.stored.sound, p.offset, e.common)
	if heard >= partlySameSound && a.hinted && math.Abs(a.hint-p.offset) < 0.1*e.common.length() {
		// The sound may be the same, and out of step with the picture.
		if listen(s.sound, a.stored.sound, a.hint, e.common) == sameSound {
			heard = sameDrone
		}
	}
	c := findings{evidence: e, heard: heard, in: in}
	verdict, why := c.decide()
	round := func(v float64) float64 { return math.Round(v*1000)/1000 + 0 } // + 0 turns -0 into 0
	match := Match{Verdict: verdict, Explanation: why}
	if e.matched > 0 || verdict != Different {
		match.Offset, match.Mirrored = round(p.offset), p.area.w < 0
		match.Overlap, match.Score = round(min(1, e.sameScene/c.longer())), round(clamp(e.likeness, 0, 1))
	}
	return match, nil
}

// checkpointReach is how far to each side of a checkpoint is decoded. It allows
// for the error in an offset that was found from keyframes.
const checkpointReach = 0.6

// checkpoints chooses where to look at a long file again: at the stored moments
// that have detail, and at one moment in each stretch of the overlap.
func (s *Sample) checkpoints(stored *Print, overlap span, offset float64) []span {
	const stretches = 20
	var times []float64
	var chosen [stretches]struct{ time, cost float64 }
	for _, m := range stored.moments {
		if !overlap.holds(m.time) || overlap.length() == 0 {
			continue
		}
		t := m.time - offset
		if m.detailed() {
			times = append(times, t)
		}
		// The cheapest moment is the one soonest after a keyframe.
		cost := t - s.keyframeBefore(t-checkpointReach) + checkpointReach
		if c := &chosen[min(stretches-1, int(stretches*(m.time-overlap.from)/overlap.length()))]; c.cost == 0 || cost < c.cost {
			c.time, c.cost = t, cost
		}
	}
	for _, c := range chosen {
		if c.cost != 0 {
			times = append(times, c.time)
		}
	}
	slices.Sort(times)
	var spans []span
	for _, t := range times {
		if n := len(spans); n > 0 && t-spans[n-1].to < 2 {
			spans[n-1].to = t + checkpointReach
		} else {
			spans = append(spans, span{max(0, t-checkpointReach), t + checkpointReach})
		}
	}
	return spans
}

func totalLength(spans []span) (sum float64) {
	for _, s := range spans {
		sum += s.length()
	}
	return sum
}

// findings is everything known about a pair.
type findings struct {
	evidence
	heard hearing
	in    *inspector
}

func (f findings) shorter() float64 { return min(f.in.fresh.duration(), f.in.stored.duration()) }
func (f findings) longer() float64  { return max(f.in.fresh.duration(), f.in.stored.duration()) }

const (
	// minSeconds and minChanges are the least that picture alone must show.
	minSeconds = 2.5
	minChanges = 3
	// longSeconds in common allow another intro or ending, and a deeper cut.
	longSeconds = 120
)

// decide merges only a pair against which nothing can be said.
func (f findings) decide() (Verdict, string) {
	changes := f.motion.agreed + f.motion.disagreed
	moving := f.motion.agreed >= minChanges && f.motion.unproven < 0.25*f.sameScene
	differs := f.marks.captioned || f.marks.recoloured || f.interrupted || f.alikeSeconds < 0.9*f.sameScene
	long := f.common.length() >= longSeconds
	same := fmt.Sprintf("%s of the picture match", clock(f.sameScene))

	switch {
	case f.sameScene == 0:
		return Different, "The pictures do not match."
	case f.sameScene < 0.6*f.shorter() && (f.conflict > 0.5 || f.interrupted || f.sameScene < 10):
		return Different, fmt.Sprintf("Only %s.", same)
	case f.motion.disagreed > 0 && 3*f.motion.disagreed >= changes && (changes >= minChanges || differs):
		return Different, "The scene is alike, but different things happen in it."
	case f.motion.agreed < minChanges && f.heard == otherSound:
		return Different, "The picture hardly moves and the sound differs."
	case f.motion.agreed < minChanges && differs && f.heard != sameSound && (f.marks.captioned || f.marks.recoloured || 2*f.matched <= f.checked):
		return Different, "The picture hardly moves and a part of it differs."

	case f.conflict > 0.3 && (!long || f.conflict > 0.12*f.shorter()):
		return Possible, same + ", but the videos start or end differently."
	case f.marks.recoloured:
		return Possible, same + ", but the colours differ."
	case f.marks.captioned:
		return Possible, same + ", but a title or another lasting detail differs."
	case differs, 10*f.motion.disagreed > changes:
		return Possible, same + ", but some moments differ."
	case f.heard == otherSound:
		return Possible, same + ", but the sound differs."
	case f.heard == partlySameSound:
		return Possible, same + ", but a part of the sound differs."
	case !f.coversBoth(long):
		return Possible, fmt.Sprintf("%s, out of %s in the longer video.", same, clock(f.longer()))
	case f.in.content.area() < 0.6*max(f.in.stored.content.area(), f.in.area.inverse().part(f.in.fresh.content).area()):
		return Possible, same + ", but one video shows much less of the frame."
	case !f.marks.examined:
		return Possible, same + ", but no frame could be compared in detail."
	case f.heard != sameSound && !moving:
		return Possible, same + ", but too little moves to be sure, and no sound confirms it."
	case f.heard != sameSound && f.sameScene < minSeconds:
		return Possible, same + ", which is too short to be sure, and no sound confirms it."
	case !moving && f.marks.watermark() && f.sameScene < minSeconds:
		return Possible, same + ", but a corner differs."
	}
	sound := map[hearing]string{sameSound: ", and so does the sound", unheard: ", with no sound to compare"}[f.heard]
	return Duplicate, same + cmp.Or(sound, ", and the sound does not differ") + "."
}

// coversBoth reports whether merging would lose little of either video.
func (f findings) coversBoth(long bool) bool {
	const introSeconds = 5.5
	share := 0.74
	if long {
		share = 0.65
	}
	if f.sameScene >= share*f.longer() {
		return true
	}
	// A short video may have gained an intro or an ending as long as itself.
	return f.sameScene >= 0.85*f.shorter() && f.longer()-f.sameScene <= min(introSeconds, 1.25*f.sameScene) && f.surplusIsOtherShot()
}

// surplusIsOtherShot tells an added intro or ending from more of the same take.
func (f findings) surplusIsOtherShot() bool {
	frames, content, common := f.in.stored.moments, f.in.stored.content, f.common
	if f.in.fresh.duration() > f.in.stored.duration() {
		frames, content, common = f.in.frames, f.in.fresh.content, span{common.from - f.in.offset, common.to - f.in.offset}
	}
	l := newLens(thumbSide, content, patchSide, patchSide)
	cutAt := func(t float64) bool {
		before, after := firstAfter(frames, t-0.2)-1, firstAfter(frames, t+0.1)
		if before < 0 || after == len(frames) {
			return true // no surplus on this side
		}
		a, b := l.view(frames[before].thumb).standardise(), l.view(frames[after].thumb).standardise()
		return a == nil || b == nil || dot(a, b) < 0.5
	}
	return cutAt(common.from) && cutAt(common.to)
}

// clock words a length of time.
func clock(seconds float64) string {
	if seconds < longSeconds {
		return fmt.Sprintf("%.1f s", seconds)
	}
	return fmt.Sprintf("%.1f min", seconds/60)
}
