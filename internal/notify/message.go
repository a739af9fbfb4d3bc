// Package notify writes events out for a person, and sends them to ntfy,
// Discord, Slack, Telegram or a mailbox. Package webhook holds the outbox that
// makes this durable.
package notify

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/crawler/health"
	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/secret"
	"github.com/reelin-dev/reelin/internal/text/textfile"
	"github.com/reelin-dev/reelin/internal/text/units"
)

const (
	sendTimeout   = 20 * time.Second
	maxRetryAfter = time.Hour
	// A digest names so many videos, in so many bytes each.
	digestTitles  = 10
	maxTitleBytes = 120
)

// Message is plain text, short enough for a phone. Its body stands without its title.
type Message struct {
	Title string `json:"title"`
	Body  string `json:"body"`
	// Link is one of reelin's pages, or empty.
	Link string `json:"link"`
}

// text is the message for a service that has no place for a title.
func (m Message) text() string { return strings.TrimSpace(m.Title + "\n" + m.Body + "\n" + m.Link) }

// Send makes one attempt. Its error holds nothing secret of the URL.
func Send(ctx context.Context, link string, m Message, allowPrivate bool) error {
	service, err := Parse(link)
	if err != nil {
		return fmt.Errorf("read the notification's URL: %w", err)
	}
	err = service.send(ctx, m, allowPrivate)
	if errors.Is(err, httpx.ErrPrivateAddress) {
		return fmt.Errorf("%s is at a %w; add the notification again with --allow-private", service.Host(), httpx.ErrPrivateAddress)
	}
	// A server may repeat what it was sent.
	return secret.NewMask(secret.Sources{Others: []string{link}}).Error(err)
}

// Writer writes messages.
type Writer struct {
	// PagesURL is where a phone can reach reelin's pages. Without it, messages have no link.
	PagesURL string
}

// Health tells of a change in a crawler's health.
func (w Writer) Health(change model.HealthChange) Message {
	news := map[model.HealthState]string{
		model.HealthStateOk: "works again", model.HealthStateWarning: "has a warning", model.HealthStateBroken: "is broken",
	}[change.Health.State]
	id := line(change.CrawlerID)
	return Message{
		Title: fmt.Sprintf("reelin: %s %s", id, news),
		Body:  fmt.Sprintf("The crawler %s %s. %s", id, news, change.Health.Message),
		Link:  w.link("/crawlers/" + url.PathEscape(change.CrawlerID)),
	}
}

// FailedRun tells of a failed run, without its error, which quotes the crawler.
func (w Writer) FailedRun(run model.Run) Message {
	what := "a run of " + line(run.CrawlerID)
	if run.CrawlerID == crawler.ImportCrawler {
		what = "an import"
	}
	return Message{
		Title: "reelin: " + what + " failed",
		Body: fmt.Sprintf("Run %s, %s, failed with %s. %s",
			run.RunID, what, units.Count(run.Imported, "new video"), health.WhyFailed(run.StopReason)),
		Link: w.link("/runs/" + url.PathEscape(run.RunID)),
	}
}

// Digest lists new videos.
func (w Writer) Digest(digest model.Digest) Message {
	count := units.Count(digest.Count, "new video")
	lines := []string{"The library has " + count + ":"}
	named := digest.Videos[:min(len(digest.Videos), digestTitles)]
	for _, video := range named {
		lines = append(lines, "• "+line(video.Title))
	}
	if more := digest.Count - len(named); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more.", more))
	}
	return Message{Title: "reelin: " + count, Body: strings.Join(lines, "\n"), Link: w.link("/")}
}

// Test shows that a notification arrives.
func (w Writer) Test() Message {
	return Message{Title: "reelin: test", Body: "This is a test. Notifications from reelin reach you here.", Link: w.link("/notifications")}
}

func (w Writer) link(path string) string {
	if w.PagesURL == "" {
		return ""
	}
	return strings.TrimSuffix(w.PagesURL, "/") + path
}

// line makes one short line of someone else's text.
func line(text string) string {
	words := strings.FieldsFunc(textfile.Clean(text), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
	})
	text = strings.Join(words, " ")
	if len(text) > maxTitleBytes {
		return textfile.Cut(text, maxTitleBytes-len("…")) + "…"
	}
	return text
}
