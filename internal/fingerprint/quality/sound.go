package quality

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/reelin-dev/reelin/internal/media"
)

// audio is a track that is not silent throughout.
type audio struct {
	media.Track
	side *side
	// channels and spectrum are measured in the middle of the common stretch.
	channels int
	spectrum spectrum
}

func (a *audio) isDefault() bool { return a.Stream == a.side.Info.AudioStream }

// compareSound looks for each audio track of one file among the other's.
func (p *pair) compareSound(ctx context.Context) error {
	audible := map[*side][]*audio{}
	for _, s := range []*side{p.a, p.b} {
		tracks := s.tracksOf(media.AudioTrack)
		if len(tracks) > maxAudioTracks {
			s.has(extraTrack, "more audio tracks than were compared")
			tracks = tracks[:maxAudioTracks]
		}
		for _, track := range tracks {
			a, err := p.listen(ctx, s, track)
			if err != nil {
				return fmt.Errorf("decoding audio track %d: %w", track.Stream, err)
			}
			if a != nil {
				audible[s] = append(audible[s], a)
			}
		}
	}
	for s, other := range p.bothWays() {
		if len(audible[s]) > 0 && len(audible[other]) == 0 {
			s.has(anySound, "sound")
			continue
		}
		if err := p.findTracks(ctx, audible[s], audible[other]); err != nil {
			return err
		}
	}
	return nil
}

// findTracks credits a file with each of its tracks that the other has no equal
// of. One track stands in for only one.
func (p *pair) findTracks(ctx context.Context, own, others []*audio) error {
	unmatched := slices.Clone(others)
	for _, track := range own {
		twin, err := p.findTwin(ctx, track, unmatched)
		if err != nil {
			return err
		}
		name := languageName(track.Track)
		switch {
		case twin != nil:
			unmatched = slices.DeleteFunc(unmatched, func(a *audio) bool { return a == twin })
			p.compareTwins(track, twin)
		case name != "" && !slices.ContainsFunc(others, func(a *audio) bool { return languageName(a.Track) == name }):
			track.side.has(extraTrack, name+" audio")
		case len(own) > len(others):
			track.side.has(extraTrack, "another audio track")
		default:
			track.side.has(otherContent, "other sound")
		}
	}
	return nil
}

// findTwin returns the candidate with the same sound as track, or nil. A track
// that names no language may be in any.
func (p *pair) findTwin(ctx context.Context, track *audio, candidates []*audio) (*audio, error) {
	if !p.aligned() {
		return nil, nil
	}
	for _, candidate := range candidates {
		a, b := languageName(track.Track), languageName(candidate.Track)
		if a != b && a != "" && b != "" {
			continue
		}
		if track.isDefault() && candidate.isDefault() {
			if p.alignment.SoundDiffers {
				continue
			}
			return candidate, nil
		}
		fresh, stored := track, candidate
		if track.side == p.stored {
			fresh, stored = candidate, track
		}
		same, err := p.alignment.SameSound(ctx, fresh.Stream, stored.side.Path, stored.side.Info, stored.Stream)
		if err != nil || same {
			return candidate, err
		}
	}
	return nil, nil
}

// compareTwins credits track with what it has over another of the same sound.
func (p *pair) compareTwins(track, twin *audio) {
	s := track.side
	switch {
	case track.channels <= twin.channels:
	case twin.channels == 0:
		s.has(betterSound, "sound where the other is silent")
	case track.channels == 2:
		s.has(betterSound, "stereo sound")
	default:
		s.has(betterSound, "surround sound")
	}
	// Sound that is sped up like a tape reaches higher, and has gained nothing.
	slower := s.pace / twin.side.pace
	if track.spectrum.reachesHigher(twin.spectrum) && track.spectrum.scaled(min(1, slower)).reachesHigher(twin.spectrum) {
		s.has(betterSound, "clearer sound")
	}
	// A track may stop before its picture does, or play on after it.
	more := track.Seconds - twin.Seconds*slower - max(0, s.ownSeconds()-twin.side.ownSeconds()*slower)
	if twin.Seconds > 0 && more > soundSeconds {
		s.has(betterSound, duration(more)+" more sound")
	}
}

// middle returns a stretch of s of at most the given length, from the middle of
// what both files show.
func (p *pair) middle(s *side, longest float64) (from, length float64) {
	if !p.aligned() {
		return 0, longest
	}
	length = min(longest*s.pace, s.To-s.From)
	return max(0, (s.From+s.To-length)/2), length
}

// listen measures a track. It returns nil for one that is silent throughout.
func (p *pair) listen(ctx context.Context, s *side, track media.Track) (*audio, error) {
	from, length := p.middle(s, measureSoundSeconds)
	channels := min(track.Channels, maxChannels)
	var pcm bytes.Buffer
	if err := p.decodeSound(ctx, s, track, &pcm, "-ss", decimal(from), "-t", decimal(length)); err != nil {
		return nil, err
	}
	if !hasSound(pcm.Bytes()) {
		// Only all of a track can show that it is silent.
		if err := p.decodeSound(ctx, s, track, &soundDetector{}); !errors.Is(err, errSoundFound) {
			return nil, err
		}
	}
	samples := splitChannels(pcm.Bytes(), channels)
	return &audio{Track: track, side: s, channels: distinctChannels(samples), spectrum: measureSpectrum(samples)}, nil
}

// decodeSound writes a track as 16-bit samples.
func (p *pair) decodeSound(ctx context.Context, s *side, track media.Track, w io.Writer, options ...string) error {
	args := append(media.Input(s.Path, append(options, "-threads", "1")...), "-map", "0:"+strconv.Itoa(track.Stream),
		"-ac", strconv.Itoa(min(track.Channels, maxChannels)), "-ar", strconv.Itoa(sampleRate), "-flush_packets", "0", "-f", "s16le", "pipe:1")
	return p.tools.FFmpeg(ctx, media.Job{Args: args, Stdout: w})
}

var errSoundFound = errors.New("the track is not silent")

// soundDetector ends the decoding with errSoundFound at the first sound.
type soundDetector struct{ pending []byte }

func (d *soundDetector) Write(pcm []byte) (int, error) {
	d.pending = append(d.pending, pcm...)
	if hasSound(d.pending) {
		return 0, errSoundFound
	}
	d.pending = append(d.pending[:0], d.pending[len(d.pending)&^1:]...)
	return len(pcm), nil
}

func hasSound(pcm []byte) bool {
	for i := range len(pcm) / 2 {
		if math.Abs(sampleAt(pcm, i)) > silentPeak {
			return true
		}
	}
	return false
}

func sampleAt(pcm []byte, i int) float64 {
	return float64(int16(binary.LittleEndian.Uint16(pcm[2*i:]))) / math.MaxInt16
}

func decimal(v float64) string { return strconv.FormatFloat(v, 'f', 4, 64) }
