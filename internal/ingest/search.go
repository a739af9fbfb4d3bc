package ingest

import (
	"context"

	"github.com/reelin-dev/reelin/internal/fingerprint"
	"github.com/reelin-dev/reelin/internal/fingerprint/index"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/runs"
)

// search compares one item with the library by its fingerprint.
type search struct {
	*work
	reserved library.Entry
	print    index.Record
}

// search records on the item the video that it is a copy of, or else indexes it.
//
// Looking up and comparing take no lock. The decision is made under the
// library's, unless a similar video has been indexed meanwhile: that one is
// compared first. So of two copies that arrive together, the later finds the earlier.
func (w *work) search(ctx context.Context, reserved library.Entry, sample *fingerprint.Sample) error {
	record, err := index.NewRecord(sample.Print())
	if err != nil {
		return err
	}
	s := &search{work: w, reserved: reserved, print: record}
	if !w.session.Settings.MatchesPerceptually() {
		return w.updateLibrary(ctx, func(step *runs.ItemTx, tx *library.Tx) error { return s.decide(ctx, step, tx) })
	}
	clear(w.found.byPrint)
	lookup, err := w.Library.LookUp(ctx, sample)
	if err != nil {
		return err
	}
	var newcomers []library.Entry
	for {
		if err := w.compareSimilar(ctx, sample, lookup, newcomers, s.found); err != nil {
			return err
		}
		err := w.updateLibrary(ctx, func(step *runs.ItemTx, tx *library.Tx) (err error) {
			if newcomers, err = tx.Similar(ctx, lookup); err != nil || len(newcomers) > 0 {
				return err
			}
			return s.decide(ctx, step, tx)
		})
		if err != nil || !w.running() || len(newcomers) == 0 {
			return err
		}
	}
}

func (s *search) decide(ctx context.Context, step *runs.ItemTx, tx *library.Tx) error {
	now, found, err := tx.Reservation(ctx, s.ticket.ID)
	if err != nil {
		return err
	}
	if !found || now.ID != s.reserved.ID || now.Indexed() {
		return library.ErrChanged // another attempt got here first
	}
	c := s.candidate()
	originals, err := s.found.matches(ctx, tx.MatchOf, c, fingerprint.Duplicate)
	if err != nil {
		return err
	}
	if len(originals) > 0 && originals[0].Effect != library.NoEffect {
		return step.Matched(ctx, &originals[0].Video.ID, &originals[0].Evidence)
	}

	similar, err := s.found.matches(ctx, tx.MatchOf, c, fingerprint.Possible)
	if err != nil {
		return err
	}
	// An original that had no effect is in the trash. The flag shows if it is restored.
	for _, m := range worthFlagging(append(similar, originals...)) {
		if err := tx.Flag(ctx, m.Video.ID, s.reserved.ID, c, m.Evidence); err != nil {
			return err
		}
	}
	if err := tx.Index(ctx, s.reserved, s.print); err != nil {
		return err
	}
	return step.Indexed(ctx)
}
