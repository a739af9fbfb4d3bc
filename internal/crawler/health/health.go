// Package health judges, at the end of each run, whether a crawler still works.
//
// A run's items tell most of it. Where a run got none, its [Sight] tells a
// crawler that has nothing new from one that has gone blind.
//
// Every sentence here is made of reelin's own words and of numbers. None quotes
// a crawler or a site, so the read-only token and a phone may get them.
package health

import (
	"context"
	"fmt"
	"time"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/model"
)

// Sight is what a crawler could see in a run that got no item.
type Sight string

// The sights. The last five are ways of seeing nothing.
const (
	// Unsure means that nothing was learned, as when a probe ran out of time.
	Unsure Sight = ""
	// Sees means that it found only what it had found before.
	Sees Sight = "sees"
	// MayBeEmpty means that the user has said that finding nothing is normal.
	MayBeEmpty Sight = "may_be_empty"
	// ProbeFailed means that the run went well, and the probe after it did not.
	ProbeFailed Sight = "probe_failed"
	// FoldersFull and FolderEmpty are of a scan of folders: each has videos, or one has none.
	// They count whatever its items were, since a broken file is found again by every scan.
	FoldersFull Sight = "folders_full"
	FolderEmpty Sight = "folder_empty"
	// Nothing means that it found nothing, and gave no hint why.
	Nothing Sight = "nothing"
	// LoggedError means that it found nothing, and wrote of an error in its log.
	LoggedError Sight = "logged_error"
	// SignIn means that it found nothing, and the site asked it to sign in.
	SignIn Sight = "sign_in"
	// RateLimited means that the site kept telling it to slow down.
	RateLimited Sight = "rate_limited"
	// Withheld means that the site calls the listing private, gone or blocked.
	Withheld Sight = "withheld"
)

// Of returns a crawler's health.
func Of(ctx context.Context, q *dbgen.Queries, crawlerID string) (model.Health, error) {
	row, err := q.GetHealth(ctx, crawlerID)
	if err != nil {
		return model.Health{}, fmt.Errorf("read the health of crawler %s: %w", crawlerID, err)
	}
	return Describe(model.HealthState(row.State), row.Reason, row.Since, row.RunID), nil
}

// Describe puts a stored health into the API's form.
func Describe(state model.HealthState, reason string, since time.Time, runID string) model.Health {
	when := since.UTC().Format("2 Jan 2006, 15:04 UTC")
	message := fmt.Sprintf("Since %s: %s", when, reason)
	switch {
	case reason == "":
		message = "No run has shown a problem."
	case state == model.HealthStateOk:
		message = fmt.Sprintf("Working since %s: %s", when, reason)
	}
	return model.Health{State: state, Message: message, Since: since, RunID: runID}
}

// Record judges a run that is ending, in the transaction that ends it. So
// whoever sees that the run has ended also sees what it did to the health.
func Record(ctx context.Context, q *dbgen.Queries, run dbgen.Run, status model.RunStatus, stop model.StopReason) error {
	isRetry := run.Trigger == model.TriggerRetry
	isCrawl := run.Trigger == model.TriggerManual || run.Trigger == model.TriggerSchedule
	if status == model.RunStatusCancelled || !isCrawl && !isRetry {
		return nil
	}
	before, err := q.GetHealth(ctx, run.CrawlerID)
	if db.NoRows(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("read the health of crawler %s: %w", run.CrawlerID, err)
	}
	items, err := tallyItems(ctx, q, run)
	if err != nil {
		return err
	}
	if items.worked > 0 {
		if err := q.NoteDeadLinks(ctx, run.CrawlerID, run.ID); err != nil {
			return fmt.Errorf("record the dead links of run %s: %w", run.ID, err)
		}
	}
	// A retry does not run the crawler, and so says too little about it.
	if isRetry {
		return nil
	}

	hasFound := before.HasFound || items.worked+items.filtered > 0 || Sight(run.Sight) == Sees
	found, judged := judge(evidence{
		failed: status == model.RunStatusFailed, stop: stop, sight: Sight(run.Sight), items: items,
		hasFound: hasFound, wasOk: model.HealthState(before.State) == model.HealthStateOk,
	})
	if !judged {
		return nil
	}
	err = q.SetHealth(ctx, dbgen.SetHealthParams{
		CrawlerID: run.CrawlerID, State: string(found.state), Reason: found.reason, RunID: run.ID, HasFound: hasFound,
	})
	if err != nil {
		return fmt.Errorf("record the health of crawler %s: %w", run.CrawlerID, err)
	}
	return nil
}

// tally sorts a run's items by what they say about the crawler.
type tally struct {
	// worked counts the downloads that brought a video, new or not.
	worked, imported int
	// filtered and seen count what was left out for a good reason.
	filtered, seen int
	// upcoming counts the streams that a later run can get.
	upcoming int
	// deadBefore counts the failures of links that were known to be dead.
	deadBefore int
	// failed counts all other failures, and reasons has them by reason.
	failed  int
	reasons map[fault.Reason]int
}

// isOurs reports whether a failure is reelin's or its store's, and so is no dead link.
func isOurs(reason fault.Reason) bool {
	return reason == fault.StoreError || reason == fault.InternalError
}

func tallyItems(ctx context.Context, q *dbgen.Queries, run dbgen.Run) (tally, error) {
	rows, err := q.TallyItemsForHealth(ctx, run.CrawlerID, run.ID)
	if err != nil {
		return tally{}, fmt.Errorf("count the items of run %s: %w", run.ID, err)
	}
	t := tally{reasons: map[fault.Reason]int{}}
	for _, row := range rows {
		switch {
		case row.Placeholder:
			t.failed += row.Items
			t.reasons[fault.Placeholder] += row.Items
		case row.Reason == fault.NotYetLive:
			t.upcoming += row.Items
		case row.Reason == fault.Filtered:
			t.filtered += row.Items
		case row.Status == model.ItemStatusFailed && row.DeadBefore && !isOurs(row.Reason):
			t.deadBefore += row.Items
		case row.Status == model.ItemStatusFailed:
			t.failed += row.Items
			t.reasons[row.Reason] += row.Items
		case row.Reason == fault.SeenBefore, row.Reason == fault.DeletedBefore:
			t.seen += row.Items
		case row.Status == model.ItemStatusImported:
			t.imported += row.Items
			t.worked += row.Items
		case row.Status == model.ItemStatusDuplicate:
			t.worked += row.Items
		}
	}
	return t, nil
}
