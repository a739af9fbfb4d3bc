package fingerprint

import (
	"cmp"
	"math"
	"slices"
)

// hypotheses returns the transforms that are worth trying, the plainest first.
// Each takes the reference's frame to where it may lie in the query's.
func (a aligner) hypotheses(views []view, keypoints [][]keypoint) []affine {
	onto := func(query, ref rect) affine { return query.part(ref.inverse()).affine() }
	all := []affine{onto(a.query.content, a.ref.content), onto(a.query.inset, a.ref.inset), identity()}
	// Bars cannot be told from a dark backdrop, but the frames' shapes imply them,
	// or else that one video is the middle of the other.
	ratio := a.ref.aspect() / a.query.aspect()
	all = append(all, wholeFrame().stretch(ratio, 1).affine(), wholeFrame().stretch(1, 1/ratio).affine())
	all = slices.Concat(all, a.viewHypotheses(views), a.keypointHypotheses(byRank(keypoints)))

	var kept []affine
	for _, t := range all {
		if !slices.ContainsFunc(kept, func(u affine) bool { return u.near(t, a.ref.inset, sameHypothesisShare) }) {
			kept = append(kept, t)
		}
	}
	return kept
}

// hypothesis is a transform with the support that it has found.
type hypothesis struct {
	transform affine
	support   float64
}

// strongest returns up to n transforms, of those with at least a share of the best one's support.
func strongest(all []hypothesis, n int, share float64) (transforms []affine) {
	slices.SortStableFunc(all, func(a, b hypothesis) int { return cmp.Compare(b.support, a.support) })
	for _, h := range all[:min(n, len(all))] {
		if h.support > 0 && h.support >= share*all[0].support {
			transforms = append(transforms, h.transform)
		}
	}
	return transforms
}

// viewHypotheses returns the views whose hashes are most like the reference's.
func (a aligner) viewHypotheses(views []view) []affine {
	refs := newView(spread(a.ref.moments, maxLoneKeys), a.ref.inset.affine()).plain
	judge := func(t affine, signatures []signature) hypothesis {
		h := hypothesis{transform: t.after(a.ref.inset.inverse().affine())}
		for _, ref := range refs {
			nearest := relatedHashBits
			for _, s := range signatures {
				nearest = min(nearest, ref.hash.distance(s.hash))
			}
			h.support += float64((relatedHashBits - nearest) * (relatedHashBits - nearest))
		}
		return h
	}
	var all []hypothesis
	for _, v := range views {
		all = append(all, judge(v.transform, v.plain), judge(v.transform.after(flipX.affine()), v.mirrored))
	}
	// In a zooming or panning shot a crop looks like another moment, so the plain
	// mirror image is tried even if a crop of it does better.
	mirrored := all[1]
	best := strongest(all, maxViewHypotheses, weakHypothesisShare)
	if len(best) > 0 && best[0].orientation() == flipX {
		return append([]affine{mirrored.transform}, best...)
	}
	return best
}

// keypointMatch is a patch that both videos seem to have, as placed in each.
type keypointMatch struct {
	query, ref affine
	weight     float64
}

// keypointHypotheses returns the transforms on which most matched keypoints
// agree. Each match is a sample for RANSAC, since it gives a whole transform.
func (a aligner) keypointHypotheses(queries []keypoint) []affine {
	var matches []keypointMatch
	for _, ref := range a.ref.keypoints {
		best, least := -1, relatedHashBits
		for i := range queries {
			if d := ref.hash.distance(queries[i].hash); d < least {
				best, least = i, d
			}
		}
		if best >= 0 {
			weight := math.Pow(float64(relatedHashBits-least), 2)
			matches = append(matches, keypointMatch{queries[best].patch(a.query.aspect()), ref.patch(a.ref.aspect()), weight})
		}
	}
	var found []hypothesis
	for len(matches) > 0 && len(found) < maxKeypointHypotheses {
		var best hypothesis
		for _, m := range matches {
			if h := refit(m.query.after(m.ref.inverse()), matches); h.support > best.support {
				best = h
			}
		}
		if best.support == 0 {
			break
		}
		found = append(found, refit(best.transform, matches))
		matches = filter(matches, func(m keypointMatch) bool { return !m.agrees(best.transform) })
	}
	return strongest(found, maxKeypointHypotheses, weakHypothesisShare/2)
}

func (m keypointMatch) agrees(t affine) bool {
	return t.after(m.ref).near(m.query, wholeFrame(), inlierShare)
}

// refit scales and shifts a transform to fit the matches that agree with it, by least squares.
func refit(t affine, matches []keypointMatch) hypothesis {
	var across, down regression
	var support float64
	for _, m := range matches {
		if !m.agrees(t) {
			continue
		}
		support += m.weight
		for _, corner := range wholeFrame().corners() {
			from, to := t.apply(m.ref.apply(corner)), m.query.apply(corner)
			across.add(float32(from.x), float32(to.x))
			down.add(float32(from.y), float32(to.y))
		}
	}
	if support == 0 {
		return hypothesis{transform: t}
	}
	varX, _, covX := across.moments()
	varY, _, covY := down.moments()
	scale := clamp((covX+covY)/(varX+varY+1e-9), 0.5, 2)
	correction := rect{(across.y - scale*across.x) / across.n, (down.y - scale*down.x) / down.n, scale, scale}
	return hypothesis{correction.affine().after(t), support}
}
