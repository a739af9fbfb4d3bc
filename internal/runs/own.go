package runs

import (
	"context"
	"fmt"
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
