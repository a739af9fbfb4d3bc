package runs

import (
	"context"

	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/storage"
	"github.com/reelin-dev/reelin/internal/text/textfile"
)

const maxMessageBytes = 2000

// Step is a transaction on one running item, under the lock of its run.
type Step struct {
	*storage.Tx
	Item      dbgen.Item
	CrawlerID string
}

// Step runs fn on the item, starting it if it is pending, and returns the item
// as fn left it. If the ticket's attempt is over, because it was done before or
// its run has ended, fn is not called; so no late or repeated work has an effect.
func (l *Ledger) Step(ctx context.Context, ticket Ticket, fn func(*Step) error) (dbgen.Item, error) {
	var step Step
	err := l.vault.InTx(ctx, func(tx *storage.Tx) (err error) {
		q := dbgen.New(tx.Conn())
		step.Tx = tx
		if step.CrawlerID, err = q.LockRunOfItem(ctx, ticket.ID); err != nil {
			return err
		}
		if step.Item, err = q.GetItem(ctx, ticket.ID); err != nil {
			return err
		}
		switch {
		case step.Item.Attempt != ticket.Attempt:
			// Only a failed attempt is followed by another.
			step.Item.Status = model.ItemStatusFailed
			return nil
		case step.Item.Status == model.ItemStatusPending:
			step.Item.Status, step.Item.Stage = model.ItemStatusRunning, model.StageDownload
			if err := q.StartItem(ctx, ticket.ID); err != nil {
				return err
			}
		case step.Item.Status != model.ItemStatusRunning:
			// Late work may have stored files since the item settled.
			return tx.Drop(ctx, storage.Item(ticket.ID))
		}
		return fn(&step)
	})
	return step.Item, err
}

// Imported settles the item as a new video.
func (s *Step) Imported(ctx context.Context, videoID, message string) error {
	return s.settle(ctx, model.ItemStatusImported, "", message, &videoID)
}

// Duplicate settles the item as a copy of a video.
func (s *Step) Duplicate(ctx context.Context, videoID string, reason fault.Reason, message string) error {
	return s.settle(ctx, model.ItemStatusDuplicate, reason, message, &videoID)
}

// settle gives up whatever the item still holds. Only an item that has led to
// a video is seen for good; a failure is tried again by a later run.
func (s *Step) settle(ctx context.Context, status model.ItemStatus, reason fault.Reason, message string, videoID *string) error {
	if err := dbgen.New(s.Conn()).DropClaim(ctx, s.Item.ID); err != nil {
		return err
	}
	if err := s.Drop(ctx, storage.Item(s.Item.ID)); err != nil {
		return err
	}
	if videoID != nil {
		if err := dbgen.New(s.Conn()).MarkSeen(ctx, s.CrawlerID, s.Item.SourceID, videoID); err != nil {
			return err
		}
	}
	s.Item.Status, s.Item.Reason = status, reason
	return dbgen.New(s.Conn()).SettleItem(ctx, dbgen.SettleItemParams{
		ID: s.Item.ID, Status: status, Reason: reason, Message: storable(message), VideoID: videoID,
	})
}

// Fail settles an item as failed, unless it has settled already.
func (l *Ledger) Fail(ctx context.Context, ticket Ticket, reason fault.Reason, message string) (dbgen.Item, error) {
	return l.Step(ctx, ticket, func(s *Step) error {
		return s.settle(ctx, model.ItemStatusFailed, reason, message, nil)
	})
}

// ReportDownload records how far an item's download is, or why it waits.
func (l *Ledger) ReportDownload(ctx context.Context, ticket Ticket, done, total int64, waiting string) error {
	return l.q.ReportItem(ctx, dbgen.ReportItemParams{ID: ticket.ID, BytesDone: done, BytesTotal: total, Message: storable(waiting)})
}

// Note says why a running item is not getting on.
func (l *Ledger) Note(ctx context.Context, ticket Ticket, message string) error {
	return l.q.NoteItem(ctx, storable(message), ticket.ID)
}

func storable(message string) string { return textfile.Cut(textfile.Clean(message), maxMessageBytes) }
