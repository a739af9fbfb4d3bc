package app

import (
	"context"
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
	// A scan that is carried on has had a workflow before.
	options := startOptions(started.ID, fmt.Sprintf("scan of %d domains", started.Total))
	options.WorkflowIDReusePolicy = enums.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE
	return started, a.startWorkflow(ctx, options, workflows.ScanName, workflows.ScanInput{ScanID: started.ID, Parallel: parallel})
}

// CancelScan stops a scan. One that has ended stays as it is.
func (a *App) CancelScan(ctx context.Context, id string) (model.Scan, error) {
	if err := a.requireTemporal(); err != nil {
		return model.Scan{}, err
	}
	if found, err := a.Scans.Get(ctx, id); err != nil || found.Status != model.JobStatusRunning {
		return found, err
	}
	// The workflow has nothing to clean up, and is gone at once for a restart.
	if err := a.terminate(ctx, id, "cancelled"); err != nil {
		return model.Scan{}, err
	}
	if err := a.Scans.Cancel(ctx, id); err != nil {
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
