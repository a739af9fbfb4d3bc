package source

import (
	"context"
	"fmt"
	"time"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/model"
)

// keepTimeout bounds the storing of a round's archive, which outlasts a round
// that was stopped.
const keepTimeout = time.Hour

// recorded plays a round with the web archive that its crawler asks for.
func (r *Runner) recorded(ctx context.Context, source Source, j job, sink protocol.Sink) (protocol.Outcome, error) {
	wanted := j.Settings.Archive == model.ArchiveModePages || j.Settings.Archive == model.ArchiveModeAll
	if !wanted || !j.isCrawler {
		return source.Play(ctx, r, j, sink)
	}
	warn := func(err error) { sink.Log("warning: " + err.Error()) }
	recording, err := r.Shelf.Pages(ctx, j.Plan, warn)
	if err != nil {
		return protocol.Outcome{}, fmt.Errorf("open the round's web archive: %w", err)
	}
	session := *j.Session
	session.HTTP = j.HTTP.Via(recording.Wrap)
	j.Session, j.Archive = &session, recording.Writer

	outcome, err := source.Play(ctx, r, j, sink)
	recording.Complete(ctx)
	if err == nil {
		err = recording.Err() // a full disk is no fault of the crawler's
	}
	keeping, cancel := context.WithTimeout(context.WithoutCancel(ctx), keepTimeout)
	defer cancel()
	if err := recording.Keep(keeping); err != nil {
		warn(err) // the shelf tries again; the round need not
	}
	return outcome, err
}
