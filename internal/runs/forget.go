package runs

import (
	"context"
	"fmt"

	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/storage"
)

// ForgetSeen lets source ids be fetched again, even if their videos were
// deleted, and counts those that were on the crawler's seen list.
func (l *Ledger) ForgetSeen(ctx context.Context, crawlerID string, sourceIDs []string) (forgotten int, err error) {
	err = l.vault.InTx(ctx, func(tx *storage.Tx) error {
		videos, err := l.library.Lock(ctx, tx)
		if err != nil {
			return err
		}
		videoIDs, err := dbgen.New(tx.Conn()).ForgetSeen(ctx, crawlerID, sourceIDs)
		if err != nil {
			return fmt.Errorf("take ids off the seen list of %q: %w", crawlerID, err)
		}
		forgotten = len(videoIDs)
		return videos.Unbar(ctx, videoIDs)
	})
	return forgotten, err
}
