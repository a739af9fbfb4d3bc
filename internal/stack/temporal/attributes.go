package temporal

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/operatorservice/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/text/shell"
	"github.com/reelin-dev/reelin/workflows/contract"
)

// attributesTimeout outlasts the time for which a server caches a namespace.
const attributesTimeout = 15 * time.Second

// AddSearchAttributes registers reelin's search attributes in the namespace, if
// it lacks them, and returns once workflows can set them. Its error has the
// command for an administrator.
func AddSearchAttributes(ctx context.Context, c client.Client, namespace string) error {
	ctx, cancel := context.WithTimeout(ctx, attributesTimeout)
	defer cancel()
	if useAttributes(ctx, c, namespace) == nil {
		return nil
	}
	_, err := c.OperatorService().AddSearchAttributes(ctx, &operatorservice.AddSearchAttributesRequest{
		Namespace: namespace,
		SearchAttributes: map[string]enums.IndexedValueType{
			contract.CrawlerAttribute: enums.INDEXED_VALUE_TYPE_KEYWORD,
			contract.RunAttribute:     enums.INDEXED_VALUE_TYPE_KEYWORD,
		},
	})
	if _, raced := errors.AsType[*serviceerror.AlreadyExists](err); err != nil && !raced {
		return lacksAttributes(namespace, err)
	}
	for {
		err := useAttributes(ctx, c, namespace)
		if err == nil {
			return nil
		}
		if httpx.Sleep(ctx, 150*time.Millisecond) != nil {
			return lacksAttributes(namespace, err)
		}
	}
}

// CheckSearchAttributes returns an error, with the command that adds them, if
// the endpoint's namespace lacks reelin's search attributes. It changes nothing.
func CheckSearchAttributes(ctx context.Context, e Endpoint) error {
	c, err := e.dial(ctx, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer c.Close()
	if err := useAttributes(ctx, c, e.Namespace); err != nil {
		return lacksAttributes(e.Namespace, err)
	}
	return nil
}

// useAttributes searches by the attributes, which needs no operator's rights.
func useAttributes(ctx context.Context, c client.Client, namespace string) error {
	query := fmt.Sprintf("WorkflowId = 'probe' AND %s = 'probe' AND %s = 'probe'", contract.CrawlerAttribute, contract.RunAttribute)
	_, err := c.CountWorkflow(ctx, &workflowservice.CountWorkflowExecutionsRequest{Namespace: namespace, Query: query})
	return err
}

func lacksAttributes(namespace string, cause error) error {
	return fmt.Errorf("runs cannot be searched by crawler in Temporal (%w); if reelin may not add the search attributes when it starts, run: "+
		"temporal operator search-attribute create --namespace %s --name %s --type Keyword --name %s --type Keyword",
		cause, shell.Quote(namespace), contract.CrawlerAttribute, contract.RunAttribute)
}
