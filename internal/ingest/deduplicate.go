package ingest

import (
	"context"
	"errors"

	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/fingerprint"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/runs"
	"github.com/reelin-dev/reelin/internal/storage"
)

// Deduplicate ends the item if it is a copy, and otherwise makes it the one
// that later copies find. It returns [ErrRivalInFlight] while that is open.
//
// An item first reserves its hash, then joins the fingerprint index. Only an item
// outside the index waits for another's fingerprint, so no two wait for each other.
func (p *Pipeline) Deduplicate(ctx context.Context, ticket runs.Ticket) (model.ItemStatus, error) {
	return p.runStep(ctx, ticket, (*work).deduplicate)
}

func (w *work) deduplicate(ctx context.Context) error {
	reserved, err := w.reserve(ctx)
	if err != nil || !w.running() {
		return err
	}
	var sample *fingerprint.Sample
	if w.item.VideoID == nil && !reserved.Indexed() {
		if sample, err = w.sampleAndSearch(ctx, reserved); err != nil || !w.running() {
			return err
		}
	}
	if w.item.VideoID == nil {
		return nil
	}
	arrival := w.contenderWithoutPoster()
	arrival.sample = sample
	for w.running() && w.item.VideoID != nil {
		if err := w.joinMatch(ctx, arrival); !errors.Is(err, errOtherLabel) {
			return err
		}
		// It may yet be a copy of another video, or else it is flagged against this one.
		if err := w.search(ctx, reserved, arrival.sample); err != nil {
			return err
		}
	}
	return nil
}

// reserve takes the item's hash, unless the item can be ended by that alone.
func (w *work) reserve(ctx context.Context) (library.Entry, error) {
	reserved, found, err := w.Library.Reservation(ctx, w.ticket.ID)
	if found || err != nil {
		return reserved, err
	}
	c := w.candidate()
	match, err := w.Library.MatchByHash(ctx, c, w.session.Settings.MatchesPerceptually())
	switch {
	case err != nil:
		return reserved, err
	case match.Effect == library.Waits:
		return reserved, ErrRivalInFlight
	case match.Effect != library.NoEffect:
		if err := w.endByHash(ctx, c, match, new(w.files[storage.Media])); err != nil || !w.running() {
			return reserved, err
		}
	}

	err = w.updateLibrary(ctx, func(s *runs.ItemTx, tx *library.Tx) error {
		taken, err := tx.MatchByHash(ctx, c, false)
		if err != nil {
			return err
		}
		if taken.Effect == library.Joins || taken.Effect == library.Waits {
			return library.ErrChanged
		}
		if reserved, err = tx.Reserve(ctx, w.ticket.ID, w.item.RunID, c); err != nil {
			return err
		}
		if match.Effect == library.NoEffect {
			return nil
		}
		// The bytes are a known copy, whose worth is still to be found out.
		return s.Matched(ctx, &match.Video.ID, &match.Evidence)
	})
	return reserved, err
}

// joinMatch ends an item that is a copy of the video recorded on it, unless
// their files show that it is none.
func (w *work) joinMatch(ctx context.Context, arrival *contender) error {
	c := w.candidate()
	match, err := w.Library.MatchOf(ctx, *w.item.VideoID, c, *w.item.Evidence)
	if err != nil {
		return err
	}
	switch match.Effect {
	case library.Waits:
		return ErrRivalInFlight
	case library.NoEffect:
		if err := w.update(ctx, func(s *runs.ItemTx) error { return s.Matched(ctx, nil, nil) }); err != nil || !w.running() {
			return err
		}
		return library.ErrChanged
	}

	if err := w.confirmLabels(ctx, match.Video, arrival); err != nil {
		return err
	}
	if match.Effect == library.Barred {
		return w.endAsBarred(ctx, c, match.Video)
	}

	files, err := w.Versions().playable(ctx, match.Video)
	if err != nil {
		return err
	}
	rank := library.Ranking{ByPolicy: true, Note: "The first copy stays, as its crawler asks."}
	if !w.keepsFirst(files) {
		if arrival.poster, err = w.readCover(ctx); err != nil {
			return err
		}
		if rank, err = w.Versions().rank(ctx, files, arrival); err != nil {
			return err
		}
	}
	outcome := duplicateOf(files.Video, fault.Perceptual, sentences(copyOf(files.Video, match.Evidence), rank.Note))
	defer w.Versions().eraseUnheld(ctx)
	return w.updateLibrary(ctx, func(s *runs.ItemTx, tx *library.Tx) error {
		// The reservation holds the hash that the video may be about to take.
		if err := library.Release(ctx, s.Tx.Conn(), w.ticket.ID); err != nil {
			return err
		}
		if err := tx.AddCopy(ctx, files, c, match.Evidence, new(w.owner()), rank); err != nil {
			return err
		}
		return s.End(ctx, w.withDoubt(outcome, c))
	})
}
