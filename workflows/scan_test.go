package workflows_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/mock"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/workflow"

	"github.com/reelin-dev/reelin/activities"
	"github.com/reelin-dev/reelin/workflows"
)

func TestScanKeepsItsWindowFull(t *testing.T) {
	t.Parallel()
	var do *activities.Scan
	env := new(testsuite.WorkflowTestSuite).NewTestWorkflowEnvironment()
	env.RegisterActivity(&activities.Scan{})
	env.OnActivity(do.NextBatches, mock.Anything, "scan").Return([]int{0, 2, 3, 5, 6}, nil)
	probed := func(context.Context, activities.ScanBatch) error { return nil }
	env.OnActivity(do.ProbeBatch, mock.Anything, activities.ScanBatch{ScanID: "scan", Number: 0}).After(3 * time.Minute).Return(probed).Once()
	env.OnActivity(do.ProbeBatch, mock.Anything, mock.Anything).After(time.Minute).Return(probed).Times(4)
	start := env.Now()
	env.ExecuteWorkflow(workflows.ScanWorkflow, workflows.ScanInput{ScanID: "scan", Parallel: 2})

	assert.True(t, workflow.IsContinueAsNewError(env.GetWorkflowError()), env.GetWorkflowError())
	assert.Equal(t, 4*time.Minute, env.Now().Sub(start).Round(time.Minute), "the slow batch holds up one place, not both")
	env.AssertExpectations(t)
}
