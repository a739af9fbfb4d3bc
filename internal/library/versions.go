package library

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/fingerprint"
	"github.com/reelin-dev/reelin/internal/fingerprint/index"
	"github.com/reelin-dev/reelin/internal/library/internal/librarydb"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/storage"
)

// Ranking is a copy's place among the files that its video keeps. The zero
// value keeps it as a version, and nothing is given up.
type Ranking struct {
	// CoveredBy is the hash of a kept file that has everything that the copy has.
	CoveredBy string
	// ByPolicy drops the copy unranked, as the policy "first" asks.
	ByPolicy bool
	// Note says why the copy stays or goes.
	Note string
	// Covers holds the kept files that the copy has everything of, by hash, each
	// with its note. They go to the trash.
	Covers map[string]string
	// Main is set if the copy is to be the main file.
	Main *NewMain
}

// Stays reports whether the copy's file is kept.
func (r Ranking) Stays() bool { return r.CoveredBy == "" && !r.ByPolicy }

// NewMain is what it takes to make a file the main one.
type NewMain struct {
	Print    *fingerprint.Print
	Previews Previews
	// Picked is set if it is the user's choice, which a mere preference never undoes.
	Picked bool
	// Note says what the present main file is kept for, if the new one does not cover it.
	Note string
}

// AddCopy records c as a copy of the video in h, and takes its media file from
// owner. With no owner, only the record is kept. A video that is in the trash
// comes back, since someone now wants it.
func (tx *Tx) AddCopy(ctx context.Context, h VideoFiles, c Candidate, evidence model.Evidence, owner *storage.Owner, rank Ranking) error {
	video, err := tx.join(ctx, h, c)
	if err != nil {
		return err
	}
	if owner == nil && c.SHA256 == video.SHA256 && c.CrawlerID == video.CrawlerID && c.SourceID == video.SourceID {
		return nil // the very item that made the video
	}
	row, err := tx.recordCopy(ctx, video, c, evidence)
	if err != nil || row.Version {
		return err
	}
	if owner != nil {
		if err := tx.files.Move(ctx, *owner, storage.Copy(row.ID), storage.Media); err != nil {
			return err
		}
	}
	return tx.place(ctx, video, h, row, rank)
}

// join adds c's claim and details to the video in h, which it returns as it then is.
func (tx *Tx) join(ctx context.Context, h VideoFiles, c Candidate) (Entry, error) {
	video, err := tx.verify(ctx, h)
	if err != nil {
		return video, err
	}
	if video.Trashed() {
		if err := tx.untrash(ctx, video); err != nil {
			return video, err
		}
	}
	if err := tx.learnFrom(ctx, &video, c); err != nil {
		return video, err
	}
	return video, tx.claim(ctx, video.ID, c)
}

// recordCopy returns c's row among the video's copies. An item that comes
// again with the same bytes has its old row.
func (tx *Tx) recordCopy(ctx context.Context, video Entry, c Candidate, evidence model.Evidence) (librarydb.Copy, error) {
	row, err := tx.q.FindCopyBySource(ctx, librarydb.FindCopyBySourceParams{VideoID: video.ID, CrawlerID: c.CrawlerID, SourceID: c.SourceID})
	if db.NoRows(err) || (err == nil && row.SHA256 != c.SHA256) {
		row, err = tx.q.CreateCopy(ctx, c.asCopy(video, evidence))
	}
	if err != nil {
		return row, fmt.Errorf("record a copy of video %s: %w", video.ID, err)
	}
	return row, nil
}

// Rerank gives one of the copies in h another place.
func (tx *Tx) Rerank(ctx context.Context, h VideoFiles, f File, rank Ranking) error {
	video, err := tx.verify(ctx, h)
	if err != nil {
		return err
	}
	return tx.place(ctx, video, h, f.copy, rank)
}

// place carries a ranking out.
func (tx *Tx) place(ctx context.Context, video Entry, h VideoFiles, c librarydb.Copy, rank Ranking) error {
	if !rank.Stays() {
		return tx.discard(ctx, c, rank)
	}
	for _, f := range h.Copies {
		if note, covered := rank.Covers[f.SHA256]; covered && f.Version() && f.copy.ID != c.ID {
			if err := tx.discard(ctx, f.copy, Ranking{CoveredBy: c.SHA256, Note: note}); err != nil {
				return err
			}
		}
	}
	if rank.Main == nil {
		return tx.keepAsVersion(ctx, c.ID, rank.Note)
	}

	former, err := tx.swapMain(ctx, video, c, *rank.Main)
	if err != nil {
		return err
	}
	if h.Main.Missing {
		// It was not compared, so it is looked at afresh should it turn up.
		return tx.discard(ctx, former, Ranking{Note: "Its file was missing, so another took its place."})
	}
	if note, covered := rank.Covers[former.SHA256]; covered {
		return tx.discard(ctx, former, Ranking{CoveredBy: c.SHA256, Note: note})
	}
	return tx.keepAsVersion(ctx, former.ID, rank.Main.Note)
}

func (tx *Tx) keepAsVersion(ctx context.Context, copyID int64, note string) error {
	if err := tx.q.SetCopyFate(ctx, librarydb.SetCopyFateParams{ID: copyID, Version: true, Note: note}); err != nil {
		return fmt.Errorf("keep copy %d as a version: %w", copyID, err)
	}
	return nil
}

