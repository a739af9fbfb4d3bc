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
	// gain brings fresh to the volume of stored.
	gain float32
	// floor is the level under which nothing in stored is worth comparing.
	floor float32
}

// listen compares the tracks during a span of the stored video.
func listen(fresh, stored track, offset float64, during span) hearing {
	// Encoders and editors shift sound against picture by up to a few frames.
	const slack = 3
	lag := offset * spectrumRate
	d := duet{
		fresh: fresh, stored: stored, floor: stored.loudness() - 35,
		from: int(math.Ceil(max(during.from*spectrumRate, lag, 0))) + 2,
		to:   int(min(during.to*spectrumRate-1, float64(fresh.len())+lag, float64(stored.len()))),
	}
	if len(fresh) == 0 || len(stored) == 0 || d.to-d.from < 3 {
		return unheard
	}
	d.gain = stored.loudness() - fresh.loudness()
	best, bestLag := math.Inf(-1), lag
	for shift := -slack * 4; shift <= slack*4; shift++ {
		d.lag = lag + float64(shift)/4
		changes, _ := d.changes()
		// Of lags that fit equally, as all do for a steady sound, the least wins.
		if fit := changes.correlation() - 0.002*math.Abs(float64(shift)); fit > best {
			best, bestLag = fit, d.lag
		}
	}
	d.lag = bestLag
	d.matchVolume()
	return d.judge()
}

// at returns both spectra at a position, no quieter than the floor or than what
// an encoder may drop beside the loudest band.
func (d *duet) at(i int) (fresh, stored spectrum, floor float32) {
	fresh, stored = d.fresh.at(float64(i)-d.lag), d.stored.at(float64(i))
	floor = max(d.floor, max(fresh.peak()+d.gain, stored.peak())-25)
	for k := range bands {
		fresh[k], stored[k] = max(fresh[k]+d.gain, floor), max(stored[k], floor)
	}
	return fresh, stored, floor
}

// stride keeps a pass over the stretch to a few hundred spectra.
func (d *duet) stride() int { return 1 + (d.to-d.from)/400 }

func (d *duet) matchVolume() {
	var gaps []float32
	for i := d.from; i < d.to; i += d.stride() {
		if fresh, stored, _ := d.at(i); min(fresh.peak(), stored.peak()) > d.floor {
			gaps = append(gaps, stored.peak()-fresh.peak())
		}
	}
	if len(gaps) > 0 {
		d.gain += quantile(gaps, 0.5)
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
		if moved > bands {
			lively++
		}
	}
	return changes, lively / max(looked, 1)
}

// clash reports whether anything is audible at a position, and whether it differs.
func (d *duet) clash(i int) (audible, differs bool) {
	fresh, stored, floor := d.at(i)
	position := clamp(float64(i)-d.lag, 0, float64(d.fresh.len()-1))
	before, after := d.fresh.at(position-0.6), d.fresh.at(position+0.6)
	var sum, heard float32
	for k := range bands {
		if max(fresh[k], stored[k]) > floor {
			around := []float32{fresh[k], max(before[k]+d.gain, floor), max(after[k]+d.gain, floor)}
			sum += max(0, stored[k]-slices.Max(around), slices.Min(around)-stored[k])
			heard++
		}
	}
	if max(fresh.peak(), stored.peak()) < d.floor+6 {
		return false, false
	}
	pitch := d.stored.pitch(i)
	otherTone := func(at float64) bool {
		other := d.fresh.pitch(int(at))
		return pitch > 0 && other > 0 && max(pitch-other, other-pitch) > 1
	}
	return true, sum > 3*max(heard, 3) || otherTone(position) && otherTone(math.Ceil(position))
}

func (d *duet) judge() hearing {
	var audible, clashes, run, longest float64
	for i := d.from; i < d.to; i++ {
		heard, differs := d.clash(i)
		if heard {
			audible++
		}
		if differs {
			clashes++
			run++
		} else {
			run = max(0, run-0.5)
		}
		longest = max(longest, run)
	}
	changes, lively := d.changes()
	freshVariance, storedVariance, _ := changes.moments()
	varies := min(freshVariance, storedVariance) > 1
	seconds := float64(d.to-d.from) / spectrumRate
	switch {
	case audible == 0:
		return unheard
	case clashes > 0.3*audible, varies && changes.correlation() < 0.5:
		return otherSound
	// One changed word tells short videos apart; long ones may have a glitch.
	case longest >= max(3, 0.05*seconds), clashes > 0.1*audible:
		return partlySameSound
	case lively*seconds >= min(1, seconds/2) && lively >= 0.1 && changes.correlation() >= 0.7:
		return sameSound
	}
	return neutralSound
}
