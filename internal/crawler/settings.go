// Package crawler holds what a crawler is set to do. A run copies it at its start
// and keeps that copy, whatever happens to the crawler afterwards.
package crawler

import (
	"encoding/json"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/problem"
)

// The defaults and limits of a run.
const (
	DefaultTarget    = 10
	DefaultMaxRounds = 8
	// MaxTarget is also the target of a run that takes all there is.
	MaxTarget = 1_000_000
)

// ImportCrawler is the crawler id of runs and videos that have no crawler.
const ImportCrawler = "import"

// Settings is the stored form of [model.Settings], which explains the fields.
// Zero means the default.
type Settings struct {
	UniqueTarget       int                   `json:"unique_target,omitempty"`
	MaxRounds          int                   `json:"max_rounds,omitempty"`
	Python             string                `json:"python,omitempty"`
	IdleTimeoutSeconds int                   `json:"idle_timeout_seconds,omitempty"`
	UserAgent          string                `json:"user_agent,omitempty"`
	Connections        int                   `json:"connections,omitempty"`
	RequestsPerSecond  float64               `json:"requests_per_second,omitempty"`
	MaxHeight          int                   `json:"max_height,omitempty"`
	MinSizeBytes       int64                 `json:"min_size_bytes,omitempty"`
	MaxSizeBytes       int64                 `json:"max_size_bytes,omitempty"`
	MinDurationSeconds float64               `json:"min_duration_seconds,omitempty"`
	MaxDurationSeconds float64               `json:"max_duration_seconds,omitempty"`
	Perceptual         *bool                 `json:"perceptual,omitempty"`
	Duplicates         model.DuplicatePolicy `json:"duplicates,omitempty"`
	Store              string                `json:"store,omitempty"`
	KeepVideos         int                   `json:"keep_videos,omitempty"`
	KeepSizeBytes      int64                 `json:"keep_size_bytes,omitempty"`
	KeepDays           int                   `json:"keep_days,omitempty"`
	Archive            model.ArchiveMode     `json:"archive,omitempty"`
	VirusScan          bool                  `json:"virus_scan,omitempty"`
	ScopeFile          string                `json:"scope_file,omitempty"`
	SeedsFile          string                `json:"seeds_file,omitempty"`
	// NoVideos follows from the crawler's recipe: its runs have no target.
	NoVideos bool `json:"no_videos,omitempty"`

	// The rest belong to one run, never to a crawler.

	AllowPrivate bool `json:"allow_private,omitempty"`
	// Recrawl has a recipe fetch its pages without revalidation.
	Recrawl bool `json:"recrawl,omitempty"`
	// CopyFiles has a folder import copy its files into the store.
	CopyFiles bool `json:"copy_files,omitempty"`
}

// With returns s changed by the fields that patch has. patch may be nil.
func (s Settings) With(patch *model.Settings) (Settings, error) {
	if s.Perceptual != nil {
		s.Perceptual = new(*s.Perceptual)
	}
	if err := recode(patch, &s); err != nil {
		return s, err
	}
	switch {
	case s.MaxSizeBytes > 0 && s.MinSizeBytes > s.MaxSizeBytes:
		return s, problem.Invalid("settings.min_size_bytes", "min_size_bytes is above max_size_bytes, so nothing would pass")
	case s.MaxDurationSeconds > 0 && s.MinDurationSeconds > s.MaxDurationSeconds:
		return s, problem.Invalid("settings.min_duration_seconds", "min_duration_seconds is above max_duration_seconds, so nothing would pass")
	case strings.ContainsRune(s.Python, 0):
		return s, problem.Invalid("settings.python", "python holds U+0000, which no path does")
	case strings.ContainsRune(s.ScopeFile+s.SeedsFile, 0):
		return s, problem.Invalid("settings", "scope_file or seeds_file holds U+0000, which no path does")
	case !httpguts.ValidHeaderFieldValue(s.UserAgent):
		return s, problem.Invalid("settings.user_agent", "user_agent holds a line break or control character")
	}
	return s, nil
}

// Model returns the settings that differ from their defaults.
func (s Settings) Model() (model.Settings, error) {
	var m model.Settings
	err := recode(s, &m)
	return m, err
}

// recode copies the fields that from and to share by their JSON names.
func recode(from, to any) error {
	raw, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(raw, to)
}

// MatchesPerceptually reports whether re-encoded copies count as duplicates.
func (s Settings) MatchesPerceptually() bool { return s.Perceptual == nil || *s.Perceptual }

// IdleTimeout is zero for the protocol's own limit.
func (s Settings) IdleTimeout() time.Duration {
	return time.Duration(s.IdleTimeoutSeconds) * time.Second
}

// HTTP returns the options of a client that fetches by these settings.
func (s Settings) HTTP(secrets Secrets, hosts *httpx.Hosts) httpx.Options {
	return httpx.Options{
		Hosts:             hosts,
		Proxy:             secrets.Proxy,
		Cookies:           []byte(secrets.Cookies),
		AllowPrivate:      s.AllowPrivate,
		UserAgent:         s.UserAgent,
		Connections:       s.Connections,
		RequestsPerSecond: s.RequestsPerSecond,
	}
}
