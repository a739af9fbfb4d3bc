package jobs

import (
	"context"
	"fmt"
	"time"

	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
	"github.com/reelin-dev/reelin/internal/storage"
)

// Retain puts the videos in the trash that only a crawler wanted, and that its
// retention has no room for.
func (j *Jobs) Retain(ctx context.Context, crawlerID string) error {
	_, err := j.Versions.Library.ApplyRetention(ctx, crawlerID, false)
	return err
}

func (c *collection) applyRetention(ctx context.Context) error {
	removed, err := c.Versions.Library.ApplyRetention(ctx, "", c.dryRun)
	for _, video := range removed {
		c.countRemoved(model.JobEntry{VideoID: video.ID, Title: video.Title, SizeBytes: video.SizeBytes, Reason: "beyond its crawler's retention; to the trash"})
	}
	return err
}

// eraseTrash reports an entry that cannot be erased, which stays for the next time.
func (c *collection) eraseTrash(ctx context.Context) error {
	err := c.Versions.EraseTrash(ctx, time.Now(), c.dryRun, func(entry model.TrashEntry) {
		erased := model.JobEntry{VideoID: entry.ID, Title: entry.Title, SizeBytes: entry.SizeBytes}
		erased.Reason = fmt.Sprintf("its time in the trash is up (%s)", entry.Reason)
		if entry.Kind == model.TrashKindCopy {
			erased.VideoID = optional.Value(entry.CopyOf)
			erased.Reason = "a copy of this video, whose time in the trash is up"
		}
		c.countRemoved(erased)
	})
	if err != nil {
		c.report(storage.File{}, err.Error(), false)
	}
	return ctx.Err()
}

// catchUp reports what it cannot do, which is left for the next time.
func (c *collection) catchUp(ctx context.Context) error {
	if c.dryRun {
		return nil
	}
	if err := c.Versions.CatchUp(ctx); err != nil {
		c.report(storage.File{}, err.Error(), false)
	}
	return ctx.Err()
}
