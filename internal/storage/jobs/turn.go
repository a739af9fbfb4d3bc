package jobs

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/ingest"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
	"github.com/reelin-dev/reelin/internal/text/textfile"
)

const (
	// batchSize is how many files are dealt with between two savings of the place.
	batchSize = 16
	// turnLength is about how long a job works before it gives up its worker's slot.
	turnLength = 30 * time.Second
	// fileTries is how often a file is tried after errors of no known type.
	fileTries = 3
)

// ErrNeedsRepair means that a job's next batch has a video to repair. That takes
// ffmpeg, and so is left to [Jobs.Repair].
var ErrNeedsRepair = errors.New("the next files need repairs")

// turn is one stretch of work on a job.
type turn struct {
	*Jobs
	// rebuild is nil in a turn that may not repair.
	rebuild Rebuild
	// pipeline is set for a job over videos.
	pipeline *ingest.Pipeline
	// down has the stores that verify has found unavailable during this turn.
	down map[string]bool
}

// Advance works on a job for one turn and reports whether it is over. What goes
// wrong with one file is listed in the job. An error, which it notes for people
// to see, concerns the whole job; calling it again carries on.
func (j *Jobs) Advance(ctx context.Context, id string) (over bool, err error) {
	t := &turn{Jobs: j, down: map[string]bool{}}
	return t.run(ctx, id, turnLength)
}

func (t *turn) run(ctx context.Context, id string, length time.Duration) (over bool, err error) {
	deadline := time.Now().Add(length)
	for !over && err == nil && time.Now().Before(deadline) {
		over, err = t.step(ctx, id)
	}
	t.noteError(ctx, id, err)
	return over, err
}

// Repair does the one batch at which Advance has returned [ErrNeedsRepair].
func (j *Jobs) Repair(ctx context.Context, id string, rebuild Rebuild) error {
	t := &turn{Jobs: j, rebuild: rebuild, down: map[string]bool{}}
	_, err := t.step(ctx, id)
	j.noteError(ctx, id, err)
	return err
}

func (j *Jobs) noteError(ctx context.Context, id string, err error) {
	if err != nil && ctx.Err() == nil && !errors.Is(err, ErrNeedsRepair) {
		_ = j.queries().NoteJob(ctx, textfile.Clean(err.Error()), id) // the database may be the trouble
	}
}

func (t *turn) step(ctx context.Context, id string) (over bool, err error) {
	job, err := t.queries().GetJob(ctx, id)
	if db.NoRows(err) {
		return true, nil
	} else if err != nil {
		return false, fmt.Errorf("load job %s: %w", id, err)
	}
	if job.Status != model.JobStatusRunning {
		return true, nil
	}
	switch {
	case job.Request.Kind == model.JobKindGc:
		over, err = true, t.collect(ctx, job)
	case OverVideos(job.Request.Kind):
		over, err = t.nextVideo(ctx, job)
	default:
		over, err = t.nextBatch(ctx, job)
	}
	if err != nil || !over {
		return false, err
	}
	return true, t.Finish(ctx, id, model.JobStatusCompleted, "")
}

// nextBatch migrates or verifies some files, and reports whether none was left.
func (t *turn) nextBatch(ctx context.Context, job dbgen.Job) (over bool, err error) {
	files, err := t.queries().ListJobFiles(ctx, dbgen.ListJobFilesParams{
		AfterKind: job.AfterKind, AfterID: job.AfterID, AfterRole: job.AfterRole, MaxRows: batchSize,
		ToStore: optional.Value(job.Request.To), FromStore: optional.Value(job.Request.From), CrawlerID: optional.Value(job.Request.CrawlerID),
	})
	if err != nil {
		return false, fmt.Errorf("list the files of job %s: %w", job.ID, err)
	}
	if len(files) == 0 {
		return true, nil
	}
	work := t.verify
	if job.Request.Kind == model.JobKindMigrate {
		work = t.migrate
	}
	counts, err := work(ctx, job, files)
	if err != nil {
		return false, err
	}
	last := files[len(files)-1]
	return false, db.InTx(ctx, t.Pool, func(q *dbgen.Queries) error {
		if err := counts.save(ctx, q, job.ID); err != nil {
			return err
		}
		err := q.MoveJobCursor(ctx, dbgen.MoveJobCursorParams{ID: job.ID, AfterKind: last.OwnerKind, AfterID: last.OwnerID, AfterRole: last.Role})
		if err != nil {
			return fmt.Errorf("save the place of job %s: %w", job.ID, err)
		}
		return nil
	})
}

// stopsJob reports whether an error says nothing about the file that met it.
func stopsJob(ctx context.Context, err error) bool {
	_, waits := fault.AsWait(err)
	return err != nil && (ctx.Err() != nil || waits || fault.IsOutage(err) || db.Unavailable(err))
}

// tryFile repeats the work on one file after an error that another try may not meet.
func tryFile(ctx context.Context, work func() error) error {
	for try := 1; ; try++ {
		err := work()
		_, permanent := fault.As(err)
		if err == nil || permanent || isDefect(err) || stopsJob(ctx, err) || try == fileTries {
			return err
		}
	}
}
