package temporal

import (
	"time"

	dc "go.temporal.io/server/common/dynamicconfig"
)

// tuning fits a server whose defaults suit a large cluster to one small process.
func tuning() dc.StaticClient {
	const taskWorkers = 32
	return dc.StaticClient{
		// This one would call out.
		dc.EnableServerVersionCheck.Key(): false,

		// With several partitions a task often waits in one that nobody polls.
		dc.MatchingNumTaskqueueReadPartitions.Key():  1,
		dc.MatchingNumTaskqueueWritePartitions.Key(): 1,

		// Runs take turns in the task queues. Tasks that were queued without this are still delivered.
		dc.MatchingEnableFairness.Key(): true,

		// Each step of a workflow waits for a read of the transfer queue, which
		// is otherwise limited to one in 50 ms. Listings can lag, and are then
		// written in fewer, larger batches.
		dc.TransferProcessorMaxPollRPS.Key():   200,
		dc.VisibilityProcessorMaxPollRPS.Key(): 2,

		// After the database was away, work is found again in seconds, not minutes.
		dc.AcquireShardInterval.Key():             5 * time.Second,
		dc.TransferProcessorMaxPollInterval.Key(): 10 * time.Second,
		dc.TimerProcessorMaxPollInterval.Key():    10 * time.Second,

		// The Web UI makes several calls for each page.
		dc.FrontendMaxNamespaceVisibilityRPSPerInstance.Key(): 100,
		// A retried item or a run started anew may reuse its id at once.
		dc.WorkflowIdReuseMinimalInterval.Key(): time.Duration(0),
		// Continuing as new restarts a run's script, so leave the moment to the workflow.
		dc.HistoryCountSuggestContinueAsNew.Key(): 8000,
		// Children must end with their parent even if the system worker is off.
		dc.EnableParentClosePolicyWorker.Key(): false,

		// Memory stays flat however many workflows a run goes through.
		dc.HistoryCacheHostLevelMaxSize.Key():                        512,
		dc.EventsCacheMaxSizeBytes.Key():                             256 << 10,
		dc.XDCCacheMaxSizeBytes.Key():                                256 << 10,
		dc.TransferProcessorSchedulerWorkerCount.Key():               taskWorkers,
		dc.TimerProcessorSchedulerWorkerCount.Key():                  taskWorkers,
		dc.VisibilityProcessorSchedulerWorkerCount.Key():             4,
		dc.MemoryTimerProcessorSchedulerWorkerCount.Key():            4,
		dc.ArchivalProcessorSchedulerWorkerCount.Key():               1,
		dc.ReplicationProcessorSchedulerWorkerCount.Key():            1,
		dc.ReplicationLowPriorityProcessorSchedulerWorkerCount.Key(): 1,

		// Bookkeeping for features that reelin does not use.
		dc.WorkerHeartbeatsEnabled.Key():                   false,
		dc.HistoryScannerEnabled.Key():                     false,
		dc.ExternalPayloadsEnabled.Key():                   false,
		dc.HistoryHealthSignalMetricsEnabled.Key():         false,
		dc.PersistenceHealthSignalMetricsEnabled.Key():     false,
		dc.PersistenceHealthSignalAggregationEnabled.Key(): false,
	}
}
