package webhook

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/text/textfile"
)

const (
	// topic is what the database announces when the outbox gains a row.
	topic         = "deliveries"
	postTimeout   = 20 * time.Second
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
	body, err := h.body(ctx, row.Delivery)
	if _, subjectGone := problem.As(err); subjectGone {
		return h.Drop(ctx, id)
	} else if err != nil {
		return fmt.Errorf("prepare the body of delivery %s: %w", id, err)
	}
	failure := post(ctx, row.Webhook, id, body)
	lastError := ""
	if failure != nil {
		lastError = textfile.Clean(failure.Error())
	}
	if err := h.queries().NoteAttempt(ctx, lastError, id); err != nil {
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

func (h *Hooks) body(ctx context.Context, d dbgen.Delivery) (body []byte, err error) {
	if d.Body != nil {
		return d.Body, nil
	}
	var data any
	if model.EventType(d.Event) == model.EventTypeRunFinished {
		data, err = h.run(ctx, d.SubjectID)
	} else {
		data, err = h.Library.Video(ctx, d.SubjectID)
	}
	if err != nil {
		return nil, err
	}
	if body, err = json.Marshal(map[string]any{"type": d.Event, "timestamp": d.CreatedAt.UTC(), "data": data}); err != nil {
		return nil, err
	}
	return h.queries().FixDeliveryBody(ctx, body, d.ID)
}

// run describes a run to another service. The first line of its error is ours,
// and the rest is a script's stderr, which stays here.
func (h *Hooks) run(ctx context.Context, id string) (model.Run, error) {
	run, err := h.Ledger.Run(ctx, id)
	run.Error, _, _ = strings.Cut(run.Error, "\n")
	return run, err
}

// post follows no redirect, and its errors do not quote the URL, which may be secret.
func post(ctx context.Context, hook dbgen.Webhook, id string, body []byte) error {
	signer, err := standard.NewWebhook(hook.Secret)
	if err != nil {
		return fmt.Errorf("read the webhook's secret: %w", err)
	}
	now := time.Now()
	signature, err := signer.Sign(id, now, body)
	if err != nil {
		return fmt.Errorf("sign the request: %w", err)
	}
	client, err := httpx.New(httpx.Options{AllowPrivate: hook.AllowPrivate})
	if err != nil {
		return err
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(ctx, postTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, hook.URL, bytes.NewReader(body))
	if err != nil {
		return httpx.ErrURL
	}
	if user := req.URL.User; user != nil {
		password, _ := user.Password()
		req.SetBasicAuth(user.Username(), password)
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set(standard.HeaderWebhookID, id)
	req.Header.Set(standard.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	req.Header.Set(standard.HeaderWebhookSignature, signature)
	resp, err := client.Transport().RoundTrip(req) //nolint:bodyclose // Discard closes it
	if err != nil {
		return err
	}
	httpx.Discard(resp)
	if resp.StatusCode/100 != 2 {
		return fmt.Errorf("the receiver answered %d %s", resp.StatusCode, http.StatusText(resp.StatusCode))
	}
	return nil
}
