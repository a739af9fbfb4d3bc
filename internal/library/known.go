package library

import (
	"context"
	"fmt"
)

// KnownVideo is a video that this library has or had.
type KnownVideo struct {
	Listed bool
	// Reimported means that it has been imported in place from an export's folder.
	// That file is the user's, so no export may remove the video.
	Reimported bool
}

// Known returns those of ids that this library has or had.
func (l *Library) Known(ctx context.Context, ids []string) (map[string]KnownVideo, error) {
	rows, err := l.q.ListKnownVideos(ctx, ids)
	if err != nil {
		return nil, fmt.Errorf("look up videos: %w", err)
	}
	known := make(map[string]KnownVideo, len(rows))
	for _, row := range rows {
		known[row.ID] = KnownVideo{Listed: row.Listed || known[row.ID].Listed, Reimported: row.Reimported}
	}
	return known, nil
}
