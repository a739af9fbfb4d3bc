package activities

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/reelin-dev/reelin/internal/crawler/source"
	"github.com/reelin-dev/reelin/internal/download"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/ingest"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/runs"
)

// reportEvery is how often a download's progress is written for people to see.
const reportEvery = 400 * time.Millisecond

// Download fetches an item's file into the store. Its heartbeats carry its progress.
func (a *Crawl) Download(ctx context.Context, ticket runs.Ticket) (model.ItemStatus, error) {
	var latest atomic.Pointer[download.Progress]
	ctx, stop := beat(ctx, func() any { return latest.Load() })
	defer stop()
	go a.report(ctx, ticket, &latest)
	return a.attempt(ctx, ticket, func(ctx context.Context, ticket runs.Ticket) (model.ItemStatus, error) {
		return a.Pipeline.Download(ctx, ticket, func(p download.Progress) { latest.Store(&p) })
	})
}

// report runs apart from the download, so that a slow database does not slow it.
func (a *Crawl) report(ctx context.Context, ticket runs.Ticket, latest *atomic.Pointer[download.Progress]) {
	var reported download.Progress
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(reportEvery):
		}
		if p := latest.Load(); p != nil && *p != reported && a.Ledger.ReportDownload(ctx, ticket, p.Done, p.Total, p.Waiting) == nil {
			reported = *p
		}
	}
}

// Deduplicate fingerprints an item and settles it if it is a copy.
func (a *Crawl) Deduplicate(ctx context.Context, ticket runs.Ticket) (model.ItemStatus, error) {
	ctx, stop := beat(ctx, nil)
	defer stop()
	return a.attempt(ctx, ticket, a.Pipeline.Deduplicate)
}

// Publish generates an item's thumbnail and previews, and makes it a video.
func (a *Crawl) Publish(ctx context.Context, ticket runs.Ticket) (model.ItemStatus, error) {
	ctx, stop := beat(ctx, nil)
	defer stop()
	return a.attempt(ctx, ticket, a.Pipeline.Publish)
}

// AbandonItem fails an item whose workflow was ended from outside.
func (a *Crawl) AbandonItem(ctx context.Context, ticket runs.Ticket) (model.ItemStatus, error) {
	item, err := a.Ledger.Fail(ctx, ticket, fault.InternalError, "the item's workflow was ended from outside")
	return item.Status, err
}

// attempt runs one step. A fault fails the item, which is a result. Any other
// error is the machinery's, and Temporal retries it for as long as it takes.
func (a *Crawl) attempt(ctx context.Context, ticket runs.Ticket, step func(context.Context, runs.Ticket) (model.ItemStatus, error)) (model.ItemStatus, error) {
	status, err := step(ctx, ticket)
	if err == nil {
		return status, nil
	}
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	if f, ok := fault.As(err); ok {
		item, err := a.Ledger.Fail(ctx, ticket, f.Reason, f.Message)
		return item.Status, err
	}
	if errors.Is(err, ingest.ErrRivalInFlight) {
		return "", temporal.NewApplicationErrorWithOptions(err.Error(), "RivalInFlight", temporal.ApplicationErrorOptions{
			Category:       temporal.ApplicationErrorCategoryBenign,
			NextRetryDelay: min(time.Duration(activity.GetInfo(ctx).Attempt)*250*time.Millisecond, 2*time.Second),
		})
	}
	// Attempts 1, 2, 4, 8 and so on, so that a long outage does not flood the log.
	if info := activity.GetInfo(ctx); info.Attempt&(info.Attempt-1) == 0 {
		a.Log.Warn("a step failed and will be tried again", "step", info.ActivityType.Name, "item", ticket.ID, "error", err)
	}
	_ = a.Ledger.Note(ctx, ticket, fmt.Sprintf("trying again after: %v", err)) // the database may be the trouble
	return "", err
}

// NextPreviews returns some videos that await their previews, and shows how
// many do as the round's progress.
func (a *Crawl) NextPreviews(ctx context.Context, round source.Round) ([]string, error) {
	ids, total, err := a.Pipeline.Catalogued(ctx, round.Budget)
	if err != nil {
		return nil, err
	}
	report := runs.RoundReport{RunID: round.RunID, Number: round.Number}
	if total > 0 {
		report.Progress.Message = fmt.Sprintf("making previews, %d to go", total)
	}
	return ids, a.Ledger.ReportRound(ctx, report)
}

// Illustrate makes a catalogued video's previews. One that cannot be decoded
// is withdrawn, which is a result.
func (a *Crawl) Illustrate(ctx context.Context, videoID string) error {
	ctx, stop := beat(ctx, nil)
	defer stop()
	err := a.Pipeline.GeneratePreviews(ctx, videoID)
	if _, withdrawn := fault.As(err); withdrawn {
		return nil
	}
	return err
}
