package temporal

import (
	"context"
	"log/slog"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
)

// slowService answers a heartbeat only once its caller has lost patience.
type slowService struct {
	workflowservice.UnimplementedWorkflowServiceServer
	givenUp <-chan struct{}
}

func (slowService) GetSystemInfo(context.Context, *workflowservice.GetSystemInfoRequest) (*workflowservice.GetSystemInfoResponse, error) {
	return &workflowservice.GetSystemInfoResponse{}, nil
}

func (s slowService) RecordActivityTaskHeartbeat(context.Context, *workflowservice.RecordActivityTaskHeartbeatRequest) (*workflowservice.RecordActivityTaskHeartbeatResponse, error) {
	<-s.givenUp
	return &workflowservice.RecordActivityTaskHeartbeatResponse{CancelRequested: true}, nil
}

func TestSlowHeartbeatStillCounts(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	givenUp := make(chan struct{})
	server := grpc.NewServer()
	workflowservice.RegisterWorkflowServiceServer(server, slowService{givenUp: givenUp})
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()
	c, err := Endpoint{Address: listener.Addr().String(), embedded: true}.dial(t.Context(), slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	defer c.Close()

	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	context.AfterFunc(ctx, func() { close(givenUp) })
	answer, err := c.WorkflowService().RecordActivityTaskHeartbeat(ctx, &workflowservice.RecordActivityTaskHeartbeatRequest{})
	require.NoError(t, err)
	assert.True(t, answer.GetCancelRequested())
}
