package activities

import "context"

// AdvanceRescan works for a while on a rescan, or on remaking old prints, and
// reports whether the job is over.
func (a *Crawl) AdvanceRescan(ctx context.Context, jobID string) (over bool, err error) {
	return a.Jobs.AdvanceOverVideos(ctx, jobID, a.Pipeline)
}
