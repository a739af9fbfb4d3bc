// Package taskqueue names reelin's Temporal task queues. Running workflows refer to
// them, so a released name never changes.
package taskqueue

import "github.com/reelin-dev/reelin/workflows/contract"

// There is a queue for each kind of work, so that a host can take some kinds.
const (
	// Workflows also takes the light activities. Every worker serves it.
	Workflows = contract.TaskQueue
	// Schedules is served only by processes that are meant to stay up, so that
	// a one-off command never fires a schedule.
	Schedules = "reelin-schedules"
	Crawl     = "reelin-crawl"
	Download  = "reelin-download"
	Media     = "reelin-media"
	// Scans and Storage have limits of their own, so that these long jobs take
	// no slot from a crawl.
	Scans   = "reelin-scans"
	Storage = "reelin-storage"
)
