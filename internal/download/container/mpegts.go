package container

import (
	"bufio"
	"io"
)

const (
	packetSize = 188
	syncByte   = 0x47

	// Flags in a packet's fourth byte. One or both are always set.
	hasAdaptation = 0x20
	hasPayload    = 0x10
)

// inSync reports whether head starts with transport stream packets: six in a
// row, or as many as it holds.
func inSync(head []byte) bool {
	for i := 0; i < min(len(head), 6*packetSize); i += packetSize {
		if head[i] != syncByte || i+3 < len(head) && head[i+3]&(hasAdaptation|hasPayload) == 0 {
			return false
		}
	}
	return len(head) >= packetSize
}

// scanTS reads packets from off for as long as they are in sync, and returns
// where they end and the clock of the picture, or failing that of the sound.
func scanTS(r *io.SectionReader, off int64) (end int64, clock Clock) {
	in := bufio.NewReaderSize(io.NewSectionReader(r, off, r.Size()-off), 64<<10)
	followed, isPicture := -1, false
	for end = off; ; end += packetSize {
		p, err := in.Peek(packetSize)
		if err != nil || p[0] != syncByte {
			return end, clock
		}
		pid, counter, payload := int(p[1]&0x1f)<<8|int(p[2]), p[3]&0x0f, packetPayload(p)
		startsFrame := p[1]&0x40 != 0
		if time, picture, ok := frameTime(payload); startsFrame && ok {
			if followed < 0 || picture && !isPicture {
				followed, isPicture = pid, picture
				clock = Clock{first: time, last: time, counted: true, firstCounter: counter}
			}
			if pid == followed {
				clock.Frames++
				clock.Step, clock.last = max(clock.Step, elapsed(clock.last, time)), time
			}
		}
		if pid == followed && len(payload) > 0 {
			clock.lastCounter = counter
		}
		_, _ = in.Discard(packetSize) // cannot fail after Peek
	}
}

func packetPayload(p []byte) []byte {
	switch {
	case p[3]&hasPayload == 0:
		return nil
	case p[3]&hasAdaptation == 0:
		return p[4:]
	}
	return p[min(5+int(p[4]), packetSize):]
}

// frameTime reads the decoding time from the header of a sound or picture PES
// packet.
func frameTime(pes []byte) (time int64, picture, ok bool) {
	const hasPTS, hasDTS = 0x80, 0x40
	if len(pes) < 19 || string(pes[:3]) != "\x00\x00\x01" || pes[3] < 0xc0 || pes[3] > 0xef || pes[7]&hasPTS == 0 {
		return 0, false, false
	}
	t := pes[9:]
	if pes[7]&hasDTS != 0 {
		t = pes[14:]
	}
	time = int64(t[0]>>1&7)<<30 | int64(t[1])<<22 | int64(t[2]>>1)<<15 | int64(t[3])<<7 | int64(t[4]>>1)
	return time, pes[3] >= 0xe0, true
}
