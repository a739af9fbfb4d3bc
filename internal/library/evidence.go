package library

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/reelin-dev/reelin/internal/fingerprint"
	"github.com/reelin-dev/reelin/internal/library/internal/librarydb"
	"github.com/reelin-dev/reelin/internal/model"
)

// EvidenceOf returns a match as it is recorded, with the new video as the copy.
func EvidenceOf(m fingerprint.Match) model.Evidence {
	e := model.Evidence{
		OffsetSeconds: m.Offset, Speed: m.Speed, Overlap: m.Overlap, Score: m.Score, Mirrored: m.Mirrored, TurnedDegrees: m.Turned,
		Reason: string(m.Reason), Explanation: m.Explanation,
	}
	for _, s := range m.Stretches {
		e.Stretches = append(e.Stretches, model.Stretch{
			StartSeconds: s.Start, EndSeconds: s.End, StoredStartSeconds: s.StoredStart, StoredEndSeconds: s.StoredEnd,
		})
	}
	return e
}

// IsPartial reports whether two videos share only a part of one, or of both.
func IsPartial(e model.Evidence) bool {
	reason := fingerprint.Reason(e.Reason)
	return len(e.Stretches) > 0 && (reason == fingerprint.ReasonClip || reason == fingerprint.ReasonSharedScenes)
}

// SpeedOf returns how many times as fast the copy plays, which older evidence does not say.
func SpeedOf(e model.Evidence) float64 { return cmp.Or(e.Speed, 1) }

// reversed is the evidence with the copy and the video in each other's place.
func reversed(e model.Evidence) model.Evidence {
	speed := SpeedOf(e)
	e.OffsetSeconds, e.Speed = -e.OffsetSeconds/speed, 1/speed
	if !e.Mirrored { // a mirror image undoes itself, however it is turned
		e.TurnedDegrees = (360 - e.TurnedDegrees) % 360
	}
	e.Stretches = slices.Clone(e.Stretches)
	for i, s := range e.Stretches {
		e.Stretches[i] = model.Stretch{
			StartSeconds: s.StoredStartSeconds, EndSeconds: s.StoredEndSeconds, StoredStartSeconds: s.StartSeconds, StoredEndSeconds: s.EndSeconds,
		}
	}
	slices.SortFunc(e.Stretches, func(a, b model.Stretch) int { return cmp.Compare(a.StoredStartSeconds, b.StoredStartSeconds) })
	return e
}

// chained is the evidence of a copy against a video's new main file, given that
// against the old one, and that of the old one against the new.
func chained(e, next model.Evidence) model.Evidence {
	inNew := func(seconds float64) float64 { return SpeedOf(next)*seconds + next.OffsetSeconds }
	e.OffsetSeconds, e.Speed = inNew(e.OffsetSeconds), SpeedOf(e)*SpeedOf(next)
	turn := next.TurnedDegrees
	if e.Mirrored {
		turn = 360 - turn
	}
	e.Mirrored, e.TurnedDegrees = e.Mirrored != next.Mirrored, (e.TurnedDegrees+turn)%360
	e.Stretches = slices.Clone(e.Stretches)
	for i, s := range e.Stretches {
		e.Stretches[i].StoredStartSeconds, e.Stretches[i].StoredEndSeconds = inNew(s.StoredStartSeconds), inNew(s.StoredEndSeconds)
	}
	return e
}

// realignPairs keeps a video's flagged and kept pairs lined up when it gets a
// new main file. old is the evidence of the old one against that.
func (tx *Tx) realignPairs(ctx context.Context, videoID string, old model.Evidence) error {
	pairs, err := tx.q.ListPairsOf(ctx, videoID)
	if err != nil {
		return fmt.Errorf("list the pairs of video %s: %w", videoID, err)
	}
	for _, pair := range pairs {
		evidence := chained(pair.Evidence, old)
		if pair.VideoID != videoID {
			evidence = reversed(chained(reversed(pair.Evidence), old))
		}
		if err := tx.q.SetEvidence(ctx, librarydb.SetEvidenceParams{ID: pair.ID, Evidence: evidence}); err != nil {
			return fmt.Errorf("line copy %d up anew: %w", pair.ID, err)
		}
	}
	return nil
}

// describeOther shows a pair's second video as it is now, since it may have been
// edited or given a better file after the two were paired.
func describeOther(c *model.Copy, other model.Video) {
	c.Title, c.DetailURL = other.Title, other.DetailURL
	c.SHA256, c.SizeBytes, c.DurationSeconds, c.Width, c.Height = other.SHA256, other.SizeBytes, other.DurationSeconds, other.Width, other.Height
	switch {
	case fingerprint.Reason(c.Evidence.Reason) != fingerprint.ReasonClip:
	case other.DurationSeconds < c.Video.DurationSeconds:
		c.ClipVideoID = &other.ID
	default:
		c.ClipVideoID = &c.Video.ID
	}
}
