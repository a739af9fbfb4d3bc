package demo

import "math"

// A scene is a stack of layers, the first opaque, that slide over each other.
type scene []layer

// A layer slides by dx and dy pixels a frame. Its canvas is larger than the
// frame by the whole way.
type layer struct {
	dx, dy int
	paint  func(*canvas)
}

const white rgb = 0xffffff

func still(paint func(*canvas)) layer { return layer{paint: paint} }

func hills(dx int, level, swing, wavelength float64, colour rgb) layer {
	return layer{dx: dx, paint: func(c *canvas) { c.ridge(level, swing, wavelength, colour) }}
}

func stars(c *canvas, n int) {
	c.scatter(n, func(x, y float64) { c.disc(x, y, c.between(1.1, 2.2), white) })
}

func clouds(dx, n int, low float64) layer {
	return layer{dx: dx, paint: func(c *canvas) {
		c.scatter(n, func(x, _ float64) {
			y, r := c.between(40, low), c.between(16, 30)
			c.oval(x, y, 2.4*r, 0.6*r, white)
			c.disc(x-0.7*r, y-0.4*r, 0.8*r, white)
			c.disc(x+0.5*r, y-0.5*r, r, white)
		})
	}}
}

func pines(c *canvas, n int, ground, size float64, colour rgb) {
	c.scatter(n, func(x, _ float64) {
		h := size * c.between(0.6, 1.2)
		for tier := range 3 {
			t := float64(tier)
			c.peak(x, ground-0.25*h*t, h*(0.3-0.06*t), 0.5*h, colour)
		}
	})
}

func sunrise() scene {
	return scene{
		still(func(c *canvas) {
			c.sky(0x5b3a8c, 0xf2617a, 0xffc46b, 0xffe9a8)
			c.glow(420, 150, 220, 0.9, 0xfff1b8)
			c.disc(420, 150, 52, 0xfffbe6)
		}),
		hills(-2, 215, 38, 420, 0xc2507a),
		hills(-4, 265, 34, 520, 0x7c3270),
		hills(-6, 320, 30, 380, 0x3a1c52),
	}
}

func reef() scene {
	fish := func(n int, size float64, colours ...rgb) func(*canvas) {
		return func(c *canvas) {
			c.scatter(n, func(x, y float64) {
				r, colour := size*c.between(0.7, 1.2), c.oneOf(colours...)
				c.paint(x-1.7*r, y-r, x-0.6*r, y+r, colour, func(px, py float64) float64 { return 0.6*(x-0.7*r-px) - math.Abs(py-y) })
				c.oval(x, y, r, 0.58*r, colour)
				c.oval(x-0.1*r, y, 0.14*r, 0.56*r, white)
				c.disc(x+0.55*r, y-0.12*r, 0.11*r, 0x06283d)
			})
		}
	}
	return scene{
		still(func(c *canvas) {
			c.sky(0x35d0d6, 0x0c7fb0, 0x07386b)
			c.glow(120, -30, 330, 0.7, 0xd9fff6)
			c.ridge(335, 18, 260, 0x062a52)
		}),
		{dx: 2, paint: fish(18, 16, 0x0a5f94, 0x7fe3e8)},
		{dx: 4, paint: fish(11, 40, 0xff8a3d, 0xffd23f, 0xff5d73)},
	}
}

func city() scene {
	skyline := func(tallest float64, wall, light rgb) func(*canvas) {
		return func(c *canvas) {
			for x := 0.0; x < c.w; {
				w, top := 14*math.Round(c.between(3, 6))+6, c.h-tallest*c.between(0.35, 1)
				c.box(x, top, w, c.h, wall)
				for y := top + 10; y < c.h; y += 18 {
					for left := x + 7; left < x+w-8; left += 14 {
						c.box(left, y, 6, 9, c.oneOf(wall, wall, light))
					}
				}
				x += w + c.between(2, 26)
			}
		}
	}
	return scene{
		still(func(c *canvas) {
			c.sky(0x0d1140, 0x4a2a8a, 0xf0609e)
			stars(c, 60)
			c.glow(130, 80, 120, 0.5, 0xcfd6ff)
			c.disc(130, 80, 34, 0xfff6dc)
		}),
		{dx: -2, paint: skyline(250, 0x39246e, 0xa587e6)},
		{dx: -6, paint: skyline(190, 0x120c30, 0xffd36b)},
	}
}

