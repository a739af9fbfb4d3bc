package ingest

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/download"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/runs"
	"github.com/reelin-dev/reelin/internal/storage"
	"github.com/reelin-dev/reelin/internal/storage/backend"
)

// Download gets the item's file, settles it if the library knows its hash, and
// otherwise checks that it is a video and puts it in the store.
func (p *Pipeline) Download(ctx context.Context, ticket runs.Ticket, progress func(download.Progress)) (model.ItemStatus, error) {
	return p.do(ctx, ticket, func(w *work, ctx context.Context) error {
		var err error
		if w.item.Info == nil {
			err = w.admit(ctx, progress)
		}
		if f, failed := fault.As(err); err == nil || (failed && !resumable(f.Reason)) {
			_ = p.Downloader.Discard(w.downloadKey()) // or else the sweep does
		}
		return err
	})
}

// resumable reports whether a later attempt can use what a download has fetched.
func resumable(reason fault.Reason) bool {
	return reason == fault.LinkExpired || reason == fault.NetworkError || reason == fault.HTTPError || reason == fault.Incomplete
}

func (w *work) downloadKey() string {
	// The source ids of imports are unique only within their run.
	if w.session.CrawlerID == crawler.ImportCrawler {
		return w.item.RunID + "/" + w.item.SourceID
	}
	return w.session.CrawlerID + "/" + w.item.SourceID
}

func (w *work) admit(ctx context.Context, progress func(download.Progress)) error {
	if err := w.filterDuration(w.item.Data.DurationSeconds); err != nil {
		return err
	}
	staged := w.files[storage.Media]
	file, err := w.obtain(ctx, progress)
	if err != nil {
		return err
	}
	if err := w.filterSize(file.Size); err != nil {
		return err
	}
	if err := w.mend(ctx, file); err != nil {
		return err
	}
	w.files[storage.Media] = storage.File{SHA256: file.SHA256, SizeBytes: file.Size}
	err = w.exclusively(ctx, func(s *runs.Step) error { return w.settleByHash(ctx, s) })
	if (err != nil && !errors.Is(err, ErrRivalInFlight)) || !w.running() {
		return err
	}

	if w.session.Settings.VirusScan {
		if err := w.Scan(ctx, file.Path); err != nil {
			return err
		}
	}
	info, err := w.Media.Probe(ctx, file.Path)
	if err != nil {
		return err
	}
	if err := w.filterDuration(info.Duration); err != nil {
		return err
	}
	var drafts []storage.File
	if staged.Key != backend.Key(file.SHA256, info.Ext) {
		draft, err := w.draft(ctx, file, info.Ext)
		if err != nil {
			return err
		}
		drafts = append(drafts, draft)
	}
	if err := w.fetchCover(ctx); err != nil {
		return err
	}
	return w.step(ctx, func(s *runs.Step) error {
		if s.Item.Info != nil {
			return nil // another attempt got here first
		}
		if err := s.Confirm(ctx, drafts...); err != nil {
			return err
		}
		return dbgen.New(s.Conn()).AdvanceItem(ctx, &info, file.Size, w.ticket.ID)
	})
}

func (w *work) fromFolder() bool { return w.session.Kind == dbgen.PlanKindFolder }

// obtain brings the item's file to this host from wherever it is.
func (w *work) obtain(ctx context.Context, progress func(download.Progress)) (download.File, error) {
	item, settings := w.item.Data, w.session.Settings
	switch {
	case w.fromFolder():
		sha256, size, err := backend.HashFile(item.MediaLocalFile)
		if err != nil {
			return download.File{}, fault.New(fault.InvalidItem, "cannot read the file: %w", err)
		}
		return download.File{Path: item.MediaLocalFile, SHA256: sha256, Size: size}, nil
	case item.MediaLocalFile != "":
		staged := w.files[storage.Media]
		path, err := w.fetch(ctx, staged)
		return download.File{Path: path, SHA256: staged.SHA256, Size: staged.SizeBytes}, err
	}
	return w.download(ctx, download.Request{
		Key: w.downloadKey(), URL: item.MediaURL, Header: item.MediaHeader(), Progress: progress,
		MaxHeight: settings.MaxHeight, MinBytes: settings.MinSizeBytes, MaxBytes: settings.MaxSizeBytes,
	})
}

// draft stores a file for the item. Only a download is ours to link to.
func (w *work) draft(ctx context.Context, file download.File, ext string) (storage.File, error) {
	f := storage.Draft(w.owner().File(storage.Media, w.storeName(), file.SHA256, ext, file.Size))
	switch {
	case w.item.Data.MediaLocalFile == "":
		return f, w.Vault.Put(ctx, f, file.Path)
	case w.fromFolder() && !w.session.Settings.CopyFiles:
		f.Store, f.Key = storage.InPlace, file.Path
		return f, w.Vault.InTx(ctx, func(tx *storage.Tx) error { return tx.Refer(ctx, f) })
	}
	content, err := os.Open(file.Path)
	if err != nil {
		return f, fault.New(fault.InvalidItem, "cannot read the file: %w", err)
	}
	defer content.Close()
	if err = w.Vault.Write(ctx, f, content); errors.Is(err, backend.ErrMismatch) {
		return f, fault.New(fault.Incomplete, "%s changed while it was being copied", filepath.Base(file.Path))
	}
	return f, err
}

// filterDuration lets a duration of zero pass, since that means unknown.
func (w *work) filterDuration(seconds float64) error {
	least, most := w.session.Settings.MinDurationSeconds, w.session.Settings.MaxDurationSeconds
	switch {
	case seconds > 0 && seconds < least:
		return fault.New(fault.Filtered, "it lasts %.1f s, and the crawler's minimum is %g s", seconds, least)
	case most > 0 && seconds > most:
		return fault.New(fault.Filtered, "it lasts %.1f s, and the crawler's maximum is %g s", seconds, most)
	}
	return nil
}

func (w *work) filterSize(size int64) error {
	least, most := w.session.Settings.MinSizeBytes, w.session.Settings.MaxSizeBytes
	switch {
	case size < least:
		return fault.New(fault.Filtered, "it has %s bytes, and the crawler's minimum is %s", humanize.Comma(size), humanize.Comma(least))
	case most > 0 && size > most:
		return fault.New(fault.Filtered, "it has %s bytes, and the crawler's maximum is %s", humanize.Comma(size), humanize.Comma(most))
	}
	return nil
}
