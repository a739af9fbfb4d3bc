package ingest

import (
	"fmt"

	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/media"
	"github.com/reelin-dev/reelin/internal/runs"
)

// A site that wants its visitor to sign in or pay often serves a short clip in
// the video's place. Declared lengths can be wrong too, so a file that is far
// too short is kept, but its item is not marked as seen.
const (
	// doubtfulShare is the most that such a file has of the declared length.
	doubtfulShare = 0.25
	// doubtfulGap, in seconds, spares short videos whose length was rounded up.
	doubtfulGap = 30
)

// probed returns c with what is known of its file.
func (w *work) probed(c library.Candidate, info media.Info) library.Candidate {
	declared := w.item.Data.DurationSeconds
	c.Info = info
	c.Doubtful = !w.byUser && info.Duration < doubtfulShare*declared && declared-info.Duration > doubtfulGap
	return c
}

// withDoubt returns the outcome of an item that brought c.
func (w *work) withDoubt(outcome runs.Outcome, c library.Candidate) runs.Outcome {
	if c.Doubtful {
		outcome.Unseen = true
		outcome.Message = sentences(outcome.Message, w.tooShort(c)+", so it may be a placeholder; a later run will try it again.")
	}
	return outcome
}

// refusePlaceholder fails a doubtful item whose very bytes came for another video.
func (w *work) refusePlaceholder(c library.Candidate, video library.Entry) error {
	if !c.Doubtful || c.SHA256 != video.SHA256 || c.SourceID == video.SourceID || c.Metadata.Title == video.Metadata.Title {
		return nil
	}
	return fault.New(fault.Placeholder, "%s, and the site gave the same file for %q; does it want you to sign in?", w.tooShort(c), video.Metadata.Title)
}

func (w *work) tooShort(c library.Candidate) string {
	return fmt.Sprintf("The file lasts %.0f s where %.0f s were declared", c.Info.Duration, w.item.Data.DurationSeconds)
}
