package ytdlp

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// openBody is an answer that tells whether it still holds its connection.
type openBody struct {
	io.Reader
	closed atomic.Bool
}

func (b *openBody) Close() error {
	b.closed.Store(true)
	return nil
}

func (b *openBody) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Body: b}, nil
}

func TestAnAnswerThatIsLeftUnreadGivesItsConnectionBack(t *testing.T) {
	leaveUnread := func(t *testing.T) (*traffic, *openBody) {
		g, body := &gateway{}, &openBody{Reader: bytes.NewReader(make([]byte, 1<<20))}
		command := g.begin(t.Context(), body, nil)
		req, err := http.NewRequest(http.MethodGet, "http://example.org/heron.mp4", nil)
		require.NoError(t, err)
		resp, err := g.RoundTrip(req)
		require.NoError(t, err)
		t.Cleanup(func() { resp.Body.Close() })
		synctest.Wait()
		require.False(t, body.closed.Load())
		return command, body
	}
	synctest.Test(t, func(t *testing.T) {
		command, body := leaveUnread(t)
		command.end()
		synctest.Wait()
		assert.True(t, body.closed.Load(), "at the command's end")
	})
	synctest.Test(t, func(t *testing.T) {
		command, body := leaveUnread(t)
		time.Sleep(unreadLimit + idleLimit)
		synctest.Wait()
		assert.True(t, body.closed.Load(), "while yt-dlp hangs")
		assert.Equal(t, errIdle, context.Cause(command.ctx))
	})
}
