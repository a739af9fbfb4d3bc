package demo

import (
	"math"
	"math/rand/v2"
	"slices"
)

// rgb is a colour written as 0xRRGGBB.
type rgb uint32

func (c rgb) channels() [3]float64 {
	return [3]float64{float64(c >> 16 & 0xff), float64(c >> 8 & 0xff), float64(c & 0xff)}
}

// canvas is a picture with transparency, painted with smooth-edged shapes.
type canvas struct {
	w, h   float64
	pix    []byte // RGBA, not premultiplied
	random *rand.Rand
}

func newCanvas(w, h int, seed uint64) *canvas {
	return &canvas{w: float64(w), h: float64(h), pix: make([]byte, 4*w*h), random: rand.New(rand.NewPCG(seed, 0))}
}

// paintedRows returns the pixels below the empty rows at the top, which ffmpeg
// would otherwise blend into every frame. Video needs top to be even.
func (c *canvas) paintedRows() (top int, pix []byte) {
	stride := 4 * int(c.w)
	top = slices.IndexFunc(c.pix, func(b byte) bool { return b != 0 }) / stride &^ 1
	return top, c.pix[top*stride:]
}

// between returns the canvas's next random number.
func (c *canvas) between(low, high float64) float64 { return low + (high-low)*c.random.Float64() }

func (c *canvas) oneOf(colours ...rgb) rgb { return colours[c.random.IntN(len(colours))] }

// scatter calls paint at n places, spread evenly from left to right.
func (c *canvas) scatter(n int, paint func(x, y float64)) {
	for i := range n {
		paint((float64(i)+c.between(0, 1))*c.w/float64(n), c.between(0, c.h))
	}
}

// paint lays colour on a rectangle, as thickly as cover says for each pixel.
func (c *canvas) paint(left, top, right, bottom float64, colour rgb, cover func(x, y float64) float64) {
	ink := colour.channels()
	for y := max(0, math.Floor(top)); y < min(c.h, bottom); y++ {
		for x := max(0, math.Floor(left)); x < min(c.w, right); x++ {
			alpha := cover(x, y)
			if alpha <= 0 {
				continue
			}
			alpha = min(alpha, 1)
			pixel := c.pix[4*int(y*c.w+x):][:4]
			under := float64(pixel[3]) / 255 * (1 - alpha)
			for i := range ink {
				pixel[i] = byte((ink[i]*alpha+float64(pixel[i])*under)/(alpha+under) + 0.5)
			}
			pixel[3] = byte((alpha+under)*255 + 0.5)
		}
	}
}

// sky fills the canvas with a gradient from top to bottom.
func (c *canvas) sky(stops ...rgb) {
	band := c.h / float64(len(stops)-1)
	c.box(0, 0, c.w, c.h, stops[0])
	for i, stop := range stops[1:] {
		top := band * float64(i)
		c.paint(0, top, c.w, c.h, stop, func(_, y float64) float64 { return (y - top) / band })
	}
}

func (c *canvas) box(x, y, w, h float64, colour rgb) {
	c.paint(x, y, x+w, y+h, colour, func(_, _ float64) float64 { return 1 })
}

func (c *canvas) disc(x, y, radius float64, colour rgb) { c.oval(x, y, radius, radius, colour) }

func (c *canvas) oval(cx, cy, rx, ry float64, colour rgb) {
	c.radial(cx, cy, rx, ry, colour, func(d float64) float64 { return (1 - d) * min(rx, ry) })
}

// glow is a disc that fades towards its rim.
func (c *canvas) glow(x, y, radius, strength float64, colour rgb) {
	c.radial(x, y, radius, radius, colour, func(d float64) float64 { return strength * max(0, 1-d) * (1 - d) })
}

// radial paints an ellipse, given the cover at each distance from 0 to 1.
func (c *canvas) radial(cx, cy, rx, ry float64, colour rgb, cover func(distance float64) float64) {
	c.paint(cx-rx, cy-ry, cx+rx, cy+ry, colour, func(x, y float64) float64 {
		dx, dy := (x-cx)/rx, (y-cy)/ry
		return cover(math.Sqrt(dx*dx + dy*dy))
	})
}

// peak is a triangle that stands on its base.
func (c *canvas) peak(cx, base, halfWidth, height float64, colour rgb) {
	c.paint(cx-halfWidth, base-height, cx+halfWidth, base, colour, func(x, y float64) float64 {
		return halfWidth*(1-(base-y)/height) - math.Abs(x-cx)
	})
}

// ridge fills all below a line that rolls around level.
func (c *canvas) ridge(level, swing, wavelength float64, colour rgb) {
	line := c.wave(level, swing, wavelength)
	for x := range int(c.w) {
		top := line(float64(x))
		c.paint(float64(x), top, float64(x+1), c.h, colour, func(_, y float64) float64 { return y + 1 - top })
	}
}

// wave returns a line that never quite repeats.
func (c *canvas) wave(level, swing, wavelength float64) func(x float64) float64 {
	a, b := c.between(0, 7), c.between(0, 7)
	return func(x float64) float64 {
		turn := 2 * math.Pi * x / wavelength
		return level + swing*(0.7*math.Sin(turn+a)+0.3*math.Sin(2.3*turn+b))
	}
}
