package app

import (
	"cmp"
	"context"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/archive/capture"
	"github.com/reelin-dev/reelin/internal/crawler/source"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/runs"
	"github.com/reelin-dev/reelin/internal/storage"
)

// maxReplayItems is how many of a run's items a replay compares.
const maxReplayItems = 10_000

// RunFiles lists a run's archive files and documents, and with earlier the
// files of other runs that its archive may refer to.
func (a *App) RunFiles(ctx context.Context, id string, earlier bool) (model.RunFileList, error) {
	if _, err := a.storedRun(ctx, id); err != nil {
		return model.RunFileList{}, err
	}
	if earlier {
		return describeFiles(id)(a.Shelf.WithEarlier(ctx, id))
	}
	return describeFiles(id)(a.Shelf.Files(ctx, capture.Run(id)))
}

func describeFiles(owner string) func([]storage.File, error) (model.RunFileList, error) {
	return func(files []storage.File, err error) (model.RunFileList, error) {
		list := model.RunFileList{Files: make([]model.RunFile, len(files))}
		for i, f := range files {
			list.Files[i] = model.RunFile{Name: f.Role, SizeBytes: f.SizeBytes, SHA256: f.SHA256}
			if f.OwnerID != owner {
				list.Files[i].EarlierRunID = &f.OwnerID
			}
		}
		return list, err
	}
}

// OpenRunFile opens one of the files that RunFiles lists.
func (a *App) OpenRunFile(ctx context.Context, id, name string) (library.Content, error) {
	return a.openOwned(ctx, capture.Run(id), name)
}

func (a *App) openOwned(ctx context.Context, owner storage.Owner, name string) (library.Content, error) {
	f, err := a.queries().GetFile(ctx, owner.Kind, owner.ID, name)
	if db.NoRows(err) {
		return library.Content{}, problem.NotFound("file", owner.ID+"/"+name)
	} else if err != nil {
		return library.Content{}, err
	}
	r, err := a.Vault.Open(ctx, f)
	return library.Content{ReadSeekCloser: r, File: f}, err
}

// DeleteCrawlerFiles deletes the files of all a crawler's runs. They go
// together, since later runs refer to earlier ones.
func (a *App) DeleteCrawlerFiles(ctx context.Context, id string) error {
	return a.Vault.InTx(ctx, func(tx *storage.Tx) error {
		q := dbgen.New(tx.Conn())
		if err := runs.LockCrawler(ctx, q, id); err != nil {
			return err
		}
		if err := runs.RequireIdle(ctx, q, id); err != nil {
			return err
		}
		runs, err := q.ListRunsWithFiles(ctx, id)
		if err == nil && len(runs) == 0 {
			return problem.NotFound("archive of crawler", id)
		}
		for i := 0; err == nil && i < len(runs); i++ {
			err = tx.Drop(ctx, capture.Run(runs[i]))
		}
		return err
	})
}

// rewind sets a trial up to be played against a run's archive. What the trial
// leaves unset, it takes from the run.
func (a *App) rewind(ctx context.Context, t *source.Trial, runID string) error {
	run, err := a.storedRun(ctx, runID)
	if err != nil {
		return err
	}
	past := &source.Past{RunID: runID}
	if past.Archive, err = a.Shelf.Open(ctx, runID, func(err error) { a.Log.Warn("the archive is damaged", "error", err) }); err != nil {
		return err
	}
	if past.Archive.Empty() || len(run.Rounds) == 0 {
		return problem.Conflict("run %s has no archive to replay; crawl with --archive pages, and replay that run", runID)
	}
	limit := cmp.Or(t.Items, maxReplayItems)
	if past.Items, err = a.queries().ListItemData(ctx, runID, limit); err != nil {
		return err
	}
	if past.Seen, err = a.queries().ListSeenBeforeRun(ctx, runID); err != nil {
		return err
	}
	past.Cut = run.StopReason != model.StopReasonSourceExhausted || len(past.Items) == limit
	// One round stands in for all of the run's.
	for _, round := range run.Rounds {
		past.Budget = min(past.Budget+round.CandidateBudget, 2*maxReplayItems)
	}
	plan, err := a.Ledger.Plan(ctx, runID)
	past.Target = plan.UniqueTarget
	t.Past, t.CrawlerID, t.Settings.Python = past, run.CrawlerID, cmp.Or(t.Settings.Python, plan.Settings.Python)
	if err != nil || len(t.Secrets.Config) > 0 {
		return err
	}
	// A finished run has no secrets, but its crawler may still be there.
	c, err := a.queries().GetCrawler(ctx, run.CrawlerID)
	if db.NoRows(err) {
		return nil
	}
	t.Secrets.Config = c.Secrets.Config
	return err
}
