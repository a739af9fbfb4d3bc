package fingerprint

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
)

// Version numbers the binary form and the hashes. Any change to either needs a
// new version, since stored prints cannot be compared across it.
const Version = 1

var (
	// ErrVersion means that a print was written in a format this build cannot read.
	ErrVersion = errors.New("unknown fingerprint version")
	// ErrDamaged means that a stored print is cut short, altered or no print at all.
	ErrDamaged = errors.New("the fingerprint is damaged")
)

const (
	magic = "RLFP"

	frameSide  = 128
	thumbSide  = 32
	colourSide = 32

	// maxMoments is far above what [Sample.Print] keeps. It bounds decoding.
	maxMoments = 2048
)

// Print is the stored fingerprint of one video.
type Print struct {
	outline
	moments []frame
	sound   track
}

// outline is what a sample and its print both know of the whole video.
type outline struct {
	// start and end bound the picture in time.
	start, end float64
	// width and height are as displayed.
	width, height int
	fps           float64
	// content is the picture within any black bars.
	content rect
}

func (o outline) duration() float64 { return o.end - o.start }

// frame is one decoded picture, squeezed into a square.
type frame struct {
	time float64
	// until is when the next sampled frame follows. It equals time in a keyframe
	// whose neighbours were not decoded.
	until float64
	thumb plane
	// luma, u and v are empty in most frames of a print, and in lone keyframes.
	luma, u, v plane
}

func (f *frame) lone() bool     { return f.until == f.time }
func (f *frame) detailed() bool { return f.luma.pix != nil }

// header and momentHeader are the fixed parts of the binary form.
type header struct {
	Start, End, FPS  float64
	SoundStart       float64
	Content          [4]float64
	Width, Height    uint32
	Moments, Spectra uint32
}

type momentHeader struct {
	Time, Until float64
	Detailed    bool
}

// MarshalBinary returns the versioned form that is stored.
func (p *Print) MarshalBinary() ([]byte, error) {
	out := bytes.NewBuffer(append([]byte(magic), Version))
	z, err := zlib.NewWriterLevel(out, zlib.BestSpeed)
	if err != nil {
		return nil, err
	}
	write := func(v any) { err = errors.Join(err, binary.Write(z, binary.LittleEndian, v)) }
	write(header{
		p.start, p.end, p.fps, p.sound.start, [4]float64{p.content.x, p.content.y, p.content.w, p.content.h},
		uint32(p.width), uint32(p.height), uint32(len(p.moments)), uint32(p.sound.len()),
	})
	for _, m := range p.moments {
		write(momentHeader{m.time, m.until, m.detailed()})
		for _, part := range []plane{m.thumb, m.luma, m.u, m.v} {
			write(deltas(part.pix))
		}
	}
	write(p.sound.spectra)
	if err := errors.Join(err, z.Close()); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}

// UnmarshalBinary reads what [Print.MarshalBinary] wrote. Any error wraps
// [ErrVersion] or [ErrDamaged].
func (p *Print) UnmarshalBinary(data []byte) error {
	body, ok := bytes.CutPrefix(data, []byte(magic))
	if !ok || len(body) == 0 {
		return fmt.Errorf("%w: it does not start as one", ErrDamaged)
	}
	if body[0] != Version {
		return fmt.Errorf("%w %d; this build reads version %d", ErrVersion, body[0], Version)
	}
	read, err := readPrint(bytes.NewReader(body[1:]))
	if err != nil {
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	*p = *read
	return nil
}

func readPrint(compressed io.Reader) (*Print, error) {
	r, err := zlib.NewReader(compressed)
	if err != nil {
		return nil, err
	}
	var h header
	if err := binary.Read(r, binary.LittleEndian, &h); err != nil {
		return nil, err
	}
	if !h.valid() {
		return nil, errors.New("its header is out of range")
	}
	p := &Print{
		outline: outline{h.Start, h.End, int(h.Width), int(h.Height), h.FPS, rect{h.Content[0], h.Content[1], h.Content[2], h.Content[3]}},
		moments: make([]frame, h.Moments),
		sound:   track{h.SoundStart, make([]byte, h.Spectra*spectrumBytes)},
	}
	previous := h.Start
	for i := range p.moments {
		m := &p.moments[i]
		if *m, err = readMoment(r); err != nil {
			return nil, err
		}
		if !within(m.time, previous, h.End) || !within(m.until, m.time, h.End) {
			return nil, errors.New("its frames are out of order")
		}
		previous = m.time
	}
	if _, err := io.ReadFull(r, p.sound.spectra); err != nil {
		return nil, err
	}
	// Reading to the end is what verifies the checksum.
	if _, err := io.ReadFull(r, make([]byte, 1)); !errors.Is(err, io.EOF) {
		return nil, errors.New("its length or checksum is wrong")
	}
	return p, nil
}

func (h header) valid() bool {
	for _, v := range h.Content {
		if !within(v, 0, 1) {
			return false
		}
	}
	return within(h.Start, 0, h.End) && h.End <= math.MaxInt32 && within(h.SoundStart, 0, maxSeconds) &&
		within(h.FPS, minFPS, maxFPS) &&
		h.Content[2] > 0.1 && h.Content[3] > 0.1 && h.Width > 0 && h.Height > 0 &&
		h.Moments > 0 && h.Moments <= maxMoments && h.Spectra <= maxSpectra
}

// within is false for NaN.
func within(v, low, high float64) bool { return v >= low && v <= high }

func readMoment(r io.Reader) (frame, error) {
	var h momentHeader
	err := binary.Read(r, binary.LittleEndian, &h)
	read := func(side int) plane {
		p := plane{side, make([]byte, side*side)}
		if err == nil {
			_, err = io.ReadFull(r, p.pix)
		}
		for i := 1; i < len(p.pix); i++ {
			p.pix[i] += p.pix[i-1]
		}
		return p
	}
	m := frame{time: h.Time, until: h.Until, thumb: read(thumbSide)}
	if h.Detailed {
		m.luma, m.u, m.v = read(frameSide), read(colourSide), read(colourSide)
	}
	return m, err
}

// deltas replaces each pixel by its step from the last, which compresses better.
func deltas(pix []byte) []byte {
	out := make([]byte, len(pix))
	var last byte
	for i, v := range pix {
		out[i], last = v-last, v
	}
	return out
}
