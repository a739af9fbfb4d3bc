package source

import (
	"context"
	"io"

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
	if j.Archive != nil {
		return runRecorded(ctx, j, spec, sink)
	}
	return script.Run(ctx, spec, sink)
}
