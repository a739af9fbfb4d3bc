package temporal

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/interceptor"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/durationpb"
)

const (
	// retention is how long a namespace that we register keeps the histories of
	// finished workflows. Runs and items are in the product's own tables.
	retention   = 3 * 24 * time.Hour
	dialTimeout = 30 * time.Second
	// heartbeatPatience is about as long as an activity may go without a heartbeat.
	heartbeatPatience = 8 * time.Second
)

// Endpoint is the way to one namespace of a Temporal service.
type Endpoint struct {
	Address   string
	Namespace string
	APIKey    string
	TLS       *tls.Config // nil for plain text
	// Metrics, if set, gets the SDK's metrics.
	Metrics client.MetricsHandler
	// Interceptors wrap the client, and the workers that are made from it.
	Interceptors []interceptor.ClientInterceptor

	embedded bool
}

// Dial connects to the endpoint, and registers its namespace if that is missing.
func Dial(ctx context.Context, e Endpoint, log *slog.Logger) (client.Client, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	c, err := e.dial(ctx, log)
	if err != nil {
		return nil, err
	}
	err = describeNamespace(ctx, c, e.Namespace)
	if _, missing := errors.AsType[*serviceerror.NamespaceNotFound](err); missing {
		err = registerNamespace(ctx, c, e.Namespace)
	}
	if err != nil {
		c.Close()
		return nil, fmt.Errorf("cannot use the namespace %q of Temporal at %s: %w; create it there, or set --temporal-namespace", e.Namespace, e.Address, err)
	}
	return c, nil
}

// Ping reports whether the endpoint answers, and changes nothing.
func Ping(ctx context.Context, e Endpoint) error {
	c, err := e.dial(ctx, slog.New(slog.DiscardHandler))
	if err == nil {
		c.Close()
	}
	return err
}

func (e Endpoint) dial(ctx context.Context, log *slog.Logger) (client.Client, error) {
	options := client.Options{
		HostPort:          e.Address,
		Namespace:         e.Namespace,
		Logger:            clientLog{log},
		MetricsHandler:    e.Metrics,
		Interceptors:      e.Interceptors,
		ConnectionOptions: client.ConnectionOptions{TLS: e.TLS, TLSDisabled: e.TLS == nil},
	}
	options.ConnectionOptions.DialOptions = []grpc.DialOption{grpc.WithChainUnaryInterceptor(patientHeartbeats)}
	if e.APIKey != "" {
		options.Credentials = client.NewAPIKeyStaticCredentials(e.APIKey)
	}
	if e.embedded {
		options.WorkerHeartbeatInterval = -1
		options.ConnectionOptions.GrpcCompression = &client.GrpcCompressionNone{}
		options.ConnectionOptions.GetSystemInfoTimeout = dialTimeout // it may be busy recovering
	}
	c, err := client.DialContext(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("cannot reach Temporal at %s: check --temporal-address and the TLS settings (%w)", e.Address, err)
	}
	return c, nil
}

// patientHeartbeats replaces the SDK's deadline for a heartbeat, which is a
// second when heartbeats are frequent. On a machine too busy to meet that, no
// heartbeat would count, and every long activity would start over without end.
func patientHeartbeats(ctx context.Context, method string, req, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption) error {
	if method == workflowservice.WorkflowService_RecordActivityTaskHeartbeat_FullMethodName {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), heartbeatPatience)
		defer cancel()
	}
	return invoke(ctx, method, req, reply, conn, opts...)
}

func describeNamespace(ctx context.Context, c client.Client, name string) error {
	_, err := c.WorkflowService().DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: name})
	return err
}

// registerNamespace returns once the namespace can be used.
func registerNamespace(ctx context.Context, c client.Client, name string) error {
	_, err := c.WorkflowService().RegisterNamespace(ctx, &workflowservice.RegisterNamespaceRequest{
		Namespace:                        name,
		WorkflowExecutionRetentionPeriod: durationpb.New(retention),
	})
	if _, raced := errors.AsType[*serviceerror.NamespaceAlreadyExists](err); err != nil && !raced {
		return err
	}
	// The server may remember for a moment that there was no such namespace.
	for {
		_, err := c.DescribeWorkflowExecution(ctx, "probe", "")
		if _, missing := errors.AsType[*serviceerror.NamespaceNotFound](err); !missing {
			return ctx.Err()
		}
		time.Sleep(50 * time.Millisecond)
	}
}
