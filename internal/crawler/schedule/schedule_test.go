package schedule_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler/schedule"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/problem"
)

func cron(t *testing.T, text, zone string) schedule.Spec {
	t.Helper()
	spec, err := schedule.Spec{}.With(model.ScheduleInput{Cron: &text, TimeZone: &zone})
	require.NoError(t, err)
	return spec
}

func TestNextTimes(t *testing.T) {
	t.Parallel()
	friday := time.Date(2026, time.March, 27, 12, 0, 1, 0, time.UTC)
	for name, c := range map[string]struct {
		spec schedule.Spec
		want []string
	}{
		"across the change to summer time":  {cron(t, "30 6 * * *", "Europe/Berlin"), []string{"28 05:30", "29 04:30"}},
		"weekday 7 is Sunday":               {cron(t, " 0  9 * * 6-7 ", ""), []string{"28 09:00", "29 09:00"}},
		"day of month or weekday":           {cron(t, "0 0 28 * MON", ""), []string{"28 00:00", "30 00:00"}},
		"a star with a step, and a weekday": {cron(t, "0 0 */2 * MON", ""), []string{"13 00:00", "27 00:00"}},
		"a name":                            {cron(t, "@Daily", "Asia/Tokyo"), []string{"27 15:00", "28 15:00"}},
		"an interval counts from the epoch": {schedule.Spec{IntervalSeconds: 6 * 3600}, []string{"27 18:00", "28 00:00"}},
	} {
		var got []string
		for _, next := range c.spec.Next(friday, 2) {
			got = append(got, next.UTC().Format("02 15:04"))
		}
		assert.Equal(t, c.want, got, name)
	}
	assert.Equal(t, 72*time.Hour, cron(t, "0 9 * * 1-5", "").LongestGap(friday))
}

// Temporal fires on the calendars, and users are shown Next.
func TestCalendarsAgreeWithNext(t *testing.T) {
	t.Parallel()
	start := time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)
	for _, text := range []string{"0 0 13 * 5", "0 */7 */10 * *", "0 3 * 2,3 sun", "0 0 */2 * 1", "@weekly"} {
		spec := cron(t, text, "")
		calendars, err := spec.Calendars()
		require.NoError(t, err)
		var fired []time.Time
		for at := start.Add(time.Hour); len(fired) < 20; at = at.Add(time.Hour) {
			if slices.ContainsFunc(calendars, func(c schedule.Calendar) bool {
				return slices.Contains(c.Minutes, 0) && slices.Contains(c.Hours, at.Hour()) && slices.Contains(c.Days, at.Day()) &&
					slices.Contains(c.Months, int(at.Month())) && slices.Contains(c.Weekdays, int(at.Weekday()))
			}) {
				fired = append(fired, at)
			}
		}
		assert.Equal(t, spec.Next(start, 20), fired, text)
	}
}

func TestMistakesNameTheirField(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		in    model.ScheduleInput
		field string
	}{
		{model.ScheduleInput{}, "cron"},
		{model.ScheduleInput{Cron: new("61 * * * *")}, "cron"},
		{model.ScheduleInput{Cron: new("0 0 30 2 *")}, "cron"},
		{model.ScheduleInput{Cron: new("TZ=UTC")}, "cron"},
		{model.ScheduleInput{Cron: new("@every 1h")}, "cron"},
		{model.ScheduleInput{Cron: new("@daily"), IntervalSeconds: new(60)}, "cron"},
		{model.ScheduleInput{Cron: new("@daily"), TimeZone: new("Mars/Olympus")}, "time_zone"},
		{model.ScheduleInput{Cron: new("@daily"), TimeZone: new("Local")}, "time_zone"},
	} {
		_, err := schedule.Spec{}.With(c.in)
		if refusal, ok := problem.As(err); assert.True(t, ok, "%v", err) {
			assert.Equal(t, c.field, refusal.Field)
		}
	}
}