// discard puts a copy's file in the trash. One of the user's stays where it is,
// and so does the reference, by which it can stand in for a file that is lost.
func (tx *Tx) discard(ctx context.Context, c librarydb.Copy, rank Ranking) error {
	file, err := tx.mediaOf(ctx, storage.Copy(c.ID))
	if err != nil && !db.NoRows(err) {
		return err
	}
	stored := err == nil && file.Store != storage.InPlace

	fate := librarydb.SetCopyFateParams{ID: c.ID, CoveredBy: rank.CoveredBy, ByPolicy: rank.ByPolicy, Note: rank.Note}
	if stored {
		fate.HeldUntil = new(time.Now().Add(tx.holdFor))
	}
	if err := tx.q.SetCopyFate(ctx, fate); err != nil {
		return fmt.Errorf("put copy %d in the trash: %w", c.ID, err)
	}
	if rank.CoveredBy == "" || rank.CoveredBy == c.SHA256 {
		return nil
	}
	// What this file was kept instead of now rests on the one that covers it.
	if err := tx.q.PassCover(ctx, librarydb.PassCoverParams{VideoID: c.VideoID, FromHash: c.SHA256, ToHash: rank.CoveredBy}); err != nil {
		return fmt.Errorf("update the copies of video %s: %w", c.VideoID, err)
	}
	return nil
}

// swapMain makes a copy's file the video's main one, and returns the copy that
// the main file until now has become.
func (tx *Tx) swapMain(ctx context.Context, video Entry, c librarydb.Copy, main NewMain) (former librarydb.Copy, err error) {
	if c.SHA256 != video.SHA256 {
		if err := tx.requireFreeHash(ctx, c.SHA256); err != nil {
			return former, err
		}
	}
	back := reversed(c.Evidence)
	_, err = tx.q.MoveCopies(ctx, librarydb.MoveCopiesParams{
		FromID: video.ID, ToID: video.ID, MainHash: c.SHA256, Shift: back.OffsetSeconds, Speed: back.Speed,
	})
	if err != nil {
		return former, fmt.Errorf("update the copies of video %s: %w", video.ID, err)
	}
	if err := tx.realignPairs(ctx, video.ID, back); err != nil {
		return former, err
	}
	old, err := video.mainCandidate()
	if err != nil {
		return former, err
	}
	video.SHA256 = c.SHA256
	if former, err = tx.q.CreateCopy(ctx, old.asCopy(video, back)); err != nil {
		return former, fmt.Errorf("record the former file of video %s: %w", video.ID, err)
	}
	if err := tx.files.Move(ctx, storage.Video(video.ID), storage.Copy(former.ID), storage.Media); err != nil {
		return former, err
	}
	if err := tx.files.Move(ctx, storage.Copy(c.ID), storage.Video(video.ID), storage.Media); err != nil {
		return former, err
	}
	if err := tx.saveMain(ctx, video, c, main.Picked); err != nil {
		return former, err
	}
	if err := index.Add(ctx, tx.shared, video.Seq, main.Print); err != nil {
		return former, err
	}
	return former, tx.setPreviews(ctx, video, main.Previews)
}

// saveMain moves what is known of a file from its copy's row to the video's.
func (tx *Tx) saveMain(ctx context.Context, video Entry, c librarydb.Copy, picked bool) error {
	origin, err := json.Marshal(originOf(c))
	if err != nil {
		return fmt.Errorf("encode the origin of copy %d: %w", c.ID, err)
	}
	video.Metadata.Quality = c.Data.Quality
	err = tx.q.SetMainFile(ctx, librarydb.SetMainFileParams{
		ID: video.ID, SHA256: c.SHA256, SizeBytes: c.SizeBytes, DurationSeconds: c.Info.Duration, Height: c.Info.Height,
		Info: c.Info, Metadata: video.Metadata, FileOrigin: origin, MainPicked: picked,
	})
	if err != nil {
		return fmt.Errorf("change the main file of video %s: %w", video.ID, err)
	}
	if c.FormerVideoID != nil {
		if err := tx.dropPreviews(ctx, *c.FormerVideoID); err != nil {
			return err
		}
	}
	if err := tx.q.DropCopy(ctx, c.ID); err != nil {
		return fmt.Errorf("drop copy %d: %w", c.ID, err)
	}
	return nil
}

// DropVersion puts a version in the trash, on the user's word that the main
// file is enough.
func (l *Library) DropVersion(ctx context.Context, copyID string) error {
	h, f, err := l.FilesOfCopy(ctx, copyID)
	if err != nil {
		return err
	}
	if !f.Version() {
		return problem.Conflict("copy %s is not a version of video %s", copyID, h.Video.ID)
	}
	if h.Main.lost() && !f.lost() {
		return problem.Conflict("the main file of video %s is missing or damaged; make this version the main one, or delete the video", h.Video.ID)
	}
	return l.Update(ctx, func(tx *Tx) error {
		return tx.Rerank(ctx, h, f, Ranking{CoveredBy: h.Main.SHA256, Note: "You dropped this version."})
	})
}
