package crawler

import (
	"encoding/json"
	"strings"

	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/secret"
)

// Secrets never enter Temporal's history, a log or an API answer. A run has a
// copy until it ends.
type Secrets struct {
	Config  json.RawMessage `json:"config,omitempty"`
	Proxy   string          `json:"proxy,omitempty"`
	Cookies string          `json:"cookies,omitempty"`
	// YtdlpArgs are the user's arguments for yt-dlp, which may hold a password.
	YtdlpArgs string `json:"ytdlp_args,omitempty"`
}

// With returns s changed by the fields that patch has. patch may be nil.
func (s Secrets) With(patch *model.Secrets) (Secrets, error) {
	if patch == nil {
		return s, nil
	}
	var err error
	if s.Config, err = changeConfig(s.Config, patch.Config, patch.SetConfig, optional.Value(patch.RemoveConfig)); err != nil {
		return s, err
	}
	if patch.Proxy != nil {
		s.Proxy = *patch.Proxy
	}
	if s.Proxy != "" {
		proxy, err := httpx.ParseProxy(s.Proxy)
		if err != nil {
			return s, problem.Invalid("secrets.proxy", "%v", err)
		}
		s.Proxy = proxy.String()
	}
	if patch.Cookies != nil {
		s.Cookies = *patch.Cookies
		if _, err := httpx.ParseCookies([]byte(s.Cookies)); err != nil {
			return s, problem.Invalid("secrets.cookies", "%v", err)
		}
	}
	if patch.YtdlpArgs != nil {
		s.YtdlpArgs = strings.TrimSpace(*patch.YtdlpArgs)
		if _, err := s.YtdlpWords(); err != nil {
			return s, problem.Invalid("secrets.ytdlp_args", "%v", err)
		}
	}
	return s, nil
}

// Summary says which secrets are set.
func (s Secrets) Summary() model.SecretsSummary {
	return model.SecretsSummary{Config: len(s.Config) > 0, Proxy: s.Proxy != "", Cookies: s.Cookies != "", YtdlpArgs: s.YtdlpArgs != ""}
}

// ConfigKeys returns the keys at the top of the config, as they were written.
func (s Secrets) ConfigKeys() []string {
	config, _ := parseConfig("", s.Config) // it was checked when it was saved
	keys := make([]string, len(config))
	for i, entry := range config {
		keys[i] = entry.key
	}
	return keys
}

// Mask returns what hides these secrets.
func (s Secrets) Mask() *secret.Mask {
	sources := secret.Sources{Config: s.Config, Proxy: s.Proxy, Others: s.ytdlpValues()}
	cookies, _ := httpx.ParseCookies([]byte(s.Cookies)) // they were checked when they were saved
	for _, cookie := range cookies {
		sources.Cookies = append(sources.Cookies, cookie.Name+"="+cookie.Value)
	}
	return secret.NewMask(sources)
}
