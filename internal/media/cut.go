package media

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"math"
	"math/bits"

	"github.com/reelin-dev/reelin/internal/fault"
)

const (
	// lostSeconds, plus two frames, is how far short of its stated length a whole
	// file may end. Muxers differ on whether the last packet's length counts.
	lostSeconds = 0.1
	// maxParts bounds the walk over a file's top-level parts. A day of one-second
	// fragments has 172,800.
	maxParts = 1 << 18
)

// ending is what the sizes in a file's container say of its last byte.
type ending int

const (
	// endsCleanly includes containers that state no sizes, such as MPEG-TS. Their
	// length is measured, so they never pass for more than they hold.
	endsCleanly ending = iota
	// endsOpen is a file whose last part runs to wherever the file ends.
	endsOpen
	endsEarly
)

// checkWhole returns a [fault.Incomplete] for a file that was cut short. Whole
// files often state a wrong size or a wrong length, so both must promise more
// than there is.
func (t *Tools) checkWhole(ctx context.Context, path string, end ending, found report, info Info) error {
	if end == endsCleanly {
		return nil
	}
	if info.Container == "asf" || info.Container == "ogg" {
		// ffprobe takes the length of these from what is left of them.
		return errCutShort()
	}
	ends := map[int]float64{}
	var last float64
	err := t.packets(ctx, path, func(p packet) {
		if at := p.shown() - info.Origin; !math.IsNaN(at) {
			if p.duration > 0 {
				at += p.duration
			}
			ends[p.stream] = max(ends[p.stream], at)
			last = max(last, at)
		}
	})
	if err != nil && !rejected(err) {
		return err
	}
	held, stated := last, info.Duration-max(0, info.Origin)
	switch video, _ := found.video(); {
	case info.Container == "avi":
		// ffprobe shortens an AVI's length in step with its missing bytes.
		held, stated = ends[video.Index], float64(video.Frames)*float64(video.TimeBase)
	case found.demuxer() == "mov" && last > stated-lostSeconds:
		// Sound may be stored ahead of its picture.
		held, stated = ends[video.Index], info.VideoDuration
	}
	if held < stated-lostSeconds-2/info.FPS {
		return fault.New(fault.Incomplete, "the file is cut short: it holds %.1f s of %.1f s", held, stated)
	}
	return nil
}

func errCutShort() error {
	return fault.New(fault.Incomplete, "the file is cut short: its end is missing")
}

// findEnding reads the sizes that a file's container states.
func findEnding(file *io.SectionReader) ending {
	start := readAt(file, 0, 16)
	switch {
	case len(start) < 16:
		return endsCleanly
	case isFirstBox(string(start[4:8])):
		return mp4Ending(file)
	case bytes.HasPrefix(start, []byte("\x1a\x45\xdf\xa3")):
		return walk(file, matroskaSize)
	case bytes.HasPrefix(start, []byte("RIFF")) && string(start[8:12]) == "AVI ":
		return walk(file, aviSize)
	case bytes.HasPrefix(start, []byte(asfHeader)):
		return walk(file, asfSize)
	case bytes.HasPrefix(start, []byte("FLV\x01")):
		return flvEnding(file)
	case bytes.HasPrefix(start, []byte("OggS")):
		return oggEnding(file)
	}
	return endsCleanly
}

// readAt returns up to n bytes. A failure to read is left for ffprobe to report.
func readAt(file *io.SectionReader, offset int64, n int) []byte {
	data := make([]byte, n)
	n, _ = file.ReadAt(data, offset)
	return data[:n]
}

// walk steps over a file's top-level parts. sizeOf gives a part's whole size
// from its first 24 bytes, or 0 if it states none or is no part that matters.
func walk(file *io.SectionReader, sizeOf func(header []byte) uint64) ending {
	var offset int64
	for range maxParts {
		header := make([]byte, 24)
		copy(header, readAt(file, offset, len(header)))
		size := sizeOf(header)
		if size == 0 {
			break
		}
		if size > uint64(file.Size()-offset) {
			return endsEarly
		}
		offset += int64(size)
	}
	return endsCleanly
}

func isFirstBox(name string) bool {
	return name == "ftyp" || name == "moov" || name == "mdat" || name == "wide" || name == "free"
}

// mp4Ending is clean only if the last box with frames ends within the file, and
// no index of fragments says that others should follow.
func mp4Ending(file *io.SectionReader) ending {
	var closed, indexed bool
	end := walk(file, func(header []byte) uint64 {
		size := uint64(binary.BigEndian.Uint32(header))
		if size == 1 {
			size = binary.BigEndian.Uint64(header[8:])
		}
		switch string(header[4:8]) {
		case "mdat":
			closed = size >= 8
		case "moof":
			closed = false
		case "sidx":
			indexed = true
		}
		return size
	})
	if end == endsCleanly && (!closed || indexed) {
		return endsOpen
	}
	return end
}

// matroskaSize knows the EBML header and the segment, whose ids have 4 bytes.
func matroskaSize(header []byte) uint64 {
	if id := string(header[:4]); id != "\x1a\x45\xdf\xa3" && id != "\x18\x53\x80\x67" || header[4] == 0 {
		return 0
	}
	width := bits.LeadingZeros8(header[4]) + 1
	unknown := uint64(1)<<(7*width) - 1
	size := binary.BigEndian.Uint64(header[4:]) >> (64 - 8*width) & unknown
	if size == unknown {
		return 0
	}
	return uint64(4+width) + size
}

func aviSize(header []byte) uint64 {
	size := uint64(binary.LittleEndian.Uint32(header[4:]))
	if string(header[:4]) != "RIFF" || size == math.MaxUint32 { // as written to a pipe
		return 0
	}
	return 8 + size
}

// The first bytes of the ids of ASF's header object and data object.
const (
	asfHeader = "\x30\x26\xb2\x75\x8e\x66\xcf\x11"
	asfData   = "\x36\x26\xb2\x75\x8e\x66\xcf\x11"
)

func asfSize(header []byte) uint64 {
	if id := string(header[:8]); id != asfHeader && id != asfData {
		return 0
	}
	return binary.LittleEndian.Uint64(header[16:])
}

// flvEnding checks the size that follows the last tag against that tag's own.
func flvEnding(file *io.SectionReader) ending {
	const tagHeader = 11
	trailer := readAt(file, file.Size()-4, 4)
	if len(trailer) < 4 {
		return endsEarly
	}
	size := binary.BigEndian.Uint32(trailer)
	tag := readAt(file, file.Size()-4-int64(size), 4)
	if len(tag) < 4 || binary.BigEndian.Uint32(tag)&0xffffff+tagHeader != size {
		return endsEarly
	}
	return endsCleanly
}

// oggEnding walks the pages from the first that starts in the file's last bytes.
func oggEnding(file *io.SectionReader) ending {
	const pageHeader, longestPage = 27, 27 + 255 + 255*255
	rest := readAt(file, max(0, file.Size()-longestPage), longestPage)
	rest = rest[max(0, bytes.Index(rest, []byte("OggS\x00"))):]
	for bytes.HasPrefix(rest, []byte("OggS")) {
		if len(rest) < pageHeader || len(rest) < pageHeader+int(rest[pageHeader-1]) {
			return endsEarly
		}
		size := pageHeader + int(rest[pageHeader-1])
		for _, segment := range rest[pageHeader:size] {
			size += int(segment)
		}
		if size > len(rest) {
			return endsEarly
		}
		rest = rest[size:]
	}
	return endsCleanly
}
