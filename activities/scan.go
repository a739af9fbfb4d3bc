package activities

import (
	"context"

	"github.com/reelin-dev/reelin/internal/domainscan"
)

// batchesAtATime keeps the history of one run of a scan's workflow short.
const batchesAtATime = 1000

// Scan holds the activities of domain scans.
type Scan struct {
	Ledger *domainscan.Ledger
}

// ScanBatch names one batch of a scan's domains.
type ScanBatch struct {
	ScanID string
	Number int
}

// NextBatches returns some batches that are still to do. With none left, it
// completes the scan.
func (a *Scan) NextBatches(ctx context.Context, scanID string) ([]int, error) {
	return a.Ledger.Next(ctx, scanID, batchesAtATime)
}

// ProbeBatch probes a batch's domains and saves what it finds.
func (a *Scan) ProbeBatch(ctx context.Context, batch ScanBatch) error {
	ctx, stop := beat(ctx, nil)
	defer stop()
	return a.Ledger.RunBatch(ctx, batch.ScanID, batch.Number)
}