func balloons() scene {
	flight := func(n int, size float64) func(*canvas) {
		return func(c *canvas) {
			c.scatter(n, func(x, y float64) {
				r, colour := size*c.between(0.7, 1.2), c.oneOf(0xef476f, 0xff9f1c, 0x118ab2, 0x7b4fd6, 0x06b98b)
				c.paint(x-r, y+0.6*r, x+r, y+1.35*r, colour, func(px, py float64) float64 { return 0.8*(y+1.6*r-py) - math.Abs(px-x) })
				c.disc(x, y, r, colour)
				c.oval(x, y+0.1*r, 0.6*r, 1.1*r, 0xfff4d6)
				c.oval(x, y+0.15*r, 0.25*r, 1.15*r, colour)
				c.box(x-0.15*r, y+1.47*r, 0.3*r, 0.24*r, 0x6b4226)
			})
		}
	}
	return scene{
		still(func(c *canvas) { c.sky(0x6ec3f4, 0xcdeeff, 0xffe3cf) }),
		clouds(-2, 7, 330),
		{dy: -2, paint: flight(9, 46)},
	}
}

func planet() scene {
	return scene{
		{dx: -2, paint: func(c *canvas) {
			c.sky(0x070720, 0x1a1040)
			c.scatter(9, func(x, y float64) { c.glow(x, y, c.between(130, 230), 0.7, c.oneOf(0x8a2be2, 0x2563eb, 0xe0409a)) })
			stars(c, 220)
		}},
		{dx: 2, paint: func(c *canvas) {
			x, y := c.w/2, c.h/2
			ring := func(top float64) {
				c.paint(0, top, c.w, c.h, 0xffe9c2, func(px, py float64) float64 {
					return 40 * (0.1 - math.Abs(math.Hypot((px-x)/170, (py-y+0.25*(px-x))/40)-1))
				})
			}
			ring(0)
			c.disc(x, y, 92, 0xf08a4b)
			c.glow(x-22, y-26, 70, 0.9, 0xffd99a)
			c.paint(x-100, y-30, x+100, y+80, 0xffe9c2, func(px, py float64) float64 {
				tilted := py - y + 0.25*(px-x)
				return min(tilted, 40*(0.1-math.Abs(math.Hypot((px-x)/170, tilted/40)-1)))
			})
			c.disc(x+250, y+90, 20, 0xb8c7ff)
		}},
	}
}

func sailing() scene {
	return scene{
		still(func(c *canvas) { c.sky(0x2e9be6, 0xbfe9ff, 0xbfe9ff) }),
		clouds(-2, 6, 130),
		hills(2, 235, 8, 130, 0x2bb3d9),
		{dx: 2, paint: func(c *canvas) {
			x := c.w / 2
			c.peak(x, 240, 85, 190, white)
			c.paint(x, 50, x+85, 240, 0xff5a5f, func(px, py float64) float64 { return 85*(py-50)/190 - (px - x) })
			c.box(x-2, 44, 4, 210, 0x40302a)
			c.paint(x-110, 250, x+110, 300, 0x1d2d50, func(px, py float64) float64 { return 110 - (py - 250) - math.Abs(px-x) })
		}},
		hills(-4, 288, 11, 170, 0x1682c2),
		hills(4, 330, 13, 210, 0x0b569b),
	}
}

func aurora() scene {
	curtain := func(level float64, colour rgb) func(*canvas) {
		return func(c *canvas) {
			hem, folds := c.wave(level, 55, 520), c.wave(0.7, 0.25, 70)
			for column := range int(c.w) {
				x := float64(column)
				bottom, strength := hem(x), folds(x)
				c.paint(x, bottom-150, x+1, bottom+20, colour, func(_, y float64) float64 {
					fade := max(0, min(1-(bottom-y)/150, 1-(y-bottom)/20))
					return strength * fade * fade
				})
			}
		}
	}
	return scene{
		still(func(c *canvas) {
			c.sky(0x040a24, 0x0b3550)
			stars(c, 120)
		}),
		{dx: 2, paint: curtain(130, 0xc05cff)},
		{dx: -4, paint: curtain(200, 0x3dffb0)},
		still(func(c *canvas) {
			c.ridge(335, 10, 500, 0x020814)
			pines(c, 16, 345, 80, 0x020814)
		}),
	}
}

