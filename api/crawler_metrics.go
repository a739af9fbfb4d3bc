package api

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/reelin-dev/reelin/internal/app"
	"github.com/reelin-dev/reelin/internal/model"
)

func collectCrawlers(figures app.CrawlerFigures, gauge func(name, help string, labels prometheus.Labels, value int64)) {
	oneIf := map[bool]int64{true: 1}
	for _, c := range figures.Crawlers {
		for _, state := range []model.HealthState{model.HealthStateOk, model.HealthStateWarning, model.HealthStateBroken} {
			labels := prometheus.Labels{"crawler": c.ID, "state": string(state)}
			gauge("crawler_health", "1 for the state that a crawler is in.", labels, oneIf[c.State == string(state)])
		}
		labels := prometheus.Labels{"crawler": c.ID}
		gauge("crawler_health_since_timestamp_seconds", "When a crawler's state began.", labels, c.Since.Unix())
		gauge("crawler_videos", "A crawler's videos in the library.", labels, int64(c.Videos))
		gauge("crawler_running", "Whether a crawler has an unfinished run.", labels, oneIf[c.Running])
	}
	for _, run := range figures.LastRuns {
		labels := prometheus.Labels{"crawler": run.CrawlerID}
		gauge("crawler_last_run_timestamp_seconds", "When a crawler's last run ended.", labels, run.FinishedAt.Unix())
		gauge("crawler_last_run_duration_seconds", "How long a crawler's last run took.", labels, int64(run.FinishedAt.Sub(run.StartedAt).Seconds()))
		for status, n := range map[model.ItemStatus]int{
			model.ItemStatusImported: run.Imported, model.ItemStatusDuplicate: run.Duplicates,
			model.ItemStatusFailed: run.Failed, model.ItemStatusSkipped: run.Skipped,
		} {
			labels := prometheus.Labels{"crawler": run.CrawlerID, "status": string(status)}
			gauge("crawler_last_run_items", "The items of a crawler's last run, by status.", labels, int64(n))
		}
	}
}
