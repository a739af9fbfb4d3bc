package playback

import (
	"fmt"
	"math"
	"slices"

	"github.com/reelin-dev/reelin/internal/media"
	"github.com/reelin-dev/reelin/internal/problem"
)

// Lengths of segments, in seconds. A short one is soon ready after a seek.
const (
	encodedSegment = 2
	leastCopied    = 2.9
	// mostCopied is above the longest interval between keyframes that is in common use.
	mostCopied = 30

	// maxSegments is over 55 hours.
	maxSegments = 100_000
)

// Choice is how a viewer wants a file.
type Choice struct {
	// Audio is an index into [File.Audio].
	Audio int
	// Transcode encodes the picture anew even if it could be copied.
	Transcode bool
}

// Plan is a file as HLS.
type Plan struct {
	file   File
	audio  int
	stream media.Stream
	// starts has the time at which each segment begins, in seconds.
	starts []float64
}

// NewPlan copies the picture and the sound where that is enough.
func NewPlan(f File, choice Choice) (*Plan, error) {
	p := &Plan{file: f, audio: choice.Audio, stream: media.Stream{Info: f.Info, KeyInterval: encodedSegment}}
	sounds := f.Audio()
	if choice.Audio < 0 || choice.Audio >= max(1, len(sounds)) {
		return nil, problem.Invalid("audio", "the file has %d audio tracks, which count from 0", len(sounds))
	}
	if f.Info.Duration > maxSegments*encodedSegment {
		return nil, problem.Conflict("the video is longer than the %d hours that can be streamed; download it", maxSegments*encodedSegment/3600)
	}
	if !choice.Transcode {
		p.starts = f.copiedStarts()
	}
	p.stream.CopyVideo = p.starts != nil
	if !p.stream.CopyVideo {
		interval, count := p.stream.EncodedKeyframes()
		for i := range count {
			p.starts = append(p.starts, float64(i)*interval)
		}
	}
	if len(sounds) > 0 {
		p.stream.Audio = &sounds[choice.Audio]
		p.stream.CopyAudio = p.stream.CopyVideo && soundSuits(p.stream)
	}
	return p, nil
}

// copiedStarts cuts the file at its own keyframes. It returns nil if the picture cannot be copied.
func (f File) copiedStarts() []float64 {
	if !f.pictureSuits() || f.Info.Sequential || !f.Keyframes.Timed || len(f.Keyframes.Times) == 0 {
		return nil
	}
	starts := []float64{0}
	for _, at := range f.Keyframes.Times[1:] {
		switch length := at - starts[len(starts)-1]; {
		case length > mostCopied:
			return nil
		case length >= leastCopied && at < f.Info.Duration-1:
			starts = append(starts, at)
		}
	}
	// A browser waits for ever at sound that has no picture.
	const mostBlind = 2 // seconds
	blind := max(f.Keyframes.Times[0], f.Info.Duration-f.Info.VideoStart-f.Info.VideoDuration)
	if f.Info.Duration-starts[len(starts)-1] > mostCopied || blind > mostBlind {
		return nil
	}
	return starts
}

// soundSuits reports whether a sound can be copied: browsers decode it, and it lasts to the end.
func soundSuits(s media.Stream) bool {
	return isCommonAAC(*s.Audio) && slices.Contains([]int{1, 2, 6}, s.Audio.Channels) && s.SoundEnd() > s.Info.Duration
}

// Choice returns the choice that gives this very plan again, whatever is learnt of the file meanwhile.
func (p *Plan) Choice() Choice { return Choice{Audio: p.audio, Transcode: !p.stream.CopyVideo} }

// planKey is equal for plans that have the same segments.
type planKey struct {
	sha256 string
	Choice
}

func (p *Plan) key() planKey { return planKey{p.file.SHA256, p.Choice()} }

// Playlist lists every segment, each as prefix, its index and ".ts".
func (p *Plan) Playlist(prefix string) []byte {
	var entries []byte
	var longest float64
	for i, start := range p.starts {
		end := p.file.Info.Duration
		if i+1 < len(p.starts) {
			end = p.starts[i+1]
		}
		longest = max(longest, end-start)
		entries = fmt.Appendf(entries, "#EXTINF:%.6f,\n%s%d.ts\n", end-start, prefix, i)
	}
	return fmt.Appendf(nil, "#EXTM3U\n#EXT-X-VERSION:3\n#EXT-X-PLAYLIST-TYPE:VOD\n#EXT-X-TARGETDURATION:%.0f\n#EXT-X-MEDIA-SEQUENCE:0\n%s#EXT-X-ENDLIST\n",
		max(1, math.Round(longest)), entries)
}

// seekFor returns the time from which the file must be read to have all of a segment.
func (p *Plan) seekFor(index int) float64 {
	const (
		// lead covers frames that are stored out of order, and sound stored before its picture.
		lead = 0.25
		// A broadcast file is sought by when frames are decoded, and lands anywhere.
		broadcastLead, usualKeyInterval = 1, 10
	)
	info, keys := p.file.Info, p.file.Keyframes.Times
	at := min(p.starts[index], info.VideoStart+info.VideoDuration-lead)
	if !info.Broadcast() {
		return at - lead
	}
	if len(keys) == 0 {
		return at - usualKeyInterval - broadcastLead
	}
	after, _ := slices.BinarySearch(keys, at+tolerance)
	return keys[max(0, after-1)] - broadcastLead
}
