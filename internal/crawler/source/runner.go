package source

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reelin-dev/reelin/internal/archive"
	"github.com/reelin-dev/reelin/internal/archive/capture"
	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/crawler/identity"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/crawler/script"
	"github.com/reelin-dev/reelin/internal/crawler/ytdlp"
	"github.com/reelin-dev/reelin/internal/download"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/media/clamd"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/runs"
	"github.com/reelin-dev/reelin/internal/runs/session"
	"github.com/reelin-dev/reelin/internal/storage"
)

// Runner plays rounds.
type Runner struct {
	Pool     *pgxpool.Pool
	Ledger   *runs.Ledger
	Library  *library.Library
	Vault    *storage.Vault
	Sessions *session.Cache
	Shelf    *capture.Shelf
	Scanner  *clamd.Client
	// Dir holds a folder for each round that is being played.
	Dir string
	// CacheDir keeps the pages that recipes revalidate.
	CacheDir string
	Chromium string
	// Secrets are the product's own, which no script may inherit or log.
	Secrets []string
	Scripts script.Host
	Ytdlp   ytdlp.Program
	// Downloader joins the picture and the sound that yt-dlp has fetched.
	Downloader *download.Downloader
}

// Round names one round of a run.
type Round struct {
	RunID  string
	Number int
	Budget int
}

// job is a round with what it takes to play it.
type job struct {
	*session.Session
	Number, Budget int
	// Dir is scratch space that is removed after the round.
	Dir string
	// Archive is nil unless the round is recorded. HTTP already writes to it.
	Archive *archive.Writer
	// isCrawler says that the source is a [Crawler] that makes requests and files, which folders do not.
	isCrawler bool
	Filter    crawler.Filter
	// queue is the sink beneath the masking.
	queue *sink
}

// Run plays a round into the run's queue. It may be called again for the same
// round. What the crawler does wrong is in the outcome, not the error.
func (r *Runner) Run(ctx context.Context, round Round) (protocol.Outcome, error) {
	s, err := r.Sessions.Get(ctx, round.RunID)
	if err != nil {
		return protocol.Outcome{}, err
	}
	source, err := lookUp[Source](s.Kind)
	if err != nil {
		return protocol.Outcome{}, err
	}
	parent := filepath.Join(r.Dir, round.RunID)
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return protocol.Outcome{}, fmt.Errorf("make the run's scratch folder: %w", err)
	}
	dir, err := os.MkdirTemp(parent, fmt.Sprintf("round-%d-", round.Number))
	if err != nil {
		return protocol.Outcome{}, fmt.Errorf("make the round's scratch folder: %w", err)
	}
	defer func() {
		_ = os.RemoveAll(dir) // Sweep takes what is left
		_ = os.Remove(parent)
	}()

	j := job{Session: s, Number: round.Number, Budget: round.Budget, Dir: dir}
	_, j.isCrawler = source.(Crawler)
	j.isCrawler = j.isCrawler && s.Kind != model.CrawlerKindFolder
	if j.Filter, err = s.Settings.Filter(); err != nil {
		return protocol.Outcome{}, err
	}
	sink := r.newSink(ctx, j)
	j.queue = sink
	outcome, err := r.recorded(ctx, source, j, protocol.MaskedSink(sink, s.Mask))
	outcome.Error = s.Mask.Message(outcome.Error)
	err = fault.Masked(err, s.Mask)
	if closeErr := sink.close(ctx, outcome); err == nil {
		err = closeErr
	}
	return outcome, err
}

// namer returns the namer of a round whose listing began at the given time.
func (r *Runner) namer(j job, began time.Time) *identity.Namer {
	return identity.Open(r.Pool, identity.Listing{CrawlerID: j.CrawlerID, RunID: j.RunID, Round: j.Number, Began: began})
}
