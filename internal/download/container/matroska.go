package container

import (
	"io"
	"math/bits"
)

// EBML element IDs.
const (
	ebmlHeader  = "\x1a\x45\xdf\xa3"
	ebmlSegment = "\x18\x53\x80\x67"
	ebmlCluster = "\x1f\x43\xb6\x75"
)

// element is the header of an EBML element.
type element struct {
	id string
	// body and end are offsets. end equals body when the size is left open,
	// so that a walk steps into the element.
	body, end int64
	open      bool
}

func readElement(r *io.SectionReader, off int64) (element, bool) {
	head := peek(r, off, 12)
	width := func(i int) int {
		if i >= len(head) {
			return len(head) + 1
		}
		return bits.LeadingZeros8(head[i]) + 1
	}
	idLen := width(0)
	sizeLen := width(idLen)
	if idLen > 4 || sizeLen > 8 || idLen+sizeLen > len(head) {
		return element{}, false
	}
	var size int64
	for _, b := range head[idLen : idLen+sizeLen] {
		size = size<<8 | int64(b)
	}
	mask := int64(1)<<(7*sizeLen) - 1
	e := element{id: string(head[:idLen]), body: off + int64(idLen+sizeLen), open: size&mask == mask}
	if e.end = e.body; !e.open {
		e.end += size & mask
	}
	return e, true
}

func matroskaVerdict(r *io.SectionReader) Verdict {
	header, ok := readElement(r, 0)
	if !ok {
		return Cut
	}
	segment, ok := readElement(r, header.end)
	switch {
	case !ok:
		return Cut
	case segment.id != ebmlSegment:
		return Unknown
	case segment.open && !elementsFit(r, segment.body):
		return Ragged
	case segment.end > r.Size():
		return Cut
	case segment.end == r.Size():
		return Whole
	}
	return Unknown
}

// elementsFit reports whether the elements from off on end where r does.
func elementsFit(r *io.SectionReader, off int64) bool {
	for off < r.Size() {
		e, ok := readElement(r, off)
		if !ok {
			return false
		}
		if off = e.end; e.id == ebmlSegment { // an init segment declares the clusters that follow it
			off = e.body
		}
	}
	return off == r.Size()
}
