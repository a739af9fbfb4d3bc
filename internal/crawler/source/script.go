package source

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/crawler/script"
)

func (r *Runner) runScript(ctx context.Context, j job, sink protocol.Sink) (protocol.Outcome, error) {
	spec := script.Spec{
		Source: j.Source, FileName: j.FileName, Python: j.Settings.Python, Dir: j.Dir,
		RunID: j.RunID, CrawlerID: j.CrawlerID, Target: j.UniqueTarget, Budget: j.Budget,
		Config: j.Secrets.Config, ProxyURL: j.Secrets.Proxy, IdleTimeout: j.Settings.IdleTimeout(),
		WriteSeen: func(w io.Writer) error { return r.Ledger.WriteSkipped(ctx, w, j.Plan, j.Number) },
		Secrets:   r.Secrets,
	}
	sink = newLoopGuard(r.namer(j, time.Now()).Sink(sink))
	var outcome protocol.Outcome
	var err error
	if j.Archive != nil {
		outcome, err = runRecorded(ctx, j, spec, sink)
	} else {
		outcome, err = script.Run(ctx, spec, sink)
	}
	if errors.Is(err, errLooping) {
		sink.Log("warning: " + errLooping.Error())
		outcome.Ending = protocol.Finished
		return outcome, nil
	}
	return outcome, err
}
