package library

import (
	"context"
	"fmt"
	"math"
	"strconv"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/library/internal/librarydb"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
	"github.com/reelin-dev/reelin/internal/model/page"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/storage"
)

func (r reader) copy(ctx context.Context, id string) (librarydb.Copy, error) {
	number, err := strconv.ParseInt(id, 10, 64)
	if err != nil {
		return librarydb.Copy{}, problem.NotFound("copy", id)
	}
	c, err := r.q.GetCopy(ctx, number)
	if db.NoRows(err) {
		return c, problem.NotFound("copy", id)
	}
	if err != nil {
		return c, fmt.Errorf("read copy %s: %w", id, err)
	}
	return c, nil
}

// Copy returns one copy of a video that is in the library, or of one whose
// copy is a video in the library.
func (l *Library) Copy(ctx context.Context, id string) (model.Copy, error) {
	row, err := l.copy(ctx, id)
	if err != nil {
		return model.Copy{}, err
	}
	copies, err := l.describeCopies(ctx, []librarydb.Copy{row})
	if err == nil && len(copies) == 0 && row.OtherVideoID != nil {
		row.VideoID = *row.OtherVideoID
		copies, err = l.describeCopies(ctx, []librarydb.Copy{row})
	}
	if err != nil {
		return model.Copy{}, err
	}
	if len(copies) == 0 {
		return model.Copy{}, problem.NotFound("copy", id)
	}
	return copies[0], nil
}

// Copies lists copies, newest first. An empty videoID or state means any.
func (l *Library) Copies(ctx context.Context, videoID string, state model.CopyState, req page.Request) (model.CopyList, error) {
	before, err := page.Key(req, int64(math.MaxInt64))
	if err != nil {
		return model.CopyList{}, err
	}
	var rows []librarydb.Copy
	err = l.tailored(ctx, func(r reader) (err error) {
		rows, err = r.q.ListCopies(ctx, librarydb.ListCopiesParams{Before: before, State: string(state), VideoID: videoID, MaxRows: req.Rows()})
		return err
	})
	if err != nil {
		return model.CopyList{}, fmt.Errorf("list copies: %w", err)
	}
	rows, next := page.Cut(req, rows, func(c librarydb.Copy) int64 { return c.ID })
	copies, err := l.describeCopies(ctx, rows)
	return model.CopyList{Copies: copies, NextCursor: next}, err
}

// Flagged counts the possible copies that await a decision.
func (l *Library) Flagged(ctx context.Context) (int, error) {
	count, err := l.q.CountFlagged(ctx)
	if err != nil {
		return 0, fmt.Errorf("count the flagged pairs: %w", err)
	}
	return count, nil
}

func (l *Library) describeCopies(ctx context.Context, rows []librarydb.Copy) ([]model.Copy, error) {
	var videoIDs []string
	var copyIDs []int64
	for _, c := range rows {
		videoIDs = append(videoIDs, c.VideoID)
		if c.OtherVideoID != nil {
			videoIDs = append(videoIDs, *c.OtherVideoID)
		}
		copyIDs = append(copyIDs, c.ID)
	}
	videos, err := l.Videos(ctx, videoIDs)
	if err != nil {
		return nil, err
	}
	files, err := l.filesOfCopies(ctx, rows)
	if err != nil {
		return nil, err
	}
	moves, err := l.q.ListMovesOfCopies(ctx, copyIDs)
	if err != nil {
		return nil, fmt.Errorf("look for copies in trash folders: %w", err)
	}
	copies := []model.Copy{}
	for _, c := range rows {
		video := videos[c.VideoID]
		if video == nil {
			continue
		}
		described := model.Copy{
			ID: strconv.FormatInt(c.ID, 10), Kind: c.Kind, State: c.State, Video: *video, OtherVideoID: c.OtherVideoID,
			CrawlerID: c.CrawlerID, SourceID: c.Data.SourceID, Title: c.Data.Title, DetailURL: c.Data.DetailURL,
			SHA256: c.SHA256, SizeBytes: c.SizeBytes, DurationSeconds: c.Info.Duration, Width: c.Info.Width, Height: c.Info.Height,
			Evidence: c.Evidence, Version: c.Version, Note: c.Note, FormerVideoID: c.FormerVideoID,
			HeldUntil: c.HeldUntil, CreatedAt: c.CreatedAt,
		}
		if other := videos[optional.Value(c.OtherVideoID)]; other != nil && other.ID != video.ID {
			describeOther(&described, *other)
		}
		if f, ok := files[described.ID]; ok && f.Store == storage.InPlace {
			locate(&described, f, moves)
		}
		copies = append(copies, described)
	}
	return copies, nil
}

// filesOfCopies returns the file of each copy that has one, by the copy's id.
func (r reader) filesOfCopies(ctx context.Context, copies []librarydb.Copy) (map[string]storage.File, error) {
	if len(copies) == 0 {
		return nil, nil
	}
	ids := make([]string, len(copies))
	for i, c := range copies {
		ids[i] = storage.Copy(c.ID).ID
	}
	files, err := r.shared.ListFiles(ctx, dbgen.OwnerKindCopy, ids)
	if err != nil {
		return nil, fmt.Errorf("list the files of copies: %w", err)
	}
	byID := make(map[string]storage.File, len(files))
	for _, f := range files {
		byID[f.OwnerID] = f
	}
	return byID, nil
}

// OpenCopy opens a copy's file, or the file of its own video.
func (l *Library) OpenCopy(ctx context.Context, id string) (Content, error) {
	c, err := l.copy(ctx, id)
	if err != nil {
		return Content{}, err
	}
	if c.OtherVideoID != nil {
		return l.Open(ctx, *c.OtherVideoID, storage.Media)
	}
	return l.open(ctx, storage.Copy(c.ID), storage.Media, c.Info.MIME)
}
