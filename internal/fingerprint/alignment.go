package fingerprint

import (
	"context"

	"github.com/reelin-dev/reelin/internal/media"
)

// Alignment says where a new video and a stored one show the same thing, and
// how they differ there. Only its Match means anything if the verdict is
// [Different].
type Alignment struct {
	Match
	New, Stored Extent
	// Seconds is the length of the stretch that both show.
	Seconds float64
	// MomentsDiffer is set if something else happens within that stretch.
	MomentsDiffer bool
	// RestIsOtherShot is set if the longer video cuts to what it has besides, as
	// it does to an intro, and does not go on with the same take.
	RestIsOtherShot bool
	// Watermarked is set for a lasting difference in a corner, and Captioned for
	// one anywhere else.
	Watermarked, Captioned bool
	Recoloured             bool
	// SoundDiffers is set if both have sound, and any of it is not the same.
	SoundDiffers bool
}

// Extent places one video in an [Alignment], by its own times and its own frame.
type Extent struct {
	// Start and End bound its picture, and From is where the common stretch begins.
	Start, End, From float64
	// Content is its picture within any black bars, and Shared the part in which
	// both videos show picture. A mirrored new video counts as turned back.
	Content, Shared Rect
}

// Rect is a part of a frame, whose own sides count as 1.
type Rect struct{ X, Y, W, H float64 }

func (f findings) alignment(m Match) Alignment {
	if m.Verdict == Different {
		return Alignment{Match: m}
	}
	in := f.in
	shared := in.area.part(in.content)
	if in.area.w < 0 {
		shared = wholeFrame().mirror().part(shared)
	}
	export := func(r rect) Rect { return Rect{r.x, r.y, r.w, r.h} }
	return Alignment{
		Match:   m,
		New:     Extent{in.fresh.start, in.fresh.end, f.common.from - in.offset, export(in.fresh.content), export(shared)},
		Stored:  Extent{in.stored.start, in.stored.end, f.common.from, export(in.stored.content), export(in.content)},
		Seconds: f.common.length(),
		MomentsDiffer: f.interrupted || f.alikeSeconds < 0.85*f.sameScene ||
			10*f.motion.disagreed > f.motion.agreed+f.motion.disagreed,
		RestIsOtherShot: f.surplusIsOtherShot(),
		Watermarked:     f.marks.watermark(),
		Captioned:       f.marks.captioned,
		Recoloured:      f.marks.recoloured,
		SoundDiffers:    f.heard == otherSound || f.heard == partlySameSound,
	}
}

// Sound is a stretch of one audio track.
type Sound struct{ track track }

// ExtractSound samples length seconds of the audio track with the given stream
// index, starting at from. A [Sample] holds only the track that plays by default.
func ExtractSound(ctx context.Context, tools *media.Tools, path string, stream int, from, length float64) (Sound, error) {
	d := decoder{tools, path, media.Info{AudioStream: stream}}
	sound := newAnalyser(0)
	err := d.ffmpeg(ctx, media.Job{Args: media.Input(path, "-threads", "1", "-ss", seconds(from), "-t", seconds(length))}, sound)
	return Sound{sound.finish()}, err
}

// Same reports whether two stretches that start together are audible and alike.
func (s Sound) Same(other Sound) bool {
	heard := listen(s.track, other.track, 0, span{0, maxSoundSeconds})
	return heard == sameSound || heard == neutralSound
}
