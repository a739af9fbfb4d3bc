package workflows

import (
	"errors"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/reelin-dev/reelin/activities"
	"github.com/reelin-dev/reelin/internal/config/taskqueue"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/workflows/contract"
)

// longWait is the delay beyond which an item gives its place in the run to another.
const longWait = 2 * time.Second

// ItemInput names an item.
type ItemInput struct {
	Title string `json:"title"`
	activities.ItemRef
	// Tries is set for an item that has waited before.
	Tries Tries `json:"tries,omitempty"`
}

// ItemResult is what has become of an item.
type ItemResult struct {
	activities.StepResult
	// Waiting is set if the item has not ended but stepped aside. The crawl
	// starts its workflow again when the wait is over.
	Waiting *WaitingItem `json:"waiting,omitempty"`
}

// WaitingItem is an item that has stepped aside.
type WaitingItem struct {
	Item  ItemInput `json:"item"`
	Cause string    `json:"cause"`
	Until time.Time `json:"until"`
	// Host is set if the item waits for the end of that host's pause.
	Host string `json:"host,omitempty"`
}

// ItemWorkflow takes one item from its link to a video, and stops at the first
// step that finds it to be a copy. If the item fails, so does the workflow.
func ItemWorkflow(ctx workflow.Context, in ItemInput) (ItemResult, error) {
	if in.Tries == nil {
		in.Tries = Tries{}
	}
	steps := []step{
		{activity: crawlSteps.Download, queue: taskqueue.Download, summary: "Download the video"},
		{activity: crawlSteps.Deduplicate, queue: taskqueue.Media, summary: "Fingerprint it and look for duplicates"},
		{activity: crawlSteps.Publish, queue: taskqueue.Media, summary: "Generate its thumbnail and previews"},
	}
	var result ItemResult
	for _, step := range steps {
		var err error
		if result, err = runItemStep(ctx, step, in); err != nil {
			return failItem(ctx, in.ItemRef, err)
		}
		if result.Status != model.ItemStatusRunning || result.Waiting != nil {
			break
		}
	}
	showItem(ctx, result.StepResult)
	return result, nil
}

// runItemStep is [step.run], except that it does not sleep through a long wait.
func runItemStep(ctx workflow.Context, s step, in ItemInput) (ItemResult, error) {
	for {
		var result ItemResult
		err := s.try(ctx, in.ItemRef, &result.StepResult)
		wait, ok := activities.AsWait(err)
		if !ok {
			return result, err
		}
		delay, err := in.Tries.count(wait)
		if err != nil {
			return result, err
		}
		if delay > longWait {
			result.Status, result.Message = model.ItemStatusRunning, wait.Cause
			result.Waiting = &WaitingItem{Item: in, Cause: wait.Cause, Until: workflow.Now(ctx).Add(delay), Host: wait.Host}
			return result, nil
		}
		if err := sleep(ctx, delay, wait.Cause); err != nil {
			return result, err
		}
	}
}

// failItem makes sure that the database knows of an item's failure, and returns
// that failure.
func failItem(ctx workflow.Context, item activities.ItemRef, cause error) (ItemResult, error) {
	if _, recorded := recordedFailure(cause); recorded || ctx.Err() != nil {
		return ItemResult{}, causeOf(cause)
	}
	input := activities.FailItemInput{ItemRef: item, Reason: fault.InternalError, Message: "the item's workflow was ended from outside"}
	if failure, ok := errors.AsType[*temporal.ApplicationError](cause); ok {
		input.Message = failure.Message()
		if failure.Type() != contract.Refused {
			input.Reason = fault.Reason(failure.Type())
		}
	}
	var result ItemResult
	err := record(crawlSteps.FailItem, "Record the item's failure").run(ctx, input, &result.StepResult)
	return result, causeOf(err)
}

// recordedFailure returns the result that comes with the failure of an item, if
// the database knows of that failure.
func recordedFailure(err error) (result activities.StepResult, ok bool) {
	failure, ok := errors.AsType[*temporal.ApplicationError](err)
	if !ok || !failure.HasDetails() {
		return result, false
	}
	err = failure.Details(&result)
	return result, err == nil && result.Status == model.ItemStatusFailed
}
