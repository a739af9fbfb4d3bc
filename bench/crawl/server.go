package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/reelin-dev/reelin/bench/internal/served"
	"github.com/reelin-dev/reelin/internal/model"
)

// server is a running `reelin serve`.
type server struct {
	*bench
	*served.Server
}

func (b *bench) serve(data string, flags ...string) (*server, error) {
	started, err := served.Start(data, flags...)
	return &server{b, started}, err
}

func (s *server) call(method, path, body string) ([]byte, error) {
	req, err := http.NewRequest(method, s.URL+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+s.Token)
	req.Header.Set("Content-Type", "application/json")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode >= http.StatusBadRequest {
		return nil, fmt.Errorf("%s %s: %s", method, path, resp.Status)
	}
	return io.ReadAll(resp.Body)
}

// crawl takes all that a source has with `reelin crawl`, so the server also
// pays for telling that command of each item.
func (s *server) crawl(source string) (r model.Run, peakMB int, err error) {
	var out []byte
	done := make(chan struct{})
	go func() {
		defer close(done)
		out, err = served.Command(s.Data, "crawl", source, "--target", "all", "--allow-private")
	}()
	for {
		select {
		case <-time.After(100 * time.Millisecond):
			peakMB = max(peakMB, s.ResidentMB())
		case <-done:
			if err == nil {
				err = json.Unmarshal(out, &r)
			}
			return r, peakMB, err
		}
	}
}

// longestHistory looks at every execution of a workflow that has ended.
func (s *server) longestHistory(workflowID string) (events int, err error) {
	time.Sleep(3 * time.Second) // Temporal's list lags behind
	query := url.Values{"query": {fmt.Sprintf("WorkflowId=%q", workflowID)}, "pageSize": {"1000"}}
	body, err := s.call(http.MethodGet, "/temporal/api/v1/namespaces/default/workflows?"+query.Encode(), "")
	if err != nil {
		return 0, err
	}
	var list struct {
		Executions []struct {
			HistoryLength int `json:",string"`
		}
	}
	if err := json.Unmarshal(body, &list); err != nil {
		return 0, err
	}
	for _, execution := range list.Executions {
		events = max(events, execution.HistoryLength)
	}
	if events == 0 {
		return 0, fmt.Errorf("no history of %s was listed", workflowID)
	}
	return events, nil
}
