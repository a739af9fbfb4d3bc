package activities

import (
	"context"
	"fmt"

	"github.com/reelin-dev/reelin/internal/domainscan"
)

// batchesAtATime keeps the history of one run of a scan's workflow short.
const batchesAtATime = 1000

// Scan holds the activities of domain scans.
type Scan struct {
	Ledger *domainscan.Ledger
}

// ScanBatch names one batch of a scan's domains. The keys are those of the
// scans that earlier releases left under way.
type ScanBatch struct {
	ScanID string `json:"ScanID"`
	Number int    `json:"Number"`
}

// NextBatches returns some batches that are still to do. With none left, it
// completes the scan.
func (a *Scan) NextBatches(ctx context.Context, scanID string) ([]int, error) {
	batches, err := a.Ledger.Next(ctx, scanID, batchesAtATime)
	if err != nil {
		return nil, fmt.Errorf("list the batches of %s: %w", scanID, err)
	}
	return batches, nil
}

// ProbeBatch probes a batch's domains and saves what it finds.
func (a *Scan) ProbeBatch(ctx context.Context, batch ScanBatch) error {
	if err := a.Ledger.RunBatch(ctx, batch.ScanID, batch.Number); err != nil {
		return fmt.Errorf("probe batch %d: %w", batch.Number, err)
	}
	return nil
}

// FailScan ends a scan. Its finished batches stay.
func (a *Scan) FailScan(ctx context.Context, in FailInput) error {
	if err := a.Ledger.Fail(ctx, in.ID, in.Cause); err != nil {
		return fmt.Errorf("record the failure of %s: %w", in.ID, err)
	}
	return nil
}
