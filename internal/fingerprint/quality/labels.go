package quality

import (
	"image"
	"math"
	"slices"
)

// A label is lettering that both files have in one place, and that reads
// differently: "Part 1" and "Part 2". Where the files differ, one of them has strokes
// of some ink. If the other writes in that ink on the same line, those are labels.
// If it does not, the first has a watermark.

// compareLabels comes after the detail is weighed. The more one file has been
// through, the more that may have changed a label that both have. In doubt the two
// are one video, and both files stay.
func (p *pair) compareLabels(couples []couple) {
	sure := leastPeak
	switch {
	case p.either(detail), p.either(colour), p.retoned:
		sure = sureRoughPeak
	case p.either(earlierCopy):
		sure = sureRecodedPeak
	}
	switch peak := p.still(couples).labelPeak(); {
	case peak > sure:
		p.labelsDiffer = true
		p.bothHave("another label")
	case peak > leastPeak:
		p.bothHave("lettering that may read differently")
	}
}

// labelPeak is the peak of the clearest spot that is a label, or else 0.
func (s still) labelPeak() float64 {
	for _, found := range s.spots() {
		if found.bounds.Dy() < s.pixels(maxLineShare) && s.lineThrough(found).isLabel() {
			return found.peak
		}
	}
	return 0
}

// line is the line of text that a spot may be a part of, with the picture above and below.
type line struct {
	a, b, difference picture
	// text is the line itself, and spot lists the pixels that differ.
	text image.Rectangle
	spot []int
	// radius is half the width of the boldest stroke.
	radius int
	// word is set if several letters differ, so that text has their full height.
	word bool
}

func (s still) lineThrough(found spot) line {
	text := found.bounds
	// Two digits may differ in only a part of their height.
	missing := max(0, s.pixels(leastLineShare)-text.Dy())
	text.Min.Y, text.Max.Y = text.Min.Y-missing/2-1, text.Max.Y+missing/2+1
	reach := int(lineReachRatio * float64(text.Dy()))
	text.Min.X, text.Max.X = text.Min.X-reach, text.Max.X+reach

	around := text
	around.Min.Y, around.Max.Y = text.Min.Y-backdropLines*text.Dy(), text.Max.Y+backdropLines*text.Dy()
	around = around.Intersect(s.a[0].bounds())
	l := line{
		a: s.a.crop(around), b: s.b.crop(around), difference: s.difference.crop(around),
		text: text.Intersect(around).Sub(around.Min), radius: max(2, s.pixels(strokeRadiusShare)),
		word: found.bounds.Dx() > wordRatio*found.bounds.Dy(),
	}
	for _, p := range found.pixels {
		p = p.Sub(around.Min)
		l.spot = append(l.spot, p.Y*around.Dx()+p.X)
	}
	return l
}

// swapped has the files the other way round.
func (l line) swapped() line {
	l.a, l.b = l.b, l.a
	for channel, difference := range l.difference {
		l.difference[channel] = difference.times(-1)
	}
	return l
}

// isLabel tries the inks of both files that account for much of the difference:
// letters, their outline and their box each have one.
func (l line) isLabel() bool {
	inks := slices.Concat(l.inks(), l.swapped().inks())
	var most float64
	for _, k := range inks {
		most = max(most, k.energy)
	}
	return slices.ContainsFunc(inks, func(k ink) bool { return k.energy >= minorInkShare*most && k.inBothFiles() })
}

// ink is the colour of strokes that file a of a line has, and b has not.
type ink struct {
	line
	// boldest lists the pixels that have most of it, and energy sums the squares of the strokes.
	boldest []int
	energy  float64
}

// inks returns one for each way in which strokes stand out: up or down, in each channel.
func (l line) inks() (inks []ink) {
	var widest float64
	for _, difference := range l.difference {
		widest = max(widest, slices.Max(absolute(difference.levels)))
	}
	for channel, difference := range l.difference {
		for _, sign := range []float64{1, -1} {
			strokes := l.a[channel].times(sign).topHat(l.radius)
			own := make(grid, len(l.spot))
			for n, i := range l.spot {
				own[n] = max(0, min(strokes.levels[i], sign*difference.levels[i]))
			}
			k, boldest := ink{line: l, energy: dot(own, own)}, slices.Max(own)
			for n, i := range l.spot {
				if own[n] >= boldShare*boldest {
					k.boldest = append(k.boldest, i)
				}
			}
			// A plain badge has no strokes, only those of the picture that it hides.
			if boldest > strokeShare*widest {
				inks = append(inks, k)
			}
		}
	}
	return inks
}

// writing is where a picture has strokes in an ink.
type writing struct {
	// distance is how far each pixel's colour is from the ink, and strokes by
	// how much it is nearer than its surroundings.
	distance, strokes raster
}

func (k ink) writing(in picture) writing {
	var colour [len(in)]float64
	for channel := range colour {
		for _, i := range k.boldest {
			colour[channel] += k.a[channel].levels[i] / float64(len(k.boldest))
		}
	}
	distance := newRaster(in[0].w, in[0].h, func(i int) float64 {
		y, u, v := in[0].levels[i]-colour[0], in[1].levels[i]-colour[1], in[2].levels[i]-colour[2]
		return math.Sqrt(y*y + u*u + v*v)
	})
	return writing{distance, distance.times(-1).topHat(k.radius)}
}

// inked is above zero where the ink covers most of a pixel, in a stroke that is bolder than some levels.
func (w writing) inked(faintest float64) raster {
	return newRaster(w.strokes.w, w.strokes.h, func(i int) float64 {
		stroke := w.strokes.levels[i]
		return stroke - max(faintest, inkCoverShare*(stroke+w.distance.levels[i]))
	})
}

// inBothFiles reports whether b writes in the ink too: other letters in the same
// place, or the same letters beside those that a adds.
func (k ink) inBothFiles() bool {
	a, b := k.writing(k.a), k.writing(k.b)
	var bold grid
	for _, i := range k.boldest {
		bold = append(bold, a.strokes.levels[i])
	}
	faintest := faintStrokeShare * quantile(bold, 0.5)

	// These count inked pixels. The backdrop's are b's above and below the line, for an equal area.
	var onlyA, onlyB, shared, backdrop float64
	inkedA, inkedB := a.inked(faintest), b.inked(faintest)
	outside := func(i int) bool { return !inkedA.point(i).In(k.text) }
	for i, level := range inkedA.levels {
		if level > 0 && !outside(i) && b.strokes.levels[i] < lackedStrokeShare*a.strokes.levels[i] {
			onlyA++
		}
	}
	for _, shape := range inkedB.regions(0) {
		isPicture := k.word && slices.ContainsFunc(shape, outside)
		for _, i := range shape {
			switch {
			case outside(i):
				backdrop += float64(k.text.Dy()) / float64(inkedB.h-k.text.Dy())
			case isPicture:
			case inkedA.levels[i] > 0:
				shared++
			case a.strokes.levels[i] < lackedStrokeShare*b.strokes.levels[i]:
				onlyB++
			}
		}
	}
	otherLetters := onlyB > 1+shortLabelShare*onlyA+otherLettersBackdrop*backdrop
	sameLetters := shared > 1+sharedLettersShare*onlyA+sameLettersBackdrop*backdrop
	return onlyA > 0 && (otherLetters || sameLetters)
}
