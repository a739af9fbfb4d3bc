package quality

import (
	"math"
	"math/cmplx"
)

// Sharpness and bit rate both mislead: compression adds edges of its own, and a
// poor copy can be saved at any rate. What every scaling and every encoding does
// is to weaken the waves that stand well above its noise. So the file in which
// those are stronger is nearer to the source, and holds more real detail.

// octaveSums adds up the sizes of one octave's waves over all tiles.
type octaveSums struct {
	a, b, difference float64
	// Of the strong waves alone: by how much a's exceed b's, and their difference.
	surplus, strongDifference float64
}

// measures is what the tiles say.
type measures [octaveCount]octaveSums

func measure(tiles []tile, retoned bool) (m measures) {
	for _, t := range tiles {
		gain := 1.0
		if retoned {
			// Each tile has a gain of its own, as contrast may be lost in highlights.
			gain = (norm(t.a[coarse]) + roundingLevels) / (norm(t.b[coarse]) + roundingLevels)
			if max(gain, 1/gain) > maxGain {
				continue
			}
		}
		for octave := range m {
			m[octave].add(t.a[octave], t.b[octave], complex(gain, 0))
		}
	}
	return m
}

func (s *octaveSums) add(a, b []complex128, gain complex128) {
	differences := make([]complex128, len(a))
	for i := range a {
		differences[i] = a[i] - gain*b[i]
	}
	noise := norm(differences) / math.Sqrt(float64(len(a)))
	for i := range a {
		inA, inB, difference := cmplx.Abs(a[i]), cmplx.Abs(gain*b[i]), cmplx.Abs(differences[i])
		s.a += inA
		s.b += inB
		s.difference += difference
		if cmplx.Abs(a[i]+gain*b[i])/2 > strongRatio*noise+roundingLevels {
			s.surplus += inA - inB
			s.strongDifference += difference
		}
	}
}

func norm(waves []complex128) float64 {
	var sum float64
	for _, w := range waves {
		sum += real(w)*real(w) + imag(w)*imag(w)
	}
	return math.Sqrt(sum)
}

// apart is how much the files differ in an octave: 0 if not at all, and 1.4 if
// they have nothing in common.
func (s octaveSums) apart() float64 { return 2 * s.difference / (s.a + s.b + roundingLevels) }

// lead is from 1, if a has all the strong waves of an octave, to -1 if b has.
func (s octaveSums) lead() float64 {
	return s.surplus / (s.strongDifference + weakWaveShare*s.difference + roundingLevels)
}

// lead is the mean of the octaves that both files hold.
func (m measures) lead() (lead float64) {
	for _, s := range m[:beyond] {
		lead += s.lead() / beyond
	}
	smooth := min(m[medium].a/m[coarse].a, m[medium].b/m[coarse].b) < smoothRatio
	if smooth && m[finest].apart() > unrelatedApart && math.Abs(lead) < blurLead {
		// Such a picture has no detail to lose. Compression can only add to it.
		return (m[medium].b - m[medium].a) / (m[medium].difference + roundingLevels)
	}
	return lead
}

