package quality

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/reelin-dev/reelin/internal/media"
)

// frame is a decoded picture at the file's own size.
type frame struct {
	luma, u, v plane
	// thumb is the part that both files show, thumbSide pixels each way.
	thumb grid
}

func (f frame) planes() [3]plane { return [3]plane{f.luma, f.u, f.v} }

const thumbSide = 64

// burst is a run of consecutive frames. Both files' bursts have the same rate,
// so the file with fewer frames repeats some.
type burst []frame

// couple is one moment in both files.
type couple map[*side]frame

// eachBurst calls visit with a burst of each file, at a few places in their
// common stretch.
func (p *pair) eachBurst(ctx context.Context, visit func(a, b burst)) error {
	rate := min(max(p.a.fps(), p.b.fps(), 1), maxFrameRate)
	affordable := maxBurstBytes / max(p.a.frameBytes(), p.b.frameBytes())
	count := max(minBurstFrames, min(int(math.Ceil(burstSeconds*rate))+1, affordable))
	reach := max(0, p.a.To-p.a.From-float64(count)/rate)
	if p.a.Info.Sequential || p.b.Info.Sequential {
		reach = min(reach, sequentialSeconds)
	}
	var places []float64
	for i := range bursts {
		places = append(places, reach*(float64(i)+0.5)/bursts)
	}
	// Starting ffmpeg costs more than decoding a small burst, so those share a run.
	for batch := range slices.Chunk(places, max(1, affordable/count)) {
		a, err := p.decodeBursts(ctx, p.a, batch, rate, count)
		if err != nil {
			return err
		}
		b, err := p.decodeBursts(ctx, p.b, batch, rate, count)
		if err != nil {
			return err
		}
		for i := range min(len(a), len(b)) {
			visit(a[i], b[i])
		}
	}
	return nil
}

// frameSize is the size at which a file is decoded, once it is turned back. It is
// in stored pixels: stretching them to the shape that is shown would add no
// detail, and squeezing them would hide some.
func (s *side) frameSize() (w, h int) {
	w, h = s.Info.Width, s.Info.Height
	if i := slices.IndexFunc(s.tracks, func(t media.Track) bool { return t.Stream == s.Info.VideoStream }); i >= 0 {
		w, h = s.tracks[i].Width, s.tracks[i].Height
		if math.Abs(math.Remainder(s.Info.Rotation-90, 180)) < 1 {
			w, h = h, w
		}
	}
	if s.turned%180 != 0 {
		w, h = h, w
	}
	return min(max(w, 2), maxFrameSide), min(max(h, 2), maxFrameSide)
}

// turnBack returns the filters that undo a file's turn and mirroring, each with a comma after it.
func (s *side) turnBack() string {
	filters := map[int]string{90: "transpose=cclock,", 180: "hflip,vflip,", 270: "transpose=clock,"}[s.turned]
	if s.mirrored {
		filters += "hflip,"
	}
	return filters
}

func (s *side) frameBytes() int {
	w, h := s.frameSize()
	return w*h + 2*((w+1)/2)*((h+1)/2)
}

// decodeBursts returns count frames from each place, in a's seconds into the common
// stretch. The last bursts are missing if the file has no frames that late.
func (p *pair) decodeBursts(ctx context.Context, s *side, places []float64, rate float64, count int) ([]burst, error) {
	w, h := s.frameSize()
	args := []string{"-filter_complex_threads", "1"}
	var chains, labels string
	for i, place := range places {
		from := max(0, s.From+place*s.pace)
		seek := s.seekBefore(from)
		options := []string{"-threads", "1"}
		if seek > 0 {
			options = append(options, "-ss", decimal(seek))
		}
		args = append(args, media.Input(s.Path, options...)...)
		chains += fmt.Sprintf("[%d:%d]trim=start=%s,setpts=(PTS-STARTPTS)/%s,fps=%s,", i, s.Info.VideoStream, decimal(from-seek), decimal(s.pace), decimal(rate))
		chains += fmt.Sprintf("tpad=stop=%d:stop_mode=clone,trim=end_frame=%[1]d,%sscale=%d:%d,setsar=1,format=yuv420p[v%d];", count, s.turnBack(), w, h, i)
		labels += fmt.Sprintf("[v%d]", i)
	}
	graph := fmt.Sprintf("%s%sconcat=n=%d,setpts=N/TB", chains, labels, len(places))
	total := count * len(places)
	args = append(args, "-filter_complex", graph, "-an", "-frames:v", strconv.Itoa(total),
		"-max_error_rate", "1", "-fps_mode", "passthrough", "-threads", "1", "-f", "rawvideo", "pipe:1")
	out := bytes.NewBuffer(make([]byte, 0, total*s.frameBytes()))
	if err := p.tools.FFmpeg(ctx, media.Job{Args: args, Stdout: out}); err != nil {
		return nil, fmt.Errorf("decoding frames from %.1f s on: %w", s.From+places[0], err)
	}

	// Each plane is a copy, so that a frame that is kept does not hold on to the rest.
	next := func(w, h int) plane { return plane{w, h, bytes.Clone(out.Next(w * h))} }
	var frames burst
	for out.Len() >= s.frameBytes() {
		f := frame{luma: next(w, h), u: next((w+1)/2, (h+1)/2), v: next((w+1)/2, (h+1)/2)}
		f.thumb = f.luma.shrink(s.Shared, thumbSide, thumbSide)
		frames = append(frames, f)
	}
	return slices.Collect(slices.Chunk(frames, count)), nil
}

// seekBefore returns where to start decoding so as to get the frame at a time.
func (s *side) seekBefore(at float64) float64 {
	switch {
	case s.Info.Sequential:
		return 0
	case s.Info.Broadcast():
		return max(0, at-broadcastLeadSeconds)
	}
	return at
}

// steps returns how far each frame is from the one before.
func (b burst) steps() (steps []float64) {
	for i := 1; i < len(b); i++ {
		steps = append(steps, distance(b[i-1].thumb, b[i].thumb))
	}
	return steps
}

// couples pairs the frames that are most alike, in each piece of a's burst.
func (p *pair) couples(a, b burst) (couples []couple) {
	var shapes []grid
	for _, f := range b {
		shapes = append(shapes, shape(f.thumb))
	}
	var found []couple
	var misfits []float64
	for piece := range slices.Chunk(a, (len(a)+couplesPerBurst-1)/couplesPerBurst) {
		var best couple
		least := 1 - minLikeness
		for _, f := range piece {
			own := shape(f.thumb)
			for i, other := range shapes {
				if misfit := math.Abs(1 - dot(own, other)); misfit < least {
					least, best = misfit, couple{p.a: f, p.b: b[i]}
				}
			}
		}
		if best != nil {
			found, misfits = append(found, best), append(misfits, least)
		}
	}
	for i, c := range found {
		if misfits[i] <= worseRatio*slices.Min(misfits)+1e-9 {
			couples = append(couples, c)
		}
	}
	return couples
}

// shape takes brightness and contrast out of a picture, so that the dot product
// of two shapes is their correlation. One added value makes flat pictures alike.
func shape(g grid) grid {
	middle := mean(g)
	out := make(grid, len(g), len(g)+1)
	for i, v := range g {
		out[i] = v - middle
	}
	out = append(out, math.Sqrt(float64(len(g))))
	scale := 1 / math.Sqrt(dot(out, out))
	for i := range out {
		out[i] *= scale
	}
	return out
}
