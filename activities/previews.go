package activities

import (
	"context"
	"fmt"
	"slices"

	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/runs"
)

// NextPreviewsInput asks for videos that await their previews.
type NextPreviewsInput struct {
	// RunID and Round say where to show the progress.
	RunID string `json:"run_id"`
	Round int    `json:"round"`
	Limit int    `json:"limit"`
	// Except lists videos to leave out.
	Except []string `json:"except,omitempty"`
}

// NextPreviews returns the ids of some videos that await their previews, and
// shows how many do as the round's progress.
func (a *Crawl) NextPreviews(ctx context.Context, in NextPreviewsInput) ([]string, error) {
	ids, total, err := a.Pipeline.Catalogued(ctx, in.Limit+len(in.Except))
	if err != nil {
		return nil, fmt.Errorf("list the videos that have no previews: %w", err)
	}
	round, err := a.Ledger.LastRound(ctx, in.RunID)
	if err != nil {
		return nil, fmt.Errorf("read the last round of run %s: %w", in.RunID, err)
	}
	report := runs.RoundReport{RunID: in.RunID, Number: in.Round}
	report.Progress.Checked, report.Progress.Emitted = round.Progress.Checked, round.Progress.Emitted
	if total > 0 {
		report.Progress.Message = fmt.Sprintf("making previews, %d to go", total)
	}
	if err := a.Ledger.ReportRound(ctx, report); err != nil {
		return nil, fmt.Errorf("record the progress of run %s: %w", in.RunID, err)
	}
	return slices.DeleteFunc(ids, func(id string) bool { return slices.Contains(in.Except, id) }), nil
}

// GeneratePreviewsInput names a video, and the run that waits for its previews.
type GeneratePreviewsInput struct {
	RunID   string `json:"run_id"`
	VideoID string `json:"video_id"`
}

// GeneratePreviews makes the previews that a folder import has put off.
func (a *Crawl) GeneratePreviews(ctx context.Context, in GeneratePreviewsInput) error {
	err := a.showOutage(ctx, in.RunID, func() error { return a.Pipeline.GeneratePreviews(ctx, in.VideoID) })
	// A video that cannot be decoded has been withdrawn, and its item has failed.
	if _, withdrawn := fault.As(err); err == nil || withdrawn {
		return nil
	}
	return fmt.Errorf("make the previews of video %s: %w", in.VideoID, err)
}
