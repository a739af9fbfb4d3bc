package runs

import (
	"context"
	"fmt"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/storage"
)

// A site that wants its visitor to sign in may answer every link with one short
// clip. Items that say how long they are show that at once, when they are
// downloaded. For the others, it shows only in what a crawler's runs bring.
const (
	// maxPlaceholderSeconds is the longest that such a clip is taken to be.
	maxPlaceholderSeconds = 60
	// minPlaceholderIDs is how many different source ids must have brought it.
	minPlaceholderIDs = 3
	// durationSlack is by how many seconds a site may round a clip's length up.
	durationSlack = 1
)

// NoteFile records the hash of the file that a running item has brought.
func (l *Ledger) NoteFile(ctx context.Context, ticket Ticket, sha256 string) error {
	if err := l.q.NoteItemFile(ctx, sha256, ticket.ID, ticket.Attempt); err != nil {
		return fmt.Errorf("record the file of %s: %w", ticket, err)
	}
	return nil
}

// unseePlaceholders takes the items that brought a placeholder off the seen
// list, at the end of a run, and has the run say so.
func unseePlaceholders(ctx context.Context, tx *storage.Tx, run dbgen.Run) error {
	q := dbgen.New(tx.Conn())
	if !crawls(run.Trigger) {
		return nil
	}
	if err := recognizePlaceholder(ctx, q, run); err != nil {
		return fmt.Errorf("look for a placeholder in run %s: %w", run.ID, err)
	}
	count, err := q.CountPlaceholderItems(ctx, run.ID, run.CrawlerID)
	if err != nil || count == 0 {
		return err
	}
	if err := q.UnseePlaceholders(ctx, run.CrawlerID); err != nil {
		return fmt.Errorf("take the placeholders of run %s off the seen list: %w", run.ID, err)
	}
	if err := library.DoubtPlaceholders(ctx, tx.Conn(), run.CrawlerID); err != nil {
		return err
	}
	return q.WarnOfRun(ctx, fmt.Sprintf("Different items gave one and the same short clip, %d in this run. "+
		`It may be a placeholder, such as "please sign in". These items are not marked as seen, so the next run fetches them again. `+
		"If the site needs a session, give the crawler fresh cookies.", count), run.ID)
}

// recognizePlaceholder records a short file as a placeholder if it is all that
// the run has brought. So that a crawler with one new item a day is covered, the
// runs just before count too, as long as they brought nothing else.
func recognizePlaceholder(ctx context.Context, q *dbgen.Queries, run dbgen.Run) error {
	file, err := q.GetOnlyFileOfRun(ctx, run.ID)
	if db.NoRows(err) {
		return nil
	}
	if err != nil || file.DurationSeconds > maxPlaceholderSeconds {
		return err
	}
	ids, err := q.CountLatestIDsOfFile(ctx, run.CrawlerID, file.SHA256, file.DurationSeconds+durationSlack)
	if err != nil || ids < minPlaceholderIDs {
		return err
	}
	return q.AddPlaceholder(ctx, run.CrawlerID, file.SHA256)
}

// unseeDoubtful has a run with --recrawl fetch again the ids that share a short
// video with another id, since that may be a placeholder which no run recognized.
func unseeDoubtful(ctx context.Context, q *dbgen.Queries, crawlerID string) error {
	if err := q.UnseeSharedShortVideos(ctx, crawlerID, maxPlaceholderSeconds); err != nil {
		return fmt.Errorf("take doubtful ids off the seen list of %s: %w", crawlerID, err)
	}
	return nil
}
