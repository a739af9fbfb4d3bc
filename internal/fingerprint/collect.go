package fingerprint

import "slices"

// collector cuts ffmpeg's output into frames. If a file runs far past the
// length it declares, the collector keeps ever fewer, so memory stays bounded.
type collector struct {
	detailed     bool
	partial      []byte
	frames       []frame
	seen, stride int
	// limit is the most frames that it holds, and is even.
	limit int
}

func (c *collector) Write(p []byte) (int, error) {
	const lumaBytes = frameSide * frameSide
	const frameBytes = lumaBytes * 3 / 2
	n := len(p)
	for len(p) > 0 {
		take := min(len(p), frameBytes-len(c.partial))
		c.partial, p = append(c.partial, p[:take]...), p[take:]
		if len(c.partial) < frameBytes {
			break
		}
		if c.seen%c.stride == 0 {
			luma := plane{frameSide, c.partial[:lumaBytes]}
			f := frame{thumb: luma.shrink(thumbSide)}
			if c.detailed {
				f.luma = plane{frameSide, slices.Clone(luma.pix)}
				f.u = plane{frameSide / 2, c.partial[lumaBytes:]}.shrink(colourSide)
				f.v = plane{frameSide / 2, c.partial[lumaBytes*5/4:]}.shrink(colourSide)
			} else {
				f.luma = luma.shrink(coarseSide)
			}
			c.frames = append(c.frames, f)
		}
		c.seen++
		c.partial = c.partial[:0]
		if len(c.frames) == c.limit {
			for i := range c.limit / 2 {
				c.frames[i] = c.frames[2*i]
			}
			c.frames, c.stride = c.frames[:c.limit/2], 2*c.stride
		}
	}
	return n, nil
}

// timed gives each frame its time, and drops any that does not move time on.
func (c *collector) timed(times []float64, dense []span, frameTime float64) []frame {
	var out []frame
	previous := -1
	for i, f := range c.frames {
		if i*c.stride >= len(times) {
			break
		}
		f.time = clamp(times[i*c.stride], 0, maxSeconds)
		if len(out) > 0 && f.time <= out[len(out)-1].time {
			continue
		}
		run := slices.IndexFunc(dense, func(s span) bool { return within(f.time, s.from-0.002, s.to) })
		if run < 0 {
			f = frame{time: f.time, until: f.time, thumb: f.thumb, luma: f.luma.shrink(coarseSide)}
		} else if f.until = f.time + frameTime; run == previous {
			out[len(out)-1].until = f.time
		}
		out, previous = append(out, f), run
	}
	return out
}
