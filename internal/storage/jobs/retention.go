package jobs

import (
	"context"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/storage"
)

// Retain deletes the videos that a crawler's retention has no room for. Like
// any deleted video, they do not come back.
func (j *Jobs) Retain(ctx context.Context, crawlerID string) error {
	return j.eachSurplus(ctx, crawlerID, func(video dbgen.ListSurplusVideosRow) error {
		return j.Vault.InTx(ctx, func(tx *storage.Tx) error { return retire(ctx, tx, video.ID) })
	})
}

// eachSurplus takes an empty crawlerID to mean every crawler.
func (j *Jobs) eachSurplus(ctx context.Context, crawlerID string, fn func(dbgen.ListSurplusVideosRow) error) error {
	crawlers, err := j.queries().ListRetainingCrawlers(ctx, crawlerID)
	if err != nil {
		return err
	}
	for _, c := range crawlers {
		surplus, err := j.queries().ListSurplusVideos(ctx, dbgen.ListSurplusVideosParams{
			CrawlerID: c.ID, KeepVideos: c.Settings.KeepVideos, KeepBytes: c.Settings.KeepSizeBytes, KeepDays: c.Settings.KeepDays,
		})
		if err != nil {
			return err
		}
		for _, video := range surplus {
			if err := fn(video); err != nil {
				return err
			}
		}
	}
	return nil
}

// retire deletes a video, unless it has been pinned since it was chosen.
func retire(ctx context.Context, tx *storage.Tx, id string) error {
	if err := library.Lock(ctx, tx); err != nil {
		return err
	}
	video, err := dbgen.New(tx.Conn()).GetVideo(ctx, id)
	if db.NoRows(err) || video.Pinned {
		return nil
	} else if err != nil {
		return err
	}
	return library.Bury(ctx, tx, id)
}
