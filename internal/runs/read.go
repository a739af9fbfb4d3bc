package runs

import (
	"context"
	"math"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/page"
)

// Run describes a run, with its items in flight.
func (l *Ledger) Run(ctx context.Context, runID string) (model.Run, error) {
	row, err := l.Record(ctx, runID)
	if err != nil {
		return model.Run{}, err
	}
	runs, err := l.describeRuns(ctx, []dbgen.Run{row})
	if err != nil {
		return model.Run{}, err
	}
	run := runs[0]
	if run.FinishedAt != nil {
		return run, nil
	}
	active, err := l.q.ListRunningItems(ctx, runID)
	if err != nil {
		return run, err
	}
	run.Active, err = l.describeItems(ctx, active)
	return run, err
}

// Runs lists runs, newest first. An empty crawlerID or status means any.
func (l *Ledger) Runs(ctx context.Context, crawlerID string, status model.RunStatus, req page.Request) (model.RunList, error) {
	before, err := page.Key(req, int64(math.MaxInt64))
	if err != nil {
		return model.RunList{}, err
	}
	rows, err := l.q.ListRuns(ctx, dbgen.ListRunsParams{Before: before, CrawlerID: crawlerID, Status: string(status), MaxRows: req.Rows()})
	if err != nil {
		return model.RunList{}, err
	}
	rows, next := page.Cut(req, rows, func(r dbgen.Run) int64 { return r.Seq })
	runs, err := l.describeRuns(ctx, rows)
	return model.RunList{Runs: runs, NextCursor: next}, err
}

func (l *Ledger) describeRuns(ctx context.Context, rows []dbgen.Run) ([]model.Run, error) {
	runs := make([]model.Run, len(rows))
	ids := make([]string, len(rows))
	byID := make(map[string]*model.Run, len(rows))
	for i, r := range rows {
		runs[i] = model.Run{
			RunID: r.ID, CrawlerID: r.CrawlerID, Trigger: r.Trigger, Status: r.Status, StopReason: r.StopReason, Error: r.Error,
			UniqueTarget: r.UniqueTarget, All: r.TakeAll, Waiting: r.Waiting, Warning: r.Warning, WorkflowID: WorkflowID(r),
			Imported: r.Imported, Duplicates: r.Duplicates, Failed: r.Failed, Skipped: r.Skipped, Pending: r.Pending,
			Rounds: []model.Round{}, Active: []model.Item{}, StartedAt: r.StartedAt, FinishedAt: r.FinishedAt,
		}
		if r.RetryOf != "" {
			runs[i].RetryOf = &r.RetryOf
		}
		ids[i], byID[r.ID] = r.ID, &runs[i]
	}
	retries, err := l.q.ListRetries(ctx, ids)
	if err != nil {
		return nil, err
	}
	for _, retry := range retries {
		byID[retry.RetryOf].RetriedBy = &retry.ID
	}
	plans, err := l.q.ListPlanSettings(ctx, ids)
	if err != nil {
		return nil, err
	}
	for _, p := range plans {
		byID[p.RunID].NoVideos, byID[p.RunID].AllowPrivate = p.Settings.NoVideos, p.Settings.AllowPrivate
	}
	if err := l.noteMissingWorkers(ctx, runs); err != nil {
		return nil, err
	}
	rounds, err := l.q.ListRounds(ctx, ids)
	for _, round := range rounds {
		run := byID[round.RunID]
		run.Rounds = append(run.Rounds, model.Round{Number: round.Number, CandidateBudget: round.CandidateBudget, Emitted: round.Emitted})
		run.Progress = round.Progress
		if run.Status == model.RunStatusRunning && run.Waiting == "" {
			run.Waiting = round.Waiting
		}
	}
	return runs, err
}

