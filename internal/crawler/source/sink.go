package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/h2non/filetype"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/runs"
	"github.com/reelin-dev/reelin/internal/storage"
	"github.com/reelin-dev/reelin/internal/storage/backend"
	"github.com/reelin-dev/reelin/internal/text/textfile"
)

const (
	flushEvery = 250 * time.Millisecond
	// maxUnflushed bounds the log lines kept while the database is away.
	maxUnflushed = 50_000
)

// sink puts a round's items in the queue at once, and its log and progress in
// the ledger in batches.
type sink struct {
	*Runner
	job     job
	stop    context.CancelFunc
	stopped chan struct{}

	mu      sync.Mutex
	report  runs.RoundReport
	changed bool
	lines   []string
}

func (r *Runner) newSink(ctx context.Context, j job) *sink {
	running, stop := context.WithCancel(ctx)
	s := &sink{
		Runner: r, job: j, stop: stop, stopped: make(chan struct{}),
		report: runs.RoundReport{RunID: j.RunID, Number: j.Number},
	}
	go func() {
		defer close(s.stopped)
		for {
			select {
			case <-time.After(flushEvery):
				_ = s.flush(ctx) // what fails is kept for the next flush
			case <-running.Done():
				return
			}
		}
	}()
	return s
}

func (s *sink) Item(ctx context.Context, item protocol.Item) error {
	return s.add(ctx, runs.NewItem{Item: item, Problem: s.job.Filter.Check(item)})
}

func (s *sink) Invalid(ctx context.Context, item protocol.Item, problem error) error {
	return s.add(ctx, runs.NewItem{Item: item, Problem: problem})
}

func (s *sink) add(ctx context.Context, find runs.NewItem) error {
	madeHere := s.job.isCrawler || find.Link == runs.LinkFinal
	if madeHere && find.Problem == nil {
		if err := s.storeLocalFiles(ctx, &find); err != nil {
			return err
		}
	}
	s.mu.Lock()
	s.report.Emitted++
	s.changed = true
	s.mu.Unlock()
	return s.Ledger.Enqueue(ctx, s.job.RunID, s.job.Number, find)
}

// storeLocalFiles puts the files that a script made where any worker can reach them.
func (s *sink) storeLocalFiles(ctx context.Context, find *runs.NewItem) (err error) {
	item := find.Item
	if item.MediaLocalFile == "" && item.ThumbnailLocalFile == "" {
		return nil
	}
	if find.ID, err = s.Ledger.NewItemID(ctx); err != nil {
		return err
	}
	for role, path := range map[string]string{storage.Media: item.MediaLocalFile, storage.Cover: item.ThumbnailLocalFile} {
		if path == "" {
			continue
		}
		err := Stage(ctx, s.Vault, storage.Item(find.ID), role, s.Vault.StoreName(s.job.Settings.Store), path)
		switch {
		case err == nil:
		case !errors.Is(err, errUnsteady):
			return fmt.Errorf("store the %s file of item %q: %w", role, item.SourceID, err)
		case role == storage.Media:
			find.Problem = fmt.Errorf("media_local_file %w", err)
		default:
			// A frame stands in for a cover that is referred to but missing.
			s.Log(fmt.Sprintf("warning: item %q: thumbnail_local_file %v", item.SourceID, err))
		}
	}
	return nil
}

var errUnsteady = errors.New("was changed or removed before it was read; finish a file before printing its item, and leave it alone")

// Stage copies a file into a store for an owner. It does not link to the file,
// which whoever made it may write to again.
func Stage(ctx context.Context, files *storage.Vault, owner storage.Owner, role, storeName, path string) error {
	sha256, size, err := backend.HashFile(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return errUnsteady
	} else if err != nil {
		return err
	}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return errUnsteady
	} else if err != nil {
		return err
	}
	defer file.Close()
	// A good guess at the extension saves storing the file again once it is probed.
	ext := "bin"
	if kind, err := filetype.MatchFile(path); err == nil && kind != filetype.Unknown {
		ext = strings.ToLower(kind.Extension)
	}
	err = files.Write(ctx, owner.File(role, storeName, sha256, ext, size), file)
	if errors.Is(err, backend.ErrMismatch) {
		return errUnsteady
	}
	return err
}

func (s *sink) Progress(p protocol.Progress) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.report.Progress = model.Progress{Checked: p.Checked, Emitted: p.Emitted, Message: textfile.Clean(p.Message)}
	s.changed = true
}

func (s *sink) Log(line string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.lines) < maxUnflushed {
		s.lines = append(s.lines, textfile.Clean(line))
	}
}

func (s *sink) flush(ctx context.Context) error {
	s.mu.Lock()
	report, changed, lines := s.report, s.changed, s.lines
	s.changed = false
	s.mu.Unlock()
	if len(lines) > 0 {
		if err := s.Ledger.Log(ctx, report.RunID, report.Number, lines); err != nil {
			return err
		}
		s.mu.Lock()
		s.lines = s.lines[len(lines):]
		s.mu.Unlock()
	}
	if !changed {
		return nil
	}
	return s.Ledger.ReportRound(ctx, report)
}

// close writes the round's last word, also for a round that was cancelled.
func (s *sink) close(ctx context.Context, outcome protocol.Outcome) error {
	s.stop()
	<-s.stopped
	s.report.Error = textfile.Clean(outcome.Error)
	s.changed = true
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	return s.flush(ctx)
}
