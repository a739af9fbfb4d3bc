package container

import (
	"encoding/binary"
	"io"
	"math/bits"
)

// fields is the body of a box that starts with a version and flags. What lies
// past its end reads as zero.
type fields []byte

// fieldsOf reads the first box at path below parent.
func fieldsOf(r *io.SectionReader, parent box, path ...string) fields {
	const maxBody = 1 << 20
	for _, b := range descend(r, parent, path...) {
		return peek(r, b.body, int(min(b.end-b.body, maxBody)))
	}
	return nil
}

// word returns the ith 32 bits.
func (f fields) word(i int) uint32 {
	if 4*i+4 > len(f) {
		return 0
	}
	return binary.BigEndian.Uint32(f[4*i:])
}

// wide reports whether times take two words.
func (f fields) wide() bool { return f.word(0)>>24 == 1 }

// present counts the flags in mask that are set, each for one optional word.
func (f fields) present(mask uint32) int { return bits.OnesCount32(f.word(0) & mask) }

// afterDates returns the word that follows a header's two dates.
func (f fields) afterDates() uint32 {
	if f.wide() {
		return f.word(5)
	}
	return f.word(3)
}

// decodeTime returns the time in a tfdt box.
func (f fields) decodeTime() uint64 {
	if f.wide() {
		return uint64(f.word(1))<<32 | uint64(f.word(2))
	}
	return uint64(f.word(1))
}

// trackTiming is what a header says about the times in a track's fragments.
type trackTiming struct{ timescale, sampleTicks uint32 }

func readTracks(r *io.SectionReader, moov box) map[uint32]trackTiming {
	tracks := map[uint32]trackTiming{}
	for _, trak := range descend(r, moov, "trak") {
		tracks[fieldsOf(r, trak, "tkhd").afterDates()] = trackTiming{timescale: fieldsOf(r, trak, "mdia", "mdhd").afterDates()}
	}
	for _, b := range descend(r, moov, "mvex", "trex") {
		trex := fieldsOf(r, b)
		tracks[trex.word(1)] = trackTiming{timescale: tracks[trex.word(1)].timescale, sampleTicks: trex.word(3)}
	}
	return tracks
}

// fragments sums up the samples of the first track in a segment's fragments.
type fragments struct {
	track        uint32
	start, ticks uint64
	samples      int
	untimed      int // samples that last as long as the header says
}

// Flags that announce optional fields.
const (
	tfhdBaseOffset  = 0x01 // two words
	tfhdDescription = 0x02
	tfhdDuration    = 0x08

	trunHeader   = 0x005
	trunDuration = 0x100
	trunSample   = 0xf00
)

func (f *fragments) add(r *io.SectionReader, moof box) {
	for _, traf := range descend(r, moof, "traf") {
		tfhd := fieldsOf(r, traf, "tfhd")
		if tfdt := fieldsOf(r, traf, "tfdt"); f.track == 0 && tfdt != nil {
			f.track, f.start = tfhd.word(1), tfdt.decodeTime()
		}
		if tfhd.word(1) != f.track {
			continue
		}
		for _, b := range descend(r, traf, "trun") {
			f.addRun(tfhd, fieldsOf(r, b))
		}
	}
}

func (f *fragments) addRun(tfhd, trun fields) {
	count := int(trun.word(1))
	f.samples += count
	switch {
	case trun.present(trunDuration) > 0:
		first, stride := 2+trun.present(trunHeader), trun.present(trunSample)
		for i := range min(count, len(trun)) {
			f.ticks += uint64(trun.word(first + i*stride))
		}
	case tfhd.present(tfhdDuration) > 0:
		f.ticks += uint64(count) * uint64(tfhd.word(2+2*tfhd.present(tfhdBaseOffset)+tfhd.present(tfhdDescription)))
	default:
		f.untimed += count
	}
}
