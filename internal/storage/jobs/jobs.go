// Package jobs looks after stored files: it migrates, verifies and collects
// them, and applies retention. A job keeps its place in the database, so it can
// be stopped anywhere and carried on by any worker.
package jobs

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"math"
	"reflect"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/ingest"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
	"github.com/reelin-dev/reelin/internal/model/page"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/storage"
	"github.com/reelin-dev/reelin/internal/text/textfile"
)

const (
	// batchSize is how many files are dealt with between two savings of the place.
	batchSize = 16
	// turn is about how long a job works before it gives up its worker's slot.
	turn = 30 * time.Second
)

// Jobs is safe for concurrent use, by several processes too.
type Jobs struct {
	Pool     *pgxpool.Pool
	Vault    *storage.Vault
	Versions *ingest.Versions
}

// Rebuild makes a video's previews again.
type Rebuild func(ctx context.Context, videoID string) error

func (j *Jobs) queries() *dbgen.Queries { return dbgen.New(j.Pool) }

// Create records a job, or returns the same one if that is under way.
func (j *Jobs) Create(ctx context.Context, request model.JobInput, scheduled bool) (job model.Job, err error) {
	if err := j.validate(ctx, request); err != nil {
		return job, err
	}
	err = db.InTx(ctx, j.Pool, func(q *dbgen.Queries) error {
		if err := q.Lock(ctx, "jobs"); err != nil {
			return err
		}
		running, err := q.ListRunningJobs(ctx)
		if err != nil {
			return err
		}
		for _, other := range running {
			if reflect.DeepEqual(other.Request, request) && other.Scheduled == scheduled {
				job = describe(other)
				return nil
			} else if other.Request.Kind == model.JobKindMigrate && request.Kind == model.JobKindMigrate {
				return problem.Conflict("migration %s is under way; wait for it or cancel it", other.ID)
			}
		}
		params := dbgen.CreateJobParams{ID: string(request.Kind) + "-" + strings.ToLower(rand.Text()[:10]), Request: request, Scheduled: scheduled}
		if request.Kind != model.JobKindGc {
			if params.Total, err = q.CountJobFiles(ctx, optional.Value(request.To), optional.Value(request.From), optional.Value(request.CrawlerID)); err != nil {
				return err
			}
		}
		row, err := q.CreateJob(ctx, params)
		job = describe(row)
		return err
	})
	return job, err
}

func (j *Jobs) validate(ctx context.Context, request model.JobInput) error {
	if from := optional.Value(request.From); from != "" {
		if err := j.Vault.Require("from", from); err != nil {
			return err
		}
	}
	to := optional.Value(request.To)
	switch {
	case request.Kind != model.JobKindMigrate && to != "":
		return problem.Invalid("to", "only a migration takes a store to move to")
	case request.Kind != model.JobKindMigrate:
		return nil
	case optional.Value(request.DryRun):
		return problem.Invalid("dry_run", "a migration has no dry run")
	}
	if err := j.Vault.Require("to", to); err != nil {
		return err
	}
	// Moving a file onto itself would end with its deletion.
	aliases, err := j.aliases(ctx, to)
	if err != nil {
		return problem.Unavailable("%v", err)
	} else if len(aliases) > 0 {
		return problem.Invalid("to", "stores %q and %q are the same place", to, aliases[0])
	}
	return nil
}

func describe(row dbgen.Job) model.Job {
	return model.Job{
		ID: row.ID, Kind: row.Request.Kind, Status: row.Status, To: optional.Value(row.Request.To),
		Total: row.Total, Done: row.Done, Changed: row.Changed, SizeBytes: row.SizeBytes, Failed: row.Failed,
		Problems: row.Problems, Error: row.Error, StartedAt: row.StartedAt, FinishedAt: row.FinishedAt,
	}
}

// Get describes a job.
func (j *Jobs) Get(ctx context.Context, id string) (model.Job, error) {
	row, err := j.queries().GetJob(ctx, id)
	if db.NoRows(err) {
		return model.Job{}, problem.NotFound("job", id)
	}
	return describe(row), err
}

