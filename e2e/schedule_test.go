package e2e

import (
	"regexp"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/model"
)

// runsOf lists a crawler's runs, oldest first.
func (c *client) runsOf(crawlerID string) []model.Run {
	c.t.Helper()
	runs := parse[model.RunList](c.get("runs?limit=1000&crawler_id=" + crawlerID).is(200)).Runs
	slices.Reverse(runs)
	return runs
}

func TestScheduleDoesNotOverlap(t *testing.T) {
	t.Parallel()
	u, api := shared(t)
	s := newSite(t)
	_, release := s.held("listing", nil)
	crawler := api.register(s.script(`visit("listing")`))
	scheduled := decode[model.Crawler](u.do("crawler", "schedule", crawler, "1s"))
	defer u.do("crawler", "schedule", crawler, "--remove")
	assert.NotEmpty(t, scheduled.Schedule.NextRuns)

	s.awaitHit("listing")
	time.Sleep(3 * time.Second) // three more times come due
	runs := api.runsOf(crawler)
	require.Len(t, runs, 1)
	assert.EqualValues(t, "schedule", runs[0].Trigger)

	release()
	await(t, "the next run", func() bool { return len(api.runsOf(crawler)) > 1 })
	assert.Empty(t, decode[model.Crawler](u.do("crawler", "schedule", crawler, "--pause")).Schedule.NextRuns)
}

var firingPattern = regexp.MustCompile(`"workflowId":\s*"(scheduled-[^"]*-(\d{4}-\d\d-\d\dT[\d:]+Z))"`)

// firing returns the workflow that a schedule started for a run, and the time
// that was due.
func (c *client) firing(r model.Run) (workflowID string, due time.Time) {
	c.t.Helper()
	history, _ := c.history(r.RunID)
	match := firingPattern.FindStringSubmatch(history)
	if match == nil {
		return "", time.Time{} // a check on runs has got ahead of the schedule's workflow
	}
	due, err := time.Parse(time.RFC3339, match[2])
	require.NoError(c.t, err)
	return match[1], due
}

func TestScheduleCatchesUpWithOneRun(t *testing.T) {
	t.Parallel()
	const interval = 4 * time.Second
	u, s := newUser(t), newSite(t)
	crawler := decode[model.Crawler](u.do("crawler", "add", s.listing())).ID
	u.do("crawler", "schedule", crawler, interval.String())
	first := u.serve()
	api := first.client(t)
	await(t, "a run to end", func() bool {
		runs := api.runsOf(crawler)
		return len(runs) > 0 && runs[len(runs)-1].FinishedAt != nil
	})
	first.signal(syscall.SIGTERM)
	first.wait(t).exits(0)
	stopped := time.Now()
	before := len(u.runs("--crawler", crawler))

	time.Sleep(interval)
	u.crawl(s.listing())
	time.Sleep(time.Until(stopped.Add(3 * interval)))
	assert.Len(t, u.runs("--crawler", crawler), before, "one-off commands fire no schedule")

	restarted := time.Now()
	api = u.serve().client(t)
	var missed []time.Time
	await(t, "the schedule to be up to date", func() bool {
		missed = nil
		for _, r := range api.runsOf(crawler)[before:] {
			if r.FinishedAt == nil {
				return false
			}
			if _, due := api.firing(r); due.After(restarted) {
				return true
			} else if !due.IsZero() {
				missed = append(missed, due)
			}
		}
		return false
	})
	assert.Len(t, missed, 1, "the runs for times that had passed by %v", restarted)
}
