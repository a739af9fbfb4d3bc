package library

import (
	"context"
	"fmt"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/fingerprint/index"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/library/internal/librarydb"
	"github.com/reelin-dev/reelin/internal/media"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/storage"
)

// Previews are a video's thumbnail, preview clip and sprite sheet.
type Previews struct {
	// Owner holds them, as the drafts in Files, until a video does.
	Owner storage.Owner
	Files []storage.File
	Tiles media.Tiles
	// SiteThumbnail is set if the thumbnail is the site's picture, not a frame.
	SiteThumbnail bool
}

// Reservation returns the video that an item has in flight, if it has one.
func (r reader) Reservation(ctx context.Context, itemID int64) (video Entry, found bool, err error) {
	row, err := r.q.GetReservation(ctx, itemID)
	if db.NoRows(err) {
		return Entry{}, false, nil
	}
	if err != nil {
		return Entry{}, false, fmt.Errorf("read the reservation of item %d: %w", itemID, err)
	}
	return Entry{row}, true, nil
}

// Reserve takes c's hash for an item, as a video that nobody sees yet.
func (tx *Tx) Reserve(ctx context.Context, itemID int64, runID string, c Candidate) (Entry, error) {
	row, err := tx.q.ReserveVideo(ctx, c.Row(itemID, runID))
	if err != nil {
		return Entry{}, fmt.Errorf("reserve a video for item %d: %w", itemID, err)
	}
	return Entry{row}, nil
}

// Release gives up what items have reserved. It needs no lock, since nothing
// is decided by a reservation but to wait for it.
func Release(ctx context.Context, conn dbgen.DBTX, itemIDs ...int64) error {
	if err := librarydb.New(conn).DropReservations(ctx, itemIDs); err != nil {
		return fmt.Errorf("give up the reservations of items %v: %w", itemIDs, err)
	}
	return nil
}

// Index lets later copies find a reserved video by its fingerprint.
func (tx *Tx) Index(ctx context.Context, video Entry, print index.Record) error {
	if err := index.Put(ctx, tx.shared, video.Seq, print); err != nil {
		return err
	}
	return tx.setState(ctx, librarydb.SetVideoStateParams{ID: video.ID, State: librarydb.VideoStateIndexed})
}

// Flag records that the video otherID, made from c, may be a copy of videoID.
func (tx *Tx) Flag(ctx context.Context, videoID, otherID string, c Candidate, evidence model.Evidence) error {
	pair := c.asCopy(Entry{}, evidence)
	pair.VideoID, pair.OtherVideoID, pair.State = videoID, &otherID, model.CopyStateFlagged
	if _, err := tx.q.CreateCopy(ctx, pair); err != nil {
		return fmt.Errorf("flag video %s against %s: %w", otherID, videoID, err)
	}
	return nil
}

// Published is what became of a reserved video.
type Published struct {
	VideoID string
	// Restored is set if the same file had been a video before, which is now back.
	Restored bool
	Flagged  bool
}

// Publish puts a reserved video in the library, with owner's media file.
// With no previews it is not listed until [Tx.ReplacePreviews].
func (tx *Tx) Publish(ctx context.Context, video Entry, c Candidate, owner storage.Owner, previews *Previews) (Published, error) {
	video, restored, err := tx.preferEarlier(ctx, video, c)
	if err != nil {
		return Published{}, err
	}
	if err := tx.takeFile(ctx, video, c, owner); err != nil {
		return Published{}, err
	}
	if err := tx.learnFrom(ctx, &video, c); err != nil {
		return Published{}, err
	}
	if previews != nil {
		err = tx.setPreviews(ctx, video, *previews)
	} else {
		err = tx.admit(ctx, video.ID, video.Tiles != nil)
	}
	if err != nil {
		return Published{}, err
	}
	if err := tx.claim(ctx, video.ID, c); err != nil {
		return Published{}, err
	}
	if err := tx.keepCopiesOf(ctx, video, c.Origin); err != nil {
		return Published{}, err
	}
	flagged, err := tx.q.IsFlagged(ctx, video.ID)
	if err != nil {
		return Published{}, fmt.Errorf("read the flags of video %s: %w", video.ID, err)
	}
	return Published{VideoID: video.ID, Restored: restored, Flagged: flagged}, nil
}

// preferEarlier returns the video that the reserved one's file already was, if
// that is in the trash or was merged away, so that it keeps its id and its edits.
func (tx *Tx) preferEarlier(ctx context.Context, reserved Entry, c Candidate) (video Entry, restored bool, err error) {
	rows, err := tx.q.ListVideosByHash(ctx, reserved.SHA256)
	if err != nil {
		return reserved, false, fmt.Errorf("look up hash %s: %w", reserved.SHA256, err)
	}
	for _, row := range rows {
		earlier := Entry{row}
		switch {
		case earlier.ID == reserved.ID:
		case earlier.Barred && !c.ByUser:
		case earlier.merged() || earlier.Trashed():
			if err := tx.q.DropVideo(ctx, reserved.ID); err != nil {
				return reserved, false, fmt.Errorf("drop reserved video %s: %w", reserved.ID, err)
			}
			if earlier.merged() {
				err = tx.unmerge(ctx, earlier)
			}
			return earlier, true, err
		default:
			// Its files are erased, and the user wants it after all.
			if err := tx.q.DropVideo(ctx, earlier.ID); err != nil {
				return reserved, false, fmt.Errorf("forget deleted video %s: %w", earlier.ID, err)
			}
		}
	}
	return reserved, false, nil
}

