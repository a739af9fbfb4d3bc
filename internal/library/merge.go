package library

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/library/internal/librarydb"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/storage"
)

// Pair is two videos of the library that look alike.
type Pair struct {
	// First was there before Second, unless [Pair.Swapped] made the pair.
	First, Second VideoFiles
	// evidence has Second as the copy.
	evidence model.Evidence
	copyID   int64
}

// Swapped returns the pair with its videos in each other's place.
func (p Pair) Swapped() Pair {
	return Pair{First: p.Second, Second: p.First, evidence: reversed(p.evidence), copyID: p.copyID}
}

// Pair returns the two videos of a flagged or kept copy. If they have been
// merged, it returns found as false, provided that keepID, if set, is the one that stayed.
func (l *Library) Pair(ctx context.Context, copyID, keepID string) (pair Pair, found bool, err error) {
	c, err := l.copy(ctx, copyID)
	if err != nil {
		return pair, false, err
	}
	if c.State == model.CopyStateMerged {
		if keepID != "" && keepID != c.VideoID {
			return pair, false, problem.Conflict("this pair has been merged already, and the other video stayed; undo that merge first")
		}
		return pair, false, nil
	}
	if keepID != "" && keepID != c.VideoID && keepID != *c.OtherVideoID {
		return pair, false, problem.Invalid("keep", "keep must be %s or %s, the two videos of this pair", c.VideoID, *c.OtherVideoID)
	}
	pair = Pair{evidence: c.Evidence, copyID: c.ID}
	for id, files := range map[string]*VideoFiles{c.VideoID: &pair.First, *c.OtherVideoID: &pair.Second} {
		video, err := l.Kept(ctx, id)
		if err != nil {
			return pair, false, err
		}
		if *files, err = l.Files(ctx, video); err != nil {
			return pair, false, err
		}
	}
	return pair, true, nil
}

// mergeRecord is what a merge gave the survivor, so that undoing can take it back.
type mergeRecord struct {
	Copies []int64  `json:"copies"`
	Claims []int64  `json:"claims"`
	Tags   []string `json:"tags,omitempty"`
	Pin    bool     `json:"pin,omitempty"`
	// The offsets of the copies were multiplied by Speed, and Shift was added.
	Shift float64 `json:"shift"`
	Speed float64 `json:"speed"`
	// HadMore is set if the survivor did not have everything that the video had.
	HadMore bool `json:"had_more,omitempty"`
}

// Merge makes the pair's second video a copy of its first, which gains its pin,
// tags, claims and copies. rank places the second's main file.
func (tx *Tx) Merge(ctx context.Context, pair Pair, rank Ranking) error {
	staying, err := tx.verify(ctx, pair.First)
	if err != nil {
		return err
	}
	going, err := tx.verify(ctx, pair.Second)
	if err != nil {
		return err
	}
	record, err := tx.handOver(ctx, going, staying, pair.evidence)
	if err != nil {
		return err
	}
	record.HadMore = rank.Stays()
	encoded, err := json.Marshal(record)
	if err != nil {
		return fmt.Errorf("encode the merge of video %s: %w", going.ID, err)
	}
	err = tx.setState(ctx, librarydb.SetVideoStateParams{ID: going.ID, State: librarydb.VideoStateMerged, MergedInto: &staying.ID, MergeRecord: encoded})
	if err != nil {
		return err
	}

	main, err := going.mainCandidate()
	if err != nil {
		return err
	}
	main.Metadata = going.Metadata
	as := main.asCopy(staying, pair.evidence)
	c, err := tx.q.MergePair(ctx, librarydb.MergePairParams{
		ID: pair.copyID, VideoID: staying.ID, FormerVideoID: &going.ID, Evidence: as.Evidence,
		CrawlerID: as.CrawlerID, Data: as.Data, SHA256: as.SHA256, SizeBytes: as.SizeBytes, Info: as.Info,
	})
	if err != nil {
		return fmt.Errorf("record video %s as a copy: %w", going.ID, err)
	}
	if pair.Second.Main.Key != "" {
		if err := tx.files.Move(ctx, storage.Video(going.ID), storage.Copy(c.ID), storage.Media); err != nil {
			return err
		}
	}
	// A new main file saves the video's metadata, which now has the other's tags.
	if staying, err = tx.entry(ctx, staying.ID); err != nil {
		return err
	}
	return tx.place(ctx, staying, pair.First, c, rank)
}

