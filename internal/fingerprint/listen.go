package fingerprint

import (
	"math"
	"slices"
)

// soundMatch is how two tracks compare over some stretch, from the least said to the worst.
type soundMatch int

const (
	// unheard: at least one is silent, or the stretch is too short to tell.
	unheard soundMatch = iota
	// neutralSound neither confirms nor denies: one steady tone, which unrelated
	// videos may share, or the same sound out of step with the picture.
	neutralSound
	sameSound
	partlySameSound
	otherSound
)

// soundOffset returns the offset on which most landmarks agree.
func soundOffset(query, ref []landmark) (offset float64, ok bool) {
	type vote struct{ offset, weight float64 }
	var votes []vote
	for _, r := range ref {
		var best vote
		for _, q := range query {
			if weight := float64(sameLandmarkBits + 1 - r.hash.distance(q.hash)); weight > best.weight {
				best = vote{r.time - q.time, weight}
			}
		}
		if best.weight > 0 {
			votes = append(votes, best)
		}
	}
	most := float64(sameLandmarkBits) // more than any one inexact landmark gives
	for _, v := range votes {
		var sum, weighted float64
		for _, o := range votes {
			if math.Abs(o.offset-v.offset) < soundAgreesSeconds {
				sum, weighted = sum+o.weight, weighted+o.weight*o.offset
			}
		}
		if sum > most {
			most, offset, ok = sum, weighted/sum, true
		}
	}
	return offset, ok
}

// trackPair is a stretch of the reference's track with the query's laid against it.
type trackPair struct {
	query, ref track
	// from and to are positions in ref. Position i is (i-lag)/speed in query.
	from, to   int
	lag, speed float64
	// transposed is by how many bands the query is higher, as a faster tape is.
	transposed float64
	// gains bring each band of query to the volume of ref.
	gains spectrum
	// floor is the level under which nothing in ref is worth comparing.
	floor float32
}

// listen compares the tracks during a segment.
func listen(query, ref track, during segment) soundMatch {
	lag := (during.refTime(query.start) - ref.start) * spectrumRate
	p := trackPair{
		query: query, ref: ref, lag: lag, speed: during.speed, floor: ref.loudness() - comparedDecibels,
		from: int(math.Ceil(max((during.from-ref.start)*spectrumRate, lag, 0))) + 2,
		to:   int(min((during.to-ref.start)*spectrumRate-1, float64(query.len())*during.speed+lag, float64(ref.len()))),
	}
	if query.len() == 0 || ref.len() == 0 || p.to-p.from < leastSpectra {
		return unheard
	}
	p.gains = spectrum(slices.Repeat([]float32{ref.loudness() - query.loudness()}, bands))
	fit := p.synchronise()
	if p.speed != 1 {
		tape := p
		tape.lag, tape.transposed = lag, bands*math.Log(p.speed)/math.Log(topHz/lowestHz)
		if tape.synchronise() > fit {
			p = tape
		}
	}
	p.equalise()
	return p.judge()
}

// synchronise moves the query to where the tracks rise and fall together, and returns how well they do.
func (p *trackPair) synchronise() (best float64) {
	for _, search := range []struct{ reach, step float64 }{{soundSlackSpectra, 0.5}, {0.25, 0.125}} {
		around, bestLag := p.lag, p.lag
		best = math.Inf(-1)
		for shift := -search.reach; shift <= search.reach; shift += search.step {
			p.lag = around + shift
			changes, _ := p.changes()
			// Of lags that fit equally, as all do for a steady sound, the least wins.
			if fit := changes.correlation() - 1e-4*math.Abs(shift); fit > best {
				best, bestLag = fit, p.lag
			}
		}
		p.lag = bestLag
	}
	return best
}

func (p *trackPair) inQuery(i int) float64 { return (float64(i) - p.lag) / p.speed }

// at returns both spectra at a position, no quieter than the floor or than what
// an encoder may drop beside the loudest band.
func (p *trackPair) at(i int) (query, ref spectrum, floor float32) {
	query, ref = p.query.at(p.inQuery(i)), p.ref.at(float64(i))
	if p.transposed != 0 {
		query, ref = query.transpose(p.transposed/2), ref.transpose(-p.transposed/2)
	}
	for k := range bands {
		query[k] += p.gains[k]
	}
	floor = max(p.floor, max(query.peak(), ref.peak())-maskedDecibels)
	for k := range bands {
		query[k], ref[k] = max(query[k], floor), max(ref[k], floor)
	}
	return query, ref, floor
}

