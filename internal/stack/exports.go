package stack

import (
	"context"
	"time"

	"github.com/reelin-dev/reelin/internal/app"
)

// catchUpLimit is how long a command puts off its exit for saved exports.
const catchUpLimit = 15 * time.Second

// catchUpExportsAtClose has a command with no server take what it changed to
// the exports' folders. In a cluster that is left to the workers, which have them.
func (s *services) catchUpExportsAtClose(a *app.App) {
	if s.env.Level >= Serve || s.env.Shared {
		return
	}
	opened := time.Now()
	s.stops = append(s.stops, func() {
		ctx, cancel := context.WithTimeout(context.Background(), catchUpLimit)
		defer cancel()
		if err := a.Exports.CatchUp(ctx, opened); err != nil {
			s.log.Warn("an export is not up to date; `reelin export sync` finishes it", "error", err)
		}
	})
}
