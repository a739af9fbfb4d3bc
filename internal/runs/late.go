package runs

import (
	"context"
	"fmt"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/model"
)

// The states of an item's link, where its source resolves late. They are how its
// download and its round, which may be on different workers, hear of each other.
const (
	// LinkFresh means that the round can resolve the item again.
	LinkFresh = "fresh"
	// LinkAside is LinkFresh while the download waits for its host or for disk space.
	LinkAside = "aside"
	// LinkExpired means that the download waits for the round to resolve it again.
	LinkExpired = "expired"
	// LinkFinal means that no other link will come.
	LinkFinal = "final"
)

// Load is what a run has under way.
type Load struct {
	// Needed is how many more videos the run needs, if all its items under way
	// become videos, but for those that are Aside.
	Needed int
	// Unfinished counts the items that have not ended. Of them, Pending have not
	// been started, Downloading have been, and Aside wait before they can go on.
	Unfinished, Pending, Downloading, Aside int
	// Expired are those that wait for a fresh link, oldest first.
	Expired []ExpiredItem
}

// ExpiredItem is an item that waits for a fresh link.
type ExpiredItem struct {
	Ticket
	// SeenID is as in [protocol.Item.SeenID].
	SeenID string
}

// Load returns what a run has under way.
func (l *Ledger) Load(ctx context.Context, runID string) (Load, error) {
	items, err := l.q.ListUnfinishedLinks(ctx, runID)
	if err != nil {
		return Load{}, fmt.Errorf("list the unfinished items of run %s: %w", runID, err)
	}
	// Read last: an item that is imported meanwhile then counts twice, and not never.
	run, err := l.Record(ctx, runID)
	if err != nil {
		return Load{}, fmt.Errorf("read run %s: %w", runID, err)
	}
	load := Load{Unfinished: len(items)}
	for _, item := range items {
		switch {
		case item.Link == LinkAside:
			load.Aside++
		case item.Status == model.ItemStatusPending:
			load.Pending++
		case item.Stage == model.StageDownload:
			load.Downloading++
		}
		if item.Link == LinkExpired {
			load.Expired = append(load.Expired, ExpiredItem{Ticket{item.ID, item.Attempt}, item.SourceID})
		}
	}
	load.Needed = run.UniqueTarget - run.Imported - (load.Unfinished - load.Aside)
	return load, nil
}

// MoveLink changes the state of an item's link, if it is in the state from.
func (l *Ledger) MoveLink(ctx context.Context, ticket Ticket, from, to string) error {
	err := l.q.MoveLink(ctx, dbgen.MoveLinkParams{ID: ticket.ID, Attempt: ticket.Attempt, OldState: from, NewState: to})
	if err != nil {
		return fmt.Errorf("mark the link of %s as %s: %w", ticket, to, err)
	}
	return nil
}

// ExpireLink asks for a fresh link, and reports whether one may come. None will
// if limit links have been replaced since more bytes last arrived.
func (l *Ledger) ExpireLink(ctx context.Context, ticket Ticket, arrived int64, limit int) (bool, error) {
	rows, err := l.q.ExpireLink(ctx, dbgen.ExpireLinkParams{ID: ticket.ID, Attempt: ticket.Attempt, Arrived: arrived, MaxExpiries: limit})
	if err != nil {
		return false, fmt.Errorf("ask for a fresh link for %s: %w", ticket, err)
	}
	return rows > 0, nil
}

// RenewLink gives an item whose link has expired what it was resolved to anew.
func (l *Ledger) RenewLink(ctx context.Context, ticket Ticket, item protocol.Item) error {
	if err := l.q.RenewLink(ctx, item, ticket.ID, ticket.Attempt); err != nil {
		return fmt.Errorf("give %s a fresh link: %w", ticket, err)
	}
	return nil
}

// EndRenewals has a run's unfinished items make do with the links that they have.
func (l *Ledger) EndRenewals(ctx context.Context, runID string) error {
	if err := l.q.EndRenewals(ctx, runID); err != nil {
		return fmt.Errorf("tell the items of run %s that their crawler has ended: %w", runID, err)
	}
	return nil
}

// SetRoundWaiting says why a round's crawler waits, or with "" that it no longer
// does. The run shows it, unless it waits for more than that.
func (l *Ledger) SetRoundWaiting(ctx context.Context, runID string, round int, cause string) error {
	if err := l.q.SetRoundWaiting(ctx, storable(cause), runID, round); err != nil {
		return fmt.Errorf("record why run %s waits: %w", runID, err)
	}
	return nil
}

// Knowledge is what a run knows of a source id.
type Knowledge int

// Only an id that is Unknown needs resolving.
const (
	Unknown Knowledge = iota
	// Done means that the id is seen, or that its item in this run has ended.
	Done
	UnderWay
)

// Known returns what a run knows of some source ids, in one of its rounds.
func (l *Ledger) Known(ctx context.Context, run dbgen.Run, round int, sourceIDs []string) (map[string]Knowledge, error) {
	known := map[string]Knowledge{}
	if crawls(run.Trigger) {
		seen, err := l.q.ListSeenAmong(ctx, run.CrawlerID, sourceIDs)
		if err != nil {
			return nil, fmt.Errorf("read the seen list of %s: %w", run.CrawlerID, err)
		}
		for _, id := range seen {
			known[id] = Done
		}
	}
	items, err := l.q.ListQueuedAmong(ctx, run.ID, sourceIDs, round)
	if err != nil {
		return nil, fmt.Errorf("look for items in run %s: %w", run.ID, err)
	}
	for _, item := range items {
		known[item.SourceID] = Done
		if item.Status == model.ItemStatusPending || item.Status == model.ItemStatusRunning {
			known[item.SourceID] = UnderWay
		}
	}
	return known, nil
}

// FailedLate returns the source ids of a run's failed items whose source resolves late.
func (l *Ledger) FailedLate(ctx context.Context, runID string) ([]string, error) {
	ids, err := l.q.ListFailedLateIDs(ctx, runID)
	if err != nil {
		return nil, fmt.Errorf("list the failed items of run %s: %w", runID, err)
	}
	return ids, nil
}