// Items lists a run's items in the order found. An empty status means any.
func (l *Ledger) Items(ctx context.Context, runID string, status model.ItemStatus, req page.Request) (model.ItemList, error) {
	after, err := l.cursorIn(ctx, runID, req, 0)
	if err != nil {
		return model.ItemList{}, err
	}
	rows, err := l.q.ListItems(ctx, dbgen.ListItemsParams{RunID: runID, After: after, Status: string(status), MaxRows: req.Rows()})
	if err != nil {
		return model.ItemList{}, err
	}
	rows, next := page.Cut(req, rows, func(item dbgen.Item) int64 { return item.ID })
	items, err := l.describeItems(ctx, rows)
	return model.ItemList{Items: items, NextCursor: next}, err
}

// cursorIn reads the cursor of a list that belongs to a run, which must exist.
func (l *Ledger) cursorIn(ctx context.Context, runID string, req page.Request, first int64) (int64, error) {
	if _, err := l.Record(ctx, runID); err != nil {
		return 0, err
	}
	return page.Key(req, first)
}

func (l *Ledger) describeItems(ctx context.Context, rows []dbgen.Item) ([]model.Item, error) {
	var ids []string
	for _, row := range rows {
		if row.VideoID != nil && row.Status != model.ItemStatusRunning {
			ids = append(ids, *row.VideoID)
		}
	}
	videos, err := l.library.Videos(ctx, ids)
	items := make([]model.Item, len(rows))
	for i, row := range rows {
		items[i] = model.Item{
			SourceID: row.Data.SourceID, Title: row.Data.Title, DetailURL: row.Data.DetailURL,
			Status: row.Status, Stage: row.Stage, Reason: string(row.Reason), Message: row.Message,
			BytesDone: row.BytesDone, BytesTotal: row.BytesTotal,
		}
		if row.VideoID != nil {
			items[i].Video = videos[*row.VideoID]
		}
	}
	return items, err
}

// EachItem calls fn with what the crawler gave for each of a run's items, headers
// included where the item failed. An empty status means any.
func (l *Ledger) EachItem(ctx context.Context, runID string, status model.ItemStatus, fn func(protocol.Item, fault.Reason)) error {
	const batch = 1000
	for after := int64(0); ; {
		rows, err := l.q.ListItems(ctx, dbgen.ListItemsParams{RunID: runID, After: after, Status: string(status), MaxRows: batch})
		for _, row := range rows {
			fn(row.Data, row.Reason)
			after = row.ID
		}
		if len(rows) < batch {
			return err
		}
	}
}

// Logs lists a run's log lines, from the cursor or else after the given id.
func (l *Ledger) Logs(ctx context.Context, runID string, after int64, req page.Request) (model.LogList, error) {
	after, err := l.cursorIn(ctx, runID, req, after)
	if err != nil {
		return model.LogList{}, err
	}
	rows, err := l.q.ListLogLines(ctx, runID, after, req.Rows())
	rows, next := page.Cut(req, rows, func(line dbgen.LogLine) int64 { return line.ID })
	lines := make([]model.LogLine, len(rows))
	for i, row := range rows {
		lines[i] = model.LogLine{ID: row.ID, Round: row.Round, Time: row.CreatedAt, Text: row.Text}
	}
	return model.LogList{Lines: lines, NextCursor: next}, err
}

// EndedItem is an item's end, numbered in the order of commits within its run.
type EndedItem struct {
	Tick int64
	Item model.Item
}

// EndedAfter returns some of the items that ended after the given tick.
func (l *Ledger) EndedAfter(ctx context.Context, runID string, tick int64) ([]EndedItem, error) {
	rows, err := l.q.ListEndedItems(ctx, runID, tick, 500)
	if err != nil {
		return nil, err
	}
	items, err := l.describeItems(ctx, rows)
	ended := make([]EndedItem, len(rows))
	for i, row := range rows {
		ended[i] = EndedItem{Tick: row.Tick, Item: items[i]}
	}
	return ended, err
}

// Watch wakes its holder when a run's status or counts change.
func (l *Ledger) Watch(runID string) *db.Watch { return l.listener.Watch(runID) }
