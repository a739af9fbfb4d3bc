package ingest

import (
	"context"
	"fmt"

	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/fingerprint/index"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/runs"
	"github.com/reelin-dev/reelin/internal/storage"
)

// Publish makes the previews of an item that is no copy, and only when all its
// files are stored makes the video visible. A video from a folder is merely
// catalogued, so that a large import knows all its files before it spends time
// on previews; see [Pipeline.Illustrate].
func (p *Pipeline) Publish(ctx context.Context, ticket runs.Ticket) (model.ItemStatus, error) {
	return p.do(ctx, ticket, func(w *work, ctx context.Context) error {
		var made *previews
		if !w.fromFolder() || w.item.VideoID != nil {
			cover, err := w.readCover(ctx)
			if err != nil {
				return err
			}
			if made, err = w.draftPreviews(ctx, w.owner(), w.storeName(), w.files[storage.Media], *w.item.Info, cover); err != nil {
				return err
			}
		}
		return w.exclusively(ctx, func(s *runs.Step) error {
			claim, err := dbgen.New(s.Conn()).GetClaim(ctx, ticket.ID)
			if err != nil {
				return err
			}
			if s.Item.VideoID != nil {
				return w.replace(ctx, s, claim, made)
			}
			return w.add(ctx, s, claim, made)
		})
	})
}

func (w *work) add(ctx context.Context, s *runs.Step, claim dbgen.Video, made *previews) error {
	if err := s.Move(ctx, w.owner(), storage.Video(claim.ID), storage.Media); err != nil {
		return err
	}
	var err error
	if made == nil {
		err = dbgen.New(s.Conn()).SetVideoState(ctx, dbgen.VideoStateCatalogued, claim.ID)
	} else {
		err = show(ctx, s.Tx, w.owner(), claim.ID, made)
	}
	if err != nil {
		return err
	}
	if err := library.Unmerge(ctx, s.Tx, claim); err != nil {
		return err
	}
	flagged, err := dbgen.New(s.Conn()).IsFlagged(ctx, claim.ID)
	if err != nil {
		return err
	}
	if flagged {
		return s.Imported(ctx, claim.ID, "It may be a copy of another video, and is flagged for review.")
	}
	return s.Imported(ctx, claim.ID, "")
}

// replace gives the item's files and fingerprint to the video that it copies.
func (w *work) replace(ctx context.Context, s *runs.Step, claim dbgen.Video, made *previews) error {
	video, err := dbgen.New(s.Conn()).GetVideo(ctx, *s.Item.VideoID)
	if err != nil {
		return err
	}
	// The video may have been deleted or bettered while the previews were made.
	if still, err := w.replaces(ctx, s, video); err != nil {
		return err
	} else if !still {
		return w.settleAsCopy(ctx, s, video, *s.Item.Evidence)
	}
	fingerprint, err := index.Load(ctx, dbgen.New(s.Conn()), claim.Seq)
	if err != nil {
		return err
	}
	if err := dbgen.New(s.Conn()).DropVideo(ctx, claim.ID); err != nil {
		return err
	}
	if err := index.Add(ctx, dbgen.New(s.Conn()), video.Seq, fingerprint); err != nil {
		return err
	}
	if err := s.Confirm(ctx, made.files...); err != nil {
		return err
	}
	if err := w.Library.Swap(ctx, s.Tx, video, w.specimen(), made.tiles, *s.Item.Evidence, w.owner()); err != nil {
		return err
	}
	return s.Duplicate(ctx, video.ID, fault.Perceptual, fmt.Sprintf("A better copy of %q, whose file it has replaced.", video.Title))
}
