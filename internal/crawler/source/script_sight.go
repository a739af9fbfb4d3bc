package source

import (
	"context"
	"path/filepath"

	"github.com/reelin-dev/reelin/internal/crawler/health"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/crawler/script"
)

// scriptSight tells why a script printed nothing. It skips what is seen without
// a word, so only running it again with an empty seen list can tell.
func scriptSight(ctx context.Context, spec script.Spec, run *errorWatch, hasSeen bool) health.Sight {
	loggedError := run.logged.Load()
	sight := health.Nothing
	if hasSeen {
		spec.Dir, spec.RunID = filepath.Join(spec.Dir, "probe"), spec.RunID+"-probe"
		spec.Target, spec.Budget, spec.WriteSeen = 1, 1, nil
		sight = probe(ctx, run, func(ctx context.Context, sink protocol.Sink) (protocol.Outcome, error) {
			return script.Run(ctx, spec, sink)
		})
	}
	if loggedError && (sight == health.Nothing || sight == health.ProbeFailed) {
		return health.LoggedError
	}
	return sight
}
