package app

import (
	"context"
	"errors"
	"fmt"
	"io"

	"go.temporal.io/api/enums/v1"

	"github.com/reelin-dev/reelin/internal/archive/capture"
	"github.com/reelin-dev/reelin/internal/domainscan"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/workflows"
)

// StartScan starts a scan, or carries on an unfinished one of the same request.
// parallel is how many batches run at once; zero means a few.
func (a *App) StartScan(ctx context.Context, req domainscan.Request, parallel int) (model.Scan, error) {
	if err := a.requireTemporal(); err != nil {
		return model.Scan{}, err
	}
	req.AllowPrivate = req.AllowPrivate || a.AllowPrivate
	started, err := a.Scans.Start(ctx, req)
	if err != nil {
		return started, err
	}
	return started, a.startScanWorkflow(ctx, started.ID, started.Total, parallel)
}

func (a *App) startScanWorkflow(ctx context.Context, id string, domains, parallel int) error {
	// A scan that is carried on has had a workflow before.
	options := startOptions(id, fmt.Sprintf("scan of %d domains", domains))
	options.WorkflowIDReusePolicy = enums.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE
	return a.startWorkflow(ctx, options, workflows.ScanName, workflows.ScanInput{ScanID: id, Parallel: parallel})
}

func (a *App) reconcileScans(ctx context.Context) error {
	scans, err := a.queries().ListRunningScans(ctx)
	if err != nil {
		return fmt.Errorf("list the scans under way: %w", err)
	}
	for _, scan := range scans {
		err = errors.Join(err, a.reconcileScan(ctx, scan.ID, scan.Total))
	}
	return err
}

// reconcileScan starts a scan's workflow if it is missing, and ends the scan if
// its workflow was ended from outside.
func (a *App) reconcileScan(ctx context.Context, id string, domains int) error {
	info, err := a.describe(ctx, id)
	switch {
	case isNotFound(err):
		return a.startScanWorkflow(ctx, id, domains, 0)
	case err != nil || isOpen(info):
		return err
	case info.GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_CANCELED:
		return a.Scans.Cancel(ctx, id)
	}
	return a.Scans.Fail(ctx, id, endedFromOutside(info))
}

// CancelScan stops a scan. One that has ended stays as it is.
func (a *App) CancelScan(ctx context.Context, id string) (model.Scan, error) {
	if err := a.requireTemporal(); err != nil {
		return model.Scan{}, err
	}
	if found, err := a.Scans.Get(ctx, id); err != nil || found.Status != model.JobStatusRunning {
		return found, err
	}
	if err := a.Scans.Cancel(ctx, id); err != nil {
		return model.Scan{}, err
	}
	// The workflow has nothing to clean up, and is gone at once for a restart.
	if err := a.terminate(ctx, id, "cancelled"); err != nil {
		return model.Scan{}, err
	}
	return a.Scans.Get(ctx, id)
}

// WriteScanResults writes the results so far as JSON Lines.
func (a *App) WriteScanResults(ctx context.Context, id string, w io.Writer) error {
	if _, err := a.Scans.Get(ctx, id); err != nil {
		return err
	}
	return a.Scans.WriteResults(ctx, id, w)
}

// ScanFiles lists a scan's archive files.
func (a *App) ScanFiles(ctx context.Context, id string) (model.RunFileList, error) {
	if _, err := a.Scans.Get(ctx, id); err != nil {
		return model.RunFileList{}, err
	}
	files, err := a.Shelf.Files(ctx, capture.Scan(id))
	if err != nil {
		return model.RunFileList{}, fmt.Errorf("list the files of scan %s: %w", id, err)
	}
	return describeFiles(id, files), nil
}

// OpenScanFile opens one of the files that ScanFiles lists.
func (a *App) OpenScanFile(ctx context.Context, id, name string) (library.Content, error) {
	return a.openOwned(ctx, capture.Scan(id), name)
}