func meadow() scene {
	flowers := func(n int, size float64) func(*canvas) {
		return func(c *canvas) {
			c.scatter(n, func(x, y float64) {
				r, colour := size*c.between(0.7, 1.2), c.oneOf(white, 0xff7eb0, 0xffd23f, 0xb48cff)
				y = 90 + 0.65*y
				c.box(x-0.08*r, y, 0.16*r, c.h, 0x1f7a45)
				for petal := range 6 {
					sin, cos := math.Sincos(float64(petal)*math.Pi/3 + x)
					c.disc(x+0.62*r*cos, y+0.62*r*sin, 0.4*r, colour)
				}
				c.disc(x, y, 0.36*r, 0xf28c28)
			})
		}
	}
	return scene{
		still(func(c *canvas) {
			c.sky(0xfff3b0, 0xb6e880, 0x3aa860)
			c.ridge(190, 30, 700, 0x62c370)
		}),
		{dx: 2, paint: flowers(30, 17)},
		{dx: 6, paint: flowers(14, 44)},
	}
}

func snowfall() scene {
	return scene{
		still(func(c *canvas) {
			c.sky(0x3d5a99, 0xa9c7ee, 0xf3d9ec)
			c.peak(190, 330, 260, 270, 0x6f8cc7)
			c.peak(190, 135, 72, 75, white)
			c.peak(470, 330, 220, 190, 0x8ba6d9)
		}),
		{dx: -4, paint: func(c *canvas) {
			pines(c, 15, 325, 170, 0x17405c)
			c.ridge(315, 14, 430, 0xf4f9ff)
		}},
		{dy: 2, paint: func(c *canvas) {
			c.scatter(200, func(x, y float64) { c.disc(x, y, c.between(2, 4.5), white) })
		}},
	}
}

func lanterns() scene {
	float := func(n int, size float64) func(*canvas) {
		return func(c *canvas) {
			c.scatter(n, func(x, y float64) {
				r := size * c.between(0.6, 1.2)
				c.glow(x, y, 3*r, 0.7, 0xff7a2e)
				c.oval(x, y, 0.8*r, r, c.oneOf(0xffa63d, 0xff7847, 0xffc857))
				c.glow(x, y+0.35*r, 0.75*r, 1.4, 0xfff6cf)
				c.box(x-0.35*r, y+0.88*r, 0.7*r, 0.16*r, 0x7a2618)
			})
		}
	}
	return scene{
		still(func(c *canvas) { c.sky(0x1c0b2e, 0x5c1638, 0x9c2f2f) }),
		{dy: -2, paint: float(34, 13)},
		{dy: -4, paint: float(14, 38)},
	}
}

func desert() scene {
	return scene{
		still(func(c *canvas) {
			c.sky(0x19b5b0, 0xbdf0d9, 0xfff0c2)
			c.disc(110, 90, 40, 0xfffbe6)
		}),
		{dx: 2, paint: func(c *canvas) {
			c.scatter(4, func(x, _ float64) {
				h := c.between(120, 200)
				c.peak(x, 270, h, h, 0xf0b45a)
				c.paint(x, 270-h, x+h, 270, 0xb8642e, func(px, py float64) float64 {
					return min(py-(270-h)-(px-x), px-x-0.3*(py-(270-h)))
				})
			})
			c.ridge(255, 14, 600, 0xf7cf7e)
		}},
		hills(6, 315, 32, 640, 0xe0893b),
	}
}

func confetti() scene {
	shower := func(n int, size float64) func(*canvas) {
		return func(c *canvas) {
			c.scatter(n, func(x, y float64) {
				r := size * c.between(0.5, 1.2)
				c.disc(x, y, r, c.oneOf(0xff4d6d, 0xffb703, 0x3a86ff, 0x06d6a0, 0x8338ec))
				c.disc(x, y, r*c.between(0.05, 0.6), 0xfff7ee)
			})
		}
	}
	return scene{
		still(func(c *canvas) { c.sky(0xfff7ee, 0xffe0ec) }),
		{dx: 2, dy: 2, paint: shower(70, 14)},
		{dx: -2, dy: 4, paint: shower(30, 48)},
	}
}
