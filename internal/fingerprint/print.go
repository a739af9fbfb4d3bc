package fingerprint

import (
	"crypto/sha256"
	"fmt"
	"slices"
)

// Print is the stored fingerprint of one video.
type Print struct {
	outline
	moments []frame
	// keypoints are the strongest first.
	keypoints []keypoint
	sound     track
}

// outline is what a sample and its print both know of the whole video.
type outline struct {
	// start and end bound the picture in time.
	start, end float64
	// width and height are as displayed.
	width, height int
	fps           float64
	// content is the picture within any black bars, and inset that within any other border too.
	content, inset rect
}

func (o outline) duration() float64 { return o.end - o.start }
func (o outline) aspect() float64   { return float64(o.width) / float64(o.height) }

// The sides of a frame's planes, in pixels.
const (
	frameSide  = 128
	coarseSide = 64
	thumbSide  = 32
	colourSide = 32
)

// frame is one decoded picture, squeezed into a square.
type frame struct {
	time float64
	// until is when the next sampled frame follows. It equals time in a keyframe
	// whose neighbours were not decoded.
	until float64
	thumb plane
	// A detailed frame has all of these. Any other has only a coarse luma, and in
	// a print not even that.
	luma, u, v plane
}

func (f *frame) lone() bool     { return f.until == f.time }
func (f *frame) detailed() bool { return f.u.pix != nil }

// Print returns the part of the sample that is stored.
func (s *Sample) Print() *Print {
	p := &Print{outline: s.outline, moments: s.moments(), sound: s.sound}
	ranked := byRank(spread(s.keypoints(), s.keypointFrames()))
	ranked = distinct(ranked, func(k keypoint) Hash { return k.hash })
	for _, k := range ranked[:min(len(ranked), keptPerKeypointFrame*s.keypointFrames())] {
		p.keypoints = append(p.keypoints, k.stored().keypoint())
	}
	return p
}

// moments returns every lone frame, and dense ones at an even rate.
func (s *Sample) moments() (moments []frame) {
	var decoded float64
	for _, f := range s.frames {
		decoded += f.until - f.time
	}
	gap := max(1.0/momentRate, decoded/denseMoments)

	var dense []int
	next := 0.0
	for _, f := range s.frames {
		if f.lone() {
			moments = append(moments, f)
			continue
		}
		last := f.time
		if f.until-f.time > heldSeconds {
			last = f.until - gap/2
		}
		for m := f; next <= last; {
			m.time = max(f.time, next)
			m.until = min(max(f.until, m.time+gap), s.end)
			next = max(next+gap, m.time+gap/2)
			dense, moments = append(dense, len(moments)), append(moments, m)
		}
	}
	detailed := spread(dense, detailedMoments)
	for i := range moments {
		if m := &moments[i]; !slices.Contains(detailed, i) {
			m.luma, m.u, m.v = plane{}, plane{}, plane{}
		}
	}
	return moments
}

// id is the same for two prints only if they hold the same.
func (p *Print) id() (id [sha256.Size]byte) {
	sum := sha256.New()
	fmt.Fprint(sum, p.outline, p.sound.start)
	for _, m := range p.moments {
		sum.Write(m.thumb.pix)
		sum.Write(m.luma.pix)
		sum.Write(m.u.pix)
		sum.Write(m.v.pix)
	}
	sum.Write(p.sound.spectra)
	return [sha256.Size]byte(sum.Sum(nil))
}
