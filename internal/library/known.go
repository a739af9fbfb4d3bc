package library

import (
	"context"
	"fmt"
)

// Known returns, for those of ids that this library has or had, whether the video is listed now.
func (l *Library) Known(ctx context.Context, ids []string) (listed map[string]bool, err error) {
	rows, err := l.q.ListKnownVideos(ctx, ids)
	if err != nil {
		return nil, fmt.Errorf("look up videos: %w", err)
	}
	listed = make(map[string]bool, len(rows))
	for _, row := range rows {
		listed[row.ID] = listed[row.ID] || row.Listed
	}
	return listed, nil
}
