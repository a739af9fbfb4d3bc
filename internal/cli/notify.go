package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reelin-dev/reelin/internal/cli/term"
	"github.com/reelin-dev/reelin/internal/config"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
	"github.com/reelin-dev/reelin/internal/notify"
	"github.com/reelin-dev/reelin/internal/stack"
	"github.com/reelin-dev/reelin/internal/text/textfile"
)

const (
	noNotifications = "No notifications. Add one with `reelin notify add URL`."
	minDigest       = time.Second
	maxDigest       = 31 * 24 * time.Hour
	// maxURLInput is above the longest URL, in any encoding.
	maxURLInput = 64 << 10
)

func newNotifyAddCommand(p *program) *cobra.Command {
	var input model.NotificationInput
	cmd := &cobra.Command{
		Use:   "add URL",
		Short: "Get a message when a crawler breaks or recovers",
		Long: `Get a message when a crawler breaks or recovers, or a run fails.

  ntfy      https://ntfy.sh/TOPIC, or a topic's address on your own server
  Discord   https://discord.com/api/webhooks/ID/TOKEN
  Slack     https://hooks.slack.com/services/A/B/C
  Telegram  telegram://123456:TOKEN@telegram?chat=CHAT_ID
  E-mail    smtp://USER:PASSWORD@HOST:587?to=you@example.org

The URL is a secret, and is never shown again; - reads it from stdin. Adding the
same URL again changes its events.`,
		Example: "  reelin notify add https://ntfy.sh/my-secret-topic --digest 24h",
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if input.URL, err = p.notificationURL(args[0]); err != nil {
				return err
			}
			input.AllowPrivate = ifSet(p.cfg.AllowPrivate)
			if input.DigestSeconds != nil {
				events := optional.Value(input.Events)
				if len(events) == 0 {
					events = []model.NotificationEvent{model.NotificationEventCrawlerHealth, model.NotificationEventRunFailed}
				}
				input.Events = new(append(events, model.NotificationEventVideoDigest))
			}
			return ask(cmd.Context(), p, stack.Read, func(api *client) (model.Notification, error) {
				return decode[model.Notification](api.CreateNotification(cmd.Context(), input))
			}, func(w io.Writer, added model.Notification) {
				writeNotifications(w, []model.Notification{added})
				fmt.Fprintf(w, "\nTry it with: %s\n", term.Clean(p.command("notify", "test", added.ID)))
			})
		},
	}
	eventFlag(cmd, &input.Events, "tell only of this `EVENT`: crawler.health, run.failed or video.digest (default: the first two)",
		model.NotificationEventCrawlerHealth, model.NotificationEventRunFailed, model.NotificationEventVideoDigest)
	optionalFlag(cmd.Flags(), &input.DigestSeconds, "digest", digestInterval, "also list the new videos, at most once in this `DURATION`, such as 24h")
	return cmd
}

// eventFlag declares --event, which may be repeated and takes lists with commas.
func eventFlag[Event ~string](cmd *cobra.Command, to **[]Event, usage string, choices ...Event) {
	cmd.Flags().Func("event", usage, func(text string) error {
		for name := range strings.SplitSeq(text, ",") {
			event, err := oneOf(choices...)(name)
			if err != nil {
				return err
			}
			*to = new(append(optional.Value(*to), event))
		}
		return nil
	})
}

func digestInterval(text string) (int, error) {
	interval, err := parser(config.Duration)(text)
	if err == nil && (interval < minDigest || interval > maxDigest) {
		err = fmt.Errorf("it must be from %s to %s", config.FormatDuration(minDigest), config.FormatDuration(maxDigest))
	}
	return int(interval.Seconds()), err
}

func (p *program) notificationURL(arg string) (string, error) {
	if arg == "-" {
		data, err := io.ReadAll(io.LimitReader(p.stdin, maxURLInput))
		if err != nil {
			return "", fmt.Errorf("read the URL from stdin: %w", err)
		}
		arg = string(textfile.Normalize(data))
	}
	link := notify.Trim(arg)
	if _, err := notify.Parse(link); err != nil {
		return "", usagef("the URL cannot be used: %v", err)
	}
	return link, nil
}

func newNotifyListCommand(p *program) *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List notifications and their undelivered messages",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return list(cmd.Context(), p, "notifications", noNotifications, func(api *client) ([]model.Notification, error) {
				return listNotifications(cmd.Context(), api)
			}, writeNotifications)
		},
	}
}

func listNotifications(ctx context.Context, api *client) ([]model.Notification, error) {
	result, err := decode[model.NotificationList](api.ListNotifications(ctx))
	return result.Notifications, err
}

func writeNotifications(w io.Writer, notifications []model.Notification) {
	var t term.Table
	t.Row("ID", "SERVICE", "HOST", "EVENTS", "PENDING", "LAST ERROR")
	for _, n := range notifications {
		var events string
		for _, event := range n.Events {
			events = joinSet(",", events, string(event))
		}
		if slices.Contains(n.Events, model.NotificationEventVideoDigest) {
			events += " (" + config.FormatDuration(time.Duration(n.DigestSeconds)*time.Second) + ")"
		}
		t.Row(n.ID, n.Service, n.Host, events, n.Pending, n.LastError)
	}
	t.Write(w)
}

func newNotifyTestCommand(p *program) *cobra.Command {
	return &cobra.Command{
		Use:   "test [ID...]",
		Short: "Send a test message, by default to every notification",
		RunE: func(cmd *cobra.Command, ids []string) error {
			var failures []error
			err := ask(cmd.Context(), p, stack.Read, func(api *client) (map[string][]string, error) {
				ids, err := orAllNotifications(cmd.Context(), api, ids)
				sent := []string{}
				// One that fails does not keep the others from being tried.
				for _, id := range ids {
					if failure := done(api.TestNotification(cmd.Context(), id)); failure != nil {
						failures = append(failures, failure)
					} else {
						sent = append(sent, id)
					}
				}
				return map[string][]string{"sent": sent}, err
			}, func(w io.Writer, result map[string][]string) {
				for _, id := range result["sent"] {
					fmt.Fprintf(w, "sent a test to %s\n", term.Clean(id))
				}
			})
			return errors.Join(append(failures, err)...)
		},
	}
}

func orAllNotifications(ctx context.Context, api *client, ids []string) ([]string, error) {
	if len(ids) > 0 {
		return ids, nil
	}
	all, err := listNotifications(ctx, api)
	if err == nil && len(all) == 0 {
		err = errors.New("there is no notification to test; add one with `reelin notify add URL`")
	}
	for _, n := range all {
		ids = append(ids, n.ID)
	}
	return ids, err
}

func newNotifyRemoveCommand(p *program) *cobra.Command {
	return &cobra.Command{
		Use:     "remove ID...",
		Aliases: []string{"rm"},
		Short:   "Remove a notification",
		RunE: func(cmd *cobra.Command, ids []string) error {
			return p.eachID(cmd.Context(), stack.Read, "removed", ids, func(api *client, id string) error {
				return done(api.RemoveNotification(cmd.Context(), id))
			})
		},
	}
}
