// Command importcpu measures the CPU time of importing a 720p file, over that of
// the ffmpeg calls that Stash makes for one.
//
//	go run ./importcpu [-gop FRAMES] [FOOTAGE]
//
// The file is cut from the videos in the folder FOOTAGE, or $FOOTAGE, or else
// from generated ones.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/reelin-dev/reelin/bench/internal/stash"
	"github.com/reelin-dev/reelin/bench/internal/studio"
	"github.com/reelin-dev/reelin/internal/fingerprint"
	"github.com/reelin-dev/reelin/internal/media"
	"github.com/reelin-dev/reelin/internal/storage/backend"
)

func main() {
	s := studio.FromFlags()
	gop := flag.Int("gop", 250, "the most `frames` between keyframes")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, s, *gop)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

// meter adds up the CPU time of this process and its children, step by step.
// After a step fails it runs no more.
type meter struct{ err error }

func (m *meter) time(step func() error) float64 {
	used := func() (total time.Duration) {
		for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
			var u syscall.Rusage
			_ = syscall.Getrusage(who, &u) // fails only on a bad argument
			total += time.Duration(u.Utime.Nano() + u.Stime.Nano())
		}
		return total
	}
	before := used()
	if m.err == nil {
		m.err = step()
	}
	return (used() - before).Seconds()
}

// minuteAt720p joins five seconds of each of twelve sources, with stereo sound.
func minuteAt720p(s *studio.Studio, sources []studio.Source, gop int) string {
	sources = studio.Originals(sources)
	slices.SortStableFunc(sources, func(a, b studio.Source) int { return int(b.BitRate - a.BitRate) })
	var inputs []string
	var graph, parts strings.Builder
	for i := range 12 {
		inputs = append(inputs, slices.Concat([]string{"-stream_loop", "-1", "-t", "5"}, studio.Files(sources[i%len(sources)].Path))...)
		fmt.Fprintf(&graph, "[%[1]d:v]fps=30,scale=1280:720,setsar=1[v%[1]d];", i)
		fmt.Fprintf(&parts, "[v%d]", i)
	}
	inputs = slices.Concat(inputs, []string{"-stream_loop", "-1"}, studio.Files(s.Speak(studio.Story(0, 1))))
	options := fmt.Sprintf("-filter_complex %s%sconcat=n=12[v] -map [v] -map 12:a -t 60 -r 30 -ar 44100 -ac 2 -b:a 128k", &graph, &parts)
	return s.Render("720p.mp4", inputs, options+studio.X264("veryfast", 23, gop))
}

func run(ctx context.Context, s *studio.Studio, gop int) error {
	tools, err := media.New(media.Config{})
	if err != nil {
		return err
	}
	sources, err := s.Footage(ctx, tools)
	if err != nil {
		return err
	}
	minute := minuteAt720p(s, sources, gop)
	if err := s.Make(ctx, minute); err != nil {
		return err
	}
	fmt.Printf("CPU-seconds to import 720p30 H.264 with keyframes at most %d frames apart\n", gop)
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer w.Flush()
	fmt.Fprintln(w, "length\thash, probe\tfingerprint\tpreviews\treelin\tStash\tratio\ttarget\tratio at our preview settings\tsample in memory\tstored print")
	for _, length := range []struct {
		minutes int
		target  float64
	}{{1, 0.35}, {10, 0.5}, {60, 1}} {
		c, err := importCost(ctx, tools, minute, length.minutes)
		if err != nil {
			return err
		}
		ours, theirs := c.probe+c.fingerprint+c.previews, c.stashHash+c.stashPreview
		fmt.Fprintf(w, "%d min\t%.1f\t%.1f\t%.1f\t%.1f\t%.1f\t%.2f\t%.2f\t%.2f\t%.1f MB\t%d kB\n",
			length.minutes, c.probe, c.fingerprint, c.previews, ours, theirs, ours/theirs, length.target,
			ours/(c.stashHash+c.stashQuickPreview), float64(c.sampleBytes)/1e6, c.printBytes/1000)
	}
	return nil
}

type cost struct {
	probe, fingerprint, previews               float64
	stashHash, stashPreview, stashQuickPreview float64
	sampleBytes, printBytes                    int
}

func importCost(ctx context.Context, tools *media.Tools, minute string, minutes int) (c cost, err error) {
	dir, err := os.MkdirTemp("", "importcpu")
	if err != nil {
		return c, err
	}
	defer os.RemoveAll(dir)
	scratch := studio.New(dir)
	path := scratch.Render("looped.mp4", append([]string{"-stream_loop", fmt.Sprint(minutes - 1)}, studio.Files(minute)...), "-c copy")
	m := meter{scratch.Make(ctx, path)}
	var info media.Info
	var sample *fingerprint.Sample
	c.probe = m.time(func() error {
		if _, _, err := backend.HashFile(path); err != nil {
			return err
		}
		info, err = tools.Probe(ctx, path)
		return err
	})
	before := liveHeap()
	c.fingerprint = m.time(func() error {
		if sample, err = fingerprint.Extract(ctx, tools, path, info); err != nil {
			return err
		}
		stored := sample.Print()
		sample.Probes()
		stored.Keys()
		data, err := stored.MarshalBinary()
		c.printBytes = len(data)
		return err
	})
	c.sampleBytes = liveHeap() - before
	runtime.KeepAlive(sample)
	c.previews = m.time(func() error {
		_, err := tools.Generate(ctx, path, info, dir, media.Options{})
		return err
	})
	c.stashHash = m.time(func() error {
		_, err := stash.BySeeking(ctx, path, info.Duration)
		return err
	})
	c.stashPreview = m.time(func() error {
		return stash.Preview(ctx, path, info.Duration, dir, "-preset", "slow", "-crf", "21", "-c:a", "aac", "-b:a", "128k")
	})
	c.stashQuickPreview = m.time(func() error {
		return stash.Preview(ctx, path, info.Duration, dir, "-preset", "veryfast", "-crf", "26",
			"-x264-params", "me=dia:subme=1:partitions=i8x8,i4x4:weightp=0", "-an")
	})
	return c, m.err
}

func liveHeap() int {
	runtime.GC()
	runtime.GC() // the second empties the pools
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}
