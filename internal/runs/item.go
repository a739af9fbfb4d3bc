package runs

import (
	"context"
	"fmt"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/media"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/storage"
	"github.com/reelin-dev/reelin/internal/text/textfile"
)

const maxMessageBytes = 2000

// ItemTx is a transaction on one running item, under the lock of its run.
type ItemTx struct {
	Tx        *storage.Tx
	Item      dbgen.Item
	CrawlerID string
	// ByUser is set if the item is the user's own import, not a crawler's find.
	ByUser bool
}

func (s *ItemTx) queries() *dbgen.Queries { return dbgen.New(s.Tx.Conn()) }

// UpdateItem runs fn on the item, starting it if it is pending, and returns the item
// as fn left it. If the ticket's attempt is over, because it was done before or
// its run has ended, fn is not called; so no late or repeated work has an effect.
func (l *Ledger) UpdateItem(ctx context.Context, ticket Ticket, fn func(*ItemTx) error) (dbgen.Item, error) {
	var step ItemTx
	err := l.vault.InTx(ctx, func(tx *storage.Tx) error {
		q := dbgen.New(tx.Conn())
		run, err := q.LockRunOfItem(ctx, ticket.ID)
		if err != nil {
			return fmt.Errorf("lock the run of item %d: %w", ticket.ID, err)
		}
		item, err := q.GetItem(ctx, ticket.ID)
		if err != nil {
			return fmt.Errorf("read item %d: %w", ticket.ID, err)
		}
		byUser := run.CrawlerID == crawler.ImportCrawler || run.Trigger == model.TriggerKeep
		step = ItemTx{Tx: tx, Item: item, CrawlerID: run.CrawlerID, ByUser: byUser}

		switch {
		case item.Attempt != ticket.Attempt:
			// Only a failed attempt is followed by another.
			step.Item.Status = model.ItemStatusFailed
			return nil
		case item.Status == model.ItemStatusPending:
			step.Item.Status, step.Item.Stage = model.ItemStatusRunning, model.StageDownload
			if err := q.StartItem(ctx, ticket.ID); err != nil {
				return fmt.Errorf("start item %d: %w", ticket.ID, err)
			}
		case item.Status != model.ItemStatusRunning:
			// Late work may have stored files since the item ended.
			return tx.Drop(ctx, storage.Item(ticket.ID))
		}
		return fn(&step)
	})
	return step.Item, err
}

// Files returns the files that the item owns, by role.
func (s *ItemTx) Files(ctx context.Context) (map[string]storage.File, error) {
	owner := storage.Item(s.Item.ID)
	files, err := s.queries().ListFiles(ctx, owner.Kind, []string{owner.ID})
	if err != nil {
		return nil, fmt.Errorf("list the files of item %d: %w", s.Item.ID, err)
	}
	byRole := make(map[string]storage.File, len(files))
	for _, f := range files {
		byRole[f.Role] = f
	}
	return byRole, nil
}

// Downloaded records that the item's file is stored, and what it is.
func (s *ItemTx) Downloaded(ctx context.Context, info media.Info, size int64) error {
	if err := s.queries().AdvanceItem(ctx, &info, size, s.Item.ID); err != nil {
		return fmt.Errorf("record the download of item %d: %w", s.Item.ID, err)
	}
	return nil
}

// Matched records the video that the item is a copy of, or with nil that it is none's.
func (s *ItemTx) Matched(ctx context.Context, videoID *string, evidence *model.Evidence) error {
	return s.saveMatch(ctx, model.StageFingerprint, videoID, evidence)
}

// Indexed records that the item is no copy, and goes on to its previews.
func (s *ItemTx) Indexed(ctx context.Context) error {
	return s.saveMatch(ctx, model.StageMedia, nil, nil)
}

func (s *ItemTx) saveMatch(ctx context.Context, stage model.Stage, videoID *string, evidence *model.Evidence) error {
	s.Item.Stage, s.Item.VideoID, s.Item.Evidence = stage, videoID, evidence
	if err := s.queries().MatchItem(ctx, dbgen.MatchItemParams{ID: s.Item.ID, Stage: stage, VideoID: videoID, Evidence: evidence}); err != nil {
		return fmt.Errorf("record the match of item %d: %w", s.Item.ID, err)
	}
	return nil
}

// Outcome is how an item ends.
type Outcome struct {
	Status  model.ItemStatus
	Reason  fault.Reason
	Message string
	// VideoID is the video that the item became or is a copy of. Only such an
	// item is marked as seen, so a later run tries a failure again.
	VideoID *string
	// Unseen keeps it off the seen list even so, since it may not be the video meant.
	Unseen bool
}

