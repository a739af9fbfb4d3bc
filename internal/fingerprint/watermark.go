package fingerprint

import (
	"math"
	"slices"
)

// watermark is a small mark at the rim of the picture that only one video has.
type watermark struct {
	// place is where it shows, as a part of the shared picture.
	place rect
	// corner is the one that it belongs to, or noCorner.
	corner int
}

// mayCover includes all of the watermark's corner, since a part of a white name
// may lie on white in the few frames that it was found in.
func (w watermark) mayCover(c canvas, i int) bool {
	x, y := c.place(i, c.shared)
	if w.corner != noCorner && w.corner == cornerAt(x, y) {
		return true
	}
	r := w.place
	return within(x, r.x-wordWidth, r.x+r.w+wordWidth) && within(y, r.y-markHalo, r.y+r.h+markHalo)
}

// patch is a group of differing pixels that lie close together, or in one corner.
type patch struct {
	box
	pixels []int
	// corners has a bit for each corner that it has a pixel in.
	corners uint
}

// patches groups the pixels.
func (c canvas) patches(pixels []int) (patches []patch) {
	gapX, gapY := int(markGapWidth*float64(c.w))+1, int(markGapHeight*float64(c.h))+1
	for _, i := range pixels {
		p := patch{box: c.bounds([]int{i}), pixels: []int{i}}
		if corner := c.corner(i); corner != noCorner {
			p.corners = 1 << corner
		}
		touches := func(o patch) bool {
			near := o.left-p.right <= gapX && p.left-o.right <= gapX && o.top-p.bottom <= gapY && p.top-o.bottom <= gapY
			return near || o.corners&p.corners != 0
		}
		for n := slices.IndexFunc(patches, touches); n >= 0; n = slices.IndexFunc(patches, touches) {
			o := patches[n]
			both := box{min(p.left, o.left), max(p.right, o.right), min(p.top, o.top), max(p.bottom, o.bottom)}
			p = patch{both, append(o.pixels, p.pixels...), o.corners | p.corners}
			patches = slices.Delete(patches, n, n+1)
		}
		patches = append(patches, p)
	}
	return patches
}

// findWatermarks returns those of the differences that may be set aside.
func (c closeUp) findWatermarks() (found []watermark) {
	for _, p := range c.patches(c.differing) {
		w, ok := c.locate(p)
		if !ok || !c.isOneSided(p) {
			continue
		}
		// A mark as narrow as a digit, or where captions go, must be beyond doubt.
		doubtful := w.place.w < letteredMarkWidth || w.corner == noCorner
		if doubtful && c.bothHaveStrokes(p.grown(), labelStrokeShare) {
			continue
		}
		if w.corner != noCorner || c.hasOneOwner(p.pixels) {
			found = append(found, w)
		}
	}
	// Two videos may each have a caption, in other places.
	if len(filter(found, func(w watermark) bool { return w.corner == noCorner })) > 1 {
		return filter(found, func(w watermark) bool { return w.corner != noCorner })
	}
	return found
}

// locate reports false if the patch is too large for a watermark, or too far in.
func (c canvas) locate(p patch) (watermark, bool) {
	left, top := c.place(p.top*c.w+p.left, c.shared)
	right, bottom := c.place(p.bottom*c.w+p.right, c.shared)
	w := watermark{rect{left, top, right - left, bottom - top}, nearestCorner((left+right)/2, (top+bottom)/2)}
	fromSide, fromEnd := min(left, 1-right), min(top, 1-bottom)
	if !slices.ContainsFunc(p.pixels, func(i int) bool { return c.corner(i) != w.corner }) {
		// This may be the few letters that lines of subtitles have in common.
		if top > 1-subtitleHeight && fromSide > markMargin {
			w.corner = noCorner
		}
		return w, true
	}
	alongSide := fromSide < markMargin && fromSide+w.place.w < markReach
	alongEnd := fromEnd < markMargin && fromEnd+w.place.h < markReach
	if max(fromSide, fromEnd) > markMargin || math.Abs(left+right-1) < lopsidedMark {
		w.corner = noCorner
	}
	return w, (alongSide || alongEnd) && w.place.area() < maxMarkArea
}

