package webhook

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"time"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/notify"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/text/textfile"
)

const (
	// topic is what the database announces when the outbox gains a row.
	topic         = "deliveries"
	maxErrorBytes = 500
	drainInterval = 50 * time.Millisecond
)

// Dispatch hands each new delivery to start, at least once, until ctx ends or
// something fails.
func (h *Hooks) Dispatch(ctx context.Context, start func(ctx context.Context, deliveryID string) error) error {
	watch := h.Listener.Watch(topic)
	defer watch.Close()
	for {
		ids, err := h.queries().ListUndispatched(ctx)
		if err != nil {
			return fmt.Errorf("list new deliveries: %w", err)
		}
		if len(ids) == 0 {
			if err := watch.Wait(ctx); err != nil {
				return fmt.Errorf("wait for deliveries: %w", err)
			}
		}
		for _, id := range ids {
			if err := start(ctx, id); err != nil {
				return fmt.Errorf("start delivery %s: %w", id, err)
			}
			if err := h.queries().MarkDispatched(ctx, id); err != nil {
				return fmt.Errorf("record the start of delivery %s: %w", id, err)
			}
		}
	}
}

// Drain waits until every delivery has had its first attempt or ctx ends, so
// that a one-off command reports its own run before it exits.
func (h *Hooks) Drain(ctx context.Context) {
	for {
		untried, err := h.queries().AnyUntried(ctx)
		if !untried || err != nil {
			return
		}
		if httpx.Sleep(ctx, drainInterval) != nil {
			return
		}
	}
}

// Deliver makes one attempt, and returns an error if another should follow.
func (h *Hooks) Deliver(ctx context.Context, id string) error {
	row, err := h.queries().GetDelivery(ctx, id)
	if db.NoRows(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("load delivery %s: %w", id, err)
	}
	body, err := h.body(ctx, row.Webhook, row.Delivery)
	if _, subjectGone := problem.As(err); subjectGone {
		return h.Drop(ctx, id)
	} else if err != nil {
		return fmt.Errorf("prepare the body of delivery %s: %w", id, err)
	}
	failure := send(ctx, row.Webhook, id, body)
	if err := h.queries().NoteAttempt(ctx, textOf(failure), id); err != nil {
		return fmt.Errorf("record an attempt at delivery %s: %w", id, err)
	}
	if failure != nil {
		return failure
	}
	return h.Drop(ctx, id)
}

// Drop ends a delivery.
func (h *Hooks) Drop(ctx context.Context, id string) error {
	if err := h.queries().DeleteDelivery(ctx, id); err != nil {
		return fmt.Errorf("end delivery %s: %w", id, err)
	}
	return nil
}

func textOf(failure error) string {
	if failure == nil {
		return ""
	}
	return textfile.Cut(textfile.Clean(failure.Error()), maxErrorBytes)
}

func send(ctx context.Context, hook dbgen.Webhook, id string, body []byte) error {
	if !hook.Notification {
		return postSigned(ctx, hook, id, body)
	}
	var message notify.Message
	if err := json.Unmarshal(body, &message); err != nil {
		return fmt.Errorf("read the stored message: %w", err)
	}
	return notify.Send(ctx, hook.URL, message, hook.AllowPrivate)
}

func postSigned(ctx context.Context, hook dbgen.Webhook, id string, body []byte) error {
	signer, err := standard.NewWebhook(hook.Secret)
	if err != nil {
		return fmt.Errorf("read the webhook's secret: %w", err)
	}
	now := time.Now()
	signature, err := signer.Sign(id, now, body)
	if err != nil {
		return fmt.Errorf("sign the request: %w", err)
	}
	header := http.Header{}
	header.Set("Content-Type", "application/json")
	header.Set(standard.HeaderWebhookID, id)
	header.Set(standard.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	header.Set(standard.HeaderWebhookSignature, signature)
	return notify.Post(ctx, hook.URL, header, body, hook.AllowPrivate)
}
