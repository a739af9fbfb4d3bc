// Command importcpu measures the CPU time of a whole import of a 720p file, over
// that of the ffmpeg calls that Stash makes for one. It runs the built binary.
//
//	go run ./importcpu [-gop FRAMES] [-minutes N] [FOOTAGE]
//
// The file is cut from the videos in the folder FOOTAGE, or $FOOTAGE, or else
// from generated ones. It is kept for later runs, which takes 850 MB.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/reelin-dev/reelin/bench/internal/served"
	"github.com/reelin-dev/reelin/bench/internal/stash"
	"github.com/reelin-dev/reelin/bench/internal/studio"
	"github.com/reelin-dev/reelin/internal/media"
	"github.com/reelin-dev/reelin/internal/model"
)

// targets are the most that an import may cost over Stash's calls, by its minutes.
var targets = map[int]float64{1: 0.25, 10: 0.4, 60: 0.6}

func main() {
	s := studio.FromFlags()
	gop := flag.Int("gop", 250, "the most `frames` between keyframes")
	only := flag.Int("minutes", 0, "measure only this length, and not 1, 10 and 60")
	flag.Parse()
	lengths := []int{1, 10, 60}
	if *only > 0 {
		lengths = []int{*only}
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, s, *gop, lengths)
	stop()
	if err != nil {
		log.Fatal(err)
	}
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

func run(ctx context.Context, s *studio.Studio, gop int, lengths []int) error {
	tools, err := media.New(media.Config{})
	if err != nil {
		return err
	}
	sources, err := s.Footage(ctx, tools)
	if err != nil {
		return err
	}
	minute := minuteAt720p(s, sources, gop)
	fmt.Printf("CPU-seconds to import 720p30 H.264 with keyframes at most %d frames apart\n", gop)
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer w.Flush()
	fmt.Fprintln(w, "length\tfrom\tffmpeg\treelin, Temporal\tPostgreSQL\tin all\tStash\tratio\ttarget")
	for _, minutes := range lengths {
		if err := measure(ctx, w, s, minute, minutes); err != nil {
			return err
		}
	}
	return nil
}

// measure prints a row for a file that is imported where it lies, as Stash does
// it, and one for a file that is downloaded first.
func measure(ctx context.Context, w io.Writer, s *studio.Studio, minute string, minutes int) error {
	dir, err := os.MkdirTemp("", "importcpu")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	first := s.Render("first.mp4", studio.Lavfi("testsrc2=s=160x90:d=2"), studio.X264("ultrafast", 30, 250))
	looped := s.Render("looped.mp4", append([]string{"-stream_loop", fmt.Sprint(minutes - 1)}, studio.Files(minute)...), "-c copy")
	if err := errors.Join(s.Make(ctx, first), s.Make(ctx, looped)); err != nil {
		return err
	}
	theirs, err := stashCost(ctx, dir, looped, float64(60*minutes))
	if err != nil {
		return err
	}
	site := httptest.NewServer(http.FileServer(http.Dir(filepath.Dir(looped))))
	defer site.Close()
	for _, way := range []struct {
		from    string
		command func(path string) []string
	}{
		{"disk", func(path string) []string { return []string{"video", "import", path} }},
		{"URL", func(path string) []string {
			return []string{"video", "add", site.URL + "/" + filepath.Base(path), "--allow-private"}
		}},
	} {
		used, err := importCost(filepath.Join(dir, way.from), way.command(first), way.command(looped))
		if err != nil {
			return err
		}
		ours := (used.Programs + used.Reelin + used.Postgres).Seconds()
		fmt.Fprintf(w, "%d min\t%s\t%.1f\t%.1f\t%.1f\t%.1f\t%.1f\t%.2f\t%.2f\n", minutes, way.from,
			used.Programs.Seconds(), used.Reelin.Seconds(), used.Postgres.Seconds(), ours, theirs.Seconds(), ours/theirs.Seconds(), targets[minutes])
	}
	return nil
}

// importCost has a new server run commands that each import one video, and returns
// what the last has cost. Those before it warm the server up.
func importCost(data string, commands ...[]string) (used served.Usage, err error) {
	server, err := served.Start(data)
	if err != nil {
		return used, err
	}
	defer server.Stop()
	for _, command := range commands {
		before := server.Usage()
		out, err := served.Command(server.Data, command...)
		if err != nil {
			return used, err
		}
		used = server.Usage().Since(before, 1)
		var run model.Run
		if err := json.Unmarshal(out, &run); err != nil || run.Imported != 1 {
			return used, fmt.Errorf("%q imported no video: %s", command, out)
		}
	}
	return used, nil
}

func stashCost(ctx context.Context, dir, path string, seconds float64) (time.Duration, error) {
	before := childrenTime()
	if _, err := stash.BySeeking(ctx, path, seconds); err != nil {
		return 0, err
	}
	err := stash.Preview(ctx, path, seconds, dir, "-preset", "slow", "-crf", "21", "-c:a", "aac", "-b:a", "128k")
	return childrenTime() - before, err
}

func childrenTime() time.Duration {
	var u syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_CHILDREN, &u) // fails only on a bad argument
	return time.Duration(u.Utime.Nano() + u.Stime.Nano())
}
