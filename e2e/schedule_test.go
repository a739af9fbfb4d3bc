package e2e

import (
	"net/http"
	"slices"
	"strings"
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
	await(t, "two more times to come due and be skipped", func() bool {
		described := parse[struct {
			Info struct {
				OverlapSkipped int `json:",string"`
			}
		}](api.get("/temporal/api/v1/namespaces/default/schedules/crawler-" + crawler).is(200))
		return described.Info.OverlapSkipped >= 2
	})
	runs := api.runsOf(crawler)
	require.Len(t, runs, 1)
	assert.EqualValues(t, "schedule", runs[0].Trigger)

	release()
	await(t, "the next run", func() bool { return len(api.runsOf(crawler)) > 1 })
	assert.Empty(t, decode[model.Crawler](u.do("crawler", "schedule", crawler, "--pause")).Schedule.NextRuns)
	api.record("crawl-scheduled", runs[0].WorkflowID)
}

func TestScheduleKeepsAllowPrivate(t *testing.T) {
	t.Parallel()
	u, api := shared(t)
	s := newSite(t)
	crawler := api.register(s.listing(s.video("a")))
	u.do("crawler", "schedule", crawler, "1s", "--allow-private")
	await(t, "a scheduled run", func() bool { return len(api.runsOf(crawler)) > 0 })
	u.do("crawler", "schedule", crawler, "--remove")
	assert.Equal(t, map[string]string{"a": "imported"}, api.awaitRun(api.runsOf(crawler)[0].RunID).outcomes())
}

// dueAt returns the time that was due when a schedule started a run. Temporal
// puts it in the workflow's id.
func dueAt(t *testing.T, r model.Run) time.Time {
	t.Helper()
	due, err := time.Parse(time.RFC3339, strings.TrimPrefix(r.WorkflowID, "scheduled-"+r.CrawlerID+"-"))
	require.NoError(t, err)
	return due
}

// The daily crawler misses one time while the server is down, and the frequent
// one several.
func TestScheduleCatchesUpWithOneRun(t *testing.T) {
	t.Parallel()
	const interval = 4 * time.Second
	u, s := newUser(t), newSite(t)
	first := u.serve()
	api := first.client(t)
	daily, frequent := api.register(s.listing()), api.register(s.listing())
	zone, err := time.LoadLocation("Asia/Kathmandu")
	require.NoError(t, err)
	due := time.Now().Add(80 * time.Second).Truncate(time.Minute).In(zone)
	set := api.send(http.MethodPut, "crawlers/"+daily+"/schedule", object{"cron": due.Format("4 15 * * *"), "time_zone": zone.String()})
	require.Equal(t, due.Unix(), parse[model.Crawler](set.is(200)).Schedule.NextRuns[0].Unix())
	u.do("crawler", "schedule", frequent, interval.String())
	await(t, "a run to end", func() bool {
		runs := api.runsOf(frequent)
		return len(runs) > 0 && runs[0].FinishedAt != nil
	})
	first.signal(syscall.SIGTERM)
	first.wait(t).exits(0)
	stopped := time.Now()
	before := len(u.runs("--crawler", frequent))

	time.Sleep(max(time.Until(due), time.Until(stopped.Add(2*interval))))
	u.crawl(s.listing())
	assert.Len(t, u.runs("--crawler", frequent), before, "one-off commands fire no schedule")

	restarted := time.Now()
	api = u.serve().client(t)
	var missed []time.Time
	await(t, "the frequent crawler to be up to date", func() bool {
		missed = nil
		for _, r := range api.runsOf(frequent)[before:] {
			if r.FinishedAt == nil {
				return false
			}
			if dueAt(t, r).After(restarted) {
				return true
			}
			missed = append(missed, dueAt(t, r))
		}
		return false
	})
	// The one run is for a later time if the server is slow to start.
	assert.LessOrEqual(t, len(missed), 1, "runs for times that had passed by %v: %v", restarted, missed)
	await(t, "the daily crawler to catch up", func() bool { return len(api.runsOf(daily)) > 0 })
	assert.Equal(t, "completed source_exhausted", api.awaitRun(api.runsOf(daily)[0].RunID).ending())
	assert.Len(t, api.runsOf(daily), 1)
}
