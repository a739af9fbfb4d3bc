package app

import (
	"context"
	"errors"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/config/taskqueue"
	"github.com/reelin-dev/reelin/internal/crawler/schedule"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
	"github.com/reelin-dev/reelin/workflows"
)

// The crawlers table says what is scheduled, and Temporal is made to agree by
// deleting and creating. Its calls to read or update a schedule would need its
// system worker, which only `serve` runs.

// SetSchedule sets, pauses or resumes a crawler's schedule.
func (a *App) SetSchedule(ctx context.Context, crawlerID string, in model.ScheduleInput) (model.Crawler, error) {
	err := db.InTx(ctx, a.Pool, func(q *dbgen.Queries) error {
		c, err := q.LockCrawler(ctx, crawlerID)
		if err != nil {
			return orNoCrawler(err, crawlerID)
		}
		spec, err := optional.Value(c.Schedule).With(in)
		if err != nil {
			return err
		}
		if err := a.unschedule(ctx, crawlerID); err != nil {
			return err
		}
		if err := a.schedule(ctx, crawlerID, spec); err != nil {
			return err
		}
		return q.SetCrawlerSchedule(ctx, &spec, crawlerID)
	})
	if err != nil {
		return model.Crawler{}, err
	}
	return a.Crawler(ctx, crawlerID)
}

// RemoveSchedule removes a crawler's schedule, if it has one.
func (a *App) RemoveSchedule(ctx context.Context, crawlerID string) error {
	return db.InTx(ctx, a.Pool, func(q *dbgen.Queries) error {
		if _, err := q.LockCrawler(ctx, crawlerID); err != nil {
			return orNoCrawler(err, crawlerID)
		}
		if err := a.unschedule(ctx, crawlerID); err != nil {
			return err
		}
		return q.SetCrawlerSchedule(ctx, nil, crawlerID)
	})
}

// RestoreSchedules creates the schedules that Temporal lacks, as it does after
// a move to another Temporal service.
func (a *App) RestoreSchedules(ctx context.Context) error {
	crawlers, err := a.queries().ListSchedules(ctx)
	for _, c := range crawlers {
		if created := a.schedule(ctx, c.ID, *c.Schedule); !errors.Is(created, temporal.ErrScheduleAlreadyRunning) {
			err = errors.Join(err, created)
		}
	}
	return err
}

func scheduleID(crawlerID string) string { return "crawler-" + crawlerID }

func (a *App) unschedule(ctx context.Context, crawlerID string) error {
	if err := a.requireTemporal(); err != nil {
		return err
	}
	if err := a.Temporal.ScheduleClient().GetHandle(ctx, scheduleID(crawlerID)).Delete(ctx); !isNotFound(err) {
		return err
	}
	return nil
}

func (a *App) schedule(ctx context.Context, crawlerID string, spec schedule.Spec) error {
	times, err := temporalSpec(spec)
	if err != nil {
		return err
	}
	_, err = a.Temporal.ScheduleClient().Create(ctx, client.ScheduleOptions{
		ID:     scheduleID(crawlerID),
		Spec:   times,
		Paused: spec.Paused,
		// However long the downtime, the window holds a missed time, and of
		// several only the first is taken.
		CatchupWindow: max(spec.LongestGap(time.Now())+time.Second, 10*time.Second),
		Overlap:       enums.SCHEDULE_OVERLAP_POLICY_SKIP,
		Action: &client.ScheduleWorkflowAction{
			ID:                  "scheduled-" + crawlerID,
			Workflow:            workflows.ScheduledWorkflow,
			Args:                []any{crawlerID},
			TaskQueue:           taskqueue.Schedules,
			WorkflowTaskTimeout: workflows.TaskTimeout,
		},
	})
	return err
}

// temporalSpec spells cron out as calendars, because Temporal's own reading of
// it wants both the day of the month and the weekday to match.
func temporalSpec(spec schedule.Spec) (client.ScheduleSpec, error) {
	times := client.ScheduleSpec{TimeZoneName: spec.TimeZone}
	if spec.Interval() > 0 {
		times.Intervals = []client.ScheduleIntervalSpec{{Every: spec.Interval()}}
		return times, nil
	}
	ranges := func(numbers []int) (all []client.ScheduleRange) {
		for _, n := range numbers {
			all = append(all, client.ScheduleRange{Start: n})
		}
		return all
	}
	calendars, err := spec.Calendars()
	for _, c := range calendars {
		times.Calendars = append(times.Calendars, client.ScheduleCalendarSpec{
			Minute: ranges(c.Minutes), Hour: ranges(c.Hours), DayOfMonth: ranges(c.Days), Month: ranges(c.Months), DayOfWeek: ranges(c.Weekdays),
		})
	}
	return times, err
}
