package media

import (
	"bytes"
	"encoding/binary"
	"io"
	"math/rand"
	"slices"
	"testing"
	"testing/quick"

	"github.com/stretchr/testify/require"
)

func endingOf(data []byte) ending {
	return findEnding(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))))
}

func TestOnlyAWholeMP4EndsCleanly(t *testing.T) {
	t.Parallel()
	box := func(name string, body []byte) []byte {
		return slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(8+len(body))), []byte(name), body)
	}
	property := func(index, frames []byte, cut uint16) bool {
		file := slices.Concat(box("ftyp", []byte("isom0000")), box("moov", index), box("mdat", frames))
		return endingOf(file) == endsCleanly && endingOf(file[:16+int(cut)%(len(file)-16)]) != endsCleanly
	}
	require.NoError(t, quick.Check(property, &quick.Config{MaxCount: 1000, Rand: rand.New(rand.NewSource(1))}))
}

func FuzzFindEnding(f *testing.F) {
	for _, start := range []string{"\x00\x00\x00\x01ftyp", "\x1a\x45\xdf\xa3\x01", "RIFF\x10\x00\x00\x00AVI ", asfHeader, "FLV\x01", "OggS\x00"} {
		f.Add(append([]byte(start), bytes.Repeat([]byte{0xfe}, 40)...))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		require.Contains(t, []ending{endsCleanly, endsOpen, endsEarly}, endingOf(data))
	})
}
