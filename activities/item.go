package activities

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/reelin-dev/reelin/internal/download"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/runs"
	"github.com/reelin-dev/reelin/workflows/contract"
)

// reportEvery is how often a download's progress is written for people to see.
const reportEvery = 400 * time.Millisecond

// ItemRef names one attempt at an item.
type ItemRef struct {
	RunID   string `json:"run_id"`
	ItemID  int64  `json:"item_id"`
	Attempt int    `json:"attempt"`
}

func (i ItemRef) ticket() runs.Ticket { return runs.Ticket{ID: i.ItemID, Attempt: i.Attempt} }

// StepResult is an item's state after a step. If the item has failed, the step
// fails too: the failure's type is the reason, and its details are the result.
type StepResult struct {
	// Status is "running" if the next step should follow. All else is then empty.
	Status  model.ItemStatus `json:"status"`
	Reason  fault.Reason     `json:"reason,omitempty"`
	Message string           `json:"message,omitempty"`
	// VideoURL is the page of the video that the item became or duplicates.
	VideoURL string `json:"video_url,omitempty"`
	// RunCounts includes this item.
	RunCounts contract.Counts `json:"run_counts,omitzero"`
}

// Download fetches an item's file into the store. Its heartbeats carry its progress.
func (a *Crawl) Download(ctx context.Context, item ItemRef) (StepResult, error) {
	return a.runStep(ctx, item, func(ctx context.Context, ticket runs.Ticket) (model.ItemStatus, error) {
		report, stop := a.reportProgress(ctx, ticket)
		defer stop()
		return a.Pipeline.Download(ctx, ticket, report)
	})
}

// Deduplicate fingerprints an item, and ends it if it is a copy.
func (a *Crawl) Deduplicate(ctx context.Context, item ItemRef) (StepResult, error) {
	return a.runStep(ctx, item, a.unlessFatal(a.Pipeline.Deduplicate))
}

// Publish generates an item's thumbnail and previews, and makes it a video.
func (a *Crawl) Publish(ctx context.Context, item ItemRef) (StepResult, error) {
	return a.runStep(ctx, item, a.unlessFatal(a.Pipeline.Publish))
}

// FailItemInput is why a workflow has given an item up.
type FailItemInput struct {
	ItemRef
	Reason  fault.Reason `json:"reason"`
	Message string       `json:"message"`
}

// FailItem fails an item, unless it has ended already.
func (a *Crawl) FailItem(ctx context.Context, in FailItemInput) (StepResult, error) {
	failed, err := a.Ledger.Fail(ctx, in.ticket(), in.Reason, in.Message)
	if err != nil {
		return StepResult{}, fmt.Errorf("record the failure of item %d: %w", in.ItemID, err)
	}
	return a.stepResult(ctx, in.ItemRef, failed.Status)
}

type itemStep func(context.Context, runs.Ticket) (model.ItemStatus, error)

// maxLostTries is how often in a row a worker may die during one step that
// decodes, before the file is blamed.
const maxLostTries = 10

// unlessFatal fails an item whose step keeps taking its worker down, as a file
// that needs more memory than the machine has would. A first try is not counted,
// which spares nearly every item the two writes.
func (a *Crawl) unlessFatal(step itemStep) itemStep {
	return func(ctx context.Context, ticket runs.Ticket) (model.ItemStatus, error) {
		if activity.GetInfo(ctx).Attempt == 1 {
			return step(ctx, ticket)
		}
		return a.countingLostTries(ctx, ticket, step)
	}
}

func (a *Crawl) countingLostTries(ctx context.Context, ticket runs.Ticket, step itemStep) (model.ItemStatus, error) {
	lost, err := a.Ledger.BeginTry(ctx, ticket)
	if err != nil {
		return "", err
	}
	if lost >= maxLostTries {
		return "", fault.New(fault.MediaError, "its worker died %d times in a row while decoding it; the file may need more memory than the machine has", lost)
	}
	status, err := step(ctx, ticket)
	_ = a.Ledger.EndTry(context.WithoutCancel(ctx), ticket) // the next try that returns does it
	return status, err
}

// runStep runs one of the pipeline's steps. A permanent error fails the item.
// Any other is shown on it until the step is tried again.
func (a *Crawl) runStep(ctx context.Context, item ItemRef, step itemStep) (StepResult, error) {
	var status model.ItemStatus
	err := a.showOutage(ctx, item.RunID, func() (err error) {
		status, err = step(ctx, item.ticket())
		return err
	})
	if err == nil {
		return a.stepResult(ctx, item, status)
	}
	if ctx.Err() != nil {
		return StepResult{}, ctx.Err()
	}
	if f, ok := fault.As(err); ok {
		return a.FailItem(ctx, FailItemInput{ItemRef: item, Reason: f.Reason, Message: f.Message})
	}
	note := "trying again after: " + err.Error()
	if wait, ok := fault.AsWait(err); ok {
		note = wait.Cause
	} else if isOutage(err) {
		note = err.Error()
	}
	_ = a.Ledger.Note(ctx, item.ticket(), note) // the database may be what is down
	return StepResult{}, err
}

func (a *Crawl) stepResult(ctx context.Context, item ItemRef, status model.ItemStatus) (StepResult, error) {
	if status == model.ItemStatusRunning {
		return StepResult{Status: status}, nil
	}
	row, err := a.Ledger.ItemResult(ctx, item.ItemID)
	if err != nil {
		return StepResult{}, fmt.Errorf("read the result of item %d: %w", item.ItemID, err)
	}
	result := StepResult{
		Status: status, Reason: row.Reason, Message: forHistory(row.Message),
		RunCounts: contract.Counts{Imported: row.Imported, Duplicates: row.Duplicates, Failed: row.Failed},
	}
	if row.VideoID != nil {
		result.VideoURL = a.PagesURL + "/videos/" + url.PathEscape(*row.VideoID)
	}
	if status == model.ItemStatusFailed {
		reason := cmp.Or(result.Reason, fault.InternalError)
		return StepResult{}, temporal.NewNonRetryableApplicationError(result.Message, string(reason), nil, result)
	}
	return result, nil
}

// reportProgress writes a download's latest progress to the database until stop
// returns. It runs apart from the download, so that a slow database does not slow it.
func (a *Crawl) reportProgress(ctx context.Context, ticket runs.Ticket) (report func(download.Progress), stop func()) {
	var latest atomic.Pointer[download.Progress]
	report = func(progress download.Progress) {
		latest.Store(&progress)
		setHeartbeatDetails(ctx, progress)
	}
	downloading, cancel := context.WithCancel(ctx)
	var writing sync.WaitGroup
	writing.Go(func() {
		for httpx.Sleep(downloading, reportEvery) == nil {
			if progress := latest.Swap(nil); progress != nil {
				_ = a.Ledger.ReportDownload(ctx, ticket, progress.Done, progress.Total, progress.Waiting) // the next may get through
			}
		}
	})
	return report, func() {
		cancel()
		writing.Wait()
	}
}
