package workflows

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/reelin-dev/reelin/activities"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/workflows/contract"
)

// maxSummaryBytes leaves room within the server's limit of 400, which counts
// the text as an encoded payload.
const maxSummaryBytes = 200

// searchAttributes is empty in a namespace that lacks them, where setting one
// would block the workflow.
func (c *crawl) searchAttributes() []temporal.SearchAttributeUpdate {
	if !c.Run.Searchable {
		return nil
	}
	return []temporal.SearchAttributeUpdate{
		temporal.NewSearchAttributeKeyKeyword(contract.CrawlerAttribute).ValueSet(c.Run.CrawlerID),
		temporal.NewSearchAttributeKeyKeyword(contract.RunAttribute).ValueSet(c.Run.ID),
	}
}

// showStatus sets what the Temporal Web UI shows as the crawl's current details.
func (c *crawl) showStatus(ctx workflow.Context) {
	state := fmt.Sprintf("%d in flight, %d waiting", c.inFlight, len(c.Waiting))
	switch {
	case c.ending:
		state = "ended by " + string(c.stopReason)
	case c.Run.Paused:
		state = "paused, " + state
	case c.crawling:
		state = "the crawler is running, " + state
	}
	imported := fmt.Sprintf("%d of %d", c.Run.Imported, c.Run.Target)
	if c.Run.All {
		imported = fmt.Sprint(c.Run.Imported)
	}
	lines := []string{
		fmt.Sprintf("**%s**, round %d with a budget of %d, %s", markdownText(c.Run.CrawlerID), c.Run.Round, c.Run.Budget, state),
		fmt.Sprintf("Imported: %s. Duplicates: %d. Failed: %d.", imported, c.Run.Duplicates, c.Run.Failed),
	}
	if len(c.Waiting) > 0 && !c.ending {
		lines = append(lines, "Longest wait: "+markdownText(c.Waiting[0].Cause))
	}
	if c.healthProblem != "" {
		lines = append(lines, "**The crawler's health:** "+markdownText(c.healthProblem))
	}
	lines = append(lines, c.pageLink())
	workflow.SetCurrentDetails(ctx, strings.Join(lines, "\n\n"))
}

func (c *crawl) pageLink() string { return fmt.Sprintf("[Open the run in reelin](%s)", c.Run.PageURL) }

// showItem sets an item's current details.
func showItem(ctx workflow.Context, result activities.StepResult) {
	details := fmt.Sprintf("**%s** %s", result.Status, markdownText(result.Message))
	if result.Status != model.ItemStatusRunning && result.VideoURL != "" {
		details += fmt.Sprintf("\n\n[Open the video in reelin](%s)", result.VideoURL)
	}
	workflow.SetCurrentDetails(ctx, details)
}

// markdownText keeps a title or a message from being read as Markdown or HTML.
func markdownText(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		switch {
		case unicode.IsControl(r):
			r = ' '
		case strings.ContainsRune("\\`*_[]<>&#|~", r):
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}

// markupPattern matches what could begin HTML, a link or an image.
var markupPattern = regexp.MustCompile(`<|\]\s*[(\[:]`)

// Summary makes text a one-line summary of a workflow, an activity or a timer.
// The Web UI reads it as Markdown on one tab, and shows it as it is in the
// timeline. So it is escaped only where that matters.
func Summary(text string) string {
	text = strings.Join(strings.Fields(text), " ")
	if markupPattern.MatchString(text) {
		text = markdownText(text)
	}
	size := 0
	for i, r := range text {
		if r < ' ' || strings.ContainsRune(`"\<>&`, r) {
			size += len(`\u0000`) // the longest escape in JSON
		} else {
			size += utf8.RuneLen(r)
		}
		if size > maxSummaryBytes {
			return text[:i] + "…"
		}
	}
	return text
}
