// Package app holds each operation once, for the API and the pages. The command
// line reaches it through the API. An error that is the caller's to mend is a
// [problem.Error].
package app

import (
	"context"
	"log/slog"

	"github.com/jackc/pgx/v5/pgxpool"
	"go.temporal.io/sdk/client"

	"github.com/reelin-dev/reelin/internal/archive/capture"
	"github.com/reelin-dev/reelin/internal/crawler/source"
	"github.com/reelin-dev/reelin/internal/domainscan"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/ingest"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/notify/webhook"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/runs"
	"github.com/reelin-dev/reelin/internal/storage"
	"github.com/reelin-dev/reelin/internal/storage/jobs"
	"github.com/reelin-dev/reelin/internal/version"
)

// App is safe for concurrent use, by several processes too.
type App struct {
	Pool   *pgxpool.Pool
	Ledger *runs.Ledger
	// Library's methods are the operations on videos and copies.
	Library *library.Library
	// Versions has those of them that need ffmpeg.
	Versions *ingest.Versions
	Vault    *storage.Vault
	Shelf    *capture.Shelf
	Scans    *domainscan.Ledger
	// StoreTypes holds the type of each store, by name.
	StoreTypes map[string]string
	Jobs       *jobs.Jobs
	Hooks      *webhook.Hooks
	Checker    source.Checker
	Hosts      *httpx.Hosts
	// Temporal is nil in a process that only reads.
	Temporal client.Client
	// WorkflowsURL is where the Temporal Web UI lists workflows; empty if nowhere.
	WorkflowsURL string
	// AllowPrivate lifts the private-address rule for all that is started here.
	AllowPrivate bool
	// UploadDir holds a video while it is being uploaded.
	UploadDir string
	Log       *slog.Logger
}

func (a *App) queries() *dbgen.Queries { return dbgen.New(a.Pool) }

func (a *App) requireTemporal() error {
	if a.Temporal == nil {
		return problem.Unavailable("this reelin process only reads; try again")
	}
	return nil
}

// Status describes the server and its library.
func (a *App) Status(ctx context.Context) (model.Status, error) {
	overview, err := a.queries().Overview(ctx)
	if err != nil {
		return model.Status{}, err
	}
	flagged, err := a.Flagged(ctx)
	return model.Status{
		Version: version.String(), Videos: overview.Videos, SizeBytes: overview.SizeBytes,
		Crawlers: overview.Crawlers, ActiveRuns: overview.ActiveRuns, Flagged: flagged,
	}, err
}

// Flagged counts the possible copies that await a decision.
func (a *App) Flagged(ctx context.Context) (int, error) { return a.Library.Flagged(ctx) }

// Tallies counts all runs and their items, by the runs' status.
func (a *App) Tallies(ctx context.Context) ([]dbgen.TallyRunsRow, error) {
	return a.queries().TallyRuns(ctx)
}

// Ready returns nil if the database and Temporal answer. The error names no
// address, since anyone may ask.
func (a *App) Ready(ctx context.Context) error {
	if err := a.Pool.Ping(ctx); err != nil {
		return problem.Unavailable("the database does not answer")
	}
	if a.Temporal != nil {
		if _, err := a.Temporal.CheckHealth(ctx, nil); err != nil {
			return problem.Unavailable("Temporal does not answer")
		}
	}
	return nil
}
