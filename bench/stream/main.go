// Command stream measures how soon a 720p video that browsers cannot decode
// shows its first frame, and a frame after a seek.
//
//	go run ./stream [-browser=false] [FOOTAGE]
//
// It first takes the CPU time of making a segment, beside that of a plain ffmpeg
// call for three seconds from the same place. It then times Chromium on the pages
// of $REELIN_TEST_BINARY by the clock, with the server idle and while it imports.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/reelin-dev/reelin/bench/internal/studio"
	"github.com/reelin-dev/reelin/internal/media"
	"github.com/reelin-dev/reelin/internal/playback"
)

const (
	// Each file is one piece, played over and over.
	pieceSeconds, fileSeconds = 20, 600
	seeks                     = 5
)

// sample is a file of one kind.
type sample struct{ kind, path string }

func main() {
	s := studio.FromFlags()
	browser := flag.Bool("browser", true, "also time Chromium by the clock, which needs an idle machine")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, s, *browser)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, s *studio.Studio, browser bool) error {
	tools, err := media.New(media.Config{})
	if err != nil {
		return err
	}
	footage, err := s.Footage(ctx, tools)
	if err != nil {
		return err
	}
	busiest := slices.MaxFunc(footage, func(a, b studio.Source) int { return int(a.BitRate - b.BitRate) })
	inputs := slices.Concat([]string{"-stream_loop", "-1"}, studio.Files(busiest.Path), studio.Lavfi("anoisesrc=c=pink:r=48000"))
	var samples []sample
	for _, kind := range [][3]string{
		{"H.264 in MPEG-TS", "ts", "-c:v libx264 -preset superfast -g 250 -c:a aac"},
		{"H.264 and AC-3 in Matroska", "mkv", "-c:v libx264 -preset superfast -g 250 -c:a ac3"},
		{"Xvid in AVI", "avi", "-c:v mpeg4 -vtag XVID -q:v 4 -g 250 -c:a libmp3lame"},
		{"HEVC in QuickTime", "mov", "-c:v libx265 -preset ultrafast -x265-params keyint=250:log-level=none -tag:v hvc1 -c:a aac"},
	} {
		piece := s.Render("piece."+kind[1], inputs, fmt.Sprintf("-map 0:v:0 -map 1 -t %d -vf fps=30,scale=1280:720,format=yuv420p -ac 2 %s", pieceSeconds, kind[2]))
		whole := s.Render("whole."+kind[1], append([]string{"-stream_loop", "-1"}, studio.Files(piece)...), fmt.Sprintf("-c copy -t %d", fileSeconds))
		if err := s.Make(ctx, whole); err != nil {
			return err
		}
		samples = append(samples, sample{kind[0], whole})
	}
	if err := compareCPU(ctx, tools, samples); err != nil || !browser {
		return err
	}
	return timeBrowser(ctx, samples)
}

// seekTimes returns the same places in every run.
func seekTimes() (seconds []float64) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range seeks {
		seconds = append(seconds, rng.Float64()*(fileSeconds-pieceSeconds))
	}
	return seconds
}

// childSeconds returns the CPU time of the programs that step runs.
func childSeconds(step func() error) (float64, error) {
	var before, after syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_CHILDREN, &before) // fails only on a bad argument
	err := step()
	_ = syscall.Getrusage(syscall.RUSAGE_CHILDREN, &after)
	return time.Duration(after.Utime.Nano() + after.Stime.Nano() - before.Utime.Nano() - before.Stime.Nano()).Seconds(), err
}

func compareCPU(ctx context.Context, tools *media.Tools, samples []sample) error {
	fmt.Println("CPU-seconds until a segment is ready; for seeks, the worst of", seeks)
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer w.Flush()
	fmt.Fprintln(w, "file\tmethod\tstart\tplain ffmpeg\tratio\tseek\tplain ffmpeg\tratio")
	for _, s := range samples {
		plan, err := planFor(ctx, tools, s.path)
		if err != nil {
			return err
		}
		var ours, theirs []float64
		for _, at := range append([]float64{0}, seekTimes()...) {
			own, err := childSeconds(func() error { return makeSegment(ctx, tools, plan, at) })
			if err != nil {
				return err
			}
			plain, err := childSeconds(func() error {
				return tools.FFmpeg(ctx, media.Job{Stdout: io.Discard, Args: append(media.Input(s.path, "-ss", fmt.Sprintf("%.3f", at)),
					strings.Fields("-t 3 -c:v libx264 -preset veryfast -c:a aac -f mpegts pipe:1")...)})
			})
			if err != nil {
				return err
			}
			ours, theirs = append(ours, own), append(theirs, plain)
		}
		method := "remux"
		if plan.Choice().Transcode {
			method = "transcode"
		}
		seek, plainSeek := slices.Max(ours[1:]), slices.Max(theirs[1:])
		fmt.Fprintf(w, "%s\t%s\t%.2f\t%.2f\t%.2f\t%.2f\t%.2f\t%.2f\n", s.kind, method, ours[0], theirs[0], ours[0]/theirs[0], seek, plainSeek, seek/plainSeek)
	}
	return nil
}

// planFor knows of the file what an import would have saved.
func planFor(ctx context.Context, tools *media.Tools, path string) (*playback.Plan, error) {
	info, err := tools.Probe(ctx, path)
	if err != nil {
		return nil, err
	}
	f := playback.File{Info: info, Contents: *info.Contents, Source: func(context.Context) (io.ReadSeekCloser, error) { return os.Open(path) }}
	if f.NeedsKeyframes() {
		if f.Keyframes, err = tools.Keyframes(ctx, media.Local(path), info); err != nil {
			return nil, err
		}
	}
	return playback.NewPlan(f, playback.Choice{})
}

// makeSegment makes the segment that holds a time, with nothing cached.
func makeSegment(ctx context.Context, tools *media.Tools, plan *playback.Plan, at float64) error {
	index := -1
	for _, entry := range strings.Split(string(plan.Playlist("")), "#EXTINF:")[1:] {
		var length float64
		if _, err := fmt.Sscanf(entry, "%f,", &length); err != nil || at < 0 {
			break
		}
		at -= length
		index++
	}
	streamer := playback.NewStreamer(playback.Config{Media: tools, Dir: os.TempDir(), Jobs: 1})
	defer streamer.Close()
	segment, err := streamer.Segment(ctx, plan, index)
	if err != nil {
		return err
	}
	return segment.Close()
}
