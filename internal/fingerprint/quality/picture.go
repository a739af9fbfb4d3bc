package quality

import "context"

// comparePictures weighs the pictures' sizes, and then their bit rates.
func (p *pair) comparePictures(context.Context) error {
	if !p.aligned() {
		return nil
	}
	if p.alignment.Captioned || p.alignment.Watermarked || p.alignment.Recoloured {
		p.bothHave("a picture that differs")
	}
	pixels := func(s *side) float64 { return s.Shared.W * s.Shared.H * float64(s.Info.Width*s.Info.Height) }
	for s, other := range p.bothWays() {
		if pixels(s) > 1.2*pixels(other) || pixels(s) > pixels(other)/1.2 && len(s.tracks) == len(other.tracks) && s.Info.AudioCodec == other.Info.AudioCodec && s.Info.BitRate > 2*other.Info.BitRate {
			s.has(detail, "more picture detail")
		}
	}
	return nil
}