// takeFile gives a video owner's file. A video that is back with a file in a
// store keeps that rather than one of the user's, which is noted as its copy.
func (tx *Tx) takeFile(ctx context.Context, video Entry, c Candidate, owner storage.Owner) error {
	arrived, err := tx.mediaOf(ctx, owner)
	if err != nil {
		return err
	}
	own, err := tx.mediaOf(ctx, storage.Video(video.ID))
	if err != nil && !db.NoRows(err) {
		return err
	}
	if err != nil || own.Store == storage.InPlace || own.Damaged || arrived.Store != storage.InPlace {
		return tx.files.Move(ctx, owner, storage.Video(video.ID), storage.Media)
	}
	twin, err := tx.recordCopy(ctx, video, c, SameBytes)
	if err != nil {
		return err
	}
	if err := tx.files.Move(ctx, owner, storage.Copy(twin.ID), storage.Media); err != nil {
		return err
	}
	return tx.discard(ctx, twin, Ranking{CoveredBy: c.SHA256})
}

// keepCopiesOf records that a file once merged as a copy is now a video itself.
func (tx *Tx) keepCopiesOf(ctx context.Context, video Entry, from Origin) error {
	ids, err := tx.q.KeepCopiesByHash(ctx, librarydb.KeepCopiesByHashParams{
		VideoID: video.ID, SHA256: video.SHA256, CrawlerID: from.CrawlerID, SourceID: from.SourceID,
	})
	if err != nil {
		return fmt.Errorf("take video %s out of the copies: %w", video.ID, err)
	}
	for _, id := range ids {
		if err := tx.files.Drop(ctx, storage.Copy(id)); err != nil {
			return err
		}
	}
	return nil
}

// ReplacePreviews gives a video previews that were made from its main file, and lists it.
func (tx *Tx) ReplacePreviews(ctx context.Context, h VideoFiles, p Previews) error {
	video, err := tx.verify(ctx, h)
	if err != nil {
		return err
	}
	// A poster that awaited the first previews stays. Later it may be the very file that is damaged.
	video.SiteThumbnail = video.SiteThumbnail && video.AwaitsPreviews()
	return tx.setPreviews(ctx, video, p)
}

// setPreviews does not give up a site's picture for a frame.
func (tx *Tx) setPreviews(ctx context.Context, video Entry, p Previews) error {
	if err := tx.files.Confirm(ctx, p.Files...); err != nil {
		return err
	}
	owner := storage.Video(video.ID)
	if err := tx.files.Move(ctx, p.Owner, owner, storage.Preview, storage.Sprite); err != nil {
		return err
	}
	if p.SiteThumbnail || !video.SiteThumbnail {
		if err := tx.files.Move(ctx, p.Owner, owner, storage.Thumbnail); err != nil {
			return err
		}
	}
	err := tx.q.SetVideoPreviews(ctx, librarydb.SetVideoPreviewsParams{
		ID: video.ID, Tiles: &p.Tiles, SiteThumbnail: p.SiteThumbnail || video.SiteThumbnail,
	})
	if err != nil {
		return fmt.Errorf("save the previews of video %s: %w", video.ID, err)
	}
	return tx.admit(ctx, video.ID, true)
}

// dropPreviews lets go of all of a video's own files.
func (tx *Tx) dropPreviews(ctx context.Context, videoID string) error {
	if err := tx.files.Drop(ctx, storage.Video(videoID)); err != nil {
		return err
	}
	if err := tx.q.SetVideoPreviews(ctx, librarydb.SetVideoPreviewsParams{ID: videoID}); err != nil {
		return fmt.Errorf("drop the previews of video %s: %w", videoID, err)
	}
	return nil
}

// AwaitingPreviews returns some of the videos that have no previews yet, and
// how many have none in all.
func (l *Library) AwaitingPreviews(ctx context.Context, limit int) (ids []string, total int, err error) {
	rows, err := l.q.ListCatalogued(ctx, limit)
	if err != nil {
		return nil, 0, fmt.Errorf("list the videos that await previews: %w", err)
	}
	for _, row := range rows {
		ids = append(ids, row.ID)
		total = row.Total
	}
	return ids, total, nil
}

// ListWithoutPreviews lists a video whose previews cannot be made, since it may still play.
func (l *Library) ListWithoutPreviews(ctx context.Context, h VideoFiles) error {
	return l.Update(ctx, func(tx *Tx) error {
		if _, err := tx.verify(ctx, h); err != nil {
			return err
		}
		return tx.admit(ctx, h.Video.ID, true)
	})
}

// Withdraw undoes the import of a video that was never listed and has no file in a store.
func (tx *Tx) Withdraw(ctx context.Context, h VideoFiles) error {
	video, err := tx.verify(ctx, h)
	if err != nil {
		return err
	}
	if !video.AwaitsPreviews() || h.AnyStored() {
		return ErrChanged
	}
	return tx.erase(ctx, video)
}
