package quality

import (
	"context"
	"fmt"

	"github.com/reelin-dev/reelin/internal/fingerprint"
)

// align lines the files up. The matcher may be surer one way round than the
// other, and the library may have merged them either way.
func (p *pair) align(ctx context.Context) error {
	stored, fresh := p.a, p.b
	if fresh.Print != nil && stored.Print == nil && stored.Sample != nil {
		stored, fresh = fresh, stored
	}
	best, err := p.alignOnto(ctx, fresh, stored)
	if err != nil {
		return err
	}
	if best.Verdict != fingerprint.Duplicate {
		second, err := p.alignOnto(ctx, stored, fresh)
		if err != nil {
			return err
		}
		if second.Verdict == fingerprint.Duplicate || best.Verdict == fingerprint.Different {
			best, stored, fresh = second, fresh, stored
		}
	}
	p.alignment, p.stored = best, stored
	stored.Extent, fresh.Extent = best.Stored, best.New
	fresh.mirrored, fresh.turned = best.Mirrored, best.Turned
	if p.aligned() && best.Speed != 1 {
		p.b.pace = (p.b.To - p.b.From) / (p.a.To - p.a.From)
	}
	return nil
}

func (p *pair) alignOnto(ctx context.Context, fresh, stored *side) (fingerprint.Alignment, error) {
	if stored.Print == nil {
		if err := p.sample(ctx, stored); err != nil {
			return fingerprint.Alignment{}, err
		}
		stored.Print = stored.Sample.Print()
	}
	if err := p.sample(ctx, fresh); err != nil {
		return fingerprint.Alignment{}, err
	}
	return fresh.Sample.Align(ctx, stored.Print)
}

func (p *pair) sample(ctx context.Context, s *side) (err error) {
	if s.Sample == nil {
		s.Sample, err = fingerprint.Extract(ctx, p.tools, s.Path, s.Info)
	}
	return err
}

// aligned reports whether the files have a stretch in common.
func (p *pair) aligned() bool { return p.alignment.Verdict != fingerprint.Different }

// compareFootage weighs what each file shows outside the common stretch. It comes
// last, as only a file that is about to go is worth looking at from end to end.
func (p *pair) compareFootage(ctx context.Context) error {
	if !p.aligned() {
		p.bothHave("other footage")
		if p.b.Info.VideoDuration < (1-muchFootageShare)*p.a.Info.VideoDuration {
			p.a.has(muchFootage, duration(p.a.Info.VideoDuration-p.b.Info.VideoDuration)+" more footage")
		}
		return nil
	}
	p.compareLengths()
	if !p.a.stays() || !p.b.stays() {
		known := p.alignment.SoundDiffers
		if err := p.alignment.Complete(ctx, p.stored.Path, p.stored.Info); err != nil {
			return err
		}
		if p.alignment.SoundDiffers && !known {
			p.bothHave("other sound")
		}
	}
	if p.alignment.MomentsDiffer {
		p.bothHave("moments that differ")
	}
	return nil
}

func (p *pair) compareLengths() {
	frame := 1 / max(1, min(p.a.Info.FPS, p.b.Info.FPS))
	if p.b.pace != 1 {
		// Each end is placed to within a frame or two, and no longer by the other.
		frame *= retimedSlackFrames
	}
	for s, other := range p.bothWays() {
		own, others := s.ownSeconds(), other.ownSeconds()
		phrase := duration(own) + " more footage"
		if others > footageSeconds+frame {
			phrase = duration(own) + " of other footage"
		}
		switch {
		case own <= footageSeconds+frame:
			if own-others > slightFootageFrames*frame {
				s.has(slightFootage, "a few more frames")
			}
		case own <= introSeconds && p.alignment.RestIsOtherShot && own > others:
			s.has(intro, duration(own)+" of intro or ending")
			// A reposter may have added it. Then the other file is the source, and
			// stays unless it was cut from this one without encoding, or is poorer.
			if other.hasRank(earlierCopy) || other.hasRank(slightDetail) {
				other.has(earlierCopy, "no added intro or ending")
			} else if s.hasRank(slightDetail) {
				other.has(otherContent, "no added intro or ending")
			}
		case own-others > muchFootageShare*(s.End-s.Start):
			s.has(muchFootage, phrase)
		case own > others:
			s.has(someFootage, phrase)
		default:
			s.has(otherContent, phrase)
		}
	}
}

// ownSeconds is how much of a file lies outside the common stretches.
func (s *side) ownSeconds() float64 { return s.End - s.Start - s.Common }

func duration(seconds float64) string {
	if seconds < 120 {
		return fmt.Sprintf("%.1f s", seconds)
	}
	return fmt.Sprintf("%.1f min", seconds/60)
}
