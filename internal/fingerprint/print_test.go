package fingerprint

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/media"
)

// drawn makes a sample without ffmpeg: blocks of random grey, and random sound.
func drawn(seed uint64, frames int) *Sample {
	rng := rand.New(rand.NewPCG(seed, 0))
	c := collector{stride: 1, detailed: true, limit: 2 * maxFrames}
	times := make([]float64, frames)
	s := &Sample{sound: track{spectra: make([]byte, frames*spectrumBytes)}}
	for n := range frames {
		blocks := make([]byte, 12*8)
		for i := range blocks {
			blocks[i] = byte(rng.Uint32())
		}
		raw := make([]byte, frameSide*frameSide*3/2)
		for i := range raw {
			raw[i] = blocks[i/frameSide/16*8+i%frameSide/16]
		}
		_, _ = c.Write(raw)
		times[n] = float64(n) / 10
		copy(s.sound.spectra[n*spectrumBytes:], blocks[:bands])
	}
	s.frames = c.timed(times, []span{{0, maxSeconds}}, 0.1)
	s.describe(media.Info{Width: 640, Height: 360, FPS: 10})
	return s
}

func marshal(t testing.TB, p *Print) []byte {
	t.Helper()
	data, err := p.MarshalBinary()
	require.NoError(t, err)
	return data
}

func TestPrintSurvivesStorage(t *testing.T) {
	t.Parallel()
	for seed := range uint64(8) {
		p := drawn(seed, 1+9*int(seed)).Print()
		var loaded Print
		require.NoError(t, loaded.UnmarshalBinary(marshal(t, p)))
		assert.Equal(t, p, &loaded)
	}
}

// If this fails, stored keys no longer match new probes.
func TestHashesNeverChange(t *testing.T) {
	t.Parallel()
	const picture, keypoint, sound = 0x22d6c5feb20c896c, 0x2c13d88f3847a30f, 0xd008962d8ac668ef
	assert.Subset(t, drawn(1, 30).Print().Keys(), []Hash{picture, keypoint, sound})
}

func TestDamageIsNoticed(t *testing.T) {
	t.Parallel()
	data := marshal(t, drawn(1, 10).Print())
	rng := rand.New(rand.NewPCG(1, 1))
	var p Print
	for range 50 {
		at := rng.IntN(len(data))
		require.ErrorIs(t, p.UnmarshalBinary(data[:at]), ErrDamaged, "cut at %d", at)
		changed := slices.Clone(data)
		changed[at] ^= 0x10
		if p.UnmarshalBinary(changed) == nil { // compressed data has a few idle bits
			require.Equal(t, data, marshal(t, &p), "changed at %d", at)
		}
	}
	require.ErrorIs(t, p.UnmarshalBinary(nil), ErrDamaged)
	data[len(magic)]++
	assert.ErrorIs(t, p.UnmarshalBinary(data), ErrVersion)
}

// FuzzPrint tries its input as it is, and as the start of what is compressed,
// since the checksum would otherwise refuse every change.
func FuzzPrint(f *testing.F) {
	sample := drawn(1, 4)
	r, err := zlib.NewReader(bytes.NewReader(marshal(f, sample.Print())[len(magic)+1:]))
	require.NoError(f, err)
	body, err := io.ReadAll(r)
	require.NoError(f, err)
	fixed := binary.Size(header{}) + binary.Size(header2{}) + binary.Size(storedKeypoint{})
	f.Add(body[:fixed])
	f.Add([]byte(magic + "\x01\x78\x01"))
	f.Fuzz(func(t *testing.T, head []byte) {
		var p Print
		if err := p.UnmarshalBinary(head); err != nil && !errors.Is(err, ErrVersion) {
			require.ErrorIs(t, err, ErrDamaged)
		}
		data := bytes.NewBuffer(append([]byte(magic), Version))
		w, _ := zlib.NewWriterLevel(data, zlib.NoCompression)
		_, _ = w.Write(slices.Concat(head, body[fixed:]))
		require.NoError(t, w.Close())
		if p.UnmarshalBinary(data.Bytes()) != nil {
			return
		}
		p.Keys()
		match, err := sample.Compare(t.Context(), &p)
		require.NoError(t, err)
		assert.True(t, within(match.Overlap, 0, 1) && within(match.Score, 0, 1), match)
	})
}

func TestSampleIsBoundedWhateverTheFileDeclares(t *testing.T) {
	t.Parallel()
	const frames = 3 * maxFrames
	s := drawn(1, frames)
	assert.Less(t, len(s.frames), 2*maxFrames)
	assert.InDelta(t, frames/10, s.duration(), 1, "the frames kept reach the end")
	assert.LessOrEqual(t, len(s.Print().moments), denseMoments+1)
	assert.LessOrEqual(t, len(s.Probes()), maxProbes)
}

func TestToneLandsInItsBand(t *testing.T) {
	t.Parallel()
	for _, hz := range []float64{140, 440, 1200, 3200} {
		a := newAnalyser(0)
		for n := range sampleRate {
			_, _ = a.Write(binary.LittleEndian.AppendUint16(nil, uint16(int16(math.MaxInt16/10*math.Sin(2*math.Pi*hz*float64(n)/sampleRate)))))
		}
		heard := a.finish()
		levels, place := heard.at(5), math.Log(hz/lowestHz)/math.Log(topHz/lowestHz)
		assert.Equal(t, int(place*bands), slices.Index(levels[:], levels.peak()), hz)
		assert.InDelta(t, fullScaleDecibels-20, levels.peak(), 2.5, hz)
		assert.InDelta(t, 1+254*place, heard.pitch(5), 2, hz)
	}
}
