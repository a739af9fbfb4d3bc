package ingest

import (
	"context"
	"fmt"

	"github.com/reelin-dev/reelin/internal/problem"
)

// maxCatchUp bounds the previews that one call of CatchUp makes.
const maxCatchUp = 500

// CatchUp does what no run is left to do. It lets a file of the user's that is
// back after being missing take its place again, and lists the videos of an
// import that was cancelled before their previews were made. It also
// forgets the subtitles of files that have left the library for good.
func (v *Versions) CatchUp(ctx context.Context) error {
	copyIDs, err := v.Library.UnrankedInPlace(ctx)
	if err != nil {
		return err
	}
	for _, id := range copyIDs {
		if err := untilUnchanged(func() error { return v.rankAgain(ctx, id) }); err != nil {
			return fmt.Errorf("rank copy %s: %w", id, err)
		}
	}

	videoIDs, _, err := v.Library.AwaitingPreviews(ctx, maxCatchUp)
	if err != nil {
		return err
	}
	for _, id := range videoIDs {
		err := v.EnsureListed(ctx, id)
		if _, gone := problem.As(err); err != nil && !gone {
			return fmt.Errorf("make the previews of video %s: %w", id, err)
		}
	}
	return v.Library.DropUnusedTracks(ctx)
}
