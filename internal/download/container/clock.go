package container

const (
	clockRate = 90000
	clockBits = 33
)

// Clock holds the timestamps of one of a segment's tracks.
type Clock struct {
	// Frames counts the timestamps. The rest means nothing when it is zero.
	Frames int
	// Step is the time from frame to frame, in seconds.
	Step float64

	first, last int64
	// A transport stream also counts each track's packets, modulo 16.
	counted                   bool
	firstCounter, lastCounter byte
}

// Clock returns the segment's timestamps. An MP4 fragment has them only with
// the help of header, its initialisation segment.
func (s Segment) Clock(header Segment) Clock {
	track, ok := header.tracks[s.fragments.track]
	if !ok || track.timescale == 0 || s.fragments.samples == 0 {
		return s.clock
	}
	f, scale := s.fragments, float64(track.timescale)
	start := float64(f.start) / scale
	length := (float64(f.ticks) + float64(f.untimed)*float64(track.sampleTicks)) / scale
	if length == 0 {
		return Clock{}
	}
	return Clock{
		Frames: f.samples, Step: length / float64(f.samples),
		first: int64(start * clockRate), last: int64((start + length) * clockRate),
	}
}

// Until is the time in seconds from c's start to next's.
func (c Clock) Until(next Clock) float64 { return elapsed(c.first, next.first) }

// Gap is the time in seconds from c's end to next's start, give or take a Step.
func (c Clock) Gap(next Clock) float64 { return elapsed(c.last, next.first) }

// Continues reports whether packet counters show that nothing is lost between
// c and next.
func (c Clock) Continues(next Clock) bool {
	return c.counted && (c.lastCounter+1)&0x0f == next.firstCounter
}

// elapsed subtracts on a clock that wraps every 26 hours.
func elapsed(from, to int64) float64 {
	const unused = 64 - clockBits
	return float64((to-from)<<unused>>unused) / clockRate
}
