package stack

import (
	"io"
	"log/slog"
	"net"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestShutdownEndsStreamsAndFinishesOtherRequests(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	streamEnded := make(chan struct{})
	stop := serveHTTP(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.(http.Flusher).Flush()
		if r.URL.Path == "/runs/1/events" {
			<-r.Context().Done()
			close(streamEnded)
			return
		}
		<-streamEnded
		if r.Context().Err() == nil {
			_, _ = io.WriteString(w, "whole")
		}
	}), slog.New(slog.DiscardHandler), listener, nil)

	stream, err := http.Get("http://" + listener.Addr().String() + "/runs/1/events")
	require.NoError(t, err)
	defer stream.Body.Close()
	slow, err := http.Get("http://" + listener.Addr().String() + "/videos")
	require.NoError(t, err)
	defer slow.Body.Close()
	stop()

	_, err = io.ReadAll(stream.Body)
	require.NoError(t, err, "the stream is ended, not cut")
	body, err := io.ReadAll(slow.Body)
	require.NoError(t, err)
	assert.Equal(t, "whole", string(body))
}
