package container

import (
	"bytes"
	"io"
)

// maxTextSamples bounds the samples that are read from one segment of subtitles.
const maxTextSamples = 200_000

// TextSample is a cue of WebVTT in an MP4, or a whole TTML document.
type TextSample struct {
	// Start and End are in seconds, on the track's clock.
	Start, End     float64
	Text, Settings string
	// IsDocument means that Text has its own times.
	IsDocument bool
}

// IsMP4 reports whether data starts as an MP4 file or fragment does.
func IsMP4(data []byte) bool { return startsWithBox(data) && data[0] == 0 }

// TextSamples reads the fragments of a subtitle track, which follow its header in data.
func TextSamples(data []byte) (samples []TextSample) {
	r := io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
	var tracks map[uint32]trackTiming
	var slots []sampleSlot
	for b := range boxes(r, 0, r.Size()) {
		switch b.kind {
		case "moov":
			tracks = readTracks(r, b)
		case "moof":
			slots = sampleSlots(r, b, tracks)
		case "mdat":
			at, end := b.body, min(b.end, r.Size())
			for _, slot := range slots {
				next := min(at+slot.size, end)
				if at < next && len(samples) < maxTextSamples {
					samples = append(samples, slot.read(r, box{body: at, end: next})...)
				}
				at = next
			}
			slots = nil
		}
	}
	return samples
}

// sampleSlot is a sample's time and length.
type sampleSlot struct {
	start, end float64
	size       int64
}

// Flags that announce a sample's size.
const (
	tfhdSize = 0x10
	trunSize = 0x200
)

func sampleSlots(r *io.SectionReader, moof box, tracks map[uint32]trackTiming) (slots []sampleSlot) {
	for _, traf := range descend(r, moof, "traf") {
		tfhd := fieldsOf(r, traf, "tfhd")
		track := tracks[tfhd.word(1)]
		if track.timescale == 0 {
			continue
		}
		defaults := 2 + 2*tfhd.present(tfhdBaseOffset) + tfhd.present(tfhdDescription)
		ticks, size := track.sampleTicks, uint32(r.Size())
		if tfhd.present(tfhdDuration) > 0 {
			ticks = tfhd.word(defaults)
		}
		if tfhd.present(tfhdSize) > 0 {
			size = tfhd.word(defaults + tfhd.present(tfhdDuration))
		}
		now, scale := fieldsOf(r, traf, "tfdt").decodeTime(), float64(track.timescale)
		for _, b := range descend(r, traf, "trun") {
			trun := fieldsOf(r, b)
			for i := range min(int(trun.word(1)), len(trun), maxTextSamples-len(slots)) {
				entry := 2 + trun.present(trunHeader) + i*trun.present(trunSample)
				if trun.present(trunDuration) > 0 {
					ticks = trun.word(entry)
				}
				if trun.present(trunSize) > 0 {
					size = trun.word(entry + trun.present(trunDuration))
				}
				slots = append(slots, sampleSlot{start: float64(now) / scale, end: float64(now+uint64(ticks)) / scale, size: int64(size)})
				now += uint64(ticks)
			}
		}
	}
	return slots
}

// read returns a sample's cues, as ISO/IEC 14496-30 packs them.
func (s sampleSlot) read(r *io.SectionReader, sample box) (samples []TextSample) {
	if head := peek(r, sample.body, 1); len(head) == 1 && head[0] != 0 { // a box this small starts with a zero
		return []TextSample{{Text: string(peek(r, sample.body, int(sample.end-sample.body))), IsDocument: true}}
	}
	for _, cue := range descend(r, sample, "vttc") {
		text := func(kind string) string {
			for _, b := range descend(r, cue, kind) {
				return string(peek(r, b.body, int(min(b.end, cue.end, sample.end)-b.body)))
			}
			return ""
		}
		samples = append(samples, TextSample{Start: s.start, End: s.end, Text: text("payl"), Settings: text("sttg")})
	}
	return samples
}
