package library

import (
	"context"
	"fmt"
	"time"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/library/internal/librarydb"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/problem"
)

// claim records that whoever brought c wants the video. If the same item had
// only given a placeholder before, that is no longer wanted.
func (tx *Tx) claim(ctx context.Context, videoID string, c Candidate) error {
	claimant := c.CrawlerID
	if c.ByUser {
		claimant = crawler.ImportCrawler
	}
	err := tx.q.AddClaim(ctx, librarydb.AddClaimParams{
		VideoID: videoID, CrawlerID: claimant, SourceID: c.SourceID, PublishedAt: c.Metadata.PublishedAt, Doubtful: c.Doubtful,
	})
	if err != nil {
		return fmt.Errorf("record the claim of %q to video %s: %w", c.CrawlerID, videoID, err)
	}
	if c.Doubtful || c.ByUser {
		return nil
	}
	doubted, err := tx.q.ListDoubtfulClaims(ctx, librarydb.ListDoubtfulClaimsParams{CrawlerID: c.CrawlerID, SourceID: c.SourceID})
	if err != nil {
		return fmt.Errorf("look for placeholders of %q: %w", c.SourceID, err)
	}
	for _, claim := range doubted {
		if claim.VideoID == videoID {
			continue
		}
		if _, err := tx.withdrawClaims(ctx, claim.VideoID, []int64{claim.ID}, model.RemovalReasonPlaceholder); err != nil {
			return err
		}
	}
	return nil
}

// DoubtPlaceholders has a crawler want its placeholders only until their items
// bring the real videos.
func DoubtPlaceholders(ctx context.Context, conn dbgen.DBTX, crawlerID string) error {
	if err := librarydb.New(conn).DoubtPlaceholderClaims(ctx, crawlerID); err != nil {
		return fmt.Errorf("mark the placeholders of crawler %q: %w", crawlerID, err)
	}
	return nil
}

// ClaimIfRestored records a crawler's claim to a video that the user has deleted,
// for as long as it can be restored. The crawler will not ask for it again.
func (tx *Tx) ClaimIfRestored(ctx context.Context, video Entry, c Candidate) error {
	if !video.Trashed() {
		return nil
	}
	return tx.claim(ctx, video.ID, c)
}

// claimIfUnclaimed gives the user a video that would otherwise be nobody's.
func (tx *Tx) claimIfUnclaimed(ctx context.Context, videoID string) error {
	claimed, err := tx.q.IsClaimed(ctx, videoID)
	if err != nil {
		return fmt.Errorf("read the claims to video %s: %w", videoID, err)
	}
	if claimed {
		return nil
	}
	return tx.claim(ctx, videoID, Candidate{ByUser: true})
}

// withdrawClaims puts the video in the trash if they were its last. A pinned
// video keeps them.
func (tx *Tx) withdrawClaims(ctx context.Context, videoID string, claimIDs []int64, why model.RemovalReason) (trashed bool, err error) {
	video, err := tx.Kept(ctx, videoID)
	if _, gone := problem.As(err); gone || video.Pinned {
		return false, nil
	} else if err != nil {
		return false, err
	}
	if err := tx.q.DropClaims(ctx, claimIDs); err != nil {
		return false, fmt.Errorf("withdraw claims to video %s: %w", videoID, err)
	}
	claimed, err := tx.q.IsClaimed(ctx, videoID)
	if err != nil {
		return false, fmt.Errorf("read the claims to video %s: %w", videoID, err)
	}
	if claimed {
		return false, nil
	}
	return true, tx.trash(ctx, video, why)
}

// Removal is a video or a copy that went, or that a dry run would take.
type Removal struct {
	ID        string
	Title     string
	SizeBytes int64
	Reason    model.RemovalReason
}

// ApplyRetention withdraws the claims that a crawler's retention has no room
// for, or every crawler's if crawlerID is empty. It returns the videos that
// nobody wants then, which go to the trash unless this is a dry run.
func (l *Library) ApplyRetention(ctx context.Context, crawlerID string, dryRun bool) ([]Removal, error) {
	crawlers, err := l.q.ListRetainingCrawlers(ctx, crawlerID)
	if err != nil {
		return nil, fmt.Errorf("list the crawlers that have a retention: %w", err)
	}
	var removed []Removal
	withdrawn := map[string]int{}
	for _, c := range crawlers {
		claimed, err := l.q.ListClaimedVideos(ctx, c.ID)
		if err != nil {
			return removed, fmt.Errorf("list the videos of crawler %q: %w", c.ID, err)
		}
		for _, video := range surplus(claimed, c.Settings) {
			withdrawn[video.ID] += len(video.ClaimIds)
			goes := withdrawn[video.ID] == video.AllClaims
			if !dryRun {
				err = l.Update(ctx, func(tx *Tx) (err error) {
					goes, err = tx.withdrawClaims(ctx, video.ID, video.ClaimIds, model.RemovalReasonRetention)
					return err
				})
			}
			if err != nil {
				return removed, err
			}
			if goes {
				removed = append(removed, Removal{ID: video.ID, Title: video.Title, SizeBytes: video.SizeBytes, Reason: model.RemovalReasonRetention})
			}
		}
	}
	return removed, nil
}

// surplus goes through a crawler's videos from the newest, and returns those
// that do not fit beside the ones before them. Days count from a video's
// arrival, or else an old video would go on the day that it was fetched.
func surplus(newestFirst []librarydb.ListClaimedVideosRow, keep crawler.Settings) []librarydb.ListClaimedVideosRow {
	var over []librarydb.ListClaimedVideosRow
	var count int
	var bytes int64
	for _, video := range newestFirst {
		tooMany := keep.KeepVideos > 0 && count >= keep.KeepVideos
		tooLarge := keep.KeepSizeBytes > 0 && bytes+video.SizeBytes > keep.KeepSizeBytes
		tooOld := keep.KeepDays > 0 && time.Since(video.ClaimedAt).Hours()/24 > float64(keep.KeepDays)
		if tooMany || tooLarge || tooOld {
			over = append(over, video)
			continue
		}
		count++
		bytes += video.SizeBytes
	}
	return over
}
