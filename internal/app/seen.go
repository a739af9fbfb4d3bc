package app

import (
	"context"
	"fmt"
	"io"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/model"
)

// ExportSeen writes a crawler's seen list, one source id a line.
func (a *App) ExportSeen(ctx context.Context, crawlerID string, w io.Writer) error {
	if err := a.requireSeenList(ctx, crawlerID); err != nil {
		return err
	}
	return a.Ledger.WriteSeen(ctx, w, crawlerID)
}

// ImportSeen adds source ids to a seen list and counts those that were new to it.
func (a *App) ImportSeen(ctx context.Context, crawlerID string, ids []string) (model.Count, error) {
	if err := a.requireSeenList(ctx, crawlerID); err != nil {
		return model.Count{}, err
	}
	added, err := a.queries().AddSeen(ctx, crawlerID, storedIDs(ids))
	if err != nil {
		return model.Count{}, fmt.Errorf("add to the seen list of %s: %w", crawlerID, err)
	}
	return model.Count{Count: int(added)}, nil
}

// ForgetSeen lets source ids be fetched again, and counts those that were seen.
func (a *App) ForgetSeen(ctx context.Context, crawlerID string, ids []string) (model.Count, error) {
	if err := a.requireSeenList(ctx, crawlerID); err != nil {
		return model.Count{}, err
	}
	forgotten, err := a.Ledger.ForgetSeen(ctx, crawlerID, storedIDs(ids))
	return model.Count{Count: forgotten}, err
}

func (a *App) requireSeenList(ctx context.Context, crawlerID string) error {
	if crawlerID == crawler.ImportCrawler {
		return nil
	}
	_, err := a.crawler(ctx, crawlerID)
	return err
}

func storedIDs(ids []string) []string {
	stored := make([]string, len(ids))
	for i, id := range ids {
		stored[i] = protocol.SourceID(id)
	}
	return stored
}
