package ingest

import (
	"context"
	"fmt"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/download"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/runs"
	"github.com/reelin-dev/reelin/internal/storage"
)

// settleByHash settles the item if the library has met its very bytes before,
// as a video or as a merged copy. Such a file is never decoded.
func (w *work) settleByHash(ctx context.Context, s *runs.Step) error {
	specimen := w.specimen()
	kind, evidence := model.CopyKindExact, model.Evidence{Overlap: 1, Score: 1, Explanation: "The same file, byte for byte."}
	video, err := dbgen.New(s.Conn()).GetVideoByHash(ctx, specimen.SHA256)
	specimen.Info = video.Info
	if db.NoRows(err) && w.session.Settings.MatchesPerceptually() {
		var earlier dbgen.Copy
		if earlier, err = dbgen.New(s.Conn()).GetMergedCopyByHash(ctx, specimen.SHA256); err == nil {
			kind, evidence, specimen.Info = model.CopyKindPerceptual, earlier.Evidence, earlier.Info
			video, err = dbgen.New(s.Conn()).GetVideo(ctx, earlier.VideoID)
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
		err = s.Duplicate(ctx, video.ID, fault.Exact, fmt.Sprintf("The same file as %q.", video.Title))
	}
	if err != nil {
		return err
	}
	return library.NoteCopy(ctx, s.Tx, video.ID, kind, specimen, evidence)
}

func settleAsDeleted(ctx context.Context, s *runs.Step, video dbgen.Video) error {
	return s.Duplicate(ctx, video.ID, fault.DeletedBefore, fmt.Sprintf("A copy of %q, which was deleted.", video.Title))
}

func copyOf(video dbgen.Video, evidence model.Evidence) string {
	return fmt.Sprintf("A copy of %q. %s", video.Title, evidence.Explanation)
}

// mend gives the item's file to the video with the same hash, if that video has
// lost its own, or has one in place where the import asks for a copy.
func (w *work) mend(ctx context.Context, file download.File) error {
	q := dbgen.New(w.Pool)
	video, err := q.GetVideoByHash(ctx, file.SHA256)
	var old storage.File
	if err == nil {
		old, err = q.GetFile(ctx, dbgen.OwnerKindVideo, video.ID, storage.Media)
	}
	if db.NoRows(err) {
		return nil
	} else if err != nil {
		return err
	}
	if wantsCopy := w.session.Settings.CopyFiles && old.Store == storage.InPlace; !wantsCopy && !w.Vault.Missing(ctx, old) {
		return nil
	}
	draft, err := w.draft(ctx, file, video.Info.Ext)
	if err != nil {
		return err
	}
	return w.exclusively(ctx, func(s *runs.Step) error {
		now, err := dbgen.New(s.Conn()).GetFile(ctx, dbgen.OwnerKindVideo, video.ID, storage.Media)
		if db.NoRows(err) || (err == nil && now.SHA256 != file.SHA256) {
			return nil
		} else if err != nil {
			return err
		}
		draft.OwnerKind, draft.OwnerID, draft.Role = now.OwnerKind, now.OwnerID, now.Role
		return s.Refer(ctx, draft)
	})
}
