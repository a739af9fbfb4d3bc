package runs

import (
	"context"
	"errors"
	"fmt"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/storage"
)

// backlog is how many items may wait before the crawler is held back. More
// would only give their links time to expire.
const backlog = 50

// ErrRunOver means that a run takes no more items.
var ErrRunOver = errors.New("the run has ended")

// NewItem is an item on its way into the queue.
type NewItem struct {
	// ID comes from NewItemID, for a find whose files were stored beforehand.
	ID   int64
	Item protocol.Item
	// Problem, if set, ends the item at once: for its reason if it is a
	// [fault.Error], and else as invalid.
	Problem error
	// Link is empty unless the source resolves late.
	Link string
}

// NewItemID reserves an id, to own files before the item is queued.
func (l *Ledger) NewItemID(ctx context.Context) (int64, error) { return l.q.NewItemID(ctx) }

// Enqueue adds a find to a run, then waits until the run has room for another.
// A source id that the run already has is ignored, except that a waiting item
// takes the fresh link, and one whose link expired is tried once more.
func (l *Ledger) Enqueue(ctx context.Context, runID string, round int, find NewItem) error {
	watch := l.listener.Watch(runID)
	defer watch.Close()
	var run dbgen.Run
	err := l.vault.InTx(ctx, func(tx *storage.Tx) (err error) {
		run, err = enqueue(ctx, tx, runID, round, find)
		return err
	})
	if err != nil {
		return fmt.Errorf("queue item %.80q: %w", find.Item.SourceID, err)
	}
	if run.Pending < backlog {
		return nil
	}
	// Waking at half lets the workflow take its items in batches.
	for run.Pending > backlog/2 {
		if err := watch.Wait(ctx); err != nil {
			return err
		}
		if run, err = l.q.GetRun(ctx, runID); err != nil {
			return fmt.Errorf("count the waiting items of run %s: %w", runID, err)
		}
	}
	return nil
}

// enqueue returns the run as it was before.
func enqueue(ctx context.Context, tx *storage.Tx, runID string, round int, find NewItem) (dbgen.Run, error) {
	q := dbgen.New(tx.Conn())
	run, err := q.LockRun(ctx, runID)
	if err != nil {
		return run, err
	}
	if run.FinishedAt != nil {
		return run, ErrRunOver
	}
	queued := false
	earlier, err := q.FindItem(ctx, runID, find.Item.SeenID())
	if db.NoRows(err) {
		queued, err = create(ctx, tx, run, round, find)
	} else if err == nil {
		err = repeat(ctx, tx, earlier, round, find)
	}
	if err == nil && find.Link != "" {
		err = q.MarkResolvedLate(ctx, find.Link, runID, find.Item.SeenID())
	}
	if err == nil && !queued && find.ID != 0 {
		err = tx.Drop(ctx, storage.Item(find.ID))
	}
	return run, err
}

func create(ctx context.Context, tx *storage.Tx, run dbgen.Run, round int, find NewItem) (queued bool, err error) {
	q := dbgen.New(tx.Conn())
	item := dbgen.CreateItemParams{
		ID: find.ID, RunID: run.ID, SourceID: find.Item.SeenID(), Round: round, Data: find.Item, Status: model.ItemStatusPending,
	}
	if item.ID == 0 {
		if item.ID, err = q.NewItemID(ctx); err != nil {
			return false, err
		}
	}
	if find.Problem != nil {
		item.Reason, item.Message = fault.InvalidItem, storable(find.Problem.Error())
		if f, ok := fault.As(find.Problem); ok {
			item.Reason = f.Reason
		}
		item.Status = statusOfFault(item.Reason)
	}
	// A scan of folders has looked at the library itself.
	if item.Status != model.ItemStatusFailed && crawls(run.Trigger) && find.Item.Own == nil {
		seen, err := q.GetSeen(ctx, run.CrawlerID, item.SourceID)
		switch {
		case db.NoRows(err):
		case err != nil:
			return false, err
		case seen.Barred:
			item.Status, item.Reason, item.Message = model.ItemStatusDuplicate, fault.DeletedBefore, "This source id's video was deleted."
		default:
			item.Status, item.Reason, item.Message = model.ItemStatusDuplicate, fault.SeenBefore, "This source id is on the crawler's seen list."
			item.VideoID = seen.VideoID
		}
	}
	return item.Status == model.ItemStatusPending, q.CreateItem(ctx, item)
}

func repeat(ctx context.Context, tx *storage.Tx, earlier dbgen.Item, round int, find NewItem) error {
	q := dbgen.New(tx.Conn())
	switch {
	case find.Problem != nil || find.Item.MediaLocalFile != "" || earlier.Data.MediaLocalFile != "":
		return nil
	case earlier.Status == model.ItemStatusPending:
		return q.RefreshItem(ctx, find.Item, earlier.ID)
	case earlier.Reason == fault.LinkExpired && earlier.Attempt == 1 && earlier.Round < round:
		return q.RequeueItem(ctx, find.Item, round, earlier.ID)
	}
	return nil
}

// Ticket names one attempt at an item.
type Ticket struct {
	ID      int64
	Attempt int
}

func (t Ticket) String() string { return fmt.Sprintf("item-%d-%d", t.ID, t.Attempt) }

// Waiting returns the items that have waited longest among those queued after
// the cursor, and the cursor to go on from. Zero is the start.
func (l *Ledger) Waiting(ctx context.Context, runID string, cursor int64) ([]Ticket, int64, error) {
	rows, err := l.q.NextItems(ctx, runID, cursor, backlog)
	if err != nil {
		return nil, cursor, fmt.Errorf("list the waiting items of run %s: %w", runID, err)
	}
	var tickets []Ticket
	for _, row := range rows {
		tickets = append(tickets, Ticket{row.ID, row.Attempt})
		cursor = row.Tick
	}
	return tickets, cursor, nil
}

// Await is Waiting, but blocks until there is an item.
func (l *Ledger) Await(ctx context.Context, runID string, cursor int64) ([]Ticket, int64, error) {
	watch := l.listener.Watch(runID)
	defer watch.Close()
	for {
		tickets, next, err := l.Waiting(ctx, runID, cursor)
		if err != nil || len(tickets) > 0 {
			return tickets, next, err
		}
		if err := watch.Wait(ctx); err != nil {
			return nil, cursor, err
		}
	}
}
