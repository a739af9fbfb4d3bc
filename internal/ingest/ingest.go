package ingest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"time"

	"github.com/reelin-dev/reelin/internal/archive/capture"
	"github.com/reelin-dev/reelin/internal/download"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/media"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/runs"
	"github.com/reelin-dev/reelin/internal/runs/session"
	"github.com/reelin-dev/reelin/internal/storage"
	"github.com/reelin-dev/reelin/internal/storage/backend"
)

// ErrRivalInFlight means that the item is a copy of one that is still being
// imported. It keeps its file, to take over should the other fail.
var ErrRivalInFlight = &fault.Wait{For: 500 * time.Millisecond, Cause: "waiting for a copy that is being imported"}

// Pipeline holds what the steps work with.
type Pipeline struct {
	Ledger     *runs.Ledger
	Library    *library.Library
	Vault      *storage.Vault
	Sessions   *session.Cache
	Shelf      *capture.Shelf
	Downloader *download.Downloader
	Media      *media.Tools
	// Scan returns a fault for an infected file.
	Scan func(ctx context.Context, path string) error
	// Dir is scratch space for previews.
	Dir string
	Log *slog.Logger

	guard guard
}

// Versions returns the part of the pipeline that ranks a video's files.
func (p *Pipeline) Versions() *Versions {
	return &Versions{Library: p.Library, Vault: p.Vault, Media: p.Media, Dir: p.Dir}
}

// work is one step's view of an item.
type work struct {
	*Pipeline
	ticket  runs.Ticket
	item    dbgen.Item
	byUser  bool
	session *session.Session
	// files are what the item owns, by role.
	files map[string]storage.File
	// obtained is set once this step has the whole file.
	obtained bool
	// found is what this step has learnt of similar videos.
	found verdicts
}

// runStep calls step on an item that is running, and returns its status afterwards.
func (p *Pipeline) runStep(ctx context.Context, ticket runs.Ticket, step func(*work, context.Context) error) (model.ItemStatus, error) {
	w := &work{Pipeline: p, ticket: ticket, found: newVerdicts()}
	err := w.update(ctx, func(s *runs.ItemTx) (err error) {
		w.byUser = s.ByUser
		w.files, err = s.Files(ctx)
		return err
	})
	if err != nil || !w.running() {
		return w.item.Status, err
	}
	if w.session, err = p.Sessions.Get(ctx, w.item.RunID); err != nil {
		return "", fmt.Errorf("read the settings of run %s: %w", w.item.RunID, err)
	}
	err = p.guard.run(ticket.String(), func() error {
		return untilUnchanged(func() error { return step(w, ctx) })
	})
	file, hasFile := w.files[storage.Media]
	if _, failed := fault.As(err); hasFile && (failed || !w.running()) {
		p.Vault.Evict(file)
	}
	if err == nil && hasFile && file.Store == storage.InPlace && !w.running() && w.item.VideoID != nil {
		err = p.Library.FollowMove(ctx, file, *w.item.VideoID)
	}
	return w.item.Status, err
}

// maxRetries bounds how often a decision is made anew because the library
// changed under it. Each change is another's progress, so few are needed.
const maxRetries = 20

// untilUnchanged calls decide again for as long as it returns [library.ErrChanged].
func untilUnchanged(decide func() error) (err error) {
	for range maxRetries {
		if err = decide(); !errors.Is(err, library.ErrChanged) {
			break
		}
	}
	return err
}

// update runs fn in a transaction, unless the item has ended meanwhile.
func (w *work) update(ctx context.Context, fn func(*runs.ItemTx) error) error {
	item, err := w.Ledger.UpdateItem(ctx, w.ticket, fn)
	if err == nil {
		w.item = item
	}
	return err
}

// updateLibrary is update with the library's lock held too.
func (w *work) updateLibrary(ctx context.Context, fn func(*runs.ItemTx, *library.Tx) error) error {
	return w.update(ctx, func(s *runs.ItemTx) error {
		tx, err := w.Library.Lock(ctx, s.Tx)
		if err != nil {
			return err
		}
		return fn(s, tx)
	})
}

func (w *work) running() bool { return w.item.Status == model.ItemStatusRunning }

func (w *work) owner() storage.Owner { return storage.Item(w.ticket.ID) }

func (w *work) storeName() string { return w.Vault.StoreName(w.session.Settings.Store) }

// candidate describes the item's file to the library.
func (w *work) candidate() library.Candidate {
	file := w.files[storage.Media]
	c := library.Candidate{
		Origin: library.Origin{CrawlerID: w.session.CrawlerID, SourceID: w.item.Data.SourceID, Metadata: w.item.Data.Metadata},
		SHA256: file.SHA256, SizeBytes: file.SizeBytes, ByUser: w.byUser, Scanned: w.scanned(),
	}
	if w.item.Info != nil {
		c = w.probed(c, *w.item.Info)
	}
	return c
}

// unreadable is the fault of a file of the user's that cannot be read.
func unreadable(err error) error {
	return fault.New(fault.InvalidItem, "cannot read the file: %w; import its folder again once it can be read", err)
}

// fetch returns a local path of a stored file. No retry brings back one that is gone.
func fetch(ctx context.Context, files *storage.Vault, f storage.File) (string, error) {
	path, err := files.Fetch(ctx, f)
	_, pathError := errors.AsType[*fs.PathError](err)
	_, replaced := errors.AsType[*storage.ReplacedError](err)
	switch {
	case f.Store == storage.InPlace && (pathError || replaced):
		return "", unreadable(err)
	case errors.Is(err, fs.ErrNotExist):
		return "", fault.New(fault.Incomplete, "the file is missing from store %q; every worker must reach the same store", f.Store)
	case errors.Is(err, backend.ErrMismatch):
		return "", fault.New(fault.Incomplete, "the file in store %q is damaged", f.Store)
	}
	return path, err
}
