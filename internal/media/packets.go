package media

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reelin-dev/reelin/internal/fault"
)

// packet is one stored frame or run of sound. A missing time is NaN.
type packet struct {
	stream             int
	pts, dts, duration float64
	key                bool
}

// shown is when the packet is on screen, as near as the container says.
func (p packet) shown() float64 {
	if math.IsNaN(p.pts) {
		return p.dts
	}
	return p.pts
}

// packetEntries are what a packetWriter reads.
const packetEntries = "packet=stream_index,pts_time,dts_time,duration_time,flags"

// packets reads packets without decoding them.
func (t *Tools) packets(ctx context.Context, path string, visit func(packet), options ...string) error {
	options = append(options, "-of", "csv=p=0", "-show_entries", packetEntries)
	return t.FFprobe(ctx, Job{Args: Input(path, options...), Stdout: &packetWriter{visit: visit}, Timeout: time.Hour})
}

// packetWriter parses ffprobe's lines as they come.
type packetWriter struct {
	visit   func(packet)
	pending []byte
}

func (w *packetWriter) Write(p []byte) (int, error) {
	w.pending = append(w.pending, p...)
	whole := bytes.LastIndexByte(w.pending, '\n') + 1
	for line := range strings.Lines(string(w.pending[:whole])) {
		fields := strings.Split(line, ",")
		if index, err := strconv.Atoi(fields[0]); err == nil && len(fields) >= 5 {
			w.visit(packet{index, seconds(fields[1]), seconds(fields[2]), seconds(fields[3]), strings.HasPrefix(fields[4], "K")})
		}
	}
	w.pending = w.pending[:copy(w.pending, w.pending[whole:])]
	return len(p), nil
}

func seconds(text string) float64 {
	if v, err := strconv.ParseFloat(text, 64); err == nil {
		return v
	}
	return math.NaN()
}

// Broadcast reports whether the container is made for joining midway. It has
// no index, so a seek lands between keyframes, and its clock may start over.
func (i Info) Broadcast() bool { return i.Container == "mpegts" || i.Container == "mpeg" }

// measure replaces the header's times with those of the packets.
func (t *Tools) measure(ctx context.Context, path string, info *Info) error {
	// ffmpeg closes a forward jump of over ten seconds in a broadcast stream,
	// and holds the picture anywhere else.
	maxGap := math.Inf(1)
	if info.Broadcast() {
		maxGap = 10
	}
	video, audio := track{maxGap: maxGap, step: 1 / info.FPS}, track{maxGap: maxGap}
	err := t.packets(ctx, path, func(p packet) {
		// Nothing shows before the first keyframe.
		if p.stream == info.VideoStream && (p.key || video.packets > 0 || !info.Broadcast()) {
			video.add(p)
		} else if p.stream == info.AudioStream && info.AudioCodec != "" {
			audio.add(p)
		}
	})
	if err != nil {
		return err
	}
	if video.packets == 0 {
		return fault.New(fault.NotAVideo, "the file's video stream has no frames")
	}

	info.Sequential = video.restarted || !video.timed ||
		slices.Contains([]string{"h263", "h264", "hevc", "vvc", "vc1", "m4v", "mpegvideo", "obu", "av1", "swf"}, info.Container)
	info.VideoDuration = video.length()
	if info.Sequential {
		info.VideoStart = 0
		info.Duration = max(info.VideoDuration, audio.length())
	} else {
		info.VideoStart = max(0, video.first-info.Origin)
		info.Duration = info.VideoStart + info.VideoDuration
		if audio.timed && !audio.restarted {
			info.Duration = max(info.Duration, audio.end-info.Origin)
		}
	}
	// Headers that lack a length tend to guess the rate too.
	if counted := float64(video.packets) / info.VideoDuration; math.Abs(counted/info.FPS-1) > 0.1 && counted <= maxFPS {
		info.FPS = counted
	}
	return nil
}

// track adds up one stream's playing time across restarts of its clock.
type track struct {
	maxGap float64
	step   float64 // the length of a packet that states none

	packets          int
	timed, restarted bool
	earlier          float64 // playing time before the current run
	first, end       float64 // of the current run
	lastDTS          float64
}

func (t *track) add(p packet) {
	t.packets++
	if !(p.duration > 0) { // NaN too
		p.duration = t.step
	}
	at := p.shown()
	if math.IsNaN(at) {
		t.end += p.duration
		return
	}
	if restart := t.timed && (p.dts < t.lastDTS-0.1 || at > t.end+t.maxGap); restart || !t.timed {
		t.earlier, t.first, t.end, t.lastDTS = t.length(), at, at, math.Inf(-1)
		t.timed, t.restarted = true, restart
	}
	t.first, t.end = min(t.first, at), max(t.end, at+p.duration)
	if !math.IsNaN(p.dts) {
		t.lastDTS = p.dts
	}
}

func (t *track) length() float64 { return t.earlier + t.end - t.first }

// keyframes returns the distinct keyframes nearest to count evenly spaced
// moments, in order, reading little of the file.
func (t *Tools) keyframes(ctx context.Context, path string, info Info, count int) ([]float64, error) {
	spacing := info.VideoDuration / float64(count)
	// An index leads to the keyframe before a moment. Without one, read on.
	offset, extent := spacing/2, "#1"
	if info.Broadcast() {
		offset, extent = 0, decimal(min(spacing, 10))
	}
	intervals := make([]string, count)
	for i := range intervals {
		intervals[i] = fmt.Sprintf("%s%%+%s", decimal(info.Origin+info.VideoStart+offset+float64(i)*spacing), extent)
	}
	var keys []float64
	err := t.packets(ctx, path, func(p packet) {
		at := max(p.shown()-info.Origin, info.VideoStart)
		if p.key && !math.IsNaN(at) && (len(keys) == 0 || at >= keys[len(keys)-1]+spacing/2) {
			keys = append(keys, at)
		}
	}, "-select_streams", strconv.Itoa(info.VideoStream), "-read_intervals", strings.Join(intervals, ","))
	return spread(keys, count), err
}

// spread picks at most n values at even steps.
func spread(values []float64, n int) []float64 {
	picked := make([]float64, min(n, len(values)))
	for i := range picked {
		picked[i] = values[(2*i+1)*len(values)/(2*len(picked))]
	}
	return picked
}

// decimal formats a number without the exponent that ffmpeg's times refuse.
func decimal(v float64) string { return strconv.FormatFloat(v, 'f', 6, 64) }
