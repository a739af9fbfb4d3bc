package library

import (
	"context"
	"fmt"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/library/internal/librarydb"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/storage"
)

// Vacancy returns the video's reference that a file with the same bytes should
// take over, if there is one: a file that is gone or damaged, or one at the very same path.
// With stored set, a kept file of the user's gives way to one in a store.
func (l *Library) Vacancy(ctx context.Context, h VideoFiles, arrived storage.File, stored bool) (File, bool) {
	var same []File
	for _, f := range append([]File{h.Main}, h.Copies...) {
		if f.SHA256 == arrived.SHA256 {
			same = append(same, f)
		}
	}
	for _, f := range same {
		kept := f.IsMain() || f.Version()
		if kept && (f.lost() || (stored && f.Store == storage.InPlace)) {
			return f, true
		}
	}
	if arrived.Store != storage.InPlace {
		return File{}, false
	}
	for _, f := range same {
		if f.Store == storage.InPlace && f.Key == arrived.Key {
			return f, true
		}
	}
	for _, f := range same {
		if f.Store == storage.InPlace && l.vault.Missing(ctx, f.File) {
			return f, true
		}
	}
	return File{}, false
}

// Relink gives owner's media file to the reference that [Library.Vacancy] chose.
func (tx *Tx) Relink(ctx context.Context, h VideoFiles, vacancy File, c Candidate, owner storage.Owner) error {
	if c.Scanned != nil && vacancy.Store == storage.InPlace {
		moved := librarydb.MoveScannedFileParams{FromPath: vacancy.Key, ToPath: c.Scanned.Path, SHA256: c.SHA256}
		if err := tx.q.MoveScannedFile(ctx, moved); err != nil {
			return fmt.Errorf("record that %s has moved: %w", vacancy.Key, err)
		}
	}
	if _, err := tx.join(ctx, h, c); err != nil {
		return err
	}
	return tx.relink(ctx, h, vacancy, owner)
}

// StandIn gives a missing main file's place to a copy with the same bytes.
func (tx *Tx) StandIn(ctx context.Context, h VideoFiles, twin File) error {
	if _, err := tx.verify(ctx, h); err != nil {
		return err
	}
	return tx.relink(ctx, h, h.Main, storage.Copy(twin.copy.ID))
}

func (tx *Tx) relink(ctx context.Context, h VideoFiles, vacancy File, from storage.Owner) error {
	arrived, err := tx.mediaOf(ctx, from)
	if err != nil {
		return err
	}
	to := storage.Video(h.Video.ID)
	if !vacancy.IsMain() {
		to = storage.Copy(vacancy.copy.ID)
	}
	if err := tx.files.Move(ctx, from, to, storage.Media); err != nil {
		return err
	}
	// A file is no copy of itself.
	for _, f := range h.Copies {
		if f.copy.ID == vacancy.copy.ID || f.Store != arrived.Store || f.Key != arrived.Key || f.SHA256 != arrived.SHA256 {
			continue
		}
		if err := tx.files.Drop(ctx, storage.Copy(f.copy.ID)); err != nil {
			return err
		}
		if err := tx.q.DropCopy(ctx, f.copy.ID); err != nil {
			return fmt.Errorf("drop copy %d: %w", f.copy.ID, err)
		}
	}
	return nil
}

// FollowMove points the other videos that have lost a file of the user's, those
// in the trash too, at the place where it has turned up for the given video.
func (l *Library) FollowMove(ctx context.Context, found storage.File, videoID string) error {
	refs, err := l.q.ListFilesInPlaceByHash(ctx, librarydb.ListFilesInPlaceByHashParams{SHA256: found.SHA256, ExceptVideoID: videoID})
	if err != nil {
		return fmt.Errorf("look up hash %s: %w", found.SHA256, err)
	}
	for _, ref := range refs {
		old := found
		old.OwnerKind, old.OwnerID, old.Key, old.Stamp = dbgen.OwnerKind(ref.OwnerKind), ref.OwnerID, ref.Key, ref.Stamp
		if !l.vault.Missing(ctx, old) {
			continue
		}
		err := l.Update(ctx, func(tx *Tx) error {
			now, err := tx.mediaOf(ctx, storage.Owner{Kind: old.OwnerKind, ID: old.OwnerID})
			if db.NoRows(err) || (err == nil && now.Key != old.Key) {
				return nil
			} else if err != nil {
				return err
			}
			now.Key, now.Stamp = found.Key, found.Stamp
			return tx.files.Refer(ctx, now)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// UnrankedInPlace returns the ids of the copies among the user's files whose worth
// is not known, such as a main file that gave way while its disk was not mounted.
func (l *Library) UnrankedInPlace(ctx context.Context) ([]string, error) {
	numbers, err := l.q.ListUnrankedInPlace(ctx)
	if err != nil {
		return nil, fmt.Errorf("list the copies that have not been ranked: %w", err)
	}
	ids := make([]string, len(numbers))
	for i, n := range numbers {
		ids[i] = storage.Copy(n).ID
	}
	return ids, nil
}

// hasFileAt reports whether importing the user's file at path, in place, would
// change nothing: it is unchanged, and a video keeps it or can do without it.
func (l *Library) hasFileAt(ctx context.Context, path string, byPolicy bool) (bool, error) {
	refs, err := l.q.ListFilesAtPath(ctx, path)
	if err != nil {
		return false, fmt.Errorf("look up %s: %w", path, err)
	}
	for _, ref := range refs {
		file := storage.File{Store: storage.InPlace, Key: path, SHA256: ref.SHA256, SizeBytes: ref.SizeBytes, Stamp: ref.Stamp}
		if l.vault.Missing(ctx, file) {
			continue
		}
		var has bool
		if dbgen.OwnerKind(ref.OwnerKind) == dbgen.OwnerKindVideo {
			_, err = l.Kept(ctx, ref.OwnerID)
			has = err == nil
		} else {
			has, err = l.hasCopy(ctx, ref.OwnerID, byPolicy)
		}
		if _, gone := problem.As(err); !gone && (has || err != nil) {
			return has, err
		}
	}
	return false, nil
}

func (l *Library) hasCopy(ctx context.Context, copyID string, byPolicy bool) (bool, error) {
	h, f, err := l.FilesOfCopy(ctx, copyID)
	return err == nil && h.covers(f.copy, byPolicy), err
}

// HasStored reports whether copying a file into a store again would change
// nothing, given the video that its source id once led to.
func (l *Library) HasStored(ctx context.Context, videoID string, origin Origin, byPolicy bool) (bool, error) {
	m, err := l.MatchOf(ctx, videoID, Candidate{}, SameBytes)
	if err != nil || m.Effect != Joins {
		return false, err
	}
	h, err := l.Files(ctx, m.Video)
	if err != nil || h.Main.lost() {
		return false, err
	}
	for _, f := range h.Kept() {
		if f.Store == storage.InPlace {
			return false, nil
		}
	}
	c, err := l.q.FindCopyBySource(ctx, librarydb.FindCopyBySourceParams{VideoID: h.Video.ID, CrawlerID: origin.CrawlerID, SourceID: origin.SourceID})
	if db.NoRows(err) {
		return true, nil
	}
	if err != nil {
		return false, fmt.Errorf("look for %q among the copies of video %s: %w", origin.SourceID, h.Video.ID, err)
	}
	return h.covers(c, byPolicy), nil
}
