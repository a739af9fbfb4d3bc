package script

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
)

// limits are the times after which a script is stopped.
type limits struct {
	idle     time.Duration // without any event
	itemless time.Duration // without an item
	runtime  time.Duration // in all; 0 for none
	linger   time.Duration // after done
	grace    time.Duration // between SIGINT and SIGKILL
	// logCountsAsEvent makes a line on stderr count as an event. crawler.v1 scripts
	// were never asked to print progress, and most log there instead.
	logCountsAsEvent bool
}

// limitsFor returns a protocol's limits. A long idle limit raises the others
// in step, so that they do not undercut it.
func limitsFor(version string, idle time.Duration) limits {
	const step, longestIdle = 6, 30 * 24 * time.Hour
	idle = min(max(idle, 0), longestIdle)
	l := limits{grace: 3 * time.Second}
	if version == protocol.V3 {
		l.idle = cmp.Or(idle, 5*time.Minute) // for each answer; there is no other limit
		return l
	}
	if version == protocol.V2 {
		l.idle = cmp.Or(idle, 5*time.Minute)
		l.itemless = max(30*time.Minute, step*l.idle)
		l.runtime = step * l.itemless
		l.linger = 5 * time.Second
		return l
	}
	l.idle = cmp.Or(idle, 30*time.Minute)
	l.itemless = max(3*time.Hour, step*l.idle)
	l.linger = 15 * time.Second
	l.logCountsAsEvent = true
	return l
}

func (l limits) progressInterval() time.Duration { return min(time.Minute, l.idle/5) }

// announced returns the limits as job.json states them.
func (l limits) announced(start time.Time) *protocol.JobLimits {
	if l.runtime == 0 {
		return nil
	}
	seconds := func(d time.Duration) int { return int(math.Ceil(d.Seconds())) }
	return &protocol.JobLimits{
		MaxRuntimeSeconds:           seconds(l.runtime),
		DeadlineAt:                  start.Add(l.runtime).UTC().Truncate(time.Second),
		ProgressIntervalSeconds:     seconds(l.progressInterval()),
		IdleTimeoutSeconds:          seconds(l.idle),
		CandidateIdleTimeoutSeconds: seconds(l.itemless),
	}
}

// clock tracks a round against its limits.
type clock struct {
	limits
	start, lastEvent, lastItem time.Time
	done                       bool          // the latest event was done
	held                       time.Duration // spent waiting for the sink
}

func newClock(l limits, now time.Time) clock {
	return clock{limits: l, start: now, lastEvent: now, lastItem: now}
}

// next returns when the nearest limit falls, and what passing it means.
func (c *clock) next() (at time.Time, passed string) {
	if c.done {
		return c.lastEvent.Add(c.linger), fmt.Sprintf(`the script was still running %s after its "done" event`, c.linger)
	}
	at, passed = c.lastEvent.Add(c.idle), fmt.Sprintf("the script printed no event for %s, its idle limit", c.idle)
	if t := c.lastItem.Add(c.itemless); t.Before(at) {
		at, passed = t, fmt.Sprintf("the script printed no item for %s", c.itemless)
	}
	if t := c.start.Add(c.runtime); c.runtime > 0 && t.Before(at) {
		at, passed = t, c.outOfTime()
	}
	return at, passed
}

func (c *clock) outOfTime() string {
	return fmt.Sprintf("the script reached its run-time limit of %s", c.runtime)
}

// nearDeadline reports whether a script that stops now probably does so
// because of deadline_at, rather than for lack of videos.
func (c *clock) nearDeadline() bool {
	return c.runtime > 0 && time.Since(c.start) >= c.runtime-c.progressInterval()
}

func (c *clock) heldUp() bool { return c.nearDeadline() && c.held > c.runtime/100 }
