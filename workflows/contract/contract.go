// Package contract is what another program needs to drive reelin through
// Temporal: names, inputs and results. It imports only the standard library.
//
//	run, err := temporalClient.ExecuteWorkflow(ctx,
//		client.StartWorkflowOptions{TaskQueue: contract.TaskQueue},
//		contract.CrawlWorkflow,
//		contract.CrawlInput{CrawlerID: "birds", UniqueTarget: 10})
//
// A released name or field keeps its meaning.
package contract

import (
	"bytes"
	"encoding/json"
)

const (
	// TaskQueue is where to start [CrawlWorkflow].
	TaskQueue = "reelin"

	// CrawlWorkflow runs a crawler once. It takes a [CrawlInput] and returns a
	// [CrawlResult]. If the run fails, so does the workflow: the failure's type
	// is the stop reason, and its details are the result.
	CrawlWorkflow = "CrawlWorkflow"
	// ItemWorkflow is the child of a crawl that handles one item. If the item
	// fails, so does the workflow: the failure's type is the item's reason.
	ItemWorkflow = "ItemWorkflow"

	// StatusQuery returns a crawl's [CrawlStatus].
	StatusQuery = "status"
	// PauseUpdate stops a crawl's crawler and lets the items in flight finish.
	PauseUpdate = "pause"
	// ResumeUpdate carries on a paused crawl.
	ResumeUpdate = "resume"

	// CrawlerAttribute and RunAttribute are the keyword search attributes of a
	// crawl and its children.
	CrawlerAttribute = "ReelinCrawler"
	RunAttribute     = "ReelinRun"

	// Refused is the type of the failure of a crawl that made no run: its input
	// is wrong, or its crawler is unknown or busy.
	Refused = "refused"
)

// CrawlInput asks for a run. Only CrawlerID is required: for a number that is
// zero, the crawler's own setting or the default applies.
type CrawlInput struct {
	CrawlerID string `json:"crawler_id"`
	// UniqueTarget is how many new videos to get.
	UniqueTarget int `json:"unique_target,omitempty"`
	// All takes all that the source has, in place of a target.
	All bool `json:"all,omitempty"`
	// CandidateBudget is how many items to ask for in the first round.
	CandidateBudget int `json:"candidate_budget,omitempty"`
	MaxRounds       int `json:"max_rounds,omitempty"`
	// AllowPrivate lets fetches reach loopback and private addresses.
	AllowPrivate bool `json:"allow_private,omitempty"`
	// Recrawl fetches a recipe's pages in full, with no revalidation.
	Recrawl bool `json:"recrawl,omitempty"`

	// Scheduled is set by reelin's schedules. If the crawler is busy or no
	// longer scheduled, the workflow completes with an empty result.
	Scheduled bool `json:"scheduled,omitempty"`
	// RunID is set by reelin for a run that it has already recorded.
	RunID string `json:"run_id,omitempty"`
}

// UnmarshalJSON refuses unknown fields, so that a misspelt target is not
// silently replaced by the default.
func (in *CrawlInput) UnmarshalJSON(data []byte) error {
	type fields CrawlInput
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode((*fields)(in))
}

// Counts says what has become of a run's items so far.
type Counts struct {
	Imported   int `json:"imported"`
	Duplicates int `json:"duplicates"`
	Failed     int `json:"failed"`
}

// CrawlResult is how a run ended.
type CrawlResult struct {
	RunID string `json:"run_id"`
	Counts
	// StopReason is as in the HTTP API: target_met, source_exhausted and so on.
	StopReason string `json:"stop_reason"`
	// HealthProblem is set if the run has shown that its crawler is not ok, as
	// when it completes because it has gone blind.
	HealthProblem string `json:"health_problem,omitempty"`
}

// CrawlStatus is the state of a run that is under way.
type CrawlStatus struct {
	RunID string `json:"run_id"`
	Counts
	UniqueTarget    int  `json:"unique_target"`
	Round           int  `json:"round"`
	CandidateBudget int  `json:"candidate_budget"`
	Paused          bool `json:"paused"`
	// Crawling means that the crawler is running.
	Crawling bool `json:"crawling"`
	// InFlight counts the items that are being worked on, and Waiting those
	// that have stepped aside until their wait is over.
	InFlight int `json:"in_flight"`
	Waiting  int `json:"waiting"`
}
