package ingest

import (
	"context"
	"fmt"

	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/runs"
	"github.com/reelin-dev/reelin/internal/storage"
)

// The functions here end an item whose very bytes the library has met before.
// Such a file is never decoded.

// endIfNeedless ends a downloaded item before its file is even stored. A file
// from a folder goes on regardless, since the library notes where it lies.
func (w *work) endIfNeedless(ctx context.Context, file localFile) error {
	if w.fromFolder() {
		return nil
	}
	c := w.candidate()
	c.SHA256, c.SizeBytes = file.SHA256, file.Size
	match, err := w.Library.MatchByHash(ctx, c, w.session.Settings.MatchesPerceptually())
	if err != nil || match.Effect == library.NoEffect || match.Effect == library.Waits {
		return err
	}
	return w.endByHash(ctx, w.probed(c, match.Info), match, nil)
}

// endByHash ends the item if it can. own is its stored file, if it has one yet.
func (w *work) endByHash(ctx context.Context, c library.Candidate, match library.Match, own *storage.File) error {
	if err := w.refusePlaceholder(c, match.Video); err != nil {
		return err
	}
	if match.Effect == library.Barred {
		return w.endAsBarred(ctx, c, match.Video)
	}
	files, err := w.Library.Files(ctx, match.Video)
	if err != nil {
		return err
	}
	if own != nil {
		if vacancy, found := w.Library.Vacancy(ctx, files, *own, w.session.Settings.CopyFiles); found {
			return w.fillVacancy(ctx, c, files, vacancy, *own)
		}
	}
	if own == nil && files.Lacks(c.SHA256) {
		return nil
	}
	rank := library.Ranking{CoveredBy: files.CoverOf(match, c)}
	rank.ByPolicy = rank.CoveredBy == "" && w.keepsFirst(files)
	if rank.Stays() {
		return nil // it has to be compared
	}

	outcome := duplicateOf(files.Video, fault.Perceptual, copyOf(files.Video, match.Evidence))
	if rank.CoveredBy == c.SHA256 {
		outcome = duplicateOf(files.Video, fault.Exact, fmt.Sprintf("The same file as %q.", files.Video.Metadata.Title))
	}
	var owner *storage.Owner
	if own != nil && own.Store == storage.InPlace {
		owner = new(w.owner())
	}
	return w.updateLibrary(ctx, func(s *runs.ItemTx, tx *library.Tx) error {
		if owner != nil && c.SHA256 == files.Main.SHA256 && rank.CoveredBy == c.SHA256 {
			err = tx.AddTwin(ctx, files, c, *owner)
		} else {
			err = tx.AddCopy(ctx, files, c, match.Evidence, owner, rank)
		}
		if err != nil {
			return err
		}
		return s.End(ctx, w.withDoubt(outcome, c))
	})
}

// fillVacancy gives the item's file to a video that had lost those bytes, or
// knew them by another path.
func (w *work) fillVacancy(ctx context.Context, c library.Candidate, files library.VideoFiles, vacancy library.File, own storage.File) error {
	title := files.Video.Metadata.Title
	var message string
	switch {
	case vacancy.Store != storage.InPlace:
		message = fmt.Sprintf("The same file as %q, whose own was missing or damaged.", title)
	case own.Store != storage.InPlace:
		message = fmt.Sprintf("The same file as %q, which now has it in store %q.", title, own.Store)
	case own.Key != vacancy.Key:
		message = fmt.Sprintf("Moved: %q was at %s.", title, vacancy.Key)
	case c.Scanned != nil && c.Scanned.SidecarStamp != "":
		message = fmt.Sprintf("The file of %q, unchanged; its sidecars were read again.", title)
	default:
		message = fmt.Sprintf("The file of %q, unchanged.", title)
	}
	err := w.updateLibrary(ctx, func(s *runs.ItemTx, tx *library.Tx) error {
		if err := tx.Relink(ctx, files, vacancy, c, w.owner()); err != nil {
			return err
		}
		return s.End(ctx, w.withDoubt(duplicateOf(files.Video, fault.Exact, message), c))
	})
	if err != nil || vacancy.IsMain() || (vacancy.Version() && !vacancy.Damaged) || w.keepsFirst(files) {
		return err
	}
	// It may have been the main file until it went missing or was found damaged.
	return w.Versions().rankAgain(ctx, vacancy.OwnerID)
}

func (w *work) endAsBarred(ctx context.Context, c library.Candidate, video library.Entry) error {
	return w.updateLibrary(ctx, func(s *runs.ItemTx, tx *library.Tx) error {
		now, err := tx.MatchOf(ctx, video.ID, c, model.Evidence{})
		if err != nil {
			return err
		}
		if now.Effect != library.Barred {
			return library.ErrChanged
		}
		if err := tx.ClaimIfRestored(ctx, now.Video, c); err != nil {
			return err
		}
		outcome := runs.Outcome{
			Status: model.ItemStatusDuplicate, Reason: fault.DeletedBefore, VideoID: &video.ID,
			Message: fmt.Sprintf("A copy of %q, which was deleted.", video.Metadata.Title),
		}
		return s.End(ctx, w.withDoubt(outcome, c))
	})
}

// keepsFirst reports whether the crawler wants a copy dropped unranked. It
// never is when the video has nothing to play.
func (w *work) keepsFirst(files library.VideoFiles) bool {
	return w.session.Settings.Duplicates == model.DuplicatePolicyFirst && !files.Main.Missing && !files.Main.Damaged
}

// duplicateOf is the outcome of an item that joined a video. One that brings
// the video back from the trash has added a video to the library.
func duplicateOf(video library.Entry, reason fault.Reason, message string) runs.Outcome {
	if video.Trashed() {
		return runs.Outcome{Status: model.ItemStatusImported, VideoID: &video.ID, Message: restored}
	}
	return runs.Outcome{Status: model.ItemStatusDuplicate, Reason: reason, VideoID: &video.ID, Message: message}
}

func copyOf(video library.Entry, evidence model.Evidence) string {
	return fmt.Sprintf("A copy of %q. %s", video.Metadata.Title, evidence.Explanation)
}
