package fingerprint

import (
	"maps"
	"slices"
)

// Keys returns the hashes under which the print is indexed, in order.
func (p *Print) Keys() []Hash {
	var keys []Hash
	// take adds up to n of the signatures, evenly over the video.
	take := func(signatures []signature, n int) {
		for _, s := range spread(distinct(signatures, func(s signature) Hash { return s.hash }), n) {
			keys = append(keys, s.hash)
		}
	}
	lone, dense := splitLone(p.moments)
	take(newView(lone, p.inset.affine()).plain, maxLoneKeys)
	take(newView(dense, p.inset.affine()).plain, maxDenseKeys)
	// What looks like a border may be a backdrop, and look otherwise in a copy.
	for _, part := range p.pictures()[1:] {
		take(newView(p.moments, part.affine()).plain, maxDenseKeys/4)
	}
	for _, k := range p.keypoints[:min(len(p.keypoints), keysPerKeypointFrame*p.keypointFrames())] {
		keys = append(keys, k.hash)
	}
	for _, l := range p.sound.landmarks(maxSoundKeys, 0) {
		keys = append(keys, l.hash)
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// distinct leaves out the items whose hash is all but that of an earlier one.
func distinct[T any](items []T, hash func(T) Hash) (kept []T) {
	var hashes []Hash
	for _, item := range items {
		h := hash(item)
		if !slices.ContainsFunc(hashes, func(o Hash) bool { return h.distance(o) <= sameKeyBits }) {
			kept, hashes = append(kept, item), append(hashes, h)
		}
	}
	return kept
}

func splitLone(frames []frame) (lone, dense []frame) {
	return filter(frames, func(f frame) bool { return f.lone() }), filter(frames, func(f frame) bool { return !f.lone() })
}

// pictures lists the parts of the frame that may be the picture, innermost first.
func (o outline) pictures() []rect { return slices.Compact([]rect{o.inset, o.content, wholeFrame()}) }

// keypointFrames is how many frames a print has keypoints of.
func (o outline) keypointFrames() int {
	return clamp(int(o.duration()/keypointFrameSeconds), minPrintKeypointFrames, maxPrintKeypointFrames)
}

// guessViews hashes frames as they are, turned, and as if either video were a
// slight crop of the other. The plainest view comes first.
func guessViews(frames []frame, o outline) []view {
	var guesses []affine
	for _, part := range o.pictures()[1:] {
		guesses = append(guesses, part.affine())
	}
	// Each view is also hashed mirrored, which gives the other four orientations.
	for _, turn := range []orientation{flipY, swapAxes, swapAxes | flipX} {
		guesses = append(guesses, o.inset.affine().after(turn.affine()))
	}
	crops := []rect{{0, 0, 0.9, 0.9}, {0.1, 0, 0.9, 0.9}, {0, 0.1, 0.9, 0.9}, {0.1, 0.1, 0.9, 0.9}}
	for _, keep := range []float64{0.95, 0.9, 0.85, 0.8} {
		crops = append(crops, wholeFrame().zoom(keep))
	}
	for _, crop := range crops {
		guesses = append(guesses, o.content.part(crop).affine(), o.content.part(crop.inverse()).affine())
	}

	views := []view{newView(frames, o.inset.affine())}
	lone, dense := splitLone(frames)
	frames = slices.Concat(spread(lone, maxViewFrames), spread(dense, maxViewFrames))
	for _, t := range guesses {
		views = append(views, newView(frames, t))
	}
	return views
}

// probeSet holds one hash for each place in the index, by its leading bits.
type probeSet map[Hash]Hash

// add takes up to n of the hashes that lead to new places, evenly.
func (set probeSet) add(hashes []Hash, n int) {
	place := func(h Hash) Hash { return h >> (64 - probePlaceBits) }
	seen := map[Hash]bool{}
	hashes = filter(hashes, func(h Hash) bool {
		_, taken := set[place(h)]
		isNew := !taken && !seen[place(h)]
		seen[place(h)] = true
		return isNew
	})
	for _, h := range spread(hashes, max(n, 0)) {
		set[place(h)] = h
	}
}

func hashesOf(signatures []signature) (hashes []Hash) {
	for _, s := range signatures {
		hashes = append(hashes, s.hash)
	}
	return hashes
}

// flipped returns each hash with one of its weak bits the other way.
func flipped(signatures []signature, weak int) (hashes []Hash) {
	for _, s := range signatures {
		hashes = append(hashes, s.hash^s.weakBits[weak])
	}
	return hashes
}

// Probes returns, in order, a bounded number of hashes near which the keys of
// another copy of this video are likely to sort.
func (s *Sample) Probes() []Hash {
	set := probeSet{}
	// A stored clip may lie at any one keyframe.
	lone, _ := splitLone(s.frames)
	set.add(hashesOf(newView(lone, s.inset.affine()).plain), maxLoneKeys)
	frameProbes := maxFrameProbes + len(set)/2

	views := s.views()
	set.add(hashesOf(views[0].plain), (maxFrameProbes-len(set))/3)
	set.add(hashesOf(views[0].mirrored), maxFrameProbes/8)
	set.add(flipped(views[0].plain, 0), maxFrameProbes/12)
	for i, v := range views[1:] {
		share := (frameProbes - len(set)) / (len(views) - 1 - i)
		set.add(hashesOf(v.plain), share*2/3)
		set.add(hashesOf(v.mirrored), share/3)
	}

	var heard []signature
	for _, l := range s.landmarks() {
		heard = append(heard, l.signature)
	}
	set.add(hashesOf(heard), maxSoundProbes*2/3)
	set.add(flipped(heard, 0), maxSoundProbes/6)
	set.add(flipped(heard, 1), maxSoundProbes/6)

	// Keypoints get what is left, the strongest first.
	var patches []signature
	var otherWays []Hash
	for _, k := range byRank(s.keypoints()) {
		patches, otherWays = append(patches, k.signature), append(otherWays, k.otherWay)
	}
	strongest := len(patches) / 2
	for _, hashes := range [][]Hash{
		hashesOf(patches[:strongest]), hashesOf(patches[strongest:]),
		flipped(patches[:strongest], 0), otherWays[:strongest], flipped(patches[:strongest], 1), flipped(patches[strongest:], 0),
	} {
		set.add(hashes, maxProbes-len(set))
	}
	return slices.Sorted(maps.Values(set))
}
