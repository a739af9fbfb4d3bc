package app

import (
	"context"
	"errors"

	"go.temporal.io/api/enums/v1"

	"github.com/reelin-dev/reelin/internal/config"
	"github.com/reelin-dev/reelin/workflows"
)

// managedFolders lists the folders from which reelin removes files.
func managedFolders(settings config.Config) []string {
	folders := []string{settings.Scratch("")}
	for _, store := range settings.AllStores() {
		folders = append(folders, store.Path)
	}
	return folders
}

// DispatchExports starts a workflow for each export that is due and has none.
func (a *App) DispatchExports(ctx context.Context) error {
	ids, err := a.Exports.Due(ctx)
	for _, id := range ids {
		options := startOptions("export-"+id, "export to a folder")
		options.WorkflowIDReusePolicy = enums.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE
		options.WorkflowIDConflictPolicy = enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING
		err = errors.Join(err, a.startWorkflow(ctx, options, workflows.ExportName, id))
	}
	return err
}
