package journal

import (
	"bytes"

	"github.com/klauspost/compress/zstd"
)

const blockSize = 32 << 10

// memory holds bytes in compressed blocks. URLs and headers are much alike,
// and every byte saved counts twice under a garbage collector.
type memory struct {
	blocks [][]byte
	tail   []byte // the block being filled
	opened [8]struct {
		place int
		plain []byte
	}
	encoder *zstd.Encoder
	decoder *zstd.Decoder
}

func (m *memory) append(p []byte) {
	for len(p) > 0 {
		n := min(len(p), blockSize-len(m.tail))
		if m.tail, p = append(m.tail, p[:n]...), p[n:]; len(m.tail) == blockSize {
			m.seal()
		}
	}
}

func (m *memory) seal() {
	if m.encoder == nil {
		// These fail only on bad options, and start no goroutines.
		m.encoder, _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(blockSize))
		m.decoder, _ = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
	}
	m.blocks = append(m.blocks, bytes.Clone(m.encoder.EncodeAll(m.tail, nil)))
	m.tail = m.tail[:0]
}

// readAt fills p, which must lie within what was appended.
func (m *memory) readAt(p []byte, offset int64) error {
	for len(p) > 0 {
		block, err := m.block(int(offset / blockSize))
		if err != nil {
			return err
		}
		n := copy(p, block[offset%blockSize:])
		p, offset = p[n:], offset+int64(n)
	}
	return nil
}

func (m *memory) block(place int) (_ []byte, err error) {
	if place == len(m.blocks) {
		return m.tail, nil
	}
	slot := &m.opened[place%len(m.opened)]
	if slot.place != place || slot.plain == nil {
		slot.place = place
		slot.plain, err = m.decoder.DecodeAll(m.blocks[place], slot.plain[:0])
	}
	return slot.plain, err
}
