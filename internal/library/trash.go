package library

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/reelin-dev/reelin/internal/library/internal/librarydb"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/page"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/storage"
)

// EndOfTime is later than any hold ends.
var EndOfTime = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// Delete puts a video in the trash, and bars crawls from bringing it back.
func (l *Library) Delete(ctx context.Context, id string) error {
	return l.Update(ctx, func(tx *Tx) error {
		video, err := tx.Kept(ctx, id)
		if err != nil {
			return err
		}
		return tx.trash(ctx, video, model.RemovalReasonDeleted)
	})
}

// trash is the one way by which a video leaves the library. It keeps its files,
// copies and claims until it is erased.
func (tx *Tx) trash(ctx context.Context, video Entry, why model.RemovalReason) error {
	video.Removal, video.Barred = why, why == model.RemovalReasonDeleted
	if tx.holdFor <= 0 {
		return tx.erase(ctx, video)
	}
	return tx.setState(ctx, librarydb.SetVideoStateParams{
		ID: video.ID, State: librarydb.VideoStateTrashed, Removal: video.Removal, Barred: video.Barred,
		HeldUntil: new(time.Now().Add(tx.holdFor)),
	})
}

func (tx *Tx) untrash(ctx context.Context, video Entry) error {
	if err := tx.requireFreeHash(ctx, video.SHA256); err != nil {
		return err
	}
	return tx.admit(ctx, video.ID, video.Tiles != nil)
}

// erase lets go of all of a video's files. Of a barred video the hashes and the
// fingerprint stay, by which crawls know it.
func (tx *Tx) erase(ctx context.Context, video Entry) error {
	copies, err := tx.q.ListCopiesWithFiles(ctx, video.ID)
	if err != nil {
		return fmt.Errorf("list the files of video %s: %w", video.ID, err)
	}
	for _, c := range copies {
		if err := tx.eraseCopy(ctx, c); err != nil {
			return err
		}
	}
	if err := tx.dropPreviews(ctx, video.ID); err != nil {
		return err
	}
	if video.Barred {
		return tx.setState(ctx, librarydb.SetVideoStateParams{ID: video.ID, State: librarydb.VideoStateDeleted, Removal: video.Removal, Barred: true})
	}
	if err := tx.q.DropVideo(ctx, video.ID); err != nil {
		return fmt.Errorf("forget video %s: %w", video.ID, err)
	}
	return nil
}

// eraseCopy lets go of a copy's file. The record of the copy stays.
func (tx *Tx) eraseCopy(ctx context.Context, c librarydb.Copy) error {
	if err := tx.files.Drop(ctx, storage.Copy(c.ID)); err != nil {
		return err
	}
	if c.FormerVideoID != nil {
		if err := tx.dropPreviews(ctx, *c.FormerVideoID); err != nil {
			return err
		}
	}
	if err := tx.q.EndHold(ctx, c.ID); err != nil {
		return fmt.Errorf("take copy %d out of the trash: %w", c.ID, err)
	}
	return nil
}

// EraseVideo erases a video if it is in the trash and its hold ends before the given time.
func (l *Library) EraseVideo(ctx context.Context, id string, before time.Time) (erased bool, err error) {
	err = l.Update(ctx, func(tx *Tx) error {
		video, err := tx.entry(ctx, id)
		if _, gone := problem.As(err); gone {
			return nil
		} else if err != nil {
			return err
		}
		if erased = video.Trashed() && video.HeldUntil.Before(before); !erased {
			return nil
		}
		return tx.erase(ctx, video)
	})
	return erased, err
}

// EraseCopy erases a copy's file from the trash. It refuses unless the video
// can do without the file, or the file is gone anyway.
func (tx *Tx) EraseCopy(ctx context.Context, h VideoFiles, f File) error {
	if _, err := tx.verify(ctx, h); err != nil {
		return err
	}
	if f.Version() || (!f.Missing && !h.Covers(f)) {
		return ErrChanged
	}
	return tx.eraseCopy(ctx, f.copy)
}

// Restore brings back what has the given id: a video that is in the trash or
// was merged away, or a copy, which becomes a version. It returns the video.
func (l *Library) Restore(ctx context.Context, id string) (model.Video, error) {
	var videoID string
	err := l.Update(ctx, func(tx *Tx) (err error) {
		videoID, err = tx.restore(ctx, id)
		return err
	})
	if err != nil {
		return model.Video{}, err
	}
	return l.Video(ctx, videoID)
}

func (tx *Tx) restore(ctx context.Context, id string) (videoID string, err error) {
	if !isCopyID(id) {
		return id, tx.restoreVideo(ctx, id)
	}
	c, err := tx.copy(ctx, id)
	if err != nil {
		return "", err
	}
	return c.VideoID, tx.restoreCopy(ctx, c)
}

