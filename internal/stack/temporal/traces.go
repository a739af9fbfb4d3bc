package temporal

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/sdk/resource"
	"go.opentelemetry.io/otel/sdk/trace"
	"go.temporal.io/sdk/contrib/opentelemetry"
	"go.temporal.io/sdk/interceptor"

	"github.com/reelin-dev/reelin/internal/version"
)

// flushTimeout is how long a process that is ending waits for its collector.
const flushTimeout = 3 * time.Second

// NewTraces returns an interceptor that sends a span for each workflow and
// activity to the OTLP/gRPC collector at url. flush sends the last of them.
func NewTraces(ctx context.Context, url string, log *slog.Logger) (_ interceptor.ClientInterceptor, flush func(), err error) {
	exporter, err := otlptracegrpc.New(ctx, otlptracegrpc.WithEndpointURL(url))
	if err != nil {
		return nil, nil, fmt.Errorf("export traces to %s: %w", url, err)
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { log.Warn("could not export traces", "error", err) }))
	service := resource.NewSchemaless(attribute.String("service.name", "reelin"), attribute.String("service.version", version.String()))
	provider := trace.NewTracerProvider(trace.WithBatcher(exporter), trace.WithResource(service))
	flush = func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushTimeout)
		defer cancel()
		if err := provider.Shutdown(ctx); err != nil {
			log.Warn("could not export the last traces", "error", err)
		}
	}
	traces, err := opentelemetry.NewTracingInterceptor(opentelemetry.TracerOptions{
		Tracer:                  provider.Tracer("reelin"),
		DisableQueryTracing:     true,
		AllowInvalidParentSpans: true, // another program's headers must not fail a run
	})
	if err != nil {
		return nil, nil, fmt.Errorf("trace Temporal's work: %w", err)
	}
	return traces, flush, nil
}