// isOneSided tells a mark that one video has and the other lacks from a label
// that both have and that reads differently, such as an episode number.
func (c closeUp) isOneSided(p patch) bool {
	if len(p.pixels) < leastMarkPixels || c.isLabel(p.box) {
		return false
	}
	if ref, query := c.lettering(p.box, strokeLevels); max(ref, query) > oneSidedRatio*min(ref, query)+leastLetteringLevels {
		return true
	}
	// A small or faint name has no bold strokes, but shows where the other video has none at all.
	if ref, query := c.lettering(p.box, faintStrokeLevels); max(ref, query) > outlineRatio*min(ref, query)+leastFaintLevels {
		return true
	}
	// What is left lies over a busy picture, or is a plain shape. It changes the picture
	// one way, whereas two labels differ both ways.
	var lighter, darker float32
	for _, i := range p.pixels {
		lighter, darker = lighter+max(0, c.residual[i]), darker+max(0, -c.residual[i])
	}
	leastWidth, maxBalance := letteredMarkWidth, float32(letteredMarkBalance)
	if float64(len(p.pixels)) > solidMarkShare*float64(p.width()*p.height()) {
		leastWidth, maxBalance = solidMarkWidth, solidMarkBalance
	}
	wide := float64(p.width())/float64(c.w)*c.shown.w > leastWidth*c.shared.w
	return wide && (min(lighter, darker) < maxBalance*(lighter+darker) || !c.bothHaveStrokes(p.box, busyStrokeShare))
}

// isLabel reports whether both videos have a line of text through the box, which
// the picture next to it has not, and each has strokes there that the other lacks.
func (c closeUp) isLabel(b box) bool {
	b = b.grown()
	inward := max(b.height()+1, int(leastLabelHeight*float64(c.h)))
	if b.top+b.bottom > c.h {
		inward = -inward
	}
	ref, query := c.lettering(b, titleStrokeLevels)
	refBackdrop, queryBackdrop := c.lettering(b.moved(inward), titleStrokeLevels)
	least := max(leastLabelLevels+labelBackdropRatio*min(refBackdrop, queryBackdrop), shortLabelShare*max(ref, query))
	return min(ref, query) > least && c.bothHaveStrokes(b, labelStrokeShare)
}

// bothHaveStrokes reports whether each video has strokes in the box that the other
// lacks, and the one with fewer at least a share of the other's.
func (c closeUp) bothHaveStrokes(b box, share float32) bool {
	var ref, query float32
	for y := max(0, b.top); y <= min(c.h-1, b.bottom); y++ {
		for i := y*c.w + b.left; i <= y*c.w+b.right; i++ {
			for _, sign := range []float32{1, -1} {
				bolder := max(0, c.stroke(c.refMedian, i, sign)) - max(0, c.stroke(c.queryMedian, i, sign))
				ref += max(0, min(bolder, sign*c.difference[i])-ownStrokeLevels)
				query += max(0, min(-bolder, -sign*c.difference[i])-ownStrokeLevels)
			}
		}
	}
	return min(ref, query) > max(ownStrokeLevels, share*max(ref, query))
}

// hasOneOwner reports whether, frame by frame, only one video has outlines at the
// pixels that the other lacks.
func (c closeUp) hasOneOwner(pixels []int) bool {
	var ref, query float32
	for n := range c.refs {
		for _, i := range pixels {
			steeper := c.contrast(c.refs[n], i) - c.contrast(c.queries[n], i)
			ref, query = ref+max(0, steeper-outlineLevels), query+max(0, -steeper-outlineLevels)
		}
	}
	return max(ref, query) > outlineRatio*min(ref, query)
}

// findColouredLogos returns the corner marks that differ from what they cover in
// colour, and perhaps hardly in brightness.
func (c closeUp) findColouredLogos() (found []watermark) {
	t := c.tints
	tinted := c.pixels(func(i int) bool { return t.apart(i) > logoColourLevels }, c.comparable)
	for _, p := range c.patches(tinted) {
		// Two labels in other colours both have an outline.
		var ref, query float32
		for _, i := range p.pixels {
			ref, query = ref+t.ref.contrast(c.canvas, i), query+t.query.contrast(c.canvas, i)
		}
		if w, ok := c.locate(p); ok && w.corner != noCorner && max(ref, query) > oneSidedRatio*min(ref, query) && !c.isLabel(p.box) {
			found = append(found, w)
		}
	}
	return found
}
