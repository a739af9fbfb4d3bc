package source

import (
	"context"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/library"
)

// isOwned reports whether a sidecar says that one of the user's files is an item's
// video. Such an item needs no link: its download step ends it as a duplicate.
func (l *lateRound) isOwned(ctx context.Context, item protocol.Item) (bool, error) {
	if l.job.CrawlerID == crawler.ImportCrawler {
		return false, nil // what the user adds by hand is fetched in any case
	}
	item = item.Masked(l.job.Mask) // as that step will see it
	origin := library.Origin{CrawlerID: l.job.CrawlerID, SourceID: item.SourceID, Metadata: item.Metadata}
	_, found, err := l.Library.FindOwned(ctx, library.Candidate{Origin: origin}, item.SiteKeys())
	return found, err
}
