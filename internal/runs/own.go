package runs

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
)

// Describe replaces what is known of the item.
func (s *ItemTx) Describe(ctx context.Context, data protocol.Item) error {
	s.Item.Data = data
	if err := s.queries().RefreshItem(ctx, data, s.Item.ID); err != nil {
		return fmt.Errorf("record the details of item %d: %w", s.Item.ID, err)
	}
	return nil
}

// withWarnings adds to an item's last message what is wrong with its sidecars.
func withWarnings(message string, item protocol.Item) string {
	if item.Own == nil {
		return message
	}
	return strings.TrimSpace(message + " " + strings.Join(item.Own.Warnings, " "))
}

// seeOwned puts those of the source ids on a crawler's seen list that name a
// video among the user's files, and marks them as done. That spares resolving them.
func (l *Ledger) seeOwned(ctx context.Context, crawlerID string, sourceIDs []string, known map[string]Knowledge) error {
	unseen := slices.DeleteFunc(slices.Clone(sourceIDs), func(id string) bool { return known[id] != Unknown })
	owned, err := l.library.OwnedAmong(ctx, unseen)
	if err != nil {
		return err
	}
	for sourceID, videoID := range owned {
		if err := l.q.MarkSeen(ctx, crawlerID, sourceID, &videoID); err != nil {
			return fmt.Errorf("mark %q as seen: %w", sourceID, err)
		}
		known[sourceID] = Done
	}
	return nil
}