// End ends the item, and gives up whatever it still holds.
func (s *ItemTx) End(ctx context.Context, outcome Outcome) error {
	if err := library.Release(ctx, s.Tx.Conn(), s.Item.ID); err != nil {
		return err
	}
	if err := s.Tx.Drop(ctx, storage.Item(s.Item.ID)); err != nil {
		return err
	}
	if outcome.VideoID != nil && !outcome.Unseen {
		if err := s.queries().MarkSeen(ctx, s.CrawlerID, s.Item.SourceID, outcome.VideoID); err != nil {
			return fmt.Errorf("mark item %d as seen: %w", s.Item.ID, err)
		}
	}
	s.Item.Status, s.Item.Reason, s.Item.VideoID = outcome.Status, outcome.Reason, outcome.VideoID
	outcome.Message = withWarnings(outcome.Message, s.Item.Data)
	err := s.queries().EndItem(ctx, dbgen.EndItemParams{
		ID: s.Item.ID, Status: outcome.Status, Reason: outcome.Reason, Message: storable(outcome.Message), VideoID: outcome.VideoID,
	})
	if err != nil {
		return fmt.Errorf("end item %d: %w", s.Item.ID, err)
	}
	return nil
}

// Fail ends an item for a fault, unless it has ended already.
func (l *Ledger) Fail(ctx context.Context, ticket Ticket, reason fault.Reason, message string) (dbgen.Item, error) {
	return l.UpdateItem(ctx, ticket, func(s *ItemTx) error {
		return s.End(ctx, Outcome{Status: statusOfFault(reason), Reason: reason, Message: message})
	})
}

// statusOfFault makes what a filter leaves out no failure.
func statusOfFault(reason fault.Reason) model.ItemStatus {
	if reason == fault.Filtered {
		return model.ItemStatusSkipped
	}
	return model.ItemStatusFailed
}

// FailVideo fails the items that led to a video, and takes them off the seen
// lists, in one transaction with withdraw, which removes the video.
func (l *Ledger) FailVideo(ctx context.Context, videoID string, cause *fault.Error, withdraw func(*library.Tx) error) error {
	return l.vault.InTx(ctx, func(tx *storage.Tx) error {
		q := dbgen.New(tx.Conn())
		// Runs are locked before the library, here as everywhere.
		runIDs, err := q.LockRunsOfVideo(ctx, videoID)
		if err != nil {
			return fmt.Errorf("lock the runs of video %s: %w", videoID, err)
		}
		videos, err := l.library.Lock(ctx, tx)
		if err != nil {
			return err
		}
		if err := q.UnseeVideo(ctx, videoID); err != nil {
			return fmt.Errorf("take video %s off the seen lists: %w", videoID, err)
		}
		err = q.FailItemsOfVideo(ctx, dbgen.FailItemsOfVideoParams{VideoID: videoID, RunIds: runIDs, Reason: cause.Reason, Message: storable(cause.Message)})
		if err != nil {
			return fmt.Errorf("fail the items of video %s: %w", videoID, err)
		}
		return withdraw(videos)
	})
}

// BeginTry counts a try of an item's step as lost until [Ledger.EndTry], and
// returns how many were lost just before it.
func (l *Ledger) BeginTry(ctx context.Context, ticket Ticket) (lost int, err error) {
	if lost, err = l.q.BeginTry(ctx, ticket.ID); err != nil {
		return 0, fmt.Errorf("count a try of item %d: %w", ticket.ID, err)
	}
	return lost, nil
}

// EndTry records that a try has returned, with whatever result.
func (l *Ledger) EndTry(ctx context.Context, ticket Ticket) error { return l.q.EndTry(ctx, ticket.ID) }

// ReportDownload records how far an item's download is, or why it waits.
func (l *Ledger) ReportDownload(ctx context.Context, ticket Ticket, done, total int64, waiting string) error {
	return l.q.ReportItem(ctx, dbgen.ReportItemParams{ID: ticket.ID, BytesDone: done, BytesTotal: total, Message: storable(waiting)})
}

// Note says why a running item is not getting on.
func (l *Ledger) Note(ctx context.Context, ticket Ticket, message string) error {
	return l.q.NoteItem(ctx, storable(message), ticket.ID)
}

func storable(message string) string { return textfile.Cut(textfile.Clean(message), maxMessageBytes) }
