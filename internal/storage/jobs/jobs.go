// Package jobs looks after stored files: it migrates, verifies and collects
// them, applies retention, and rescans them for copies. A job keeps its place in
// the database, so it can be stopped anywhere and carried on by any worker.
package jobs

import (
	"context"
	"crypto/rand"
	"fmt"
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
)

// Jobs is safe for concurrent use, by several processes too.
type Jobs struct {
	Pool     *pgxpool.Pool
	Vault    *storage.Vault
	Versions *ingest.Versions
	// KeepHistory is how long gc leaves a finished run or job. Zero is for ever.
	KeepHistory time.Duration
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
		row, err := findOrCreate(ctx, q, request, scheduled)
		job = describe(row)
		return err
	})
	return job, err
}

func findOrCreate(ctx context.Context, q *dbgen.Queries, request model.JobInput, scheduled bool) (job dbgen.Job, err error) {
	if err := q.Lock(ctx, "jobs"); err != nil {
		return job, fmt.Errorf("lock the jobs: %w", err)
	}
	running, err := q.ListRunningJobs(ctx)
	if err != nil {
		return job, fmt.Errorf("list the jobs under way: %w", err)
	}
	for _, other := range running {
		if reflect.DeepEqual(other.Request, request) && other.Scheduled == scheduled {
			return other, nil
		}
		if other.Request.Kind == model.JobKindMigrate && request.Kind == model.JobKindMigrate {
			return job, problem.Conflict("migration %s is under way; wait for it or cancel it", other.ID)
		}
	}
	id := string(request.Kind) + "-" + strings.ToLower(rand.Text()[:10])
	params := dbgen.CreateJobParams{ID: id, Request: request, Scheduled: scheduled}
	if OverVideos(request.Kind) {
		return createOverVideos(ctx, q, params)
	}
	if request.Kind != model.JobKindGc {
		params.Total, err = q.CountJobFiles(ctx, optional.Value(request.To), optional.Value(request.From), optional.Value(request.CrawlerID))
		if err != nil {
			return job, fmt.Errorf("count the files of job %s: %w", id, err)
		}
	}
	if job, err = q.CreateJob(ctx, params); err != nil {
		return job, fmt.Errorf("record job %s: %w", id, err)
	}
	return job, nil
}

func (j *Jobs) validate(ctx context.Context, request model.JobInput) error {
	if OverVideos(request.Kind) {
		return validateOverVideos(request)
	}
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
	other, err := j.Vault.OtherName(ctx, to)
	if err != nil {
		return problem.Unavailable("%v", err)
	}
	if other != "" {
		return problem.Invalid("to", "stores %q and %q are the same place; "+
			"if it is a copy instead, run `reelin storage adopt %[1]s` first", to, other)
	}
	return nil
}

func describe(row dbgen.Job) model.Job {
	return model.Job{
		ID: row.ID, Kind: row.Request.Kind, Status: row.Status, To: optional.Value(row.Request.To),
		Total: row.Total, Done: row.Done, Changed: row.Changed, SizeBytes: row.SizeBytes, Failed: row.Failed,
		Problems: row.Problems, Removed: row.Removed, Kept: row.Kept, PrunedRuns: row.PrunedRuns,
		DryRun: optional.Value(row.Request.DryRun), Merged: row.Merged, Flagged: row.Flagged, Pairs: row.Pairs,
		Error: row.Error, StartedAt: row.StartedAt, FinishedAt: row.FinishedAt,
	}
}

// Get describes a job.
func (j *Jobs) Get(ctx context.Context, id string) (model.Job, error) {
	row, err := j.queries().GetJob(ctx, id)
	if db.NoRows(err) {
		return model.Job{}, problem.NotFound("job", id)
	} else if err != nil {
		return model.Job{}, fmt.Errorf("load job %s: %w", id, err)
	}
	return describe(row), nil
}

// List lists jobs, newest first.
func (j *Jobs) List(ctx context.Context, req page.Request) (model.JobList, error) {
	before, err := page.Key(req, int64(math.MaxInt64))
	if err != nil {
		return model.JobList{}, err
	}
	rows, err := j.queries().ListJobs(ctx, before, req.Rows())
	if err != nil {
		return model.JobList{}, fmt.Errorf("list the jobs: %w", err)
	}
	rows, next := page.Cut(req, rows, func(row dbgen.Job) int64 { return row.Seq })
	jobs := make([]model.Job, len(rows))
	for i, row := range rows {
		jobs[i] = describe(row)
	}
	return model.JobList{Jobs: jobs, NextCursor: next}, nil
}

// Finish ends a job that is under way, and lets go of what it was copying.
func (j *Jobs) Finish(ctx context.Context, id string, status model.JobStatus, detail string) error {
	return j.Vault.InTx(ctx, func(tx *storage.Tx) error {
		if err := dbgen.New(tx.Conn()).FinishJob(ctx, status, detail, id); err != nil {
			return fmt.Errorf("end job %s: %w", id, err)
		}
		return tx.Drop(ctx, storage.Owner{Kind: dbgen.OwnerKindJob, ID: id})
	})
}
