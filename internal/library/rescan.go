package library

import (
	"context"
	"fmt"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/library/internal/librarydb"
	"github.com/reelin-dev/reelin/internal/model"
)

// PairState says whether two videos are flagged, or kept apart by the user, and
// is empty if neither. What was kept apart stays so when it is merged into another video.
func (r reader) PairState(ctx context.Context, a, b Entry) (model.CopyState, error) {
	apart, err := r.q.AreKeptApart(ctx, librarydb.AreKeptApartParams{A: a.ID, B: b.ID})
	if err != nil {
		return "", fmt.Errorf("read whether videos %s and %s are kept apart: %w", a.ID, b.ID, err)
	}
	if apart {
		return model.CopyStateKept, nil
	}
	flag, err := r.flagBetween(ctx, a, b)
	return flag.State, err
}

// flagBetween returns the zero value if the two are not flagged.
func (r reader) flagBetween(ctx context.Context, a, b Entry) (librarydb.Copy, error) {
	flag, err := r.q.GetFlagBetween(ctx, librarydb.GetFlagBetweenParams{A: a.ID, B: b.ID})
	if db.NoRows(err) {
		return librarydb.Copy{}, nil
	} else if err != nil {
		return flag, fmt.Errorf("read whether videos %s and %s are flagged: %w", a.ID, b.ID, err)
	}
	return flag, nil
}

// FlagFound records that other, a video of the library, may be a copy of video,
// and returns the pair's id. A pair that is flagged already gets the new evidence.
func (tx *Tx) FlagFound(ctx context.Context, video Entry, other VideoFiles, evidence model.Evidence) (copyID int64, err error) {
	if _, err := tx.verify(ctx, other); err != nil {
		return 0, err
	}
	state, err := tx.PairState(ctx, video, other.Video)
	if err != nil {
		return 0, err
	}
	if state == model.CopyStateKept {
		return 0, ErrChanged
	}
	if state != model.CopyStateFlagged {
		c, err := other.Video.mainCandidate()
		if err != nil {
			return 0, err
		}
		if err := tx.Flag(ctx, video.ID, other.Video.ID, c, evidence); err != nil {
			return 0, err
		}
	}
	flag, err := tx.flagBetween(ctx, video, other.Video)
	if err != nil || state != model.CopyStateFlagged {
		return flag.ID, err
	}
	if flag.VideoID != video.ID {
		evidence = reversed(evidence)
	}
	if err := tx.q.SetEvidence(ctx, librarydb.SetEvidenceParams{ID: flag.ID, Evidence: evidence}); err != nil {
		return 0, fmt.Errorf("renew the evidence of copy %d: %w", flag.ID, err)
	}
	return flag.ID, nil
}

// MergeFound is [Tx.Merge] for two videos that need not be flagged.
func (tx *Tx) MergeFound(ctx context.Context, staying, going VideoFiles, evidence model.Evidence, rank Ranking) error {
	copyID, err := tx.FlagFound(ctx, staying.Video, going, evidence)
	if err != nil {
		return err
	}
	return tx.Merge(ctx, Pair{First: staying, Second: going, evidence: evidence, copyID: copyID}, rank)
}