// transpose lowers a spectrum by a number of bands. It shares out each band's power.
func (s spectrum) transpose(by float64) (out spectrum) {
	whole, part := int(math.Floor(by)), by-math.Floor(by)
	power := func(k int) float64 { return math.Pow(10, float64(s[clamp(k, 0, bands-1)])/10) }
	for k := range out {
		out[k] = float32(10 * math.Log10((1-part)*power(k+whole)+part*power(k+whole+1)))
	}
	return out
}

// stride keeps a pass over the stretch to a few hundred spectra.
func (p *trackPair) stride() int { return 1 + (p.to-p.from)/400 }

// equalise corrects each band's gain by its usual gap.
func (p *trackPair) equalise() {
	var gaps [bands][]float32
	for i := p.from; i < p.to; i += p.stride() {
		query, ref, floor := p.at(i)
		for k := range bands {
			if min(query[k], ref[k]) > floor {
				gaps[k] = append(gaps[k], ref[k]-query[k])
			}
		}
	}
	for k, gaps := range gaps {
		if len(gaps) > 2 {
			p.gains[k] += quantile(gaps, 0.5)
		}
	}
}

// changes pairs how the audible bands of both tracks rise and fall. Lively is
// the share of the stretch in which the reference does so markedly.
func (p *trackPair) changes() (changes regression, lively float64) {
	const later = 2
	var looked float64
	for i := p.from; i+later < p.to; i += p.stride() {
		q0, r0, floor0 := p.at(i)
		q1, r1, floor1 := p.at(i + later)
		floor := max(floor0, floor1)
		var moved float32
		for k := range bands {
			if max(q0[k], q1[k], r0[k], r1[k]) > floor {
				change := max(r1[k], floor) - max(r0[k], floor)
				changes.add(max(q1[k], floor)-max(q0[k], floor), change)
				moved += abs(change)
			}
		}
		looked++
		if moved > livelyDecibels {
			lively++
		}
	}
	return changes, lively / max(looked, 1)
}

// gaps returns by how many decibels the tracks differ, wherever either is audible.
func (p *trackPair) gaps() (gaps []float32) {
	for i := p.from; i < p.to; i++ {
		query, ref, floor := p.at(i)
		if max(query.peak(), ref.peak()) < p.floor+audibleDecibels {
			continue
		}
		var sum, heard float32
		for k := range bands {
			if max(query[k], ref[k]) > floor {
				sum, heard = sum+abs(query[k]-ref[k]), heard+1
			}
		}
		gap := sum / max(heard, leastBands)
		// Two tones may share a band.
		pitch, near := p.ref.pitch(i), int(p.inQuery(i))
		differs := func(other int) bool { return pitch > 0 && other > 0 && max(pitch-other, other-pitch) > 1 }
		if p.speed == 1 && differs(p.query.pitch(near)) && differs(p.query.pitch(near+1)) {
			gap = otherToneDecibels
		}
		gaps = append(gaps, gap)
	}
	return gaps
}

func (p *trackPair) judge() soundMatch {
	gaps := p.gaps()
	if len(gaps) == 0 {
		return unheard
	}
	var clash, leastRun float32 = clashDecibels, otherWordSpectra
	if p.speed != 1 {
		clash, leastRun = retimedClashDecibels, retimedWordSpectra
	}
	// The closer the tracks are in general, the less it takes to stand out.
	bar := clamp(clashRatio*quantile(slices.Clone(gaps), 0.25), clash/2, clash)
	var clashes float64
	var run, longest float32
	for _, gap := range gaps {
		if gap > clash {
			clashes += 1 / float64(len(gaps))
		}
		if gap > bar {
			run++
		} else {
			run = max(0, run-0.5)
		}
		longest = max(longest, run)
	}
	changes, lively := p.changes()
	queryVariance, refVariance, _ := changes.moments()
	varies := min(queryVariance, refVariance) > steadyDecibels*steadyDecibels
	seconds := float64(p.to-p.from) / spectrumRate
	switch {
	case clashes > otherSoundShare, varies && changes.correlation() < otherSoundCorrelation:
		return otherSound
	case longest >= clamp(float32(glitchSpectraPerSecond*seconds), leastRun, maxGlitchSpectra), clashes > partlyOtherShare:
		return partlySameSound
	case lively*seconds >= min(livelySeconds, seconds/2) && lively >= livelyShare && changes.correlation() >= sameSoundCorrelation:
		return sameSound
	}
	return neutralSound
}
