package webhook_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/ingest/ingesttest"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/notify/webhook"
)

func TestEventsAreSignedAndRetriedWithTheSameIDAndBody(t *testing.T) {
	t.Parallel()
	r, ctx := ingesttest.New(t), t.Context()
	hooks := &webhook.Hooks{Pool: r.Pool, Listener: r.Listener, Ledger: r.Ledger, Library: r.Library}
	type request struct {
		header http.Header
		body   []byte
	}
	received := make(chan request, 10)
	var accept atomic.Bool
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		received <- request{req.Header, body}
		if !accept.Load() {
			w.WriteHeader(http.StatusBadGateway)
		}
	}))
	defer receiver.Close()
	hook, err := hooks.Add(ctx, model.WebhookInput{URL: receiver.URL + "/hush?key=hush", AllowPrivate: new(true)})
	require.NoError(t, err)
	verifier, err := standard.NewWebhook(*hook.Secret)
	require.NoError(t, err)

	video := r.Video(1)
	var ids []string
	enough := errors.New("both are out")
	require.ErrorIs(t, hooks.Dispatch(ctx, func(_ context.Context, id string) error {
		if ids = append(ids, id); len(ids) == 2 {
			return enough
		}
		return nil
	}), enough)

	require.ErrorContains(t, hooks.Deliver(ctx, ids[0]), "502")
	list, err := hooks.List(ctx)
	require.NoError(t, err)
	assert.Equal(t, 2, list.Webhooks[0].Pending)
	assert.Contains(t, list.Webhooks[0].LastError, "502")
	assert.Nil(t, list.Webhooks[0].Secret)
	assert.NotContains(t, list.Webhooks[0].URL, "hush")

	_, err = r.Library.Edit(ctx, video.ID, model.VideoPatch{Title: new("changed meanwhile")})
	require.NoError(t, err)
	accept.Store(true)
	for _, id := range []string{ids[0], ids[0], ids[1]} {
		require.NoError(t, hooks.Deliver(ctx, id))
	}
	require.Len(t, received, 3)
	refused, retried, finished := <-received, <-received, <-received
	assert.Equal(t, refused.body, retried.body)
	assert.Equal(t, refused.header.Get("Webhook-Id"), retried.header.Get("Webhook-Id"))
	assert.NoError(t, verifier.Verify(retried.body, retried.header))
	assert.NoError(t, verifier.Verify(finished.body, finished.header))
	assert.Equal(t, `["video.imported","`+video.ID+`"]`, gjson.GetBytes(retried.body, "[type,data.id]").Raw)
	assert.Equal(t, `["run.finished",1]`, gjson.GetBytes(finished.body, "[type,data.imported]").Raw)
}

func TestAWebhookObeysTheAddressRule(t *testing.T) {
	t.Parallel()
	r, ctx := ingesttest.New(t), t.Context()
	hooks := &webhook.Hooks{Pool: r.Pool, Listener: r.Listener, Ledger: r.Ledger, Library: r.Library}
	_, err := hooks.Add(ctx, model.WebhookInput{URL: r.URL("/in")})
	require.NoError(t, err)
	require.NoError(t, r.Ledger.Finish(ctx, r.Run("site", model.CrawlerKindList, crawler.Settings{}), model.StopReasonCancelled, ""))
	assert.ErrorIs(t, hooks.Dispatch(ctx, hooks.Deliver), httpx.ErrPrivateAddress)
}
