// Package worker registers reelin's workflows and activities with Temporal, and
// sets how much of each kind of work one process takes on.
package worker

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"go.temporal.io/sdk/client"
	temporal "go.temporal.io/sdk/worker"

	"github.com/reelin-dev/reelin/internal/config/taskqueue"
	"github.com/reelin-dev/reelin/workflows"
)

const (
	// crawlers bounds the scripts, recipes and scans that one process runs at once.
	crawlers = 32
	// stopTimeout is how long activities get to hand their work back. It
	// covers a script's grace between SIGINT and SIGKILL.
	stopTimeout = 7 * time.Second
)

// Config says what a worker takes on.
type Config struct {
	// Activities are the structs of package activities.
	Activities []any
	// Kinds are any of "crawl", "download" and "media". With none, the worker
	// only advances workflows, which is enough to cancel one.
	Kinds []string
	// Downloads and MediaJobs bound those two kinds apart from each other.
	Downloads, MediaJobs int
	// Schedules has the worker start the runs that schedules call for.
	Schedules bool
}

// Start begins polling, and returns the function that stops it.
func Start(c client.Client, cfg Config) (stop func(), err error) {
	main := temporal.New(c, taskqueue.Workflows, options(0))
	main.RegisterWorkflow(workflows.CrawlWorkflow)
	main.RegisterWorkflow(workflows.ItemWorkflow)
	main.RegisterWorkflow(workflows.PreviewsWorkflow)
	main.RegisterWorkflow(workflows.StorageWorkflow)
	main.RegisterWorkflow(workflows.WebhookWorkflow)
	main.RegisterWorkflow(workflows.ScanWorkflow)
	workers := []temporal.Worker{main}

	if cfg.Schedules {
		opts := options(0)
		opts.LocalActivityWorkerOnly = true
		schedules := temporal.New(c, taskqueue.Schedules, opts)
		schedules.RegisterWorkflow(workflows.ScheduledWorkflow)
		workers = append(workers, schedules)
	}
	for _, kind := range []struct {
		name, queue string
		slots       int
	}{
		{"crawl", taskqueue.Crawl, crawlers},
		{"download", taskqueue.Download, cfg.Downloads},
		{"media", taskqueue.Media, cfg.MediaJobs},
	} {
		if slices.Contains(cfg.Kinds, kind.name) {
			opts := options(kind.slots)
			opts.DisableWorkflowWorker = true
			workers = append(workers, temporal.New(c, kind.queue, opts))
		}
	}

	stop = func() {
		var stopping sync.WaitGroup
		for _, w := range workers {
			stopping.Go(w.Stop)
		}
		stopping.Wait()
	}
	for _, w := range workers {
		for _, activities := range cfg.Activities {
			w.RegisterActivity(activities)
		}
		if err := w.Start(); err != nil {
			stop()
			return nil, fmt.Errorf("start the worker: %w", err)
		}
	}
	return stop, nil
}

// options takes the number of activities to run at once; zero is Temporal's default.
func options(slots int) temporal.Options {
	return temporal.Options{
		MaxConcurrentActivityExecutionSize: slots,
		WorkerStopTimeout:                  stopTimeout,
		// Every heartbeat is sent, since its answer is how cancellation arrives.
		MaxHeartbeatThrottleInterval: 500 * time.Millisecond,
		// How long a workflow waits for the worker that has it cached, which may be dead.
		StickyScheduleToStartTimeout: 2 * time.Second,
		// ffmpeg keeps the cores busy, and the default of a second takes that for a deadlock.
		DeadlockDetectionTimeout: workflows.TaskTimeout - time.Second,
	}
}