func (tx *Tx) handOver(ctx context.Context, from, to Entry, evidence model.Evidence) (record mergeRecord, err error) {
	record.Shift, record.Speed = evidence.OffsetSeconds, SpeedOf(evidence)
	record.Copies, err = tx.q.MoveCopies(ctx, librarydb.MoveCopiesParams{
		FromID: from.ID, ToID: to.ID, MainHash: to.SHA256, Shift: record.Shift, Speed: record.Speed,
	})
	if err != nil {
		return record, fmt.Errorf("move the copies of video %s: %w", from.ID, err)
	}
	record.Claims, err = tx.q.MoveClaims(ctx, librarydb.MoveClaimsParams{FromID: from.ID, ToID: to.ID})
	if err != nil {
		return record, fmt.Errorf("move the claims to video %s: %w", from.ID, err)
	}
	record.Pin = from.Pinned && !to.Pinned
	for _, tag := range from.Metadata.Tags {
		if !slices.Contains(to.Metadata.Tags, tag) {
			record.Tags = append(record.Tags, tag)
		}
	}
	to.Pinned = to.Pinned || record.Pin
	to.Metadata.Tags = append(to.Metadata.Tags, record.Tags...)
	return record, tx.saveEdit(ctx, to)
}

// undoMerge makes a merged video a video again, with the file that it had.
func (tx *Tx) undoMerge(ctx context.Context, video Entry) error {
	survivor, err := tx.survivor(ctx, video)
	if err != nil {
		return err
	}
	if survivor.SHA256 == video.SHA256 {
		return problem.Conflict("the file of video %s is now the main file of video %s; make another version the main one first", video.ID, survivor.ID)
	}
	if err := tx.requireFreeHash(ctx, video.SHA256); err != nil {
		return err
	}
	h, err := tx.references(ctx, survivor)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(h.Copies, func(f File) bool { return f.SHA256 == video.SHA256 })
	if i < 0 {
		return problem.Conflict("the file of video %s is no longer held; import it again with perceptual matching off", video.ID)
	}
	// It may be another copy's by now, if it has been the main file since.
	file := h.Copies[i].File
	file.OwnerKind, file.OwnerID = dbgen.OwnerKindVideo, video.ID
	if err := tx.files.Refer(ctx, file); err != nil {
		return err
	}
	if err := tx.unmerge(ctx, video); err != nil {
		return err
	}
	if err := tx.admit(ctx, video.ID, video.Tiles != nil); err != nil {
		return err
	}
	if err := tx.keepCopiesOf(ctx, video, originOf(h.Copies[i].copy)); err != nil {
		return err
	}
	return tx.claimIfUnclaimed(ctx, video.ID)
}

