package quality

import (
	"math"
	"slices"
)

// Marks are looked for in zones: the picture's corners, sides and middle.
const (
	zonesAcross = 3
	markSide    = 96
)

// zones has an entry for each zone, row by row.
type zones [zonesAcross * zonesAcross]bool

func zoneAt(x, y float64) int { return int(y*zonesAcross)*zonesAcross + int(x*zonesAcross) }

func (z zones) holds(x, y float64) bool { return z[zoneAt(x, y)] }

// findMarks finds what lies over one file's picture and not the other's. It
// returns the zones that have such a mark, and the files that clearly own one.
func (p *pair) findMarks(couples []couple) (marked zones, owners map[*side]bool) {
	a, b, difference := p.lasting(couples)
	bar := markLevels + markNoiseRatio*quantile(absolute(difference), 0.75)
	var pixels, inA, inB [len(marked)]float64
	for y := 1; y < markSide-1; y++ {
		for x := 1; x < markSide-1; x++ {
			i, zone := y*markSide+x, zoneAt(float64(x)/markSide, float64(y)/markSide)
			// Scaling and compression leave differences along edges that both files have.
			if math.Abs(difference[i]) > bar+edgeLeeway*min(slope(a, i), slope(b, i)) {
				pixels[zone]++
				// The mark's outline shows in the file that has it.
				inA[zone] += slope(difference, i) * slope(a, i)
				inB[zone] += slope(difference, i) * slope(b, i)
			}
		}
	}
	owners = map[*side]bool{}
	for zone := range marked {
		marked[zone] = pixels[zone] >= markPixels
		if marked[zone] && inA[zone] > markOwnerRatio*inB[zone] {
			owners[p.a] = true
		}
		if marked[zone] && inB[zone] > markOwnerRatio*inA[zone] {
			owners[p.b] = true
		}
	}
	return marked, owners
}

// compareMarks comes after the detail is weighed.
func (p *pair) compareMarks(marked zones, owners map[*side]bool) {
	noticed := p.alignment.Captioned || p.alignment.Watermarked
	for s, other := range p.bothWays() {
		switch {
		case !owners[s]:
		case !noticed && (s.hasRank(detail) || s.hasRank(earlierCopy)):
			// Fine print that the poorer file has smeared looks like a faint mark.
		case p.alignment.Captioned || marked.holds(0.5, 0.5):
			// A title or subtitles may be wanted.
			s.has(otherContent, "something laid over the picture")
			other.has(noMark, "nothing laid over the picture")
		default:
			other.has(noMark, "no watermark")
		}
	}
	if len(owners) == 0 && noticed {
		p.bothHave("a part of the picture that differs")
	}
}

// lasting returns each file's mean picture, and the difference that most couples
// show. Brightness and contrast are evened out.
func (p *pair) lasting(couples []couple) (a, b, difference grid) {
	const pixels = markSide * markSide
	var allA, allB grid
	for _, c := range couples {
		allA = append(allA, c[p.a].luma.shrink(p.a.Shared, markSide, markSide)...)
		allB = append(allB, c[p.b].luma.shrink(p.b.Shared, markSide, markSide)...)
	}
	if p.retoned {
		allB = matchTone(allB, allA)
	}
	a, b, difference = make(grid, pixels), make(grid, pixels), make(grid, pixels)
	differences := make([]float64, len(couples))
	for i := range pixels {
		for n := range couples {
			a[i] += allA[n*pixels+i] / float64(len(couples))
			b[i] += allB[n*pixels+i] / float64(len(couples))
			differences[n] = allA[n*pixels+i] - allB[n*pixels+i]
		}
		difference[i] = quantile(differences, 0.5)
	}
	return a, b, difference
}

// matchTone gives each pixel of g the level that has the same rank in model.
func matchTone(g, model grid) grid {
	own, wanted := slices.Sorted(slices.Values(g)), slices.Sorted(slices.Values(model))
	out := make(grid, len(g))
	for i, v := range g {
		first, _ := slices.BinarySearch(own, v-0.5)
		end, _ := slices.BinarySearch(own, v+0.5)
		out[i] = wanted[(first+end-1)/2]
	}
	return out
}

// slope is the largest step from a pixel of a mark grid to one beside it.
func slope(g grid, i int) float64 {
	return max(math.Abs(g[i]-g[i-1]), math.Abs(g[i]-g[i+1]), math.Abs(g[i]-g[i-markSide]), math.Abs(g[i]-g[i+markSide]))
}

func absolute(g grid) grid {
	out := make(grid, len(g))
	for i, v := range g {
		out[i] = math.Abs(v)
	}
	return out
}
