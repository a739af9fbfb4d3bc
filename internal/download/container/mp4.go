package container

import (
	"encoding/binary"
	"io"
	"iter"
	"math"
	"slices"
)

// box is an ISO base media box. end may lie past the end of the file.
type box struct {
	kind      string
	body, end int64
	open      bool // declared to run to the end of the file
}

func topLevel(kind string) bool {
	switch kind {
	case "ftyp", "styp", "moov", "moof", "mdat", "sidx", "ssix", "mfra", "emsg", "prft",
		"free", "skip", "wide", "junk", "pnot", "pdin", "meta", "udta", "uuid":
		return true
	}
	return false
}

func startsWithBox(head []byte) bool { return len(head) >= 8 && topLevel(string(head[4:8])) }

// boxes yields the boxes between off and end, until a header makes no sense.
func boxes(r *io.SectionReader, off, end int64) iter.Seq[box] {
	return func(yield func(box) bool) {
		for off+8 <= min(end, r.Size()) {
			head := peek(r, off, 16)
			if len(head) < 8 {
				return
			}
			b := box{kind: string(head[4:8]), body: off + 8}
			size := int64(binary.BigEndian.Uint32(head))
			switch {
			case size == 0:
				size, b.open = end-off, true
			case size == 1 && len(head) == 16:
				size, b.body = int64(min(binary.BigEndian.Uint64(head[8:]), math.MaxInt64/2)), off+16
			}
			if b.end = off + size; b.end < b.body || !yield(b) {
				return
			}
			off = b.end
		}
	}
}

// descend returns the boxes at path below parent.
func descend(r *io.SectionReader, parent box, path ...string) []box {
	if len(path) == 0 {
		return []box{parent}
	}
	const maxFound = 1024
	var found []box
	for b := range boxes(r, parent.body, parent.end) {
		if b.kind == path[0] && len(found) < maxFound {
			found = append(found, descend(r, b, path[1:]...)...)
		}
	}
	return found
}

// mp4 is what a walk over the top-level boxes found.
type mp4 struct {
	moov, mdat, moof bool
	encrypted        bool
	cut              bool  // media or its index is missing
	ragged           bool  // padding or metadata is
	indexedPast      bool  // a segment index lists a fragment past the end
	unsure           bool  // the walk cannot vouch for the end
	end              int64 // of the last box that was understood
	tracks           map[uint32]trackTiming
	fragments        fragments
}

func walkMP4(r *io.SectionReader, off int64) mp4 {
	m := mp4{end: off}
	awaitingData := false
	for b := range boxes(r, off, r.Size()) {
		overruns := b.end > r.Size()
		if !topLevel(b.kind) && (overruns || b.open) {
			break // bytes appended to the file
		}
		m.end, m.unsure = min(b.end, r.Size()), m.unsure || b.open
		switch b.kind {
		case "moov":
			m.moov, m.cut, m.encrypted = true, m.cut || overruns, m.encrypted || hasEncryptedTrack(r, b)
			m.tracks = readTracks(r, b)
		case "moof":
			m.fragments.add(r, b)
			m.moof, awaitingData = true, true
		case "mdat":
			m.mdat, awaitingData, m.cut = true, false, m.cut || overruns
		case "sidx":
			m.cut, m.indexedPast = m.cut || overruns, m.indexedPast || lastIndexed(r, b) >= r.Size()
		default:
			m.ragged = overruns
		}
	}
	m.cut = m.cut || awaitingData
	m.unsure = m.unsure || m.end < r.Size()
	return m
}

func (m mp4) fileVerdict() Verdict {
	switch {
	case m.cut, m.indexedPast, !m.unsure && (!m.moov || !m.mdat):
		return Cut
	case m.ragged:
		return Ragged
	case m.unsure, m.moof: // a fragmented file may stop after any fragment
		return Unknown
	}
	return Whole
}

func hasEncryptedTrack(r *io.SectionReader, moov box) bool {
	return slices.ContainsFunc(descend(r, moov, "trak", "mdia", "minf", "stbl", "stsd"), func(stsd box) bool {
		const firstEntryKind = 12 // past version, entry count and the entry's size
		kind := string(peek(r, stsd.body+firstEntryKind, 4))
		return kind == "encv" || kind == "enca" || kind == "drmi" || kind == "drms"
	})
}

// lastIndexed is where the last fragment that a segment index lists starts.
// Packagers disagree on what a fragment's size includes, so its end is no guide.
func lastIndexed(r *io.SectionReader, sidx box) int64 {
	const entryWords = 3
	index, first := fieldsOf(r, sidx), 6
	if index.wide() {
		first = 8
	}
	end := sidx.end
	for i := first; i+2*entryWords <= len(index)/4; i += entryWords {
		end += int64(index.word(i) & math.MaxInt32)
	}
	return end
}
