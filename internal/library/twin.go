package library

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/reelin-dev/reelin/internal/library/internal/librarydb"
	"github.com/reelin-dev/reelin/internal/storage"
)

// AddTwin is [Tx.AddCopy] for a file of the user's that has the very bytes of the
// main file. If only it has sidecars, it becomes the main file: that is the one
// that the user's other programs know, and so the one that must not be spare.
// The sidecars of an export do not count, or the original would be.
func (tx *Tx) AddTwin(ctx context.Context, h VideoFiles, c Candidate, owner storage.Owner) error {
	takesOver, err := tx.isBetterDescribed(ctx, h, c)
	if err != nil {
		return err
	}
	if !takesOver {
		return tx.AddCopy(ctx, h, c, SameBytes, &owner, Ranking{CoveredBy: c.SHA256})
	}
	old, err := h.Video.mainCandidate()
	if err != nil {
		return err
	}
	video, err := tx.join(ctx, h, c)
	if err != nil {
		return err
	}
	former, err := tx.recordCopy(ctx, video, old, SameBytes)
	if err != nil {
		return err
	}
	if err := tx.files.Move(ctx, storage.Video(video.ID), storage.Copy(former.ID), storage.Media); err != nil {
		return err
	}
	if err := tx.files.Move(ctx, owner, storage.Video(video.ID), storage.Media); err != nil {
		return err
	}
	origin, err := json.Marshal(c.Origin)
	if err != nil {
		return fmt.Errorf("encode the origin of %s: %w", c.Scanned.Path, err)
	}
	if err := tx.q.SetFileOrigin(ctx, librarydb.SetFileOriginParams{ID: video.ID, FileOrigin: origin}); err != nil {
		return fmt.Errorf("change the main file of video %s: %w", video.ID, err)
	}
	return tx.discard(ctx, former, Ranking{CoveredBy: c.SHA256})
}

func (tx *Tx) isBetterDescribed(ctx context.Context, h VideoFiles, c Candidate) (bool, error) {
	if c.Scanned == nil || c.Scanned.SidecarStamp == "" || c.Scanned.IsExport || h.Main.Store != storage.InPlace {
		return false, nil
	}
	scans, err := tx.q.ListScannedFiles(ctx, h.Video.ID)
	if err != nil {
		return false, fmt.Errorf("list the scanned files of video %s: %w", h.Video.ID, err)
	}
	for _, scan := range scans {
		if scan.Path == h.Main.Key {
			return scan.SidecarStamp == "", nil
		}
	}
	return false, nil
}
