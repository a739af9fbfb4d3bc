package ingest

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/download"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/runs"
	"github.com/reelin-dev/reelin/internal/storage"
	"github.com/reelin-dev/reelin/internal/storage/backend"
)

// Download gets the item's file. If the library has no use for those bytes, the
// item ends as a duplicate. Otherwise it checks that they are a video, and stores them.
func (p *Pipeline) Download(ctx context.Context, ticket runs.Ticket, progress func(download.Progress)) (model.ItemStatus, error) {
	return p.runStep(ctx, ticket, func(w *work, ctx context.Context) error {
		var err error
		if w.item.Info == nil {
			err = w.withFreshLinks(ctx, func() error { return w.downloadAndStore(ctx, progress) })
		}
		// A download that failed has kept what can be resumed. A whole file that
		// was then refused must go, or the next attempt would get it again.
		if _, failed := fault.As(err); err == nil || failed && w.obtained {
			_ = p.Downloader.Discard(w.downloadKey()) // or else the sweep does
		}
		return err
	})
}

func (w *work) downloadKey() string {
	// The source ids of imports are unique only within their run.
	if w.session.CrawlerID == crawler.ImportCrawler {
		return w.item.RunID + "/" + w.item.SourceID
	}
	return w.session.CrawlerID + "/" + w.item.SourceID
}

// localFile is the item's file on this host.
type localFile struct {
	download.File
	// stamp is set for a file of the user's; see [storage.Stamp].
	stamp string
}

func (w *work) downloadAndStore(ctx context.Context, progress func(download.Progress)) error {
	if err := w.session.Settings.CheckDuration(w.item.Data.DurationSeconds); err != nil {
		return err
	}
	if err := w.endIfOwned(ctx); err != nil || !w.running() {
		return err
	}
	file, err := w.obtain(ctx, progress)
	if err != nil {
		return err
	}
	w.obtained = true
	if err := w.sizeFilter().Check(file.Size); err != nil {
		return err
	}
	if err := w.Ledger.NoteFile(ctx, w.ticket, file.SHA256); err != nil {
		return err
	}
	if err := w.saveGivenTracks(ctx, file.File); err != nil {
		return err
	}
	if err := w.endIfNeedless(ctx, file); err != nil || !w.running() {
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
	if err := w.session.Settings.CheckDuration(info.Duration); err != nil {
		return err
	}
	if err := w.saveInside(ctx, file, info); err != nil {
		return err
	}
	var drafts []storage.File
	if w.files[storage.Media].Key != backend.Key(file.SHA256, info.Ext) {
		draft, err := w.store(ctx, file, info.Ext)
		if err != nil {
			return err
		}
		drafts = append(drafts, draft)
	}
	if err := w.fetchCover(ctx); err != nil {
		return err
	}
	if err := w.describeOwnFile(ctx, info); err != nil {
		return err
	}
	return w.update(ctx, func(s *runs.ItemTx) error {
		if s.Item.Info != nil {
			return nil // another attempt got here first
		}
		if err := s.Tx.Confirm(ctx, drafts...); err != nil {
			return err
		}
		return s.Downloaded(ctx, info, file.Size)
	})
}

func (w *work) fromFolder() bool { return w.session.Kind == model.CrawlerKindFolder }

// obtain brings the item's file to this host from wherever it is.
func (w *work) obtain(ctx context.Context, progress func(download.Progress)) (localFile, error) {
	item, settings := w.item.Data, w.session.Settings
	switch {
	case w.fromFolder():
		own, err := w.Library.HashInPlace(ctx, item.MediaLocalFile)
		if err != nil {
			return localFile{}, unreadable(err)
		}
		return localFile{download.File{Path: own.Key, SHA256: own.SHA256, Size: own.SizeBytes}, own.Stamp}, nil
	case item.MediaLocalFile != "":
		staged := w.files[storage.Media]
		path, err := fetch(ctx, w.Vault, staged)
		return localFile{File: download.File{Path: path, SHA256: staged.SHA256, Size: staged.SizeBytes}}, err
	}
	file, err := w.download(ctx, download.Request{
		Key: w.downloadKey(), URL: item.MediaURL, Header: item.MediaHeader(), Progress: progress,
		MaxHeight: settings.MaxHeight, Size: w.sizeFilter(),
	})
	return localFile{File: file}, err
}

// store gives the item a draft of its file. Only a download is ours to link to.
func (w *work) store(ctx context.Context, file localFile, ext string) (storage.File, error) {
	draft := storage.Draft(w.owner().File(storage.Media, w.storeName(), file.SHA256, ext, file.Size))
	switch {
	case w.item.Data.MediaLocalFile == "":
		return draft, w.Vault.Put(ctx, draft, file.Path)
	case w.fromFolder() && !w.session.Settings.CopyFiles:
		draft.Store, draft.Key, draft.Stamp = storage.InPlace, file.Path, file.stamp
		return draft, w.Vault.InTx(ctx, func(tx *storage.Tx) error { return tx.Refer(ctx, draft) })
	}
	content, err := os.Open(file.Path)
	if err != nil {
		return draft, unreadable(err)
	}
	defer content.Close()
	err = w.Vault.Write(ctx, draft, content)
	if errors.Is(err, backend.ErrMismatch) {
		return draft, fault.New(fault.Incomplete, "%s changed while it was being copied", filepath.Base(file.Path))
	}
	return draft, err
}

func (w *work) sizeFilter() download.SizeFilter {
	return download.SizeFilter{Min: w.session.Settings.MinSizeBytes, Max: w.session.Settings.MaxSizeBytes}
}
