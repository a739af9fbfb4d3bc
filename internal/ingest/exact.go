package ingest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/dbgen"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/ledger"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/vault"
)

// settleByHash settles the item if the library has met its very bytes before,
// as a video or as a merged copy. Such a file is never decoded.
func (w *work) settleByHash(ctx context.Context, s *ledger.Step) error {
	specimen := w.specimen()
	kind, evidence := model.CopyKindExact, model.Evidence{Overlap: 1, Score: 1, Explanation: "The same file, byte for byte."}
	video, err := s.GetVideoByHash(ctx, specimen.SHA256)
	specimen.Info = video.Info
	if db.NoRows(err) && w.session.Settings.MatchesPerceptually() {
		var earlier dbgen.Copy
		if earlier, err = s.GetMergedCopyByHash(ctx, specimen.SHA256); err == nil {
			kind, evidence, specimen.Info = model.CopyKindPerceptual, earlier.Evidence, earlier.Info
			video, err = s.GetVideo(ctx, earlier.VideoID)
		}
	}
	switch {
	case db.NoRows(err):
		return nil
	case err != nil:
		return err
	case library.InFlight(video):
		return ErrRivalInFlight
	case video.State == dbgen.VideoStateDeleted:
		return settleAsDeleted(ctx, s, video)
	case kind == model.CopyKindPerceptual:
		err = s.Duplicate(ctx, video.ID, fault.Perceptual, copyOf(video, evidence))
	default:
		if err := w.followMove(ctx, s, video); err != nil {
			return err
		}
		err = s.Duplicate(ctx, video.ID, fault.Exact, fmt.Sprintf("The same file as %q.", video.Title))
	}
	if err != nil {
		return err
	}
	return library.NoteCopy(ctx, s.Tx, video.ID, kind, specimen, evidence)
}

func settleAsDeleted(ctx context.Context, s *ledger.Step, video dbgen.Video) error {
	return s.Duplicate(ctx, video.ID, fault.DeletedBefore, fmt.Sprintf("A copy of %q, which was deleted.", video.Title))
}

func copyOf(video dbgen.Video, evidence model.Evidence) string {
	return fmt.Sprintf("A copy of %q. %s", video.Title, evidence.Explanation)
}

// followMove points a video that was imported in place at the item's file, if
// the user has moved the one to the other.
func (w *work) followMove(ctx context.Context, s *ledger.Step, video dbgen.Video) error {
	if !w.fromFolder() {
		return nil
	}
	f, err := s.GetFile(ctx, dbgen.OwnerKindVideo, video.ID, vault.Media)
	if err != nil || f.Store != vault.InPlace {
		return err
	}
	if _, err := os.Stat(f.Key); !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	f.Key = w.item.Data.MediaLocalFile
	return s.Refer(ctx, f)
}