// unmerge takes back what a merged video gave its survivor, and records the two
// as a kept pair. The video gets its file back if that is still held, and the
// caller gives it its state.
func (tx *Tx) unmerge(ctx context.Context, video Entry) error {
	var record mergeRecord
	if err := json.Unmarshal(video.MergeRecord, &record); err != nil {
		return fmt.Errorf("read how video %s was merged: %w", video.ID, err)
	}
	survivor, err := tx.survivor(ctx, video)
	if err != nil {
		return err
	}
	copies, err := tx.stillOf(ctx, video, record.Copies)
	if err != nil {
		return err
	}
	back := reversed(model.Evidence{OffsetSeconds: record.Shift, Speed: record.Speed})
	_, err = tx.q.MoveCopies(ctx, librarydb.MoveCopiesParams{
		FromID: survivor.ID, ToID: video.ID, Ids: copies, MainHash: video.SHA256, Shift: back.OffsetSeconds, Speed: back.Speed,
	})
	if err != nil {
		return fmt.Errorf("give video %s its copies back: %w", video.ID, err)
	}
	if _, err := tx.q.MoveClaims(ctx, librarydb.MoveClaimsParams{FromID: survivor.ID, ToID: video.ID, Ids: record.Claims}); err != nil {
		return fmt.Errorf("give video %s its claims back: %w", video.ID, err)
	}
	survivor.Pinned = survivor.Pinned && !record.Pin
	survivor.Metadata.Tags = slices.DeleteFunc(survivor.Metadata.Tags, func(tag string) bool { return slices.Contains(record.Tags, tag) })
	if err := tx.saveEdit(ctx, survivor); err != nil {
		return err
	}
	if survivor.Kept() {
		if err := tx.claimIfUnclaimed(ctx, survivor.ID); err != nil {
			return err
		}
	}

	c, err := tx.q.GetCopyOfFormerVideo(ctx, video.ID)
	if db.NoRows(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("read the copy that video %s became: %w", video.ID, err)
	}
	if err := tx.q.KeepCopy(ctx, librarydb.KeepCopyParams{ID: c.ID, OtherVideoID: video.ID}); err != nil {
		return fmt.Errorf("record video %s as kept: %w", video.ID, err)
	}
	if _, err := tx.mediaOf(ctx, storage.Copy(c.ID)); db.NoRows(err) {
		return nil
	} else if err != nil {
		return err
	}
	return tx.files.Move(ctx, storage.Copy(c.ID), storage.Video(video.ID), storage.Media)
}

// stillOf returns the copies that a merged video handed over, but for those
// that have since been videos themselves and were merged into another.
func (tx *Tx) stillOf(ctx context.Context, video Entry, copyIDs []int64) ([]int64, error) {
	own := []int64{}
	for _, id := range copyIDs {
		c, err := tx.q.GetCopy(ctx, id)
		if db.NoRows(err) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("read copy %d: %w", id, err)
		}
		next := c.FormerVideoID
		for next != nil && *next != video.ID {
			merged, err := tx.entry(ctx, *next)
			if err != nil {
				return nil, err
			}
			next = merged.MergedInto
		}
		if c.FormerVideoID == nil || next != nil {
			own = append(own, id)
		}
	}
	return own, nil
}

// Held is a merged copy whose file is still there.
type Held struct {
	Origin
	File storage.File
}

// Keep decides that a copy is a video of its own. That clears a flag, or undoes
// the user's merge. For a copy that never was a video, it returns what to import.
func (l *Library) Keep(ctx context.Context, copyID string) (held *Held, err error) {
	err = l.Update(ctx, func(tx *Tx) error {
		c, err := tx.copy(ctx, copyID)
		switch {
		case err != nil:
			return err
		case c.State != model.CopyStateMerged:
			return tx.q.KeepCopy(ctx, librarydb.KeepCopyParams{ID: c.ID, OtherVideoID: *c.OtherVideoID})
		case c.FormerVideoID != nil:
			return tx.restoreVideo(ctx, *c.FormerVideoID)
		case c.Kind == model.CopyKindExact:
			return problem.Conflict("copy %s is the same file as video %s, byte for byte", copyID, c.VideoID)
		}
		file, err := tx.heldFile(ctx, c)
		held = &Held{Origin: originOf(c), File: file}
		return err
	})
	if err != nil {
		return nil, err
	}
	return held, nil
}

func (tx *Tx) heldFile(ctx context.Context, c librarydb.Copy) (storage.File, error) {
	file, err := tx.mediaOf(ctx, storage.Copy(c.ID))
	if db.NoRows(err) {
		return file, problem.Conflict("the file of copy %d is no longer held; import it again with perceptual matching off", c.ID)
	}
	return file, err
}
