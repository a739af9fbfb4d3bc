package crawler

import (
	"bytes"
	"encoding/json"
	"unicode/utf8"

	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/problem"
)

const maxConfigBytes = 1 << 20

// Secrets never enter Temporal's history, a log or an API answer.
type Secrets struct {
	Config  json.RawMessage `json:"config,omitempty"`
	Proxy   string          `json:"proxy,omitempty"`
	Cookies string          `json:"cookies,omitempty"`
}

// With returns s changed by the fields that patch has. patch may be nil.
func (s Secrets) With(patch *model.Secrets) (Secrets, error) {
	if patch == nil {
		return s, nil
	}
	if patch.Config != nil {
		var compact bytes.Buffer
		switch err := json.Compact(&compact, *patch.Config); {
		case err != nil || !bytes.HasPrefix(compact.Bytes(), []byte("{")) || !utf8.Valid(compact.Bytes()):
			return s, problem.Invalid("secrets.config", `config must be a JSON object, such as {"pages": 3}`)
		case compact.Len() > maxConfigBytes:
			return s, problem.Invalid("secrets.config", "config is larger than the limit of 1 MiB")
		case compact.String() == "{}":
			s.Config = nil
		default:
			s.Config = compact.Bytes()
		}
	}
	if patch.Proxy != nil {
		if s.Proxy = *patch.Proxy; s.Proxy != "" {
			proxy, err := httpx.ParseProxy(s.Proxy)
			if err != nil {
				return s, problem.Invalid("secrets.proxy", "%v", err)
			}
			s.Proxy = proxy.String()
		}
	}
	if patch.Cookies != nil {
		if s.Cookies = *patch.Cookies; s.Cookies != "" {
			if _, err := httpx.ParseCookies([]byte(s.Cookies)); err != nil {
				return s, problem.Invalid("secrets.cookies", "%v", err)
			}
		}
	}
	return s, nil
}

// Summary says which secrets are set.
func (s Secrets) Summary() model.SecretsSummary {
	return model.SecretsSummary{Config: len(s.Config) > 0, Proxy: s.Proxy != "", Cookies: s.Cookies != ""}
}
