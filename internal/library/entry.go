package library

import (
	"context"
	"fmt"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/library/internal/librarydb"
	"github.com/reelin-dev/reelin/internal/problem"
)

// Entry is the library's record of a video, in any state.
type Entry struct{ librarydb.Video }

// InFlight reports whether the video's item may yet fail, and the video go with it.
func (e Entry) InFlight() bool { return e.State == librarydb.VideoStateReserved || e.Indexed() }

// Indexed reports whether the video is in flight and can be found by its fingerprint.
func (e Entry) Indexed() bool { return e.State == librarydb.VideoStateIndexed }

// Kept reports whether the video is in the library.
func (e Entry) Kept() bool { return e.State == librarydb.VideoStateReady || e.AwaitsPreviews() }

// AwaitsPreviews reports whether the video is in the library but not yet listed.
func (e Entry) AwaitsPreviews() bool { return e.State == librarydb.VideoStateCatalogued }

// Trashed reports whether the video is in the trash, with its files.
func (e Entry) Trashed() bool { return e.State == librarydb.VideoStateTrashed }

func (e Entry) merged() bool { return e.State == librarydb.VideoStateMerged }

func (r reader) entry(ctx context.Context, id string) (Entry, error) {
	row, err := r.q.GetVideo(ctx, id)
	if db.NoRows(err) {
		return Entry{}, problem.NotFound("video", id)
	}
	if err != nil {
		return Entry{}, fmt.Errorf("read video %s: %w", id, err)
	}
	return Entry{row}, nil
}

// Kept returns a video that is in the library, or [problem.NotFound].
func (r reader) Kept(ctx context.Context, id string) (Entry, error) {
	video, err := r.entry(ctx, id)
	switch {
	case err != nil, video.Kept():
		return video, err
	case video.Trashed():
		return Entry{}, problem.Missing("video %s is in the trash; restore it to use it again", id)
	case video.merged():
		return Entry{}, problem.Missing("video %s was merged into video %s", id, *video.MergedInto)
	}
	return Entry{}, problem.NotFound("video", id)
}

// survivor returns the video that one was merged into, or else that one itself.
func (r reader) survivor(ctx context.Context, video Entry) (Entry, error) {
	for video.merged() {
		var err error
		if video, err = r.entry(ctx, *video.MergedInto); err != nil {
			return Entry{}, err
		}
	}
	return video, nil
}

func (tx *Tx) setState(ctx context.Context, change librarydb.SetVideoStateParams) error {
	if err := tx.q.SetVideoState(ctx, change); err != nil {
		return fmt.Errorf("mark video %s as %s: %w", change.ID, change.State, err)
	}
	return nil
}

// admit puts a video in the library. It is listed at once if it has previews.
func (tx *Tx) admit(ctx context.Context, id string, hasPreviews bool) error {
	state := librarydb.VideoStateCatalogued
	if hasPreviews {
		state = librarydb.VideoStateReady
	}
	return tx.setState(ctx, librarydb.SetVideoStateParams{ID: id, State: state})
}

// requireFreeHash refuses to give a video a main file that another has.
func (tx *Tx) requireFreeHash(ctx context.Context, sha256 string) error {
	rows, err := tx.q.ListVideosByHash(ctx, sha256)
	if err != nil {
		return fmt.Errorf("look up hash %s: %w", sha256, err)
	}
	for _, row := range rows {
		if other := (Entry{row}); other.Kept() || other.InFlight() {
			return problem.Conflict("the same file is in the library as video %s, %q", other.ID, other.Metadata.Title)
		}
	}
	return nil
}