// compareDetail weighs the pictures' real detail.
func (p *pair) compareDetail(couples []couple, marked zones) {
	tiles := p.tiles(couples, marked)
	if len(tiles) == 0 {
		p.bothHave(notCompared)
		return
	}
	m := measure(tiles, p.retoned)
	lead, apart := m.lead(), m[medium].apart()
	aw, ah := p.a.size()
	bw, bh := p.b.size()
	switch scale := math.Sqrt(aw * ah / (bw * bh)); {
	case max(scale, 1/scale) > largerRatio:
		p.compareSizes(m, scale > 1)
		return
	case math.Abs(scale-1) < sameScaleShare && apart > sameApart && math.Abs(lead) < sureLead:
		blockier := blockiness(p.b, couples) - blockiness(p.a, couples)
		lead += blockWeight * min(max(blockier, -maxBlockier), maxBlockier)
	}

	ahead := p.a
	if lead < 0 {
		ahead = p.b
	}
	switch lead = math.Abs(lead); {
	case apart > damagedApart && lead > likelyLead:
		ahead.has(detail, "more picture detail")
	case apart > damagedApart:
		p.bothHave("picture detail of its own")
	case apart > visibleApart && lead > sureLead:
		ahead.has(earlierCopy, "a cleaner picture")
	case p.alignment.Turned != 0, p.b.pace != 1:
		// Which is the right way up, or at the right speed, must not rest on a slight lead.
		ahead.has(slightDetail, "a slightly cleaner picture")
		p.bothHave("the picture turned another way, or at another speed")
	case lead > likelyLead:
		ahead.has(slightDetail, "a slightly cleaner picture")
	case p.alignment.Mirrored:
		p.bothHave("the picture the other way round")
	case p.retoned:
		p.bothHave("other brightness or contrast")
	case apart > visibleApart:
		ahead.has(slightDetail, "a slightly cleaner picture")
	case apart > sameApart && p.a.Info.BitRate > p.b.Info.BitRate:
		// Only a generous re-encode changes so little, so the smaller file is its source.
		p.b.has(slightDetail, "the same picture in a smaller file")
	case apart > sameApart:
		p.a.has(slightDetail, "the same picture in a smaller file")
	}
}

// compareSizes finds out whether the larger picture is worth its size.
func (p *pair) compareSizes(m measures, aIsLarger bool) {
	lead := m.lead()
	if m[finest].apart() < unrelatedApart {
		// Whichever file was scaled from the other has lost most in this octave.
		lead = (lead + m[finest].lead()) / 2
	}
	larger, smaller, finer := p.a, p.b, m[beyond].a
	if !aIsLarger {
		larger, smaller, finer, lead = p.b, p.a, m[beyond].b, -lead
	}
	if lead > -likelyLead {
		larger.has(detail, "more picture detail")
		return
	}
	// The larger file was enlarged, or is badly compressed.
	smaller.has(detail, "more picture detail")
	most := finerEnlarged
	if m[medium].apart() > scaledApart {
		most = finerDamaged
	}
	if finer > most*max(m[finest].a, m[finest].b) || lead > -sureLead {
		larger.has(otherContent, "a larger picture")
	}
}

// blockiness is the logarithm of how much larger the steps between pixels are on
// the borders of an encoder's 8×8 blocks than within them.
func blockiness(s *side, couples []couple) float64 {
	const block = 8
	border, within := 1.0, 1.0
	for _, c := range couples {
		luma := c[s].luma
		// A few sharp edges of the scene must not outweigh the many faint ones.
		step := func(i, stride int) float64 {
			gap := math.Abs(float64(luma.pix[i]) - float64(luma.pix[i-stride]))
			return gap / (gap + 2)
		}
		firstBorder := func(share float64, pixels int) int { return (int(max(0, share)*float64(pixels))/block + 1) * block }
		left, right := firstBorder(s.Shared.X, luma.w), min(luma.w, int((s.Shared.X+s.Shared.W)*float64(luma.w)))
		top, bottom := firstBorder(s.Shared.Y, luma.h), min(luma.h, int((s.Shared.Y+s.Shared.H)*float64(luma.h)))
		// The blocks start from what was the top left corner.
		if s.mirrored != (s.turned >= 180) {
			left += luma.w % block
		}
		if s.turned == 90 || s.turned == 180 {
			top += luma.h % block
		}
		for y := top; y+block <= bottom; y += block {
			for x := left; x+block <= right; x += block {
				corner := y*luma.w + x
				for k := range block {
					row, column := corner+k*luma.w, corner+k
					border += step(row, 1) + step(column, luma.w)
					within += (step(row+2, 1) + step(row+6, 1) + step(column+2*luma.w, luma.w) + step(column+6*luma.w, luma.w)) / 2
				}
			}
		}
	}
	return math.Log(border / within)
}
