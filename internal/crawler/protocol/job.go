package protocol

import (
	"encoding/json"
	"time"
)

// Job is the file that a script is given with --job.
type Job struct {
	Protocol        string `json:"protocol"`
	Mode            string `json:"mode"`
	RunID           string `json:"run_id"`
	CrawlerID       string `json:"crawler_id"`
	UniqueTarget    int    `json:"unique_target"`
	CandidateBudget int    `json:"candidate_budget"`
	// TargetNew is the older name of CandidateBudget.
	TargetNew int             `json:"target_new"`
	SeenFile  string          `json:"seen_source_ids_file"`
	OutputDir string          `json:"output_dir"`
	Config    json.RawMessage `json:"config"`
	Network   JobNetwork      `json:"network"`
	Limits    *JobLimits      `json:"limits,omitempty"`
}

// JobNetwork tells a script how to reach its site.
type JobNetwork struct {
	ProxyURL string `json:"proxy_url"`
}

// JobLimits tells a crawler.v2 script when it will be stopped.
type JobLimits struct {
	MaxRuntimeSeconds           int       `json:"max_runtime_seconds"`
	DeadlineAt                  time.Time `json:"deadline_at"`
	ProgressIntervalSeconds     int       `json:"progress_interval_seconds"`
	IdleTimeoutSeconds          int       `json:"idle_timeout_seconds"`
	CandidateIdleTimeoutSeconds int       `json:"candidate_idle_timeout_seconds"`
}

// FirstBudget is the number of items that a run's first round may yield. It
// leaves room for duplicates and failures on the way to the target.
func FirstBudget(target int) int {
	const ceiling = 500
	if target >= ceiling {
		return target
	}
	return min(ceiling, max(10*target, target+50))
}
