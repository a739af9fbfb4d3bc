package library

import (
	"context"
	"fmt"
	"slices"

	"github.com/reelin-dev/reelin/internal/library/internal/librarydb"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
	"github.com/reelin-dev/reelin/internal/model/page"
	"github.com/reelin-dev/reelin/internal/problem"
)

const (
	// maxSelected is the most videos that one request changes.
	maxSelected = 1_000_000
	// changesAtOnce is how many are changed before imports get the library's lock again.
	changesAtOnce = 200
)

// EditMany changes the selected videos.
func (l *Library) EditMany(ctx context.Context, in model.BulkEdit) (model.BulkResult, error) {
	if in.Changes == (model.VideoPatch{}) {
		return model.BulkResult{}, problem.Invalid("changes", "changes must have something to change, such as add_tags")
	}
	return l.changeMany(ctx, in.Select, optional.Value(in.DryRun), bulkChange{
		find:  l.findListed,
		read:  (*Tx).Kept,
		apply: func(tx *Tx, video Entry) error { return tx.edit(ctx, video, in.Changes) },
	})
}

// DeleteMany is [Library.Delete] for the selected videos.
func (l *Library) DeleteMany(ctx context.Context, in model.BulkInput) (model.BulkResult, error) {
	return l.changeMany(ctx, in.Select, optional.Value(in.DryRun), bulkChange{
		find:  l.findListed,
		read:  (*Tx).Kept,
		apply: func(tx *Tx, video Entry) error { return tx.trash(ctx, video, model.RemovalReasonDeleted) },
	})
}

// RestoreMany is [Library.Restore] for the selected entries of the trash. A
// filter selects the videos that were deleted or that retention took.
func (l *Library) RestoreMany(ctx context.Context, in model.BulkInput) (model.BulkResult, error) {
	return l.changeMany(ctx, in.Select, optional.Value(in.DryRun), bulkChange{
		find: l.findTrashed,
		read: (*Tx).restorable,
		apply: func(tx *Tx, entry Entry) error {
			_, err := tx.restore(ctx, entry.ID)
			return err
		},
	})
}

type bulkChange struct {
	// find returns the ids of at most limit videos.
	find  func(ctx context.Context, s Search, limit int) ([]string, error)
	read  func(tx *Tx, ctx context.Context, id string) (Entry, error)
	apply func(tx *Tx, video Entry) error
}

// changeMany goes on past a video that is refused. A dry run only reads each.
func (l *Library) changeMany(ctx context.Context, selection model.VideoSelection, dryRun bool, change bulkChange) (model.BulkResult, error) {
	result := model.BulkResult{DryRun: dryRun, Videos: []model.BulkVideo{}, Refused: []model.BulkRefusal{}}
	ids, err := selectedIDs(ctx, selection, change.find)
	if err != nil {
		return result, err
	}
	for batch := range slices.Chunk(ids, changesAtOnce) {
		if err := l.changeBatch(ctx, batch, change, &result); err != nil {
			return result, err
		}
	}
	return result, nil
}

// changeBatch changes the videos in one transaction. A refusal undoes that, and
// they are then taken one by one.
func (l *Library) changeBatch(ctx context.Context, ids []string, change bulkChange, result *model.BulkResult) error {
	var changed []model.BulkVideo
	err := l.Update(ctx, func(tx *Tx) error {
		for _, id := range ids {
			video, err := change.read(tx, ctx, id)
			if err == nil && !result.DryRun {
				err = change.apply(tx, video)
			}
			if err != nil {
				return fmt.Errorf("change video %s: %w", id, err)
			}
			changed = append(changed, model.BulkVideo{ID: id, Title: video.Metadata.Title, SizeBytes: video.SizeBytes})
		}
		return nil
	})
	refusal, refused := problem.As(err)
	switch {
	case err == nil:
		result.Videos = append(result.Videos, changed...)
	case !refused:
		return err
	case len(ids) == 1:
		result.Refused = append(result.Refused, model.BulkRefusal{ID: ids[0], Detail: refusal.Detail})
	default:
		for _, id := range ids {
			if err := l.changeBatch(ctx, []string{id}, change, result); err != nil {
				return err
			}
		}
	}
	return nil
}

// selectedIDs takes the whole library only if that is asked for in so many
// words: an empty filter is more often a variable that was not set.
func selectedIDs(ctx context.Context, selection model.VideoSelection, find func(context.Context, Search, int) ([]string, error)) ([]string, error) {
	filter := optional.Value(selection.Filter)
	search := SearchOf(filter)
	all := optional.Value(selection.All)
	switch {
	case selection.Ids != nil && (all || search.Filters()):
		return nil, problem.Invalid("select", "select videos by their ids or by a filter, not by both")
	case selection.Ids != nil:
		return distinct(*selection.Ids), nil
	case !all && !search.Filters():
		return nil, problem.Invalid("select", "no video is selected: give ids or a filter that is not empty, or ask for all")
	case slices.ContainsFunc([]*string{filter.Q, filter.CrawlerID, filter.Tag, filter.Author}, isBlank):
		return nil, problem.Invalid("select", "one of the filter's values is empty, and would not narrow it; leave it out if you mean that")
	}
	search.Sort = optional.Value(selection.Sort)
	limit := maxSelected + 1
	if selection.Limit != nil {
		limit = min(limit, *selection.Limit)
	}
	ids, err := find(ctx, search, limit)
	if len(ids) > maxSelected {
		return nil, problem.Invalid("select", "at most %d videos can be changed at once; narrow the filter", maxSelected)
	}
	return ids, err
}

func isBlank(given *string) bool { return given != nil && tidy(*given) == "" }

func distinct(ids []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool {
		again := seen[id]
		seen[id] = true
		return again
	})
}

func (l *Library) findListed(ctx context.Context, s Search, limit int) ([]string, error) {
	found, _, err := l.searchListings(ctx, s, page.Request{Limit: limit})
	if err != nil {
		return nil, err
	}
	seqs := make([]int64, len(found))
	for i, v := range found {
		seqs[i] = v.Seq
	}
	ids, err := l.q.ListVideoIDs(ctx, seqs)
	if err != nil {
		return nil, fmt.Errorf("read the ids of the videos found: %w", err)
	}
	return ids, nil
}

// findTrashed has only one order, that of the trash: latest first.
func (l *Library) findTrashed(ctx context.Context, s Search, limit int) ([]string, error) {
	query, possible := s.termQuery()
	if !possible {
		return nil, nil
	}
	ids, err := l.q.SearchTrash(ctx, librarydb.SearchTrashParams{
		Query: query, CrawlerID: s.CrawlerID, Pinned: s.Pinned, MinDuration: s.MinDuration, MaxDuration: s.MaxDuration,
		MinHeight: s.MinHeight, PublishedAfter: s.PublishedAfter, PublishedBefore: s.PublishedBefore, MaxRows: limit,
	})
	if err != nil {
		return nil, fmt.Errorf("search the trash: %w", err)
	}
	return ids, nil
}
