package ingest

import (
	"cmp"
	"context"
	"slices"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/fingerprint"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/runs"
)

// maxFlags bounds the review that one video can cause.
const maxFlags = 3

// search compares one item with the library by its fingerprint.
type search struct {
	*work
	reserved library.Entry
	sample   *fingerprint.Sample
	// verdicts holds the result for each video compared so far, by its id.
	verdicts map[string]fingerprint.Match
}

// search records on the item the video that it is a copy of, or else indexes it.
// Comparing may decode, so it is done outside the library's lock. The decision
// is made under the lock, once a fresh look-up finds nothing new to compare.
func (w *work) search(ctx context.Context, reserved library.Entry, sample *fingerprint.Sample) error {
	s := &search{work: w, reserved: reserved, sample: sample, verdicts: map[string]fingerprint.Match{}}
	for {
		var uncompared []library.Entry
		err := w.updateLibrary(ctx, func(step *runs.ItemTx, tx *library.Tx) (err error) {
			if uncompared, err = s.lookUp(ctx, tx); err != nil || len(uncompared) > 0 {
				return err
			}
			return s.decide(ctx, step, tx)
		})
		if err != nil || len(uncompared) == 0 {
			return err
		}
		for _, video := range uncompared {
			if s.verdicts[video.ID], err = s.compare(ctx, video); err != nil {
				return err
			}
		}
	}
}

// lookUp returns the similar videos that have not been compared yet.
func (s *search) lookUp(ctx context.Context, tx *library.Tx) ([]library.Entry, error) {
	if !s.session.Settings.MatchesPerceptually() {
		return nil, nil
	}
	similar, err := tx.Similar(ctx, s.sample)
	return slices.DeleteFunc(similar, func(video library.Entry) bool {
		_, compared := s.verdicts[video.ID]
		return compared || video.ID == s.reserved.ID
	}), err
}

func (s *search) compare(ctx context.Context, video library.Entry) (fingerprint.Match, error) {
	stored, err := s.printOf(ctx, video)
	if err != nil && !db.NoRows(err) {
		return fingerprint.Match{}, err
	}
	if stored == nil {
		return fingerprint.Match{Verdict: fingerprint.Different}, nil
	}
	return s.sample.Compare(ctx, stored)
}

func (s *search) decide(ctx context.Context, step *runs.ItemTx, tx *library.Tx) error {
	now, found, err := tx.Reservation(ctx, s.ticket.ID)
	if err != nil {
		return err
	}
	if !found || now.ID != s.reserved.ID || now.Indexed() {
		return library.ErrChanged // another attempt got here first
	}
	originals, err := s.matches(ctx, tx, fingerprint.Duplicate)
	if err != nil {
		return err
	}
	if len(originals) > 0 && originals[0].Effect != library.NoEffect {
		return step.Matched(ctx, &originals[0].Video.ID, &originals[0].Evidence)
	}

	similar, err := s.matches(ctx, tx, fingerprint.Possible)
	if err != nil {
		return err
	}
	// An original that had no effect is in the trash. The flag shows if it is restored.
	if err := s.flag(ctx, tx, append(similar, originals...)); err != nil {
		return err
	}
	if err := tx.Index(ctx, s.reserved, s.sample.Print()); err != nil {
		return err
	}
	return step.Indexed(ctx)
}

// matches returns the videos with the given verdict, the one that counts most first.
func (s *search) matches(ctx context.Context, tx *library.Tx, verdict fingerprint.Verdict) ([]library.Match, error) {
	var matches []library.Match
	for id, m := range s.verdicts {
		if m.Verdict != verdict {
			continue
		}
		evidence := model.Evidence{OffsetSeconds: m.Offset, Overlap: m.Overlap, Score: m.Score, Mirrored: m.Mirrored, Explanation: m.Explanation}
		match, err := tx.MatchOf(ctx, id, s.candidate(), evidence)
		if err != nil {
			return nil, err
		}
		matches = append(matches, match)
	}
	slices.SortFunc(matches, func(a, b library.Match) int {
		return cmp.Or(cmp.Compare(a.Effect, b.Effect), cmp.Compare(b.Evidence.Score, a.Evidence.Score), cmp.Compare(a.Video.Seq, b.Video.Seq))
	})
	return matches, nil
}

func (s *search) flag(ctx context.Context, tx *library.Tx, matches []library.Match) error {
	flagged := map[string]bool{}
	for _, m := range matches {
		hasFiles := m.Video.Kept() || m.Video.InFlight() || m.Video.Trashed()
		if !hasFiles || flagged[m.Video.ID] || len(flagged) == maxFlags {
			continue
		}
		flagged[m.Video.ID] = true
		if err := tx.Flag(ctx, m.Video.ID, s.reserved.ID, s.candidate(), m.Evidence); err != nil {
			return err
		}
	}
	return nil
}
