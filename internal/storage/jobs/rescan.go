package jobs

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/fingerprint"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/ingest"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/storage"
)

const (
	// videoTurnLength is short, because imports wait for the same slots.
	videoTurnLength = 3 * time.Second
	// carryOnWithin is how long a rescan that was stopped is taken up where it stood.
	carryOnWithin = 7 * 24 * time.Hour
	// remakeEvery is how often the prints that could not be remade are tried again.
	remakeEvery = 24 * time.Hour
)

// OverVideos reports whether a kind of job decodes the library's videos, one by
// one. [Jobs.AdvanceOverVideos] works on those, and [Jobs.Advance] on the others.
func OverVideos(kind model.JobKind) bool {
	return kind == model.JobKindRescan || kind == model.JobKindFingerprint
}

// AdvanceOverVideos is [Jobs.Advance] for a rescan, or the remaking of old prints.
func (j *Jobs) AdvanceOverVideos(ctx context.Context, id string, pipeline *ingest.Pipeline) (over bool, err error) {
	t := &turn{Jobs: j, pipeline: pipeline}
	return t.run(ctx, id, videoTurnLength)
}

// Newest returns the last job of a kind to have started, or nil if there is none.
func (j *Jobs) Newest(ctx context.Context, kind model.JobKind) (*model.Job, error) {
	row, err := j.queries().GetNewestJob(ctx, string(kind))
	if db.NoRows(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("find the newest %s job: %w", kind, err)
	}
	return new(describe(row)), nil
}

// PrintsAreDue reports whether a job should be started to remake old prints.
func (j *Jobs) PrintsAreDue(ctx context.Context) (bool, error) {
	last, err := j.Newest(ctx, model.JobKindFingerprint)
	if err != nil || (last != nil && (last.FinishedAt == nil || time.Since(*last.FinishedAt) < remakeEvery)) {
		return false, err
	}
	_, err = j.queries().NextJobVideo(ctx, 0, fingerprint.Version)
	if err != nil && !db.NoRows(err) {
		return false, fmt.Errorf("look for old fingerprints: %w", err)
	}
	return err == nil, nil
}

func validateOverVideos(request model.JobInput) error {
	switch {
	case request.To != nil, request.From != nil, request.CrawlerID != nil, request.Force != nil, request.GraceSeconds != nil:
		return problem.Invalid("kind", "a %s job covers the whole library, and takes no store, crawler, force or grace", request.Kind)
	case request.Kind == model.JobKindFingerprint && optional.Value(request.DryRun):
		return problem.Invalid("dry_run", "a fingerprint job has no dry run")
	}
	return nil
}

// belowVersion is what a print's version must be below for a job to look at its video.
func belowVersion(kind model.JobKind) int {
	if kind == model.JobKindFingerprint {
		return fingerprint.Version
	}
	return math.MaxInt32
}

// createOverVideos records a job. A rescan takes days in a large library, so it
// carries on from one that was stopped. Prints that are remade need no such care.
func createOverVideos(ctx context.Context, q *dbgen.Queries, params dbgen.CreateJobParams) (job dbgen.Job, err error) {
	earlier, err := q.GetNewestJob(ctx, string(params.Request.Kind))
	if err != nil && !db.NoRows(err) {
		return job, fmt.Errorf("find the job before %s: %w", params.ID, err)
	}
	if params.Total, err = q.CountJobVideos(ctx, belowVersion(params.Request.Kind)); err != nil {
		return job, fmt.Errorf("count the videos of job %s: %w", params.ID, err)
	}
	if job, err = q.CreateJob(ctx, params); err != nil {
		return job, fmt.Errorf("record job %s: %w", params.ID, err)
	}
	stopped := earlier.FinishedAt != nil && earlier.Status != model.JobStatusCompleted && time.Since(*earlier.FinishedAt) < carryOnWithin
	alike := earlier.Request.Kind == model.JobKindRescan && optional.Value(earlier.Request.DryRun) == optional.Value(params.Request.DryRun)
	if !stopped || !alike {
		return job, nil
	}
	if job, err = q.CarryOnJob(ctx, job.ID, earlier.ID); err != nil {
		return job, fmt.Errorf("carry job %s on: %w", earlier.ID, err)
	}
	return job, nil
}

// nextVideo deals with one video, and reports whether none was left.
func (t *turn) nextVideo(ctx context.Context, job dbgen.Job) (over bool, err error) {
	video, err := t.queries().NextJobVideo(ctx, job.AfterVideo, belowVersion(job.Request.Kind))
	if db.NoRows(err) {
		return true, nil
	} else if err != nil {
		return false, fmt.Errorf("find the next video of job %s: %w", job.ID, err)
	}
	oldPrint := video.PrintVersion < fingerprint.Version
	var pairs []model.JobPair
	err = tryFile(ctx, func() error {
		if job.Request.Kind == model.JobKindFingerprint {
			return t.pipeline.RemakePrint(ctx, video.ID)
		}
		more, err := t.pipeline.Rescan(ctx, video.ID, ingest.RescanOptions{DryRun: optional.Value(job.Request.DryRun), RemakePrint: oldPrint})
		pairs = append(pairs, more...)
		return err
	})

	counts := tally{done: 1}
	switch {
	case stopsJob(ctx, err):
		return false, err
	case err != nil:
		counts.report(storage.File{OwnerKind: dbgen.OwnerKindVideo, OwnerID: video.ID, Role: storage.Media}, err.Error(), false)
	case oldPrint:
		counts.changed++
	}
	place := dbgen.PassJobVideoParams{ID: job.ID, AfterVideo: video.Seq, Pairs: jsonList(pairs)}
	for _, pair := range pairs {
		if pair.State == model.CopyStateMerged {
			place.Merged++
		} else {
			place.Flagged++
		}
	}
	// A merge that has been made is counted, even if the job is being stopped.
	ctx = context.WithoutCancel(ctx)
	return false, db.InTx(ctx, t.Pool, func(q *dbgen.Queries) error {
		if err := counts.save(ctx, q, job.ID); err != nil {
			return err
		}
		if err := q.PassJobVideo(ctx, place); err != nil {
			return fmt.Errorf("save the place of job %s: %w", job.ID, err)
		}
		return nil
	})
}
