// Package ingest takes an item from a link to a video in three steps: Download,
// Deduplicate and Publish. Each may run twice, and on another host than the
// last: they share nothing but the database and the store.
//
// A step returns the item's status. An item that is at fault fails with a
// [fault.Error], which the caller records; any other error means try again.
package ingest

import (
	"context"
	"errors"
	"io/fs"

	"github.com/jackc/pgx/v5/pgxpool"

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
var ErrRivalInFlight = errors.New("waiting for a copy that is being imported")

// Pipeline holds what the steps work with.
type Pipeline struct {
	Pool       *pgxpool.Pool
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

	guard guard
}

// work is one step's view of an item.
type work struct {
	*Pipeline
	ticket  runs.Ticket
	item    dbgen.Item
	session *session.Session
	// files are what the item owns, by role.
	files map[string]storage.File
}

// do runs fn on a running item.
func (p *Pipeline) do(ctx context.Context, ticket runs.Ticket, fn func(*work, context.Context) error) (model.ItemStatus, error) {
	w := &work{Pipeline: p, ticket: ticket, files: map[string]storage.File{}}
	err := w.step(ctx, func(s *runs.Step) error {
		files, err := dbgen.New(s.Conn()).ListFiles(ctx, dbgen.OwnerKindItem, []string{w.owner().ID})
		for _, f := range files {
			w.files[f.Role] = f
		}
		return err
	})
	if err != nil || !w.running() {
		return w.item.Status, err
	}
	if w.session, err = p.Sessions.Get(ctx, w.item.RunID); err != nil {
		return "", err
	}
	err = p.guard.run(ticket.String(), func() error { return fn(w, ctx) })
	if _, failed := fault.As(err); (failed || !w.running()) && w.files[storage.Media].SHA256 != "" {
		p.Vault.Evict(w.files[storage.Media])
	}
	return w.item.Status, err
}

// step runs fn unless the item has settled meanwhile.
func (w *work) step(ctx context.Context, fn func(*runs.Step) error) error {
	item, err := w.Ledger.Step(ctx, w.ticket, fn)
	if err == nil {
		w.item = item
	}
	return err
}

// exclusively is step under the library's lock.
func (w *work) exclusively(ctx context.Context, fn func(*runs.Step) error) error {
	return w.step(ctx, func(s *runs.Step) error {
		if err := library.Lock(ctx, s.Tx); err != nil {
			return err
		}
		return fn(s)
	})
}

func (w *work) running() bool { return w.item.Status == model.ItemStatusRunning }

func (w *work) owner() storage.Owner { return storage.Item(w.ticket.ID) }

func (w *work) storeName() string { return w.Vault.StoreName(w.session.Settings.Store) }

// specimen describes the item's file. Info is zero until the file is probed.
func (w *work) specimen() library.Specimen {
	file := w.files[storage.Media]
	s := library.Specimen{CrawlerID: w.session.CrawlerID, Item: w.item.Data, SHA256: file.SHA256, SizeBytes: file.SizeBytes}
	if w.item.Info != nil {
		s.Info = *w.item.Info
	}
	return s
}

// fetch returns a local path of a stored file. No retry brings back one that is gone.
func (p *Pipeline) fetch(ctx context.Context, f storage.File) (string, error) {
	path, err := p.Vault.Fetch(ctx, f)
	switch {
	case f.Store == storage.InPlace && err != nil:
		return "", fault.New(fault.InvalidItem, "cannot read the file: %w", err)
	case errors.Is(err, fs.ErrNotExist):
		return "", fault.New(fault.Incomplete, "the file is missing from store %q; every worker must reach the same store", f.Store)
	case errors.Is(err, backend.ErrMismatch):
		return "", fault.New(fault.Incomplete, "the file in store %q is damaged", f.Store)
	}
	return path, err
}
