package media

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// StreamLead is added to every time in a stream, in seconds, so that none is below zero.
	StreamLead = 10
	// StreamVideoPID and StreamAudioPID name a stream's packets.
	StreamVideoPID, StreamAudioPID = 0x100, 0x101

	// The largest picture that is encoded, either way up.
	streamLongSide, streamShortSide = 1920, 1080
	// streamPixelRate is the most that is encoded, in pixels a second, unless that
	// takes under 30 frames: 720p at 60 frames a second.
	streamPixelRate = 1280 * 720 * 61
	// streamBitsPerPixel caps the bit rate: 6 Mbit/s for 720p at 30 frames a second.
	streamBitsPerPixel = 0.22
	// rateBase is the denominator of frame rates, which suits both 25 and 29.97.
	rateBase = 1001
	// streamTimeout only backs up whoever stops a stream that nobody reads.
	streamTimeout = 72 * time.Hour
)

// Stream describes MPEG-TS with H.264 and AAC, made from a file. Whatever part of
// it is asked for, a moment of the file always gets the same timestamp.
type Stream struct {
	Info Info
	// Audio is nil for no sound.
	Audio *Track
	// CopyVideo and CopyAudio keep the file's own encoding. The second needs the first.
	CopyVideo, CopyAudio bool
	// KeyInterval is the seconds, roughly, between keyframes that are encoded.
	KeyInterval float64
}

// frameRate returns the encoded picture's rate times rateBase.
func (s Stream) frameRate() int {
	width, height := s.size()
	limit := min(61, max(30.5, streamPixelRate/float64(width*height)))
	return int(math.Round(rateBase * max(1, s.Info.FPS/math.Ceil(s.Info.FPS/limit))))
}

func (s Stream) fps() float64 { return float64(s.frameRate()) / rateBase }

func (s Stream) size() (width, height int) {
	w, h := float64(s.Info.Width), float64(s.Info.Height)
	scale := min(1, streamLongSide/max(w, h), streamShortSide/min(w, h))
	return even(int(math.Round(w * scale))), even(int(math.Round(h * scale)))
}

func (s Stream) keyFrames() int { return max(1, int(math.Round(s.KeyInterval*s.fps()))) }

func (s Stream) frames() int { return max(1, int(math.Round(s.Info.Duration*s.fps()))) }

// EncodedKeyframes returns the exact time between an encoded picture's keyframes, and their number.
func (s Stream) EncodedKeyframes() (seconds float64, count int) {
	return float64(s.keyFrames()) / s.fps(), (s.frames() + s.keyFrames() - 1) / s.keyFrames()
}

// WriteStream writes s from the keyframe at start to its end, ahead of all other
// work. The file is read from seek on, and what is copied may begin that early.
func (t *Tools) WriteStream(ctx context.Context, open Opener, s Stream, seek, start float64, w io.Writer) error {
	// origin is the time that ffmpeg gives the start of the file.
	var origin float64
	var args []string
	input := []string{"-reinit_filter:v", "0"} // a new graph would start its count of frames again
	if !s.Info.Sequential {
		args, origin = []string{"-copyts"}, s.Info.Origin
		if seek > s.Info.VideoStart {
			input = append(input, "-noaccurate_seek", "-ss", decimal(seek))
		}
	}
	// A filtered picture counts from zero, and a copied one as its file does.
	var zero float64
	video := s.encodeVideo(origin, start)
	if s.CopyVideo {
		video, zero = []string{"-c:v", "copy"}, origin
	}
	args = append(args, open(input...)...)
	var audio []string
	switch {
	case s.Audio == nil:
	case start >= s.SoundEnd():
		args = append(args, "-f", "lavfi", "-i", "anullsrc=r=48000")
		audio = append([]string{"-map", "1:0"}, encodeAudio(fmt.Sprintf("asetpts=N/SR/TB+%s/TB", decimal(start)), zero, start, s.Info.Duration)...)
	case s.CopyAudio:
		audio = []string{"-map", fmt.Sprintf("0:%d", s.Audio.Stream), "-c:a", "copy"}
	default:
		audio = append([]string{"-map", fmt.Sprintf("0:%d", s.Audio.Stream)}, encodeAudio(s.steadySound(origin, start), zero, start, s.Info.Duration)...)
	}
	args = slices.Concat(args, []string{"-map", fmt.Sprintf("0:%d", s.Info.VideoStream)}, video, audio)
	args = append(args, "-map_metadata", "-1", "-map_chapters", "-1", "-max_error_rate", "1", "-max_muxing_queue_size", "4096",
		"-avoid_negative_ts", "disabled", "-output_ts_offset", decimal(StreamLead-zero), "-max_interleave_delta", "2000000",
		"-mpegts_copyts", "1", "-pes_payload_size", "0", "-mpegts_start_pid", strconv.Itoa(StreamVideoPID), "-f", "mpegts", "pipe:1")
	return t.FFmpeg(ctx, Job{Args: args, Stdout: w, Timeout: streamTimeout, Urgent: true})
}

