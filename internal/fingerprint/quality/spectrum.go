package quality

import (
	"math"
	"slices"
)

const (
	sampleRate = 44100
	// A spectrum is measured every bandHz, in blocks of blockSamples.
	bandHz       = 500
	bands        = 32
	blockSamples = 256
	maxBlocks    = 400
)

func splitChannels(pcm []byte, count int) [][]float64 {
	channels := make([][]float64, count)
	for c := range channels {
		channels[c] = make([]float64, len(pcm)/2/count)
		for i := range channels[c] {
			channels[c][i] = sampleAt(pcm, i*count+c)
		}
	}
	return channels
}

// distinctChannels leaves out channels that are silent or repeat another, as
// those of mono sound saved as stereo do.
func distinctChannels(channels [][]float64) int {
	var distinct [][]float64
	for _, c := range channels {
		energy := dot(c, c)
		repeats := func(other []float64) bool {
			shared := dot(c, other)
			return shared*shared > (1-ownChannelShare)*energy*dot(other, other)
		}
		audible := slices.ContainsFunc(c, func(v float64) bool { return math.Abs(v) > silentPeak })
		if audible && !slices.ContainsFunc(distinct, repeats) {
			distinct = append(distinct, c)
		}
	}
	return len(distinct)
}

// spectrum is the mean level in decibels at each multiple of bandHz, against
// the loudest.
type spectrum [bands]float64

func measureSpectrum(channels [][]float64) (s spectrum) {
	for band := range s {
		var cos, sin [blockSamples]float64
		for i := range blockSamples {
			// A squared Hann window keeps loud low notes out of the high bands.
			weight := math.Pow(math.Sin(math.Pi*(float64(i)+0.5)/blockSamples), 4)
			y, x := math.Sincos(2 * math.Pi * float64((band+1)*bandHz*i) / sampleRate)
			cos[i], sin[i] = weight*x, weight*y
		}
		power := 1e-12
		for _, c := range channels {
			for at := 0; at+blockSamples <= len(c); at += max(blockSamples, len(c)/maxBlocks) {
				x, y := dot(cos[:], c[at:]), dot(sin[:], c[at:])
				power += x*x + y*y
			}
		}
		s[band] = 10 * math.Log10(power)
	}
	loudest := slices.Max(s[:])
	for band := range s {
		s[band] -= loudest
	}
	return s
}

// reachesHigher reports whether s has a wide range of notes that other has lost.
func (s spectrum) reachesHigher(other spectrum) bool {
	lostHz := 0
	for band, level := range s {
		if level > audibleDecibels && level-other[band] > lostDecibels {
			lostHz += bandHz
		}
	}
	return lostHz >= lostBandwidthHz
}

// scaled returns the spectrum with every frequency multiplied by a factor of up to 1.
func (s spectrum) scaled(factor float64) (out spectrum) {
	for band := range out {
		out[band] = math.Inf(-1)
		if from := int(math.Round(float64(band+1)/factor)) - 1; from < bands {
			out[band] = s[from]
		}
	}
	return out
}
