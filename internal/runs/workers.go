package runs

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/reelin-dev/reelin/internal/model"
)

const (
	// AnnounceEvery is how often a worker calls [Ledger.AnnounceWorker].
	AnnounceEvery = 20 * time.Second
	// aliveFor is how long a worker counts after it last did.
	aliveFor = 3 * AnnounceEvery
)

// Worker is a process that takes the work of runs.
type Worker struct {
	ID string
	// Kinds are any of "crawl", "download" and "media".
	Kinds []string
	// Items is how many items of one run it takes at once.
	Items int
}

// AnnounceWorker records that a worker is alive.
func (l *Ledger) AnnounceWorker(ctx context.Context, w Worker) error {
	return l.q.AnnounceWorker(ctx, w.ID, w.Kinds, w.Items)
}

// RemoveWorker records that a worker has stopped.
func (l *Ledger) RemoveWorker(ctx context.Context, workerID string) error {
	return l.q.RemoveWorker(ctx, workerID)
}

// Capacity returns how many items of one run the live workers take at once.
func (l *Ledger) Capacity(ctx context.Context) (int, error) {
	return l.q.SumWorkerItems(ctx, aliveFor.Seconds())
}

// noteMissingWorkers gives a cause to each run that waits for a kind of worker
// of which none is alive. Temporal would keep its steps queued, and say nothing.
func (l *Ledger) noteMissingWorkers(ctx context.Context, runs []model.Run) error {
	isRunning := func(run model.Run) bool { return run.Status == model.RunStatusRunning }
	if !slices.ContainsFunc(runs, isRunning) {
		return nil
	}
	served, err := l.q.ListWorkerKinds(ctx, aliveFor.Seconds())
	if err != nil {
		return fmt.Errorf("list the live workers: %w", err)
	}
	for i, run := range runs {
		if cause := missingWorker(run, served); isRunning(run) && cause != "" {
			runs[i].Waiting = cause
		}
	}
	return nil
}

func missingWorker(run model.Run, served []string) (cause string) {
	if len(served) == 0 {
		return "no worker is running; `reelin serve` or `reelin worker` carries it on"
	}
	needed := []string{"crawl", "download", "media"}
	if run.NoVideos {
		needed = []string{"crawl"}
	}
	for _, kind := range needed {
		if !slices.Contains(served, kind) {
			return fmt.Sprintf("no worker takes the queue %q; start one with `reelin worker --queues %[1]s`", kind)
		}
	}
	return ""
}
