// Stack measures the embedded stack: how long it takes to start and stop, what
// it holds when idle, and what a workflow costs. It runs all of Temporal, as
// `reelin serve` does.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/reelin-dev/reelin/internal/embedded"
	"github.com/reelin-dev/reelin/internal/postgres"
)

const (
	queue    = "bench"
	restarts = 5
	items    = 300
	window   = 16
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "reelin-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	dir = filepath.Join(dir, "postgres")

	first, err := cycle(ctx, dir, 0)
	if err != nil {
		return err
	}
	fmt.Printf("first start to first activity  %v\n", first.start.Round(time.Millisecond))
	var warm []timing
	for range restarts {
		t, err := cycle(ctx, dir, 0)
		if err != nil {
			return err
		}
		warm = append(warm, t)
	}
	idle := median(warm, func(t timing) time.Duration { return t.cpu })
	fmt.Printf("warm start to first activity   %v (median of %d)\n", median(warm, func(t timing) time.Duration { return t.start }), restarts)
	fmt.Printf("shutdown                       %v\n", median(warm, func(t timing) time.Duration { return t.stop }))
	fmt.Printf("CPU of a start and stop        %v\n", idle)
	fmt.Printf("resident after the first start %d MB\n", first.residentMB)

	busy, err := cycle(ctx, dir, items)
	if err != nil {
		return err
	}
	fmt.Printf("CPU an item                    %v (a child workflow with two activities; server, database and worker)\n", ((busy.cpu - idle) / items).Round(100*time.Microsecond))
	return nil
}

type timing struct {
	start, stop, cpu time.Duration
	residentMB       int
}

// cycle starts the stack, runs one item and then n more, and stops it.
func cycle(ctx context.Context, dir string, n int) (t timing, err error) {
	quiet := slog.New(slog.DiscardHandler)
	began, cpuBefore := time.Now(), cpuTime()
	var stopping time.Time
	defer func() { t.stop, t.cpu = time.Since(stopping), cpuTime()-cpuBefore }()

	database, err := postgres.Start(ctx, postgres.Config{Dir: dir})
	if err != nil {
		return t, err
	}
	defer database.Close()
	server, err := embedded.Start(ctx, embedded.Config{DatabaseURL: database.URL(), Schedules: true, Log: quiet})
	if err != nil {
		return t, err
	}
	defer server.Close()
	c, err := embedded.Dial(ctx, server.Endpoint("default"), quiet)
	if err != nil {
		return t, err
	}
	defer c.Close()
	w := worker.New(c, queue, worker.Options{})
	w.RegisterWorkflow(batch)
	w.RegisterWorkflow(item)
	w.RegisterActivity(step)
	if err := w.Start(); err != nil {
		return t, err
	}
	defer w.Stop()

	err = execute(ctx, c, item)
	t.start, t.residentMB = time.Since(began), residentMB()
	if err == nil && n > 0 {
		err = execute(ctx, c, batch, n)
	}
	stopping = time.Now()
	return t, err
}

func execute(ctx context.Context, c client.Client, workflow any, args ...any) error {
	run, err := c.ExecuteWorkflow(ctx, client.StartWorkflowOptions{TaskQueue: queue}, workflow, args...)
	if err != nil {
		return err
	}
	return run.Get(ctx, nil)
}

func batch(ctx workflow.Context, n int) (err error) {
	done := workflow.NewSelector(ctx)
	for i := range n + window {
		if i >= window {
			done.Select(ctx)
		}
		if i < n {
			done.AddFuture(workflow.ExecuteChildWorkflow(ctx, item), func(f workflow.Future) { err = errors.Join(err, f.Get(ctx, nil)) })
		}
	}
	return err
}

func item(ctx workflow.Context) error {
	ctx = workflow.WithStartToCloseTimeout(ctx, time.Minute)
	return errors.Join(workflow.ExecuteActivity(ctx, step).Get(ctx, nil), workflow.ExecuteActivity(ctx, step).Get(ctx, nil))
}

func step(context.Context) error { return nil }

// cpuTime counts this process and the database servers that have exited.
func cpuTime() (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		_ = syscall.Getrusage(who, &usage) // fails only on a bad argument
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total
}

func residentMB() int {
	out, _ := exec.Command("ps", "-o", "rss=", "-p", strconv.Itoa(os.Getpid())).Output()
	kilobytes, _ := strconv.Atoi(strings.TrimSpace(string(out)))
	return kilobytes >> 10
}

func median(timings []timing, field func(timing) time.Duration) time.Duration {
	var values []time.Duration
	for _, t := range timings {
		values = append(values, field(t))
	}
	slices.Sort(values)
	return values[len(values)/2].Round(time.Millisecond)
}
