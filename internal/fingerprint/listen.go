package fingerprint

import (
	"math"
	"slices"
)

// hearing is how two tracks compare over some stretch.
type hearing int

const (
	// unheard: at least one is silent, or the stretch is too short to tell.
	unheard hearing = iota
	// neutralSound neither confirms nor denies: one steady tone, which unrelated
	// videos may share, or the same sound out of step with the picture.
	neutralSound
	sameSound
	partlySameSound
	otherSound
)

// soundOffset returns the offset on which most landmarks agree.
func soundOffset(fresh, stored []landmark) (offset float64, ok bool) {
	const near = 10
	type vote struct{ offset, weight float64 }
	var votes []vote
	for _, s := range stored {
		var best vote
		for _, f := range fresh {
			if weight := float64(near + 1 - s.hash.distance(f.hash)); weight > best.weight {
				best = vote{s.time - f.time, weight}
			}
		}
		if best.weight > 0 {
			votes = append(votes, best)
		}
	}
	most := float64(near) // more than any one inexact landmark gives
	for _, v := range votes {
		var sum, weighted float64
		for _, o := range votes {
			if math.Abs(o.offset-v.offset) < 0.15 {
				sum, weighted = sum+o.weight, weighted+o.weight*o.offset
			}
		}
		if sum > most {
			most, offset, ok = sum, weighted/sum, true
		}
	}
	return offset, ok
}

// duet is a stretch of a stored track with a new track laid against it.
type duet struct {
	fresh, stored track
	// from and to are positions in stored; position-lag is the same one in fresh.
	from, to int
	lag      float64
	// gains bring each band of fresh to the volume of stored.
	gains spectrum
	// floor is the level under which nothing in stored is worth comparing.
	floor float32
}

// listen compares the tracks during a span of the stored video.
func listen(fresh, stored track, offset float64, during span) hearing {
	// Encoders and editors shift sound against picture by up to a few frames.
	const slack = 3
	lag := (offset + fresh.start - stored.start) * spectrumRate
	during = span{during.from - stored.start, during.to - stored.start}
	d := duet{
		fresh: fresh, stored: stored, lag: lag, floor: stored.loudness() - 35,
		from: int(math.Ceil(max(during.from*spectrumRate, lag, 0))) + 2,
		to:   int(min(during.to*spectrumRate-1, float64(fresh.len())+lag, float64(stored.len()))),
	}
	if fresh.len() == 0 || stored.len() == 0 || d.to-d.from < 3 {
		return unheard
	}
	d.gains = spectrum(slices.Repeat([]float32{stored.loudness() - fresh.loudness()}, bands))
	for _, search := range []struct{ reach, step float64 }{{slack, 0.5}, {0.25, 0.125}} {
		best, around := math.Inf(-1), d.lag
		bestLag := around
		for shift := -search.reach; shift <= search.reach; shift += search.step {
			d.lag = around + shift
			changes, _ := d.changes()
			// Of lags that fit equally, as all do for a steady sound, the least wins.
			if fit := changes.correlation() - 1e-4*math.Abs(shift); fit > best {
				best, bestLag = fit, d.lag
			}
		}
		d.lag = bestLag
	}
	d.equalise()
	return d.judge()
}

// at returns both spectra at a position, no quieter than the floor or than what
// an encoder may drop beside the loudest band.
func (d *duet) at(i int) (fresh, stored spectrum, floor float32) {
	fresh, stored = d.fresh.at(float64(i)-d.lag), d.stored.at(float64(i))
	for k := range bands {
		fresh[k] += d.gains[k]
	}
	floor = max(d.floor, max(fresh.peak(), stored.peak())-25)
	for k := range bands {
		fresh[k], stored[k] = max(fresh[k], floor), max(stored[k], floor)
	}
	return fresh, stored, floor
}

// stride keeps a pass over the stretch to a few hundred spectra.
func (d *duet) stride() int { return 1 + (d.to-d.from)/400 }

// equalise corrects each band's gain by its usual gap.
func (d *duet) equalise() {
	var gaps [bands][]float32
	for i := d.from; i < d.to; i += d.stride() {
		fresh, stored, floor := d.at(i)
		for k := range bands {
			if min(fresh[k], stored[k]) > floor {
				gaps[k] = append(gaps[k], stored[k]-fresh[k])
			}
		}
	}
	for k, gaps := range gaps {
		if len(gaps) > 2 {
			d.gains[k] += quantile(gaps, 0.5)
		}
	}
}

// changes pairs how the audible bands of both tracks rise and fall. Lively is
// the share of the stretch in which the stored one does so markedly.
func (d *duet) changes() (changes pairs, lively float64) {
	const later = 2
	var looked float64
	for i := d.from; i+later < d.to; i += d.stride() {
		f0, s0, floor0 := d.at(i)
		f1, s1, floor1 := d.at(i + later)
		floor := max(floor0, floor1)
		var moved float32
		for k := range bands {
			if max(f0[k], f1[k], s0[k], s1[k]) > floor {
				change := max(s1[k], floor) - max(s0[k], floor)
				changes.add(max(f1[k], floor)-max(f0[k], floor), change)
				moved += abs(change)
			}
		}
		looked++
		if moved > bands/2 {
			lively++
		}
	}
	return changes, lively / max(looked, 1)
}

// gaps returns by how many decibels the tracks differ, wherever either is audible.
func (d *duet) gaps() (gaps []float32) {
	const otherTone = 20
	for i := d.from; i < d.to; i++ {
		fresh, stored, floor := d.at(i)
		if max(fresh.peak(), stored.peak()) < d.floor+6 {
			continue
		}
		var sum, heard float32
		for k := range bands {
			if max(fresh[k], stored[k]) > floor {
				sum, heard = sum+abs(fresh[k]-stored[k]), heard+1
			}
		}
		gap := sum / max(heard, 4)
		// Two tones may share a band.
		pitch, near := d.stored.pitch(i), int(float64(i)-d.lag)
		differs := func(other int) bool { return pitch > 0 && other > 0 && max(pitch-other, other-pitch) > 1 }
		if differs(d.fresh.pitch(near)) && differs(d.fresh.pitch(near+1)) {
			gap = otherTone
		}
		gaps = append(gaps, gap)
	}
	return gaps
}

func (d *duet) judge() hearing {
	const stark = 4
	gaps := d.gaps()
	if len(gaps) == 0 {
		return unheard
	}
	// The closer the tracks are in general, the less it takes to stand out.
	bar := clamp(4*quantile(slices.Clone(gaps), 0.25), 2, stark)
	var clashes, run, longest float64
	for _, gap := range gaps {
		if gap > stark {
			clashes++
		}
		if gap > bar {
			run++
		} else {
			run = max(0, run-0.5)
		}
		longest = max(longest, run)
	}
	audible := float64(len(gaps))
	changes, lively := d.changes()
	freshVariance, storedVariance, _ := changes.moments()
	varies := min(freshVariance, storedVariance) > 1
	seconds := float64(d.to-d.from) / spectrumRate
	switch {
	case clashes > 0.3*audible, varies && changes.correlation() < 0.35:
		return otherSound
	// One changed word tells short videos apart; long ones may have a glitch.
	case longest >= max(2, 0.05*seconds), clashes > 0.1*audible:
		return partlySameSound
	case lively*seconds >= min(1, seconds/2) && lively >= 0.1 && changes.correlation() >= 0.6:
		return sameSound
	}
	return neutralSound
}
