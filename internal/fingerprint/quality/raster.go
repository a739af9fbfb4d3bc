package quality

import (
	"image"
	"math"
	"slices"
)

// raster is one channel of a picture, with the operations of grey morphology.
type raster struct {
	w, h   int
	levels grid
}

// newRaster asks for the level of each pixel, by its index.
func newRaster(w, h int, level func(i int) float64) raster {
	r := raster{w, h, make(grid, w*h)}
	for i := range r.levels {
		r.levels[i] = level(i)
	}
	return r
}

// combine makes one level of those that each pixel has in several rasters.
func combine(rasters []raster, into func(levels grid) float64) raster {
	levels := make(grid, len(rasters))
	return newRaster(rasters[0].w, rasters[0].h, func(i int) float64 {
		for n, r := range rasters {
			levels[n] = r.levels[i]
		}
		return into(levels)
	})
}

func (r raster) bounds() image.Rectangle { return image.Rect(0, 0, r.w, r.h) }
func (r raster) point(i int) image.Point { return image.Pt(i%r.w, i/r.w) }

func (r raster) crop(to image.Rectangle) raster {
	out := raster{w: to.Dx(), h: to.Dy()}
	for y := to.Min.Y; y < to.Max.Y; y++ {
		out.levels = append(out.levels, r.levels[y*r.w+to.Min.X:y*r.w+to.Max.X]...)
	}
	return out
}

func (r raster) times(factor float64) raster {
	return newRaster(r.w, r.h, func(i int) float64 { return factor * r.levels[i] })
}

// dilate gives each pixel the highest level within some pixels across and down.
func (r raster) dilate(across, down int) raster {
	rows := newRaster(r.w, r.h, func(i int) float64 {
		x := i % r.w
		return r.highest(i-min(across, x), i+min(across, r.w-1-x), 1)
	})
	return newRaster(r.w, r.h, func(i int) float64 {
		y := i / r.w
		return rows.highest(i-min(down, y)*r.w, i+min(down, r.h-1-y)*r.w, r.w)
	})
}

func (r raster) highest(first, last, step int) float64 {
	highest := math.Inf(-1)
	for i := first; i <= last; i += step {
		if r.levels[i] > highest {
			highest = r.levels[i]
		}
	}
	return highest
}

// around returns the lowest and the highest level within a radius of a pixel.
func (r raster) around(i, radius int) (low, high float64) {
	p := r.point(i)
	near := image.Rect(p.X-radius, p.Y-radius, p.X+radius+1, p.Y+radius+1).Intersect(r.bounds())
	low, high = r.levels[i], r.levels[i]
	for y := near.Min.Y; y < near.Max.Y; y++ {
		row := r.levels[y*r.w+near.Min.X : y*r.w+near.Max.X]
		low, high = min(low, slices.Min(row)), max(high, slices.Max(row))
	}
	return low, high
}

// topHat leaves of a picture only what is brighter than its surroundings and
// thinner than twice the radius, as the stroke of a letter is.
func (r raster) topHat(radius int) raster {
	eroded := r.times(-1).dilate(radius, radius).times(-1)
	opened := eroded.dilate(radius, radius)
	return newRaster(r.w, r.h, func(i int) float64 { return r.levels[i] - opened.levels[i] })
}

// regions returns the pixels of each connected area that is above a level.
func (r raster) regions(above float64) (regions [][]int) {
	seen := make([]bool, len(r.levels))
	for start := range r.levels {
		var region []int
		for pending := []image.Point{r.point(start)}; len(pending) > 0; pending = pending[1:] {
			p := pending[0]
			if i := p.Y*r.w + p.X; p.In(r.bounds()) && !seen[i] && r.levels[i] > above {
				seen[i] = true
				region = append(region, i)
				pending = append(pending, image.Pt(p.X-1, p.Y), image.Pt(p.X+1, p.Y), image.Pt(p.X, p.Y-1), image.Pt(p.X, p.Y+1))
			}
		}
		if len(region) > 0 {
			regions = append(regions, region)
		}
	}
	return regions
}