// List lists jobs, newest first.
func (j *Jobs) List(ctx context.Context, req page.Request) (model.JobList, error) {
	before, err := page.Key(req, int64(math.MaxInt64))
	if err != nil {
		return model.JobList{}, err
	}
	rows, err := j.queries().ListJobs(ctx, before, req.Rows())
	rows, next := page.Cut(req, rows, func(row dbgen.Job) int64 { return row.Seq })
	jobs := make([]model.Job, len(rows))
	for i, row := range rows {
		jobs[i] = describe(row)
	}
	return model.JobList{Jobs: jobs, NextCursor: next}, err
}

// Finish ends a job that is under way, and lets go of what it was copying.
func (j *Jobs) Finish(ctx context.Context, id string, status model.JobStatus, detail string) error {
	return j.Vault.InTx(ctx, func(tx *storage.Tx) error {
		if err := dbgen.New(tx.Conn()).FinishJob(ctx, status, detail, id); err != nil {
			return err
		}
		return tx.Drop(ctx, storage.Owner{Kind: dbgen.OwnerKindJob, ID: id})
	})
}

// Advance works on a job for one turn and reports whether it is over. After an
// error, which it notes for people to see, call it again.
func (j *Jobs) Advance(ctx context.Context, id string, rebuild Rebuild) (over bool, err error) {
	for start := time.Now(); !over && err == nil && time.Since(start) < turn; {
		over, err = j.step(ctx, id, rebuild)
	}
	if err != nil && ctx.Err() == nil {
		_ = j.queries().NoteJob(ctx, textfile.Clean("trying again after: "+err.Error()), id) // the database may be the trouble
	}
	return over, err
}

func (j *Jobs) step(ctx context.Context, id string, rebuild Rebuild) (over bool, err error) {
	job, err := j.queries().GetJob(ctx, id)
	if db.NoRows(err) || (err == nil && job.Status != model.JobStatusRunning) {
		return true, nil
	} else if err != nil {
		return false, err
	}
	if job.Request.Kind == model.JobKindGc {
		if err := j.collect(ctx, job); err != nil {
			return false, err
		}
		return true, j.Finish(ctx, id, model.JobStatusCompleted, "")
	}

	files, err := j.queries().ListJobFiles(ctx, dbgen.ListJobFilesParams{
		AfterKind: job.AfterKind, AfterID: job.AfterID, AfterRole: job.AfterRole, MaxRows: batchSize,
		ToStore: optional.Value(job.Request.To), FromStore: optional.Value(job.Request.From), CrawlerID: optional.Value(job.Request.CrawlerID),
	})
	if err != nil {
		return false, err
	}
	if len(files) == 0 {
		return true, j.Finish(ctx, id, model.JobStatusCompleted, "")
	}
	var counts tally
	if job.Request.Kind == model.JobKindMigrate {
		counts, err = j.migrate(ctx, job, files)
	} else {
		counts, err = j.verify(ctx, job, files, rebuild)
	}
	if err != nil {
		return false, err
	}
	last := files[len(files)-1]
	return false, db.InTx(ctx, j.Pool, func(q *dbgen.Queries) error {
		if err := counts.save(ctx, q, id); err != nil {
			return err
		}
		return q.MoveJobCursor(ctx, dbgen.MoveJobCursorParams{ID: id, AfterKind: last.OwnerKind, AfterID: last.OwnerID, AfterRole: last.Role})
	})
}

// tally is what to add to a job's counts.
type tally struct {
	done, changed, failed int
	bytes                 int64
	problems              []model.JobProblem
}

func (t *tally) change(size int64) { t.changed, t.bytes = t.changed+1, t.bytes+size }

func (t *tally) report(f storage.File, message string, repaired bool) {
	p := model.JobProblem{Role: f.Role, Message: textfile.Clean(message), Repaired: repaired}
	if f.OwnerKind == dbgen.OwnerKindVideo {
		p.VideoID = f.OwnerID
	} else if f.OwnerID != "" {
		p.Message = string(f.OwnerKind) + " " + f.OwnerID + ": " + p.Message
	}
	t.problems = append(t.problems, p)
	if repaired {
		t.change(f.SizeBytes)
	} else {
		t.failed++
	}
}

func (t *tally) save(ctx context.Context, q *dbgen.Queries, id string) error {
	problems, err := json.Marshal(append([]model.JobProblem{}, t.problems...))
	if err != nil {
		return err
	}
	return q.CountJob(ctx, dbgen.CountJobParams{ID: id, Done: t.done, Changed: t.changed, SizeBytes: t.bytes, Failed: t.failed, Problems: problems})
}
