package cli

import (
	"context"
	"fmt"
	"io"
	"net/http"

	"github.com/reelin-dev/reelin/internal/cli/term"
	"github.com/reelin-dev/reelin/internal/model"
)

// healthAfter returns the health of a crawler whose run has ended, or nil if the
// run has no bearing on it.
func healthAfter(ctx context.Context, api *client, run model.Run) (*model.Health, error) {
	isCrawl := run.Trigger == model.TriggerManual || run.Trigger == model.TriggerSchedule
	if !isCrawl || run.Status == model.RunStatusCancelled {
		return nil, nil
	}
	c, err := decode[model.Crawler](api.GetCrawler(ctx, run.CrawlerID))
	if _, removed := refusal(err, http.StatusNotFound); removed {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("read the health of %s: %w", run.CrawlerID, err)
	}
	return &c.Health, nil
}

// leftHealthy reports whether a run was judged, and its crawler found to be ok.
func leftHealthy(run fullRun) bool {
	return run.Health != nil && run.Health.RunID == run.RunID && run.Health.State == model.HealthStateOk
}

func describeHealth(h model.Health) string { return fmt.Sprintf("%s. %s", h.State, h.Message) }

// writeUnhealthy follows a table of crawlers with the reason of each that is not ok.
func writeUnhealthy(w io.Writer, crawlers []model.Crawler) {
	gap := "\n"
	for _, c := range crawlers {
		if c.Health.State != model.HealthStateOk {
			fmt.Fprintf(w, "%s%s\n", gap, term.Clean(c.ID+": "+describeHealth(c.Health)))
			gap = ""
		}
	}
}
