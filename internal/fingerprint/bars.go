package fingerprint

import "slices"

// widestBar is where a bar is taken to be a dark picture.
const widestBar = frameSide * 2 / 5

// findContent finds the picture within black bars, which come in equal pairs.
func findContent(frames []frame) rect {
	frames = spread(slices.DeleteFunc(slices.Clone(frames), func(f frame) bool { return !f.detailed() }), 24)
	if len(frames) == 0 {
		return wholeFrame()
	}
	const last = frameSide - 1
	inner := func(a, b int) float64 {
		lines := min(a, b)
		if lines == 0 || lines == widestBar {
			return 1
		}
		return 1 - (2*float64(lines)+0.5)/frameSide // the first lit line is partly bar
	}
	return wholeFrame().stretch(
		inner(barWidth(frames, 0, 1, frameSide), barWidth(frames, last, -1, frameSide)),
		inner(barWidth(frames, 0, frameSide, 1), barWidth(frames, last*frameSide, -frameSide, 1)),
	)
}

// barWidth counts the lines that in most frames keep the dark level of the edge.
// The edge starts at pixel origin, and inward and along are steps in pixels. It
// looks only along the middle of the edge, clear of any corner watermark.
func barWidth(frames []frame, origin, inward, along int) int {
	const (
		brightest, faint, bright = 48, 5, 20
		from, length             = frameSide * 3 / 8, frameSide / 4
	)
	origin += from * along
	var edge []byte
	for _, f := range frames {
		for i := range length {
			edge = append(edge, f.luma.pix[origin+i*along])
		}
	}
	level := int(quantile(edge, 0.5))
	if level > brightest {
		return 0
	}
	for depth := range widestBar {
		litFrames := 0
		for _, f := range frames {
			lit := 0
			for i := range length {
				v := int(f.luma.pix[origin+depth*inward+i*along])
				if off := max(v-level, level-v); off > bright {
					lit = length
				} else if off > faint {
					lit++
				}
			}
			if 2*lit > length {
				litFrames++
			}
		}
		if 2*litFrames > len(frames) {
			return depth
		}
	}
	return widestBar
}