// encodeVideo gives the picture a steady rate from the file's start to its end,
// so that the keyframes fall on times that are known beforehand.
func (s Stream) encodeVideo(origin, start float64) []string {
	const spareSeconds = 1 // more than a header's length is off by
	width, height := s.size()
	pictureEnd := s.Info.VideoStart + s.Info.VideoDuration
	var filters []string
	if s.Info.Interlaced {
		filters = append(filters, "yadif")
	}
	filters = append(filters,
		fmt.Sprintf("setpts=PTS-(%s)/TB", decimal(origin)),
		fmt.Sprintf("fps=%d/%d:start_time=%s", s.frameRate(), rateBase, decimal(max(0, min(start, pictureEnd-spareSeconds)))),
		fmt.Sprintf("scale=%d:%d:flags=bilinear:out_range=tv,setsar=1", width, height))
	if s.Info.HDR {
		filters = append(filters, toneMap)
	}
	filters = append(filters, "format=yuv420p",
		"tpad=stop_mode=clone:stop_duration="+decimal(max(0, s.Info.Duration-pictureEnd)+spareSeconds+1/s.fps()),
		fmt.Sprintf("trim=start_pts=%d:end_pts=%d", int(math.Round(start*s.fps())), s.frames()))
	const leastBitRate = 500_000
	bitRate := max(leastBitRate, int(streamBitsPerPixel*float64(width*height)*s.fps()))
	return []string{
		"-vf", strings.Join(filters, ","), "-fps_mode", "passthrough",
		"-c:v", "libx264", "-preset", "superfast", "-crf", "23", "-maxrate", strconv.Itoa(bitRate), "-bufsize", strconv.Itoa(2 * bitRate),
		"-g", strconv.Itoa(s.keyFrames()), "-sc_threshold", "0", "-bf", "0",
	}
}

// SoundEnd returns when the sound stops, if the header can be trusted that it
// does so well before the file. Otherwise it is infinite.
func (s Stream) SoundEnd() float64 {
	const (
		leastSilence = 1   // second
		lastFrames   = 0.2 // seconds
	)
	end := s.Audio.Start + s.Audio.Seconds
	trusted := slices.Contains([]string{"mp4", "mov", "matroska", "webm"}, s.Info.Container) && !s.Info.Sequential
	if !trusted || s.Audio.Seconds == 0 || end > s.Info.Duration-leastSilence {
		return math.Inf(1)
	}
	return end - lastFrames
}

// steadySound fills any gap in the sound with silence, since a browser waits at one.
func (s Stream) steadySound(origin, start float64) string {
	const sampleRate = 48000
	filters := fmt.Sprintf("asetpts=PTS-(%s)/TB,aresample=%d,", decimal(origin), sampleRate)
	if s.Info.Broadcast() {
		// Its channels change between programmes, and each change starts these filters again.
		return filters + "aresample=async=1,apad"
	}
	if end := s.SoundEnd(); !math.IsInf(end, 1) {
		filters += "atrim=end=" + decimal(end) + "," // or the padding would wait for the end of the file
	}
	return filters + fmt.Sprintf("aresample=async=1:first_pts=%d,apad,asetpts=N/SR/TB+%s/TB", int64(start*sampleRate), decimal(start))
}

// encodeAudio takes filters that give endless sound, timed from the file's start.
func encodeAudio(filters string, zero, start, end float64) []string {
	filters += fmt.Sprintf(",atrim=start=%s:end=%s,asetpts=PTS+(%s)/TB", decimal(start), decimal(end), decimal(zero))
	return []string{"-af", filters, "-c:a", "aac", "-aac_coder", "fast", "-ac", "2", "-b:a", "160k"}
}
