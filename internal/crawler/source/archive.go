package source

import (
	"context"
	"time"

	"github.com/reelin-dev/reelin/internal/archive/replay"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/crawler/script"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/model"
)

// keepTimeout bounds the storing of a round's archive, which outlasts a round
// that was stopped.
const keepTimeout = time.Hour

type player func(context.Context, job, protocol.Sink) (protocol.Outcome, error)

// recorded plays a round with the web archive that its crawler asks for.
func (r *Runner) recorded(ctx context.Context, play player, j job, sink protocol.Sink) (protocol.Outcome, error) {
	wanted := j.Settings.Archive == model.ArchiveModePages || j.Settings.Archive == model.ArchiveModeAll
	if !wanted || j.Kind != dbgen.PlanKindScript && j.Kind != dbgen.PlanKindRecipe {
		return play(ctx, j, sink)
	}
	warn := func(err error) { sink.Log("warning: " + err.Error()) }
	recording, err := r.Shelf.Pages(ctx, j.Plan, warn)
	if err != nil {
		return protocol.Outcome{}, err
	}
	session := *j.Session
	session.HTTP = j.HTTP.Via(recording.Wrap)
	j.Session, j.Archive = &session, recording.Writer

	outcome, err := play(ctx, j, sink)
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

// runRecorded runs a script behind a proxy that records to the job's archive.
func runRecorded(ctx context.Context, j job, spec script.Spec, sink protocol.Sink) (protocol.Outcome, error) {
	// Host limits of its own: behind the run's downloads, the script's requests
	// would time out.
	options := j.Settings.HTTP(j.Secrets, nil)
	options.StallTimeout, options.Wrap = replay.StallTimeout, j.Archive.WrapAndLog
	client, err := httpx.New(options)
	if err != nil {
		return protocol.Outcome{}, err
	}
	defer client.Close()
	return runBehindProxy(ctx, client, spec, sink)
}

func runBehindProxy(ctx context.Context, client *httpx.Client, spec script.Spec, sink protocol.Sink) (protocol.Outcome, error) {
	proxy, err := replay.Start(ctx, replay.Options{Transport: client.Transport(), Dir: spec.Dir})
	if err != nil {
		return protocol.Outcome{}, err
	}
	defer proxy.Close()
	spec.ProxyURL, spec.Env = proxy.URL(), proxy.Env()
	return script.Run(ctx, spec, sink)
}
