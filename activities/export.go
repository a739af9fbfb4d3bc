package activities

import (
	"context"

	"github.com/reelin-dev/reelin/internal/library/export/saved"
)

// Export holds the activities of saved exports.
type Export struct{ Exports *saved.Exports }

// ExportResult sums up a pass over an export's folder.
type ExportResult = saved.Result

// WriteFolder makes an export's folder match the library.
func (a *Export) WriteFolder(ctx context.Context, exportID string) (ExportResult, error) {
	result, err := a.Exports.Write(ctx, exportID)
	result.Problem = forHistory(result.Problem)
	return result, err
}

// RefreshJellyfin tells an export's Jellyfin that the folder has changed.
func (a *Export) RefreshJellyfin(ctx context.Context, exportID string) error {
	return a.Exports.Refresh(ctx, exportID)
}
