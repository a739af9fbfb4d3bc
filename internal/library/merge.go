package library

import (
	"context"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/media"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/storage"
)

// Held is a merged copy whose file is still there.
type Held struct {
	Specimen
	File storage.File
}

// Keep decides that a copy is a video of its own. For a flagged pair that is
// all there is to do. For a merged copy it returns what to import.
func (l *Library) Keep(ctx context.Context, copyID string) (held *Held, err error) {
	err = l.vault.InTx(ctx, func(tx *storage.Tx) error {
		if err := Lock(ctx, tx); err != nil {
			return err
		}
		c, err := getCopy(ctx, dbgen.New(tx.Conn()), copyID)
		switch {
		case err != nil:
			return err
		case c.State != model.CopyStateMerged:
			return dbgen.New(tx.Conn()).KeepFlaggedCopy(ctx, c.ID)
		case c.Kind == model.CopyKindExact:
			return problem.Conflict("copy %s is the same file as video %s, byte for byte", copyID, c.VideoID)
		}
		owner := storage.Copy(c.ID)
		file, err := dbgen.New(tx.Conn()).GetFile(ctx, owner.Kind, owner.ID, storage.Media)
		if db.NoRows(err) {
			return problem.Conflict("the file of copy %s is no longer held; import it again with perceptual matching off", copyID)
		}
		held = &Held{File: file, Specimen: Specimen{CrawlerID: c.CrawlerID, Item: c.Data}}
		return err
	})
	return held, err
}

// Merge makes one video of a pair. keepID is the one that stays, or empty for
// the older, unless that is a mere clip of the other. The other's file is held,
// so that Keep can bring it back.
func (l *Library) Merge(ctx context.Context, copyID, keepID string) error {
	return l.vault.InTx(ctx, func(tx *storage.Tx) error {
		if err := Lock(ctx, tx); err != nil {
			return err
		}
		c, err := getCopy(ctx, dbgen.New(tx.Conn()), copyID)
		if err != nil || c.State == model.CopyStateMerged {
			return err
		}
		staying, err := getKept(ctx, dbgen.New(tx.Conn()), c.VideoID)
		if err != nil {
			return err
		}
		going, err := getKept(ctx, dbgen.New(tx.Conn()), *c.OtherVideoID)
		if err != nil {
			return err
		}
		evidence := c.Evidence
		switch {
		case keepID == going.ID, keepID == "" && going.Info.Duration > 2*staying.Info.Duration:
			staying, going, evidence = going, staying, reversed(evidence)
		case keepID != "" && keepID != staying.ID:
			return problem.Invalid("keep", "keep must be %s or %s, the two videos of this pair", staying.ID, going.ID)
		}
		stayID, goID := staying.ID, going.ID
		if err := dbgen.New(tx.Conn()).RepointCopies(ctx, stayID, evidence.OffsetSeconds, goID); err != nil {
			return err
		}
		if err := dbgen.New(tx.Conn()).RepointItems(ctx, stayID, goID); err != nil {
			return err
		}
		if err := dbgen.New(tx.Conn()).RepointSeen(ctx, stayID, goID); err != nil {
			return err
		}
		s := specimenOf(going)
		err = dbgen.New(tx.Conn()).MergeCopy(ctx, dbgen.MergeCopyParams{
			ID: c.ID, VideoID: stayID, Evidence: evidence, HeldUntil: l.holdEnd(),
			CrawlerID: s.CrawlerID, Data: s.metadata(), SHA256: s.SHA256, SizeBytes: s.SizeBytes, Info: s.Info,
		})
		if err != nil {
			return err
		}
		if err := l.hold(ctx, tx, storage.Video(goID), c.ID); err != nil {
			return err
		}
		if err := tx.Drop(ctx, storage.Video(goID)); err != nil {
			return err
		}
		return dbgen.New(tx.Conn()).DropVideo(ctx, goID)
	})
}

// Swap gives v the files that owner has for s, and holds v's old file as a
// copy. evidence compares s with v as it was. The caller holds [Lock] and
// replaces the fingerprint.
func (l *Library) Swap(ctx context.Context, tx *storage.Tx, v dbgen.Video, s Specimen, tiles media.Tiles, evidence model.Evidence, owner storage.Owner) error {
	back := reversed(evidence)
	if err := dbgen.New(tx.Conn()).RepointCopies(ctx, v.ID, back.OffsetSeconds, v.ID); err != nil {
		return err
	}
	if err := l.HoldCopy(ctx, tx, v.ID, specimenOf(v), back, storage.Video(v.ID)); err != nil {
		return err
	}
	if err := tx.Move(ctx, owner, storage.Video(v.ID), storage.Media, storage.Thumbnail, storage.Preview, storage.Sprite); err != nil {
		return err
	}
	return dbgen.New(tx.Conn()).SwapVideoFile(ctx, dbgen.SwapVideoFileParams{
		ID: v.ID, SHA256: s.SHA256, SizeBytes: s.SizeBytes, DurationSeconds: s.Info.Duration, Height: s.Info.Height,
		Info: s.Info, Tiles: &tiles, Quality: s.Item.Quality,
	})
}

// reversed is the evidence with the copy and the video in each other's place.
func reversed(e model.Evidence) model.Evidence {
	e.OffsetSeconds = -e.OffsetSeconds
	return e
}
