// Package webhook holds the outbox of events. It tells other programs of them,
// in requests signed as Standard Webhooks describes, and people through package notify.
package webhook

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/url"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
	"github.com/reelin-dev/reelin/internal/notify"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/runs"
)

const (
	maxWebhooks  = 100
	secretPrefix = "whsec_"
	// minSecretBytes is the least that the specification allows.
	minSecretBytes       = 24
	defaultDigestSeconds = 24 * 60 * 60
)

// Hooks is safe for concurrent use, by several processes too.
type Hooks struct {
	Pool     *pgxpool.Pool
	Listener *db.Listener
	Ledger   *runs.Ledger
	Library  *library.Library
	Writer   notify.Writer
}

func (h *Hooks) queries() *dbgen.Queries { return dbgen.New(h.Pool) }

// Add registers a webhook. A secret that it generates is in the result, this once.
func (h *Hooks) Add(ctx context.Context, in model.WebhookInput) (model.Webhook, error) {
	target, err := httpx.Resolve("", in.URL)
	if err != nil {
		return model.Webhook{}, problem.Invalid("url", "url: %v", err)
	}
	secret := optional.Value(in.Secret)
	generated := secret == ""
	if generated {
		secret = newSecret()
	}
	if !validSecret(secret) {
		return model.Webhook{}, problem.Invalid("secret", "secret must be %s and the base64 of at least %d bytes; leave it out to have one made", secretPrefix, minSecretBytes)
	}
	events := []string{string(model.EventTypeRunFinished), string(model.EventTypeVideoImported)}
	if chosen := optional.Value(in.Events); len(chosen) > 0 {
		events = convert[string](chosen)
	}
	existing, err := h.queries().ListWebhooks(ctx, false)
	if err != nil {
		return model.Webhook{}, fmt.Errorf("count the webhooks: %w", err)
	}
	if len(existing) >= maxWebhooks {
		return model.Webhook{}, problem.Conflict("there are %d webhooks, which is the limit; remove one first", maxWebhooks)
	}
	row, err := h.queries().CreateWebhook(ctx, dbgen.CreateWebhookParams{
		ID: newID(), URL: target.String(), Secret: secret, Events: events, AllowPrivate: optional.Value(in.AllowPrivate),
		DigestSeconds: cmp.Or(optional.Value(in.DigestSeconds), defaultDigestSeconds),
	})
	if err != nil {
		return model.Webhook{}, fmt.Errorf("save the webhook: %w", err)
	}
	hook := describe(row, 0)
	if generated {
		hook.Secret = &secret
	}
	return hook, nil
}

func newID() string { return strings.ToLower(rand.Text()[:10]) }

func newSecret() string {
	key := make([]byte, 32)
	rand.Read(key)
	return secretPrefix + base64.StdEncoding.EncodeToString(key)
}

func validSecret(secret string) bool {
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, secretPrefix))
	return err == nil && len(key) >= minSecretBytes
}

// List returns all webhooks, oldest first.
func (h *Hooks) List(ctx context.Context) (model.WebhookList, error) {
	rows, err := h.queries().ListWebhooks(ctx, false)
	if err != nil {
		return model.WebhookList{}, fmt.Errorf("list the webhooks: %w", err)
	}
	hooks := make([]model.Webhook, len(rows))
	for i, row := range rows {
		hooks[i] = describe(row.Webhook, row.Pending)
	}
	return model.WebhookList{Webhooks: hooks}, nil
}

// Remove removes a webhook and its pending deliveries.
func (h *Hooks) Remove(ctx context.Context, id string) error {
	removed, err := h.queries().DeleteWebhook(ctx, id, false)
	if err != nil {
		return fmt.Errorf("remove webhook %s: %w", id, err)
	}
	if removed == 0 {
		return problem.NotFound("webhook", id)
	}
	return nil
}

func describe(row dbgen.Webhook, pending int) model.Webhook {
	return model.Webhook{
		ID: row.ID, URL: originOf(row.URL), Events: convert[model.EventType](row.Events),
		Pending: pending, LastError: row.LastError, CreatedAt: row.CreatedAt,
	}
}

func convert[To, From ~string](values []From) []To {
	converted := make([]To, len(values))
	for i, value := range values {
		converted[i] = To(value)
	}
	return converted
}

// originOf leaves out all but the host, since many services make the path the secret.
func originOf(link string) string {
	u, err := url.Parse(link)
	if err != nil {
		return ""
	}
	return u.Scheme + "://" + u.Host
}
