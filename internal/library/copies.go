package library

import (
	"context"
	"math"
	"strconv"
	"time"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/page"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/storage"
)

// NoteCopy records that s was dropped as a copy of a video.
func NoteCopy(ctx context.Context, tx *storage.Tx, videoID string, kind model.CopyKind, s Specimen, evidence model.Evidence) error {
	params := s.asCopy(videoID, evidence)
	params.Kind = kind
	_, err := dbgen.New(tx.Conn()).CreateCopy(ctx, params)
	return err
}

// HoldCopy is NoteCopy for a perceptual match, which may be wrong: the media
// file is taken from its owner and held, so that the merge can be undone.
func (l *Library) HoldCopy(ctx context.Context, tx *storage.Tx, videoID string, s Specimen, evidence model.Evidence, owner storage.Owner) error {
	params := s.asCopy(videoID, evidence)
	params.HeldUntil = l.holdEnd()
	id, err := dbgen.New(tx.Conn()).CreateCopy(ctx, params)
	if err != nil {
		return err
	}
	return l.hold(ctx, tx, owner, id)
}

// Flag records that the video otherID, made from s, may be a copy of videoID.
func Flag(ctx context.Context, tx *storage.Tx, videoID, otherID string, s Specimen, evidence model.Evidence) error {
	params := s.asCopy(videoID, evidence)
	params.State, params.OtherVideoID = model.CopyStateFlagged, &otherID
	_, err := dbgen.New(tx.Conn()).CreateCopy(ctx, params)
	return err
}

// Unmerge records that a file once dropped as a copy is now the video v.
func Unmerge(ctx context.Context, tx *storage.Tx, v dbgen.Video) error {
	ids, err := dbgen.New(tx.Conn()).KeepMergedCopies(ctx, v.ID, v.SHA256)
	if err != nil {
		return err
	}
	return dropHolds(ctx, tx, ids)
}

func (s Specimen) asCopy(videoID string, evidence model.Evidence) dbgen.CreateCopyParams {
	return dbgen.CreateCopyParams{
		VideoID: videoID, Kind: model.CopyKindPerceptual, State: model.CopyStateMerged, Evidence: evidence,
		CrawlerID: s.CrawlerID, Data: s.metadata(), SHA256: s.SHA256, SizeBytes: s.SizeBytes, Info: s.Info,
	}
}

func (l *Library) holdEnd() *time.Time {
	if l.holdFor <= 0 {
		return nil
	}
	return new(time.Now().Add(l.holdFor))
}

func (l *Library) hold(ctx context.Context, tx *storage.Tx, owner storage.Owner, copyID int64) error {
	if l.holdFor <= 0 {
		return tx.Drop(ctx, owner, storage.Media)
	}
	return tx.Move(ctx, owner, storage.Copy(copyID), storage.Media)
}

func dropHolds(ctx context.Context, tx *storage.Tx, copyIDs []int64) error {
	for _, id := range copyIDs {
		if err := tx.Drop(ctx, storage.Copy(id)); err != nil {
			return err
		}
	}
	return nil
}

func getCopy(ctx context.Context, q *dbgen.Queries, id string) (dbgen.Copy, error) {
	number, err := strconv.ParseInt(id, 10, 64)
	if err != nil {
		return dbgen.Copy{}, problem.NotFound("copy", id)
	}
	c, err := q.GetCopy(ctx, number)
	if db.NoRows(err) {
		return c, problem.NotFound("copy", id)
	}
	return c, err
}

// Copy returns one copy of a video that is in the library.
func (l *Library) Copy(ctx context.Context, id string) (model.Copy, error) {
	row, err := getCopy(ctx, l.q, id)
	if err != nil {
		return model.Copy{}, err
	}
	copies, err := l.describeCopies(ctx, []dbgen.Copy{row})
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
	var rows []dbgen.Copy
	err = db.Tailored(ctx, l.pool, func(q *dbgen.Queries) (err error) {
		rows, err = q.ListCopies(ctx, dbgen.ListCopiesParams{Before: before, State: string(state), VideoID: videoID, MaxRows: req.Rows()})
		return err
	})
	if err != nil {
		return model.CopyList{}, err
	}
	rows, next := page.Cut(req, rows, func(c dbgen.Copy) int64 { return c.ID })
	copies, err := l.describeCopies(ctx, rows)
	return model.CopyList{Copies: copies, NextCursor: next}, err
}

func (l *Library) describeCopies(ctx context.Context, rows []dbgen.Copy) ([]model.Copy, error) {
	var ids []string
	for _, c := range rows {
		ids = append(ids, c.VideoID)
	}
	videos, err := l.Videos(ctx, ids)
	copies := []model.Copy{}
	for _, c := range rows {
		if video := videos[c.VideoID]; video != nil {
			copies = append(copies, model.Copy{
				ID: strconv.FormatInt(c.ID, 10), Kind: c.Kind, State: c.State, Video: *video, OtherVideoID: c.OtherVideoID,
				CrawlerID: c.CrawlerID, SourceID: c.Data.SourceID, Title: c.Data.Title, DetailURL: c.Data.DetailURL,
				SHA256: c.SHA256, SizeBytes: c.SizeBytes, DurationSeconds: c.Info.Duration, Width: c.Info.Width, Height: c.Info.Height,
				Evidence: c.Evidence, HeldUntil: c.HeldUntil, CreatedAt: c.CreatedAt,
			})
		}
	}
	return copies, err
}

// OpenCopy opens a copy's held file, or the file of its own video.
func (l *Library) OpenCopy(ctx context.Context, id string) (Content, error) {
	c, err := getCopy(ctx, l.q, id)
	if err != nil {
		return Content{}, err
	}
	if c.OtherVideoID != nil {
		return l.Open(ctx, *c.OtherVideoID, storage.Media)
	}
	return l.open(ctx, storage.Copy(c.ID), storage.Media, c.Info.MIME)
}
