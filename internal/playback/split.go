package playback

import (
	"fmt"
	"math"
	"slices"

	"github.com/reelin-dev/reelin/internal/media"
)

const (
	packetBytes = 188
	clockRate   = 90000
	// clockSeconds is how long the clock runs before it wraps.
	clockSeconds = float64(1<<33) / clockRate

	// tolerance is how far, in seconds, a keyframe may be from the time that a plan gives it.
	tolerance = 0.004

	tablePID, programPID = 0x0000, 0x1000

	flagDiscontinuity, flagRandomAccess = 0x80, 0x40
)

// packet is one packet of MPEG-TS, as ffmpeg writes it.
type packet []byte

func (p packet) pid() int { return int(p[1]&0x1f)<<8 | int(p[2]) }

func (p packet) hasFlags() bool { return p[3]&0x20 != 0 && p[4] > 0 }

func (p packet) startsKeyframe() bool { return p.hasFlags() && p[5]&flagRandomAccess != 0 }

// time returns when the frame that starts in p is shown, if one does.
func (p packet) time() (seconds float64, ok bool) {
	const headerBytes = 14 // of a PES packet, to the end of its PTS
	at := 4
	if p[3]&0x20 != 0 {
		at += 1 + int(p[4])
	}
	if p[1]&0x40 == 0 || at+headerBytes > len(p) || p[at+7]&0x80 == 0 {
		return 0, false
	}
	b := p[at+9:]
	ticks := int64(b[0]&0x0e)<<29 | int64(b[1])<<22 | int64(b[2]&0xfe)<<14 | int64(b[3])<<7 | int64(b[4])>>1
	return float64(ticks)/clockRate - media.StreamLead, true
}

// splitter cuts a stream into a plan's segments. A frame goes to a segment by its
// own time, not by its place in the stream, so that segments of different jobs fit together.
type splitter struct {
	starts []float64
	// next is the first segment that is not finished. Earlier packets are dropped.
	next int
	// video and audio are the segments that each is in.
	video, audio int
	hasAudio     bool
	create       func() (*draft, error)
	// finish takes each segment in turn, and may block.
	finish func(*draft) error

	open    map[int]*openSegment
	tables  map[int]packet
	pending []byte
}

type openSegment struct {
	*draft
	// begun holds the PIDs that have a packet in it.
	begun []int
}

func newSplitter(p *Plan, first int, create func() (*draft, error), finish func(*draft) error) *splitter {
	return &splitter{
		starts: p.starts, next: first, video: -1, audio: -1, hasAudio: p.stream.Audio != nil, create: create, finish: finish,
		open: map[int]*openSegment{}, tables: map[int]packet{},
	}
}

func (s *splitter) Write(data []byte) (int, error) {
	s.pending = append(s.pending, data...)
	whole := len(s.pending) / packetBytes * packetBytes
	for p := range slices.Chunk(s.pending[:whole], packetBytes) {
		if err := s.take(p); err != nil {
			return 0, err
		}
	}
	s.pending = s.pending[:copy(s.pending, s.pending[whole:])]
	return len(data), nil
}

func (s *splitter) take(p packet) error {
	seconds, startsFrame := p.time()
	switch p.pid() {
	case tablePID, programPID:
		s.tables[p.pid()] = append(s.tables[p.pid()][:0], p...)
	case media.StreamAudioPID:
		if startsFrame {
			s.audio = max(s.audio, s.segmentAt(seconds))
		}
		return s.add(s.audio, p)
	case media.StreamVideoPID:
		if startsFrame && p.startsKeyframe() {
			if err := s.reachKeyframe(seconds); err != nil {
				return err
			}
		}
		if err := s.add(s.video, p); err != nil {
			return err
		}
		return s.finishPassed()
	}
	return nil
}

func (s *splitter) segmentAt(seconds float64) int {
	near := s.starts[min(s.next, len(s.starts)-1)]
	seconds = near + math.Remainder(seconds-near, clockSeconds)
	after, _ := slices.BinarySearch(s.starts, seconds+tolerance)
	return max(0, after-1)
}

func (s *splitter) reachKeyframe(seconds float64) error {
	index := max(s.video, s.segmentAt(seconds))
	if due := max(s.video+1, s.next); index > due {
		return fmt.Errorf("it has no keyframe at %.2f s, where one was expected", s.starts[due])
	}
	s.video = index
	return nil
}

func (s *splitter) add(index int, p packet) error {
	if index < s.next {
		return nil
	}
	segment := s.open[index]
	if segment == nil {
		draft, err := s.create()
		if err != nil {
			return err
		}
		segment = &openSegment{draft: draft}
		s.open[index] = segment
		if err := segment.write(slices.Concat(s.tables[tablePID], s.tables[programPID])); err != nil {
			return err
		}
	}
	if !slices.Contains(segment.begun, p.pid()) {
		// The segment before may be another job's, whose packets were counted otherwise.
		if p.hasFlags() {
			p[5] |= flagDiscontinuity
		}
		segment.begun = append(segment.begun, p.pid())
	}
	return segment.write(p)
}

// finishPassed finishes the segments that picture and sound have left. Sound that
// is a whole segment behind has ended, or has a gap.
func (s *splitter) finishPassed() error {
	for s.video > s.next && (!s.hasAudio || s.audio > s.next || s.video > s.next+1) {
		if err := s.finishNext(); err != nil {
			return err
		}
	}
	return nil
}

func (s *splitter) finishNext() error {
	segment := s.open[s.next]
	delete(s.open, s.next)
	s.next++
	return s.finish(segment.draft)
}

// flush finishes the last segments of a stream that has come to its end.
func (s *splitter) flush() error {
	for s.next <= s.video {
		if err := s.finishNext(); err != nil {
			return err
		}
	}
	if s.next < len(s.starts) {
		return fmt.Errorf("it has no picture from %.1f s on", s.starts[s.next])
	}
	return nil
}

// discard drops the segments that are not finished.
func (s *splitter) discard() {
	for _, segment := range s.open {
		segment.discard()
	}
}
