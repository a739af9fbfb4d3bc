// Folders times a second `reelin video import` of a large folder in which nothing
// has changed, beside `find` reading the same sizes and times. The command is
// $REELIN_TEST_BINARY, and its times include starting PostgreSQL and Temporal.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"time"

	"github.com/reelin-dev/reelin/internal/model"
)

func main() {
	files := flag.Int("files", 100_000, "how many videos the folder has")
	samples := flag.Int("samples", 3, "how often each command is run")
	flag.Parse()
	if err := run(*files, *samples); err != nil {
		log.Fatal(err)
	}
}

func run(files, samples int) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	dir, err := os.MkdirTemp("", "reelin-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	data, videos, empty := filepath.Join(dir, "data"), filepath.Join(dir, "videos"), filepath.Join(dir, "empty")
	if err := os.Mkdir(empty, 0o755); err != nil {
		return err
	}
	reelin := func(folder string) []string {
		return []string{cmp.Or(os.Getenv("REELIN_TEST_BINARY"), "../bin/reelin"), "video", "import", folder, "--data", data, "--json"}
	}
	// This makes the data folder.
	if _, err := measure(ctx, 1, reelin(empty), hasChecked(0)); err != nil {
		return err
	}
	log.Printf("writing %d videos and their sidecars", files)
	if err := fill(ctx, data, videos, files); err != nil {
		return fmt.Errorf("fill the library: %w", err)
	}

	peer, err := measure(ctx, samples, []string{"find", videos, "-type", "f", "-size", "+1G", "-mtime", "+1"}, func([]byte) error { return nil })
	if err != nil {
		return err
	}
	start, err := measure(ctx, samples, reelin(empty), hasChecked(0))
	if err != nil {
		return err
	}
	rescan, err := measure(ctx, samples, reelin(videos), hasChecked(files))
	if err != nil {
		return err
	}
	fmt.Printf("%-28s %9s %9s\n", "median of "+fmt.Sprint(samples), "clock", "CPU")
	for _, row := range []struct {
		name string
		took
	}{{"find", peer}, {"reelin, an empty folder", start}, {"reelin, the second scan", rescan}} {
		fmt.Printf("%-28s %7.2f s %7.2f s\n", row.name, row.clock.Seconds(), row.cpu.Seconds())
	}
	fmt.Printf("Less its start, the scan takes %.1f times the CPU of find.\n", (rescan.cpu-start.cpu).Seconds()/peer.cpu.Seconds())
	return nil
}

// hasChecked accepts the answer of a run that looked at so many files and took none.
func hasChecked(files int) func([]byte) error {
	return func(answer []byte) error {
		var run model.Run
		if err := json.Unmarshal(answer, &run); err != nil {
			return err
		}
		if run.Progress.Checked != files || run.Progress.Emitted != 0 {
			return fmt.Errorf("the scan checked %d files of %d, and took %d for changed", run.Progress.Checked, files, run.Progress.Emitted)
		}
		return nil
	}
}

// took has the CPU time of a command and of all that it started.
type took struct{ clock, cpu time.Duration }

// measure returns the median times of a command.
func measure(ctx context.Context, samples int, args []string, check func(stdout []byte) error) (took, error) {
	var clocks, cpus []time.Duration
	for range samples {
		cmd, began := exec.CommandContext(ctx, args[0], args[1:]...), time.Now()
		stdout, err := cmd.Output()
		if err == nil {
			err = check(stdout)
		}
		if err != nil {
			return took{}, fmt.Errorf("%v: %w", args, err)
		}
		clocks = append(clocks, time.Since(began))
		cpus = append(cpus, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
	}
	slices.Sort(clocks)
	slices.Sort(cpus)
	return took{clocks[samples/2], cpus[samples/2]}, nil
}
