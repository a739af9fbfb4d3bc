package check

import (
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/secret"
)

// Masked takes a crawler's secrets out of a report, which is meant to be passed
// on to whoever wrote the crawler.
func Masked(report model.CheckReport, mask *secret.Mask) model.CheckReport {
	for i, line := range report.Log {
		report.Log[i] = mask.Message(line)
	}
	for i := range report.Problems {
		problem := &report.Problems[i]
		problem.Message = mask.Message(problem.Message)
	}
	for i := range report.Items {
		item := &report.Items[i]
		item.SourceID, item.Title = mask.Content(item.SourceID), mask.Content(item.Title)
		item.MediaURL, item.Message = mask.Link(item.MediaURL), mask.Message(item.Message)
	}
	return report
}
