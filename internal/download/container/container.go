// Package container reads the framing of media files, without decoding them,
// to tell a whole file from a truncated one and to find the media in a
// disguised stream segment.
package container

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
)

// Verdict is what a file's structure says about its end.
type Verdict int

const (
	// Unknown means that the format does not record where it ends.
	Unknown Verdict = iota
	// Whole means that all that the file declares is there.
	Whole
	// Ragged means that the file stops in the middle of a packet, as a
	// recording that was switched off may.
	Ragged
	// Cut means that media which the file declares is missing.
	Cut
)

// Report describes a file.
type Report struct {
	Verdict Verdict
	// Encrypted is set for MP4 tracks under Common Encryption or FairPlay.
	Encrypted bool
}

// Inspect reads a file's structure. It knows MP4 and QuickTime, Matroska and
// WebM, AVI, FLV, Ogg and MPEG-TS.
func Inspect(r *io.SectionReader) Report {
	head := peek(r, 0, 4096)
	switch {
	case startsWithBox(head):
		m := walkMP4(r, 0)
		return Report{Verdict: m.fileVerdict(), Encrypted: m.encrypted}
	case bytes.HasPrefix(head, []byte(ebmlHeader)):
		return Report{Verdict: matroskaVerdict(r)}
	case bytes.HasPrefix(head, []byte("RIFF")):
		return Report{Verdict: riffVerdict(r)}
	case bytes.HasPrefix(head, []byte("FLV\x01")):
		return Report{Verdict: flvVerdict(r, head)}
	case bytes.HasPrefix(head, []byte("OggS")):
		return Report{Verdict: oggVerdict(r)}
	case inSync(head) && r.Size()%packetSize != 0:
		return Report{Verdict: Ragged}
	}
	return Report{}
}

// peek returns up to n bytes at off.
func peek(r *io.SectionReader, off int64, n int) []byte {
	buf := make([]byte, max(0, min(int64(n), r.Size()-off)))
	n, _ = r.ReadAt(buf, off)
	return buf[:n]
}

// riffVerdict follows an AVI file's top-level chunks, one for each gigabyte.
func riffVerdict(r *io.SectionReader) Verdict {
	for off := int64(0); ; {
		head := peek(r, off, 8)
		if len(head) < 8 || string(head[:4]) != "RIFF" {
			return Unknown
		}
		size := int64(binary.LittleEndian.Uint32(head[4:]))
		if size == math.MaxUint32 { // written to a pipe
			return Unknown
		}
		if off += 8 + size; off > r.Size() {
			return Cut
		}
		off += size % 2
	}
}

// flvVerdict relies on every tag being followed by its own length.
func flvVerdict(r *io.SectionReader, head []byte) Verdict {
	const tagHeader = 11
	length := int64(binary.BigEndian.Uint32(peek(r, r.Size()-4, 4)))
	tag := peek(r, r.Size()-4-length, 4)
	if len(tag) == 4 && int64(binary.BigEndian.Uint32(tag)&0xffffff) == length-tagHeader {
		return Unknown
	}
	_, size, _ := bytes.Cut(head, []byte("\x00\x08filesize\x00"))
	if len(size) >= 8 && math.Float64frombits(binary.BigEndian.Uint64(size)) > float64(r.Size()) {
		return Cut
	}
	return Ragged
}

// oggVerdict looks for the end-of-stream flag on a last page that is all there.
func oggVerdict(r *io.SectionReader) Verdict {
	const maxPage, header, endOfStream = 65307, 27, 0x04
	tail := peek(r, max(0, r.Size()-maxPage), maxPage)
	i := bytes.LastIndex(tail, []byte("OggS\x00"))
	if i < 0 {
		return Unknown
	}
	page := tail[i:]
	if len(page) < header || len(page) < header+int(page[header-1]) {
		return Cut
	}
	size := header + int(page[header-1])
	for _, lace := range page[header:size] {
		size += int(lace)
	}
	switch {
	case size > len(page):
		return Cut
	case page[5]&endOfStream == 0:
		return Ragged
	}
	return Whole
}