// restorable describes what has the given id, a video or a copy, as an entry.
func (tx *Tx) restorable(ctx context.Context, id string) (Entry, error) {
	if !isCopyID(id) {
		return tx.entry(ctx, id)
	}
	c, err := tx.copy(ctx, id)
	return Entry{librarydb.Video{ID: id, Metadata: c.Data.Metadata, SizeBytes: c.SizeBytes}}, err
}

func isCopyID(id string) bool {
	_, err := strconv.ParseInt(id, 10, 64)
	return err == nil
}

func (tx *Tx) restoreVideo(ctx context.Context, id string) error {
	video, err := tx.entry(ctx, id)
	switch {
	case err != nil:
		return err
	case video.Kept():
		return nil
	case video.InFlight():
		return problem.NotFound("video", id)
	case video.merged():
		return tx.undoMerge(ctx, video)
	case !video.Trashed():
		return problem.Conflict("video %s, %q, has been erased from the trash; import or upload its file to have it again", id, video.Metadata.Title)
	}
	if err := tx.untrash(ctx, video); err != nil {
		return err
	}
	return tx.claimIfUnclaimed(ctx, id)
}

func (tx *Tx) restoreCopy(ctx context.Context, c librarydb.Copy) error {
	video, err := tx.Kept(ctx, c.VideoID)
	if err != nil {
		return err
	}
	if c.Version {
		return nil
	}
	if c.State != model.CopyStateMerged || c.SHA256 == video.SHA256 {
		return problem.Conflict("copy %d is not in the trash", c.ID)
	}
	if _, err := tx.heldFile(ctx, c); err != nil {
		return err
	}
	return tx.keepAsVersion(ctx, c.ID, "You restored it from the trash.")
}

// Unbar lets crawls bring deleted videos back.
func (tx *Tx) Unbar(ctx context.Context, videoIDs []string) error {
	rows, err := tx.q.GetVideos(ctx, videoIDs)
	if err != nil {
		return fmt.Errorf("read the videos of forgotten source ids: %w", err)
	}
	for _, row := range rows {
		video, err := tx.survivor(ctx, Entry{row})
		if _, gone := problem.As(err); gone || (err == nil && !video.Barred) {
			continue
		} else if err != nil {
			return err
		}
		video.Barred = false
		if video.Trashed() {
			err = tx.setState(ctx, librarydb.SetVideoStateParams{ID: video.ID, State: video.State, Removal: video.Removal, HeldUntil: video.HeldUntil})
		} else {
			err = tx.erase(ctx, video)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// trashKey is an entry's place in the trash.
type trashKey struct {
	HeldUntil time.Time `json:"t"`
	ID        string    `json:"i"`
}

// Trash lists what is in the trash and has a hold that ends before the given
// time, latest first. The count and the size are of the whole trash.
func (l *Library) Trash(ctx context.Context, before time.Time, req page.Request) (model.Trash, error) {
	from, err := page.Key(req, trashKey{HeldUntil: before})
	if err != nil {
		return model.Trash{}, err
	}
	rows, err := l.q.ListTrash(ctx, librarydb.ListTrashParams{Before: from.HeldUntil, BeforeID: from.ID, MaxRows: req.Rows()})
	if err != nil {
		return model.Trash{}, fmt.Errorf("list the trash: %w", err)
	}
	total, err := l.q.SumTrash(ctx)
	if err != nil {
		return model.Trash{}, fmt.Errorf("measure the trash: %w", err)
	}
	rows, next := page.Cut(req, rows, func(row librarydb.Trash) trashKey { return trashKey{row.HeldUntil, row.ID} })
	trash := model.Trash{Videos: make([]model.TrashEntry, len(rows)), Count: total.Count, SizeBytes: total.SizeBytes, NextCursor: next}
	for i, row := range rows {
		trash.Videos[i] = describeTrashed(row)
	}
	return trash, nil
}

func describeTrashed(row librarydb.Trash) model.TrashEntry {
	entry := model.TrashEntry{
		ID: row.ID, Kind: model.TrashKindVideo, Title: row.Title, Reason: row.Reason, Note: row.Note, HeldUntil: row.HeldUntil,
		SizeBytes: row.SizeBytes, DurationSeconds: row.Info.Duration, Width: row.Info.Width, Height: row.Info.Height,
	}
	if row.CopyID != 0 {
		entry.CopyID, entry.CopyOf = new(strconv.FormatInt(row.CopyID, 10)), &row.VideoID
	}
	if row.Reason == model.RemovalReasonDuplicate {
		entry.Kind = model.TrashKindCopy
	}
	return entry
}

// OpenTrashThumbnail opens the picture of an entry. A copy has its video's.
func (l *Library) OpenTrashThumbnail(ctx context.Context, id string) (Content, error) {
	if c, err := l.copy(ctx, id); err == nil {
		id = c.VideoID
	}
	return l.open(ctx, storage.Video(id), storage.Thumbnail, "image/jpeg")
}
