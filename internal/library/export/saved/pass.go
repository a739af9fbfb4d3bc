package saved

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"maps"
	"net/http"
	"slices"
	"syscall"
	"time"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/library/export"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
	"github.com/reelin-dev/reelin/internal/model/page"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/storage"
	"github.com/reelin-dev/reelin/internal/text/textfile"
)

const (
	// After a pass an export rests restFactor times as long, up to longestRest, so
	// that a large one does not keep the disk busy during a long import.
	restFactor  = 5
	longestRest = 5 * time.Minute
	// With no change in the library, a folder is gone over once a day, to put
	// back what was deleted from it. One that had a problem is tried sooner.
	checkEvery = 24 * time.Hour
	retryEvery = time.Minute
	// retryVideosEvery takes over once videos have failed twice in a row.
	retryVideosEvery = time.Hour

	batchSize   = 500
	reportEvery = time.Second
	// maxListed bounds each list in a report.
	maxListed       = 20
	maxProblemBytes = 2000
)

// errRemoved ends the pass of an export that has been removed.
var errRemoved = errors.New("the export was removed")

// Due lists the exports that need a pass.
func (e *Exports) Due(ctx context.Context) ([]string, error) {
	ids, err := e.queries().ListDueExports(ctx)
	if err != nil {
		return nil, fmt.Errorf("list the exports that are due: %w", err)
	}
	return ids, nil
}

// CatchUp updates the folders that have fallen behind since the given time. It
// is for a command that has changed the library, and leaves no worker running.
func (e *Exports) CatchUp(ctx context.Context, since time.Time) error {
	ids, err := e.queries().ListExportsOutdatedSince(ctx, since)
	if err != nil {
		return fmt.Errorf("list the exports that are out of date: %w", err)
	}
	for _, id := range ids {
		result, failure := e.Write(ctx, id)
		if result.RefreshDue {
			failure = e.Refresh(ctx, id)
		}
		err = errors.Join(err, failure)
	}
	return err
}

// Result sums up a pass.
type Result struct {
	Videos  int `json:"videos"`
	Written int `json:"written"`
	Removed int `json:"removed"`
	Failed  int `json:"failed"`
	// Problem is the first one, if there were any.
	Problem string `json:"problem,omitempty"`
	// RefreshDue says that Jellyfin has yet to be told of a change.
	RefreshDue bool `json:"refresh_due"`
}

// pass brings one folder up to date.
type pass struct {
	*Exports
	saved      dbgen.Export
	report     model.ExportReport
	reportedAt time.Time
	changed    bool
}

// Write makes an export's folder match the library. What goes wrong with the
// folder or with a video is recorded on the export. The error is ctx's or the database's.
func (e *Exports) Write(ctx context.Context, id string) (Result, error) {
	began := time.Now()
	saved, err := e.queries().BeginExportPass(ctx, id)
	if db.NoRows(err) {
		return Result{}, nil
	} else if err != nil {
		return Result{}, fmt.Errorf("begin to write export %s: %w", id, err)
	}
	p := &pass{Exports: e, saved: saved, reportedAt: began}
	failure := p.run(ctx)
	switch {
	case errors.Is(failure, errRemoved):
		return Result{}, nil
	case ctx.Err() != nil:
		return Result{}, ctx.Err()
	case db.Unavailable(failure):
		return Result{}, failure
	case errors.Is(failure, export.ErrNoFolder):
		failure = fmt.Errorf("%w. Mount its disk, or to fill the folder anew, run `reelin export edit %s`", failure, id)
	}
	if failure != nil {
		p.report.Videos = max(p.report.Videos, saved.Report.Videos)
		p.report.Problems = slices.Insert(p.report.Problems, 0, textfile.Clean(failure.Error()))
	}
	return p.end(ctx, failure == nil, time.Since(began))
}

func (p *pass) end(ctx context.Context, whole bool, took time.Duration) (Result, error) {
	r := p.report
	result := Result{Videos: r.Videos, Written: r.Written, Removed: r.Removed, Failed: r.Failed}
	result.RefreshDue = p.saved.JellyfinKey != "" && (p.saved.RefreshDue || p.changed)
	rest, due := min(restFactor*took, longestRest), checkEvery
	if len(r.Problems) > 0 {
		result.Problem, due = r.Problems[0], retryEvery+restFactor*rest
	}
	if whole && r.Failed > 0 && p.saved.Report.Failed > 0 {
		due = retryVideosEvery
	}
	err := p.queries().EndExportPass(ctx, dbgen.EndExportPassParams{
		ID: p.saved.ID, Report: r, Whole: whole, Changed: p.changed, RestSeconds: rest.Seconds(), DueSeconds: due.Seconds(),
	})
	if err != nil {
		return Result{}, fmt.Errorf("record the state of export %s: %w", p.saved.ID, err)
	}
	return result, nil
}

