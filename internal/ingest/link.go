package ingest

import (
	"context"
	"time"

	"github.com/reelin-dev/reelin/internal/download"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/runs"
)

// How many fresh links in a row an item may ask for that bring no further byte.
const (
	maxLinksAfterExpiry  = 3
	maxLinksAfterRefusal = 1
)

// withFreshLinks calls get, which downloads the item. If the item's source
// resolves late, a link that has expired is no failure: the item waits, with no
// slot, while its round resolves it again.
func (w *work) withFreshLinks(ctx context.Context, get func() error) error {
	switch w.item.Link {
	case runs.LinkFresh:
	case runs.LinkAside:
		if err := w.Ledger.MoveLink(ctx, w.ticket, runs.LinkAside, runs.LinkFresh); err != nil {
			return err
		}
	case runs.LinkExpired:
		return w.awaitLink()
	default:
		return get()
	}

	failure := get()
	wait, waits := fault.AsWait(failure)
	switch {
	case waits && !wait.ForTurn:
		if err := w.Ledger.MoveLink(ctx, w.ticket, runs.LinkFresh, runs.LinkAside); err != nil {
			return err
		}
	case fault.Is(failure, fault.LinkExpired):
		return w.askForLink(ctx, failure, maxLinksAfterExpiry)
	case download.Refused(failure):
		return w.askForLink(ctx, failure, maxLinksAfterRefusal)
	}
	return failure
}

// askForLink returns a wait, or else failure if no fresh link will come.
func (w *work) askForLink(ctx context.Context, failure error, limit int) error {
	asked, err := w.Ledger.ExpireLink(ctx, w.ticket, w.Downloader.Arrived(w.downloadKey()), limit)
	if err != nil {
		return err
	}
	if !asked {
		return failure
	}
	return w.awaitLink()
}

func (w *work) awaitLink() error {
	return &fault.Wait{
		For: 250 * time.Millisecond, Cause: "waiting for the crawler to find a fresh link",
		Reason: fault.LinkExpired, Progress: w.Downloader.Arrived(w.downloadKey()),
	}
}
