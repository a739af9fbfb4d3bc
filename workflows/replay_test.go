package workflows_test

import (
	"compress/gzip"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	reelin "github.com/reelin-dev/reelin/worker"
)

// A failure here means that an upgrade would strand the workflows under way.
// CONTRIBUTING.md says how the histories are recorded.
func TestRecordedHistoriesReplay(t *testing.T) {
	t.Parallel()
	unreplayed := reelin.Workflows()
	replayer, err := worker.NewWorkflowReplayerWithOptions(worker.WorkflowReplayerOptions{DisableDeadlockDetection: true})
	require.NoError(t, err)
	for name, definition := range unreplayed {
		replayer.RegisterWorkflowWithOptions(definition, workflow.RegisterOptions{Name: name})
	}
	paths, err := filepath.Glob("testdata/*/*.json.gz")
	require.NoError(t, err)
	for _, path := range paths {
		recorded := readHistory(t, path)
		start := recorded.GetEvents()[0].GetWorkflowExecutionStartedEventAttributes()
		options := worker.ReplayWorkflowHistoryOptions{
			OriginalExecution: workflow.Execution{ID: start.GetWorkflowId(), RunID: start.GetOriginalExecutionRunId()},
		}
		assert.NoError(t, replayer.ReplayWorkflowHistoryWithOptions(log.NewStructuredLogger(slog.New(slog.DiscardHandler)), recorded, options), path)
		delete(unreplayed, start.GetWorkflowType().GetName())
	}
	assert.Empty(t, slices.Collect(maps.Keys(unreplayed)), "workflow types with no history")
}

func readHistory(t *testing.T, path string) *history.History {
	t.Helper()
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	text, err := gzip.NewReader(file)
	require.NoError(t, err, path)
	recorded, err := client.HistoryFromJSON(text, client.HistoryJSONOptions{})
	require.NoError(t, err, path)
	return recorded
}
