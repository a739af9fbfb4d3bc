package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/reelin-dev/reelin/internal/cli/term"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/stack"
)

func newWebhookAddCommand(p *program) *cobra.Command {
	var input model.WebhookInput
	cmd := &cobra.Command{
		Use:   "add URL",
		Short: "Post signed events to a URL",
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := webURL(args[0]); err != nil {
				return err
			}
			input.URL, input.AllowPrivate = args[0], ifSet(p.cfg.AllowPrivate)
			return ask(cmd.Context(), p, stack.Read, func(api *client) (model.Webhook, error) {
				return decode[model.Webhook](api.CreateWebhook(cmd.Context(), input))
			}, func(w io.Writer, hook model.Webhook) {
				writeWebhooks(w, []model.Webhook{hook})
				if hook.Secret != nil {
					fmt.Fprintf(w, "\nIts signing secret, shown only now: %s\n", term.Clean(*hook.Secret))
				}
			})
		},
	}
	eventFlag(cmd, &input.Events,
		"post only this `EVENT`: run.finished, video.imported, crawler.health, run.failed or video.digest (default: the first two)",
		model.EventTypeRunFinished, model.EventTypeVideoImported, model.EventTypeCrawlerHealth, model.EventTypeRunFailed, model.EventTypeVideoDigest)
	optionalFlag(cmd.Flags(), &input.DigestSeconds, "digest", digestInterval, "post video.digest at most once in this `DURATION` (default 24h)")
	optionalFlag(cmd.Flags(), &input.Secret, "secret", verbatim, "the signing `SECRET`, whsec_ and base64 (default: generated)")
	return cmd
}

func newWebhookListCommand(p *program) *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List webhooks and their undelivered events",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return list(cmd.Context(), p, "webhooks", "No webhooks. Add one with `reelin webhook add URL`.", func(api *client) ([]model.Webhook, error) {
				result, err := decode[model.WebhookList](api.ListWebhooks(cmd.Context()))
				return result.Webhooks, err
			}, writeWebhooks)
		},
	}
}

func writeWebhooks(w io.Writer, hooks []model.Webhook) {
	var t term.Table
	t.Row("ID", "URL", "EVENTS", "PENDING", "LAST ERROR")
	for _, hook := range hooks {
		var events string
		for _, event := range hook.Events {
			events = joinSet(",", events, string(event))
		}
		t.Row(hook.ID, hook.URL, events, hook.Pending, hook.LastError)
	}
	t.Write(w)
}

func newWebhookRemoveCommand(p *program) *cobra.Command {
	return &cobra.Command{
		Use:     "remove ID...",
		Aliases: []string{"rm"},
		Short:   "Remove a webhook",
		RunE: func(cmd *cobra.Command, ids []string) error {
			return p.eachID(cmd.Context(), stack.Read, "removed", ids, func(api *client, id string) error {
				return done(api.RemoveWebhook(cmd.Context(), id))
			})
		},
	}
}
