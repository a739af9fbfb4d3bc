package ingest

import (
	"context"

	"github.com/reelin-dev/reelin/internal/download"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/model"
)

// download fetches a link. Its errors may quote the link, so they are masked.
func (w *work) download(ctx context.Context, req download.Request) (download.File, error) {
	file, err := w.downloadAndArchive(ctx, w.withSounds(req))
	return file, fault.Masked(err, w.session.Mask)
}

// downloadAndArchive fetches a link, into the run's web archive too if that takes media.
func (w *work) downloadAndArchive(ctx context.Context, req download.Request) (download.File, error) {
	if w.session.Settings.Archive != model.ArchiveModeAll {
		return w.Downloader.Fetch(ctx, w.session.HTTP, req)
	}
	recording, err := w.Shelf.Media(ctx, w.session.Plan)
	if err != nil {
		return download.File{}, err
	}
	file, err := w.Downloader.Fetch(ctx, w.session.HTTP.Via(recording.WrapAndLog), req)
	if _, refused := fault.As(err); err == nil {
		recording.Complete(ctx) // a resumed download did not fetch its start
	} else if !refused {
		recording.Discard()
		return file, err
	}
	if err := recording.Keep(ctx); err != nil {
		return file, err
	}
	return file, err
}
