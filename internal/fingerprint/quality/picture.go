package quality

import (
	"context"
	"math"
	"slices"
)

const notCompared = "a picture that could not be compared"

// comparePictures decodes both files at a few places, and weighs what it sees.
func (p *pair) comparePictures(ctx context.Context) error {
	if !p.aligned() {
		return nil
	}
	if p.alignment.Tilted {
		p.bothHave("the picture at another angle")
		return nil
	}
	var couples []couple
	err := p.eachBurst(ctx, func(a, b burst) {
		found := p.couples(a, b)
		if len(found) == 0 {
			return
		}
		couples = append(couples, found...)
		addSteps(&p.a.movement, &p.b.movement, a.steps(), b.steps())
	})
	if err != nil {
		return err
	}
	if len(couples) == 0 {
		p.bothHave(notCompared)
		return nil
	}
	p.retoned = p.tonesDiffer(couples)
	marked, owners := p.findMarks(couples)
	p.compareColour(couples, marked)
	p.compareEdges(couples)
	p.compareDetail(couples, marked)
	p.compareExposure(couples)
	p.compareLabels(couples)
	if !p.labelsDiffer {
		p.compareMarks(marked, owners)
	}
	p.compareFrameRates()
	return nil
}

// movement sums up how a file's bursts change from frame to frame.
type movement struct {
	// changes counts the frames that are no repeats of the one before.
	changes int
	// jerk is the sum of the squared steps, which is least if they are even.
	jerk float64
	// total is the sum of the steps, and count their number.
	total, count float64
}

// addSteps takes the steps of a burst of each file, unless too little moves to
// tell repeats from new frames.
func addSteps(a, b *movement, stepsA, stepsB []float64) {
	n := min(len(stepsA), len(stepsB))
	// The movement of the whole burst is the same in both, however it is shared out.
	usual := min(mean(stepsA[:n]), mean(stepsB[:n]))
	if usual < movingLevels {
		return
	}
	for m, steps := range map[*movement][]float64{a: stepsA[:n], b: stepsB[:n]} {
		for _, step := range steps {
			if step > repeatShare*usual {
				m.changes++
			}
			// Each burst counts alike, and a cut to another shot counts little.
			m.jerk += math.Pow(min(step/usual, maxStepRatio), 2)
			m.total += step
			m.count++
		}
	}
}

// compareFrameRates comes after the detail is weighed.
func (p *pair) compareFrameRates() {
	for s, other := range p.bothWays() {
		own, others := s.movement, other.movement
		more := float64(own.changes) > moreFramesRatio*float64(others.changes)+1
		trusted := own.total > livelyLevels*own.count || others.jerk > math.Sqrt(float64(own.changes)/float64(max(1, others.changes)))*own.jerk
		faster := s.fps() >= moreFramesRatio*other.fps()
		switch {
		case other.hasRank(detail) && !faster:
			// Rough compression makes a picture flicker where its source holds still.
		case more && trusted && other.hasRank(earlierCopy) && other.Info.FPS >= fluidFPS:
			s.has(otherContent, "more frames a second")
		case more && trusted:
			s.has(frames, "more frames a second")
		case !faster:
		case own.count == 0:
			s.has(slightFootage, "a higher frame rate")
		case own.changes <= others.changes+1:
			other.has(noRepeats, "no repeated frames")
		}
	}
}

// compareColour tells colour from grey or sepia.
func (p *pair) compareColour(couples []couple, marked zones) {
	// A red logo does not make a film a colour film.
	var logos zones
	if p.alignment.Watermarked && !marked.holds(0.5, 0.5) {
		logos = marked
	}
	variety := map[*side]float64{p.a: colourVariety(p.a, couples, logos), p.b: colourVariety(p.b, couples, logos)}
	for s, other := range p.bothWays() {
		if variety[s] > colourLevels && variety[other] < greyShare*variety[s] {
			s.has(colour, "colour")
			if allBrown(s, couples) {
				// This may be a sepia copy of a film in black and white.
				other.has(otherContent, "no brown tint")
			}
			return
		}
	}
	if p.alignment.Recoloured {
		p.bothHave("other colours")
	}
}

// allBrown reports whether no part of a file leans to blue or green.
func allBrown(s *side, couples []couple) bool {
	const cells, neutral = 16, 128
	return !slices.ContainsFunc(couples, func(c couple) bool {
		u, v := c[s].u.shrink(s.Shared, cells, cells), c[s].v.shrink(s.Shared, cells, cells)
		return slices.Max(u) > neutral+coldLevels || slices.Min(v) < neutral-coldLevels
	})
}

// colourVariety is the spread of a file's colours, in levels, without any that
// follow from brightness as those of sepia do.
func colourVariety(s *side, couples []couple, except zones) float64 {
	const cells = 15
	var luma, u, v grid
	for _, c := range couples {
		inner := inset(s.Shared, 0.05)
		lumas, us, vs := c[s].luma.shrink(inner, cells, cells), c[s].u.shrink(inner, cells, cells), c[s].v.shrink(inner, cells, cells)
		for i := range lumas {
			if !except.holds((float64(i%cells)+0.5)/cells, (float64(i/cells)+0.5)/cells) {
				luma, u, v = append(luma, lumas[i]), append(u, us[i]), append(v, vs[i])
			}
		}
	}
	var variance float64
	for _, channel := range []grid{u, v} {
		followed := covariance(channel, luma)
		variance += covariance(channel, channel) - followed*followed/(covariance(luma, luma)+1)
	}
	return math.Sqrt(max(0, variance))
}
