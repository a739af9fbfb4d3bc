package temporal

import (
	"fmt"
	"log/slog"

	"github.com/prometheus/client_golang/prometheus"
	exporter "go.opentelemetry.io/otel/exporters/prometheus"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/opentelemetry"
)

// latencySeconds spans a call to the server and a long download.
var latencySeconds = []float64{0.01, 0.05, 0.25, 1, 5, 30, 120, 600, 3600}

// NewMetrics returns a handler that puts the Temporal SDK's metrics in the registry.
func NewMetrics(registry prometheus.Registerer, log *slog.Logger) (client.MetricsHandler, error) {
	reader, err := exporter.New(exporter.WithRegisterer(registry), exporter.WithoutScopeInfo(), exporter.WithoutTargetInfo())
	if err != nil {
		return nil, fmt.Errorf("export Temporal's metrics: %w", err)
	}
	buckets := metric.NewView(
		metric.Instrument{Kind: metric.InstrumentKindHistogram},
		metric.Stream{Aggregation: metric.AggregationExplicitBucketHistogram{Boundaries: latencySeconds}},
	)
	provider := metric.NewMeterProvider(metric.WithReader(reader), metric.WithView(buckets))
	return opentelemetry.NewMetricsHandler(opentelemetry.MetricsHandlerOptions{
		Meter:                provider.Meter("temporal-sdk-go"),
		UseMonotonicCounters: true,
		OnError:              func(err error) { log.Debug("temporal: a metric is lost", "error", err) },
	}), nil
}
