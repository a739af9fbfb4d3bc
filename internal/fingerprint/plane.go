package fingerprint

import (
	"encoding/binary"
	"math"
	"slices"
)

// plane is one square channel of a frame.
type plane struct {
	side int
	pix  []byte
}

// shrink averages blocks of pixels, 1, 2 or 4 to a side. The plane's side is a multiple of 8.
func (p plane) shrink(side int) plane {
	n := p.side / side
	if n == 1 {
		return p
	}
	// Eight pixels are read at once, and summed in pairs in four lanes of 16 bits.
	const evenBytes = 0x00ff00ff00ff00ff
	out := plane{side, make([]byte, 0, side*side)}
	for rows := range slices.Chunk(p.pix[:p.side*p.side], n*p.side) {
		for x := 0; x < p.side; x += 8 {
			var sums uint64
			for at := x; at < len(rows); at += p.side {
				eight := binary.LittleEndian.Uint64(rows[at:])
				sums += eight&evenBytes + eight>>8&evenBytes
			}
			if n == 2 {
				sums = (sums + 0x0002000200020002) >> 2
				out.pix = append(out.pix, byte(sums), byte(sums>>16), byte(sums>>32), byte(sums>>48))
			} else {
				sums = (sums + sums>>16 + 0x0000000800000008) >> 4
				out.pix = append(out.pix, byte(sums), byte(sums>>32))
			}
		}
	}
	return out
}

// grid is a resampled picture, row by row.
type grid []float32

// dot ignores any surplus in b.
func dot(a, b []float32) float32 {
	b = b[:len(a)]
	// Four sums let the processor overlap the additions.
	var s0, s1, s2, s3 float32
	i := 0
	for ; i+4 <= len(a); i += 4 {
		x, y := (*[4]float32)(a[i:]), (*[4]float32)(b[i:])
		s0, s1, s2, s3 = s0+x[0]*y[0], s1+x[1]*y[1], s2+x[2]*y[2], s3+x[3]*y[3]
	}
	for ; i < len(a); i++ {
		s0 += a[i] * b[i]
	}
	return s0 + s1 + s2 + s3
}

// standardise gives g mean 0 and length 1, so that the dot product of two such
// grids is their correlation. It returns nil for a flat picture.
func (g grid) standardise() grid {
	var sum float32
	for _, v := range g {
		sum += v
	}
	mean := sum / float32(len(g))
	for i := range g {
		g[i] -= mean
	}
	energy := dot(g, g)
	if energy <= flatLevels*flatLevels*float32(len(g)) {
		return nil
	}
	scale := 1 / float32(math.Sqrt(float64(energy)))
	for i := range g {
		g[i] *= scale
	}
	return g
}

// regression accumulates a least-squares fit of y to x.
type regression struct{ n, x, y, xx, yy, xy float64 }

func (p *regression) add(x, y float32) {
	a, b := float64(x), float64(y)
	*p = regression{p.n + 1, p.x + a, p.y + b, p.xx + a*a, p.yy + b*b, p.xy + a*b}
}

func (p *regression) moments() (varX, varY, covariance float64) {
	n := max(p.n, 1)
	return max(0, p.xx-p.x*p.x/n) / n, max(0, p.yy-p.y*p.y/n) / n, (p.xy - p.x*p.y/n) / n
}

func (p *regression) correlation() float64 {
	varX, varY, covariance := p.moments()
	return covariance / math.Sqrt(varX*varY+1e-9)
}

// line returns the best y = gain·x + shift with its gain between the bounds.
func (p *regression) line(low, high float64) (gain, shift float32) {
	varX, _, covariance := p.moments()
	// The added 1 makes the gain of a flat picture 1.
	g := clamp((covariance+1)/(varX+1), low, high)
	return float32(g), float32((p.y - g*p.x) / max(p.n, 1))
}

func clamp[T int | float32 | float64](v, low, high T) T { return min(max(v, low), high) }

func abs(v float32) float32 { return math.Float32frombits(math.Float32bits(v) &^ (1 << 31)) }

// quantile sorts values, which must not be empty.
func quantile[T byte | int | float32 | float64](values []T, q float64) T {
	slices.Sort(values)
	return values[int(q*float64(len(values)-1))]
}

// spread picks up to n items evenly.
func spread[T any](items []T, n int) []T {
	if len(items) <= n {
		return items
	}
	out := make([]T, n)
	for i := range out {
		out[i] = items[(2*i+1)*len(items)/(2*n)]
	}
	return out
}

// filter returns the items that pass the test.
func filter[T any](items []T, test func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !test(item) })
}