func (p *pass) run(ctx context.Context) (err error) {
	template, err := templateOf(p.saved.Request)
	if err != nil {
		return err
	}
	folder, err := export.OpenFolder(p.saved.Folder, export.Options{
		Template: template, Copy: optional.Value(p.saved.Request.Copy),
		Media: p.opener(storage.Media), Thumbnail: p.opener(storage.Thumbnail), Subtitle: p.openSubtitle,
	})
	if err != nil {
		return err
	}
	defer func() {
		p.changed = folder.Changed()
		err = errors.Join(err, folder.Close())
	}()
	// What has left the library goes first, since the rest may need its space.
	if err := p.remove(ctx, folder, func(listed bool) bool { return !listed }); err != nil {
		return err
	}
	for videos, err := range p.selection(ctx) {
		if err != nil {
			return err
		}
		for _, video := range videos {
			if err := p.add(ctx, folder, video); err != nil {
				return err
			}
		}
	}
	return p.remove(ctx, folder, func(bool) bool { return true })
}

// selection yields the export's videos in batches, oldest first unless they are named.
func (p *pass) selection(ctx context.Context) iter.Seq2[[]model.Video, error] {
	if ids := p.saved.Request.VideoIds; ids != nil {
		return p.named(ctx, *ids)
	}
	search := library.SearchOf(optional.Value(p.saved.Request.Filter))
	search.Sort = model.VideoSortOldest
	return func(yield func([]model.Video, error) bool) {
		request := page.Request{Limit: batchSize}
		for {
			list, err := p.Library.Search(ctx, search, request)
			if !yield(list.Videos, err) || list.NextCursor == nil {
				return
			}
			request.Cursor = *list.NextCursor
		}
	}
}

// named takes a video that was merged away for the one that it went into.
func (p *pass) named(ctx context.Context, ids []string) iter.Seq2[[]model.Video, error] {
	return func(yield func([]model.Video, error) bool) {
		seen := map[string]bool{}
		for batch := range slices.Chunk(ids, batchSize) {
			byID, err := p.Library.Videos(ctx, batch)
			var videos []model.Video
			for _, id := range batch {
				if video := byID[id]; video != nil && !seen[video.ID] {
					seen[video.ID] = true
					videos = append(videos, *video)
				}
			}
			if !yield(videos, err) {
				return
			}
		}
	}
}

// add goes on past a video that fails, unless the rest would fail too.
func (p *pass) add(ctx context.Context, folder *export.Folder, video model.Video) error {
	result, err := folder.Add(ctx, video)
	p.report.Kept = appendSome(p.report.Kept, result.Kept...)
	switch {
	case err == nil:
		p.report.Videos++
		if result.Outcome != export.Unchanged {
			p.report.Written++
		}
	case ctx.Err() != nil, db.Unavailable(err), errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EROFS):
		return err
	default:
		p.report.Failed++
		p.report.Problems = appendSome(p.report.Problems, err.Error())
	}
	if time.Since(p.reportedAt) < reportEvery {
		return nil
	}
	p.reportedAt = time.Now()
	rows, err := p.queries().ReportExportPass(ctx, p.report, p.saved.ID)
	if err != nil {
		return fmt.Errorf("record the progress of export %s: %w", p.saved.ID, err)
	}
	if rows == 0 {
		return errRemoved
	}
	return nil
}

// remove takes out those of the folder's other videos that this library knows,
// and of which goes is true.
func (p *pass) remove(ctx context.Context, folder *export.Folder, goes func(listed bool) bool) error {
	known, err := p.Library.Known(ctx, folder.Others())
	if err != nil {
		return err
	}
	maps.DeleteFunc(known, func(_ string, v library.KnownVideo) bool { return v.Reimported || !goes(v.Listed) })
	kept, err := folder.Remove(slices.Collect(maps.Keys(known)))
	p.report.Removed += len(known)
	p.report.Kept = appendSome(p.report.Kept, kept...)
	if err != nil {
		p.report.Problems = appendSome(p.report.Problems, textfile.Cut(err.Error(), maxProblemBytes))
	}
	return nil
}

func appendSome(list []string, more ...string) []string {
	for _, text := range more {
		if len(list) < maxListed && !slices.Contains(list, text) {
			list = append(list, textfile.Clean(text))
		}
	}
	return list
}

func (p *pass) opener(role string) func(context.Context, model.Video) (io.ReadCloser, error) {
	return func(ctx context.Context, v model.Video) (io.ReadCloser, error) {
		content, err := p.Library.Open(ctx, v.ID, role)
		return content, asFileError(err)
	}
}

func (p *pass) openSubtitle(ctx context.Context, v model.Video, id string) (io.ReadCloser, error) {
	vtt, err := p.Library.SubtitleVTT(ctx, v.ID, id)
	return io.NopCloser(bytes.NewReader(vtt)), asFileError(err)
}

// asFileError makes what the library does not have an [fs.ErrNotExist].
func asFileError(err error) error {
	if refusal, ok := problem.As(err); ok && refusal.Status == http.StatusNotFound {
		return fmt.Errorf("%s: %w", refusal.Detail, fs.ErrNotExist)
	}
	return err
}
