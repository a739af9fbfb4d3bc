package fingerprint

import (
	"cmp"
	"fmt"
)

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

// freeEnd is how much at each end of a long overlap may be another intro or ending.
func freeEnd(overlap span) float64 { return min(0.1*overlap.length(), 120) }

// decide merges only a pair against which nothing can be said.
func (f findings) decide() (Verdict, string) {
	changes := f.motion.agreed + f.motion.disagreed
	moving := f.motion.agreed >= minChanges && f.motion.unproven < 0.25*f.sameScene
	differs := f.marks.captioned || f.marks.recoloured || f.interrupted || f.alikeSeconds < 0.85*f.sameScene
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

	case f.conflict > 0.35 && (!long || f.conflict > freeEnd(f.in.overlap())):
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
	case !f.in.nested():
		return Possible, same + ", but the videos show different parts of the frame."
	case !f.marks.examined:
		return Possible, same + ", but no frame could be compared in detail."
	case f.heard != sameSound && !moving:
		return Possible, same + ", but too little moves to be sure, and no sound confirms it."
	case f.heard != sameSound && f.vague:
		return Possible, same + ", but it has too few features to be sure, and no sound confirms it."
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
