// Command outside stands for another team's program. A test copies it into a
// module of its own. It runs a crawl as the child of its own workflow, and prints
// the result:
//
//	outside TEMPORAL_ADDRESS CRAWLER_ID
package main

import (
	"context"
	"encoding/json"
	"log"
	"log/slog"
	"os"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/reelin-dev/reelin/workflows/contract"
)

const taskQueue = "newsroom"

func gatherFootage(ctx workflow.Context, crawlerID string) (result contract.CrawlResult, err error) {
	ctx = workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{TaskQueue: contract.TaskQueue})
	input := contract.CrawlInput{CrawlerID: crawlerID, UniqueTarget: 1, AllowPrivate: true}
	err = workflow.ExecuteChildWorkflow(ctx, contract.CrawlWorkflow, input).Get(ctx, &result)
	return result, err
}

func main() {
	if err := run(context.Background(), os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, address, crawlerID string) error {
	c, err := client.Dial(client.Options{HostPort: address, Logger: slog.Default()})
	if err != nil {
		return err
	}
	defer c.Close()
	w := worker.New(c, taskQueue, worker.Options{})
	w.RegisterWorkflow(gatherFootage)
	if err := w.Start(); err != nil {
		return err
	}
	defer w.Stop()

	started, err := c.ExecuteWorkflow(ctx, client.StartWorkflowOptions{TaskQueue: taskQueue}, gatherFootage, crawlerID)
	if err != nil {
		return err
	}
	var result contract.CrawlResult
	if err := started.Get(ctx, &result); err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(result)
}
