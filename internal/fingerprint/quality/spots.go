package quality

import (
	"cmp"
	"image"
	"math"
	"slices"
)

// spot is a group of differing pixels that lie as close as the letters of a word.
type spot struct {
	pixels []image.Point
	bounds image.Rectangle
	// peak is the highest excess among them.
	peak float64
}

// spots returns the few differences that stand out from all the others, the clearest first.
func (s still) spots() []spot {
	excess := s.excess()
	if slices.Max(excess.levels) <= 1 {
		return nil
	}
	var spots []spot
	for _, region := range excess.dilate(s.pixels(letterGapShare)+1, s.pixels(lineGapShare)+1).regions(1) {
		var found spot
		for _, i := range region {
			if p := excess.point(i); excess.levels[i] > 1 {
				found.pixels = append(found.pixels, p)
				found.bounds = found.bounds.Union(image.Rect(p.X, p.Y, p.X+1, p.Y+1))
				found.peak = max(found.peak, excess.levels[i])
			}
		}
		spots = append(spots, found)
	}
	slices.SortStableFunc(spots, func(a, b spot) int { return cmp.Compare(b.peak, a.peak) })
	var least float64
	if len(spots) > maxSpots {
		// The flaws of rough compression come in numbers.
		least = min(standOutRatio*spots[maxSpots].peak, surePeak)
	}
	return slices.DeleteFunc(spots[:min(len(spots), maxSureSpots)], func(s spot) bool { return s.peak <= least || len(s.pixels) < leastSpotPixels })
}

// excess is how many times each pixel's difference exceeds what compression and
// scaling would leave there.
func (s still) excess() raster {
	out := newRaster(s.a[0].w, s.a[0].h, func(int) float64 { return 0 })
	for channel, difference := range s.difference {
		leeway := leastLeeway + flawRatio*s.usualFlaw(channel)
		for i, level := range difference.levels {
			if math.Abs(level) <= spotLevels {
				continue
			}
			_, flicker := s.flicker[channel].around(i, flickerPixels)
			bar := max(spotLevels+leeway*s.contrast(channel, i), flickerRatio*flicker)
			out.levels[i] = max(out.levels[i], s.unexplained(channel, i)/bar)
		}
	}
	return out
}

// unexplained is the size of a pixel's difference, less what a slight misplacement would cause.
func (s still) unexplained(channel, i int) float64 {
	size := math.Abs(s.difference[channel].levels[i])
	if !s.reframed {
		return size
	}
	a, b, slack := s.a[channel], s.b[channel], s.pixels(misplacedShare)+1
	if !a.point(i).In(a.bounds().Inset(slack)) {
		return 0
	}
	lowA, highA := a.around(i, slack)
	lowB, highB := b.around(i, slack)
	return min(size, max(a.levels[i]-highB, lowB-a.levels[i], b.levels[i]-highA, lowA-b.levels[i]))
}

// contrast is the range of levels that both files have at a pixel and its neighbours.
func (s still) contrast(channel, i int) float64 {
	lowA, highA := s.a[channel].around(i, 1)
	lowB, highB := s.b[channel].around(i, 1)
	return flatContrast + min(highA-lowA, highB-lowB)
}

// usualFlaw is the share of their contrast by which pixels commonly differ, at the
// sharpest edges or all over, whichever is more.
func (s still) usualFlaw(channel int) float64 {
	differences := sample(s.difference[channel].levels)
	contrasts := make(grid, len(differences))
	for n := range contrasts {
		contrasts[n] = s.contrast(channel, n*sampleStep)
	}
	sharp := quantile(contrasts, 0.9)
	var all, atEdges []float64
	for i, contrast := range contrasts {
		all = append(all, math.Abs(differences[i])/contrast)
		if contrast >= sharp {
			atEdges = append(atEdges, all[i])
		}
	}
	return max(quantile(all, 0.8), quantile(atEdges, 0.8))
}
