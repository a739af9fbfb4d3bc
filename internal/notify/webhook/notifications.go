package webhook

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
	"github.com/reelin-dev/reelin/internal/notify"
	"github.com/reelin-dev/reelin/internal/problem"
)

// AddNotification registers a notification, or changes the one that has its URL.
func (h *Hooks) AddNotification(ctx context.Context, in model.NotificationInput) (model.Notification, error) {
	link := notify.Trim(in.URL)
	if _, err := notify.Parse(link); err != nil {
		return model.Notification{}, problem.Invalid("url", "the URL cannot be used: %v", err)
	}
	events := convert[string](optional.Value(in.Events))
	if len(events) == 0 {
		events = []string{string(model.EventTypeCrawlerHealth), string(model.EventTypeRunFailed)}
	}
	existing, err := h.queries().ListWebhooks(ctx, true)
	if err != nil {
		return model.Notification{}, fmt.Errorf("count the notifications: %w", err)
	}
	isNew := !slices.ContainsFunc(existing, func(row dbgen.ListWebhooksRow) bool { return row.Webhook.URL == link })
	if isNew && len(existing) >= maxWebhooks {
		return model.Notification{}, problem.Conflict("there are %d notifications, which is the limit; remove one first", maxWebhooks)
	}

	var row dbgen.Webhook
	err = db.InTx(ctx, h.Pool, func(q *dbgen.Queries) (err error) {
		row, err = q.SaveNotification(ctx, dbgen.SaveNotificationParams{
			ID: newID(), URL: link, Events: slices.Compact(slices.Sorted(slices.Values(events))), AllowPrivate: optional.Value(in.AllowPrivate),
			DigestSeconds: cmp.Or(optional.Value(in.DigestSeconds), defaultDigestSeconds),
		})
		if err != nil || slices.Contains(events, string(model.EventTypeVideoDigest)) {
			return err
		}
		return q.DropDigest(ctx, row.ID)
	})
	if err != nil {
		return model.Notification{}, fmt.Errorf("save the notification: %w", err)
	}
	return describeNotification(row, 0), nil
}

// ListNotifications returns all notifications, oldest first.
func (h *Hooks) ListNotifications(ctx context.Context) (model.NotificationList, error) {
	rows, err := h.queries().ListWebhooks(ctx, true)
	if err != nil {
		return model.NotificationList{}, fmt.Errorf("list the notifications: %w", err)
	}
	list := make([]model.Notification, len(rows))
	for i, row := range rows {
		list[i] = describeNotification(row.Webhook, row.Pending)
	}
	return model.NotificationList{Notifications: list}, nil
}

// TestNotification sends a message now, and says why if it was not taken.
func (h *Hooks) TestNotification(ctx context.Context, id string) error {
	row, err := h.queries().GetNotification(ctx, id)
	if db.NoRows(err) {
		return noNotification(id)
	} else if err != nil {
		return fmt.Errorf("read notification %s: %w", id, err)
	}
	failure := notify.Send(ctx, row.URL, h.Writer.Test(), row.AllowPrivate)
	if err := h.queries().SetLastError(ctx, textOf(failure), id); err != nil {
		return fmt.Errorf("record the test of notification %s: %w", id, err)
	}
	if failure != nil {
		return problem.Conflict("notification %s was not delivered: %s", id, textOf(failure))
	}
	return nil
}

// RemoveNotification removes a notification and its pending messages.
func (h *Hooks) RemoveNotification(ctx context.Context, id string) error {
	removed, err := h.queries().DeleteWebhook(ctx, id, true)
	if err != nil {
		return fmt.Errorf("remove a notification: %w", err)
	}
	if removed == 0 {
		return noNotification(id)
	}
	return nil
}

// noNotification does not repeat a URL that was given in place of an id.
func noNotification(id string) error {
	if strings.ContainsAny(id, ":/") {
		return problem.Missing("a notification is named by its id, not by its URL; `reelin notify list` shows the ids")
	}
	return problem.NotFound("notification", id)
}

func describeNotification(row dbgen.Webhook, pending int) model.Notification {
	n := model.Notification{
		ID: row.ID, Events: convert[model.NotificationEvent](row.Events), DigestSeconds: row.DigestSeconds,
		Pending: pending, LastError: row.LastError, CreatedAt: row.CreatedAt,
	}
	if service, err := notify.Parse(row.URL); err == nil {
		n.Service, n.Host = service.Name(), service.Host()
	}
	return n
}
