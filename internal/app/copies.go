package app

import (
	"context"
	"path/filepath"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/runs"
	"github.com/reelin-dev/reelin/internal/storage"
)

// KeepCopy decides that a copy is a video of its own. One that never was a
// video is imported by a run.
func (a *App) KeepCopy(ctx context.Context, id string) (model.Decision, error) {
	var decision model.Decision
	held, err := a.Library.Keep(ctx, id)
	if err != nil {
		return decision, err
	}
	if held != nil {
		started, err := a.importHeld(ctx, *held)
		if err != nil {
			return decision, err
		}
		decision.Run = &started
	}
	if decision.Copy, err = a.Library.Copy(ctx, id); err != nil || held != nil || decision.Copy.OtherVideoID == nil {
		return decision, err
	}
	return decision, a.Versions.EnsureListed(ctx, *decision.Copy.OtherVideoID)
}

// importHeld starts a run of a copy's file, with perceptual matching off.
func (a *App) importHeld(ctx context.Context, held library.Held) (model.Run, error) {
	run := runs.Import(held.CrawlerID, model.TriggerKeep, model.CrawlerKindList, nil)
	run.Settings = crawler.Settings{Perceptual: new(false), Store: held.File.Store}
	item := protocol.Item{SourceID: held.SourceID, Metadata: held.Metadata}
	if held.File.Store == storage.InPlace {
		item.MediaLocalFile = held.File.Key
		run.Kind, run.Given = model.CrawlerKindFolder, &runs.NewItem{Item: item}
		return a.start(ctx, run)
	}
	return a.startWith(ctx, run, item, func(owner storage.Owner) error {
		held.File.OwnerKind, held.File.OwnerID = owner.Kind, owner.ID
		return a.Vault.InTx(ctx, func(tx *storage.Tx) error { return tx.Refer(ctx, held.File) })
	})
}

// MergeCopy makes one video of a pair.
func (a *App) MergeCopy(ctx context.Context, id string, in model.MergeInput) (model.Decision, error) {
	if err := a.Versions.Merge(ctx, id, optional.Value(in.Keep)); err != nil {
		return model.Decision{}, err
	}
	merged, err := a.Library.Copy(ctx, id)
	return model.Decision{Copy: merged}, err
}

// MakeMain makes a copy's file the one that its video plays.
func (a *App) MakeMain(ctx context.Context, copyID string) (model.Video, error) {
	videoID, err := a.Versions.MakeMain(ctx, copyID)
	if err != nil {
		return model.Video{}, err
	}
	return a.Library.Video(ctx, videoID)
}

// EmptyTrash erases all that is in the trash, and counts it.
func (a *App) EmptyTrash(ctx context.Context) (model.TrashTotal, error) {
	var total model.TrashTotal
	err := a.Versions.EraseTrash(ctx, library.EndOfTime, false, func(entry model.TrashEntry) {
		total.Count++
		total.SizeBytes += entry.SizeBytes
	})
	return total, err
}

// FreeSpace moves one spare file of the user's to a trash folder, if they confirm it.
func (a *App) FreeSpace(ctx context.Context, in model.FreeSpaceInput) (model.MovedFile, error) {
	dryRun := optional.Value(in.DryRun)
	if !dryRun && !optional.Value(in.Confirm) {
		return model.MovedFile{}, problem.Invalid("confirm", "this moves a file of yours, so set confirm; dry_run shows what it would do")
	}
	return a.Library.FreeSpace(ctx, filepath.Clean(in.Path), dryRun)
}
