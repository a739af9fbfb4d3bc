// Package playback makes any video play in a browser. A file that browsers
// decode is served as it is. Any other becomes HLS, with H.264 and AAC.
//
// A [Plan] lists the segments of the whole video before any exists. The
// [Streamer] makes them when they are asked for: a job is one ffmpeg that writes
// MPEG-TS from some segment on, which split.go cuts at the plan's times. A job
// waits once it is a few segments ahead of its viewer, and ends when nobody asks.
package playback

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reelin-dev/reelin/internal/media"
)

// File is a video file, and what is known of it.
type File struct {
	SHA256   string
	Info     media.Info
	Contents media.Contents
	// Keyframes is zero if they are not known.
	Keyframes media.Keyframes
	Source    media.Source
}

func (f File) track(stream int) media.Track {
	for _, t := range f.Contents.Tracks {
		if t.Stream == stream {
			return t
		}
	}
	return media.Track{}
}

func (f File) video() media.Track { return f.track(f.Info.VideoStream) }

// Audio returns the sounds to choose from, the default first.
func (f File) Audio() []media.Track {
	tracks := f.Contents.Of(media.AudioTrack)
	if i := slices.IndexFunc(tracks, func(t media.Track) bool { return t.Stream == f.Info.AudioStream }); i > 0 {
		tracks = slices.Concat(tracks[i:i+1], tracks[:i], tracks[i+1:])
	}
	return tracks
}

// PlaysAnywhere reports whether every browser plays the file as it is, with its default sound.
func (f File) PlaysAnywhere() bool {
	if f.Type() == "" {
		return false
	}
	switch f.Info.Container {
	case "mp4":
		return f.Info.VideoCodec == "h264" && slices.Contains([]string{"", "aac", "mp3"}, f.Info.AudioCodec)
	case "webm":
		return slices.Contains([]string{"vp8", "vp9"}, f.Info.VideoCodec) && is8Bit420(f.video())
	}
	return false
}

// Type returns the file's MIME type with its codecs, by which a browser can tell
// whether it plays the file as it is. It is empty if none can be trusted to.
func (f File) Type() string {
	container := map[string]string{"mp4": "video/mp4", "mov": "video/mp4", "webm": "video/webm", "matroska": "video/x-matroska"}[f.Info.Container]
	codecs := []string{videoCodec(f.video())}
	if sounds := f.Contents.Of(media.AudioTrack); len(sounds) > 0 {
		if sounds[0].Stream != f.Info.AudioStream {
			return "" // browsers disagree on which they take
		}
		codecs = append(codecs, audioCodec(sounds[0]))
	}
	// Browsers' Matroska is shaky, and worth the risk only where it saves encoding.
	cheaperRemuxed := f.Info.Container == "matroska" && f.Info.VideoCodec == "h264"
	if container == "" || slices.Contains(codecs, "") || cheaperRemuxed {
		return ""
	}
	return fmt.Sprintf(`%s; codecs="%s"`, container, strings.Join(codecs, ", "))
}

func is8Bit420(t media.Track) bool { return t.PixelFormat == "yuv420p" || t.PixelFormat == "yuvj420p" }

// videoCodec returns a name of RFC 6381 that has the track's profile, and a common level.
func videoCodec(t media.Track) string {
	switch {
	case t.Codec == "h264" && !slices.Contains([]string{"Baseline", "Constrained Baseline", "Main", "High"}, t.Profile):
		return ""
	case is8Bit420(t):
		return map[string]string{"h264": "avc1.640028", "hevc": "hvc1.1.6.L120.90", "vp8": "vp8", "vp9": "vp09.00.40.08", "av1": "av01.0.08M.08"}[t.Codec]
	case t.PixelFormat == "yuv420p10le":
		return map[string]string{"hevc": "hvc1.2.4.L120.90", "vp9": "vp09.02.40.10", "av1": "av01.0.08M.10"}[t.Codec]
	}
	return ""
}

func audioCodec(t media.Track) string {
	if isCommonAAC(t) {
		return "mp4a.40.2"
	}
	return map[string]string{"mp3": "mp3", "opus": "opus", "vorbis": "vorbis", "flac": "flac", "ac3": "ac-3", "eac3": "ec-3"}[t.Codec]
}

func isCommonAAC(t media.Track) bool {
	return t.Codec == "aac" && slices.Contains([]string{"LC", "HE-AAC", "HE-AACv2"}, t.Profile)
}

// pictureSuits reports whether browsers would show the picture rightly if it were copied into HLS.
func (f File) pictureSuits() bool {
	return f.Info.VideoCodec == "h264" && videoCodec(f.video()) != "" && !f.Info.Interlaced && f.Info.Rotation == 0
}

// NeedsKeyframes reports whether streaming the file gains from [File.Keyframes]:
// to copy its picture, or to seek where there is no index.
func (f File) NeedsKeyframes() bool {
	mayBeStreamed := !f.PlaysAnywhere() || len(f.Audio()) > 1
	return !f.Info.Sequential && (f.Info.Broadcast() || mayBeStreamed && f.pictureSuits())
}
