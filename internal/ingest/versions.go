package ingest

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/media"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/storage"
)

var errNoFFmpeg = problem.Unavailable("this needs ffmpeg; `reelin doctor` says how to install it")

// Versions decides which of a video's files it keeps, and which one plays.
type Versions struct {
	Library *library.Library
	Vault   *storage.Vault
	// Media is nil if ffmpeg is not installed.
	Media *media.Tools
	// Dir is scratch space for previews.
	Dir string
}

// withContender calls fn with one of the library's files, and then lets go of
// whatever was made or fetched for it and is not in use.
func (v *Versions) withContender(ctx context.Context, f library.File, fn func(*contender) error) error {
	owner := storage.Owner{Kind: dbgen.OwnerKindJob, ID: "previews-" + rand.Text()}
	defer func() {
		v.Vault.Evict(f.File)
		ctx := context.WithoutCancel(ctx)
		_ = v.Vault.InTx(ctx, func(tx *storage.Tx) error { return tx.Drop(ctx, owner) }) // or else gc does
	}()
	return fn(&contender{File: f.File, info: f.Info, owner: owner})
}

// MakeMain makes a copy's file the one that its video plays, on the user's
// word. The main file until now stays as a version. It returns the video's id.
func (v *Versions) MakeMain(ctx context.Context, copyID string) (videoID string, err error) {
	err = untilUnchanged(func() error {
		files, file, err := v.Library.FilesOfCopy(ctx, copyID)
		if err != nil {
			return err
		}
		videoID = files.Video.ID
		if file.SHA256 == files.Main.SHA256 {
			return problem.Conflict("copy %s is the same file as video %s, byte for byte", copyID, videoID)
		}
		return v.withContender(ctx, file, func(c *contender) error {
			main, err := v.prepareMain(ctx, c, "It was the main file until you picked another.")
			if f, unplayable := fault.As(err); unplayable {
				return problem.Conflict("copy %s cannot be played: %s", copyID, f.Message)
			} else if err != nil {
				return err
			}
			main.Picked = true
			return v.apply(ctx, files, file, library.Ranking{Main: main})
		})
	})
	return videoID, err
}

// Restore is [library.Library.Restore], and makes previews for a video that no longer has any.
func (v *Versions) Restore(ctx context.Context, id string) (model.Video, error) {
	video, err := v.Library.Restore(ctx, id)
	if err != nil || video.ID != id {
		return video, err
	}
	if err := v.EnsureListed(ctx, id); err != nil {
		return video, err
	}
	return v.Library.Video(ctx, id)
}

// DropVersion puts a version in the trash.
func (v *Versions) DropVersion(ctx context.Context, copyID string) error {
	if err := v.Library.DropVersion(ctx, copyID); err != nil {
		return err
	}
	v.eraseUnheld(ctx)
	return nil
}

func (v *Versions) apply(ctx context.Context, files library.VideoFiles, file library.File, rank library.Ranking) error {
	return v.Library.Update(ctx, func(tx *library.Tx) error { return tx.Rerank(ctx, files, file, rank) })
}

// rerank ranks one of a video's copies afresh.
func (v *Versions) rerank(ctx context.Context, files library.VideoFiles, file library.File) error {
	return v.withContender(ctx, file, func(c *contender) error {
		rank, err := v.rank(ctx, files.Without(file), c)
		if err != nil {
			return err
		}
		return v.apply(ctx, files, file, rank)
	})
}

// playable returns a video's files, after letting another of its files take
// over if the main one is missing. If none can, it is still missing.
func (v *Versions) playable(ctx context.Context, video library.Entry) (library.VideoFiles, error) {
	files, err := v.Library.Files(ctx, video)
	if err != nil || !files.Main.Missing || !video.Kept() {
		return files, err
	}
	if replaced, err := v.replaceMain(ctx, files); err != nil || !replaced {
		return files, err
	}
	return files, library.ErrChanged
}

// ReplaceMissing lets another of a video's files take over, if the main one is
// missing, and reports whether the video has a file afterwards.
func (v *Versions) ReplaceMissing(ctx context.Context, videoID string) (plays bool, err error) {
	err = untilUnchanged(func() error {
		video, err := v.Library.Kept(ctx, videoID)
		if _, gone := problem.As(err); gone {
			return nil
		} else if err != nil {
			return err
		}
		files, err := v.playable(ctx, video)
		plays = !files.Main.Missing
		return err
	})
	return plays && err == nil, err
}

// replaceMain tries a copy with the same bytes first, and then any other. The
// rest are then ranked against the new main file, so that the richest plays.
func (v *Versions) replaceMain(ctx context.Context, files library.VideoFiles) (replaced bool, err error) {
	for _, f := range files.Copies {
		if !f.Missing && f.SHA256 == files.Main.SHA256 {
			err := v.Library.Update(ctx, func(tx *library.Tx) error { return tx.StandIn(ctx, files, f) })
			return err == nil, err
		}
	}
	for _, f := range files.Copies {
		if f.Missing {
			continue
		}
		err := v.withContender(ctx, f, func(c *contender) error {
			main, err := v.prepareMain(ctx, c, "")
			if err != nil {
				return err
			}
			return v.apply(ctx, files, f, library.Ranking{Main: main})
		})
		if unusable(err) {
			continue
		}
		if err != nil {
			return false, err
		}
		return true, v.rerankUncovered(ctx, files, f)
	}
	return false, nil
}

// rerankUncovered ranks the copies that were in before afresh, but for the new main file.
func (v *Versions) rerankUncovered(ctx context.Context, before library.VideoFiles, main library.File) error {
	for _, f := range before.Copies {
		if f.Missing || f.OwnerID == main.OwnerID {
			continue
		}
		if err := v.rankAgain(ctx, f.OwnerID); err != nil {
			return err
		}
	}
	return nil
}

// rankAgain ranks a copy against its video as that is now, unless it is known to be covered.
func (v *Versions) rankAgain(ctx context.Context, copyID string) error {
	files, file, err := v.Library.FilesOfCopy(ctx, copyID)
	if err == nil && !file.Missing && !files.Ranked(file) {
		err = v.rerank(ctx, files, file)
	}
	if unusable(err) {
		return nil
	}
	return err
}

// unusable reports whether a file cannot be played, or is not the video's to use.
func unusable(err error) bool {
	_, unplayable := fault.As(err)
	_, refused := problem.As(err)
	return unplayable || (refused && !errors.Is(err, errNoFFmpeg))
}
