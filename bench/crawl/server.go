package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/reelin-dev/reelin/internal/model"
)

// reelin runs a command to its end and returns its JSON.
func (b *bench) reelin(data string, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.Command(b.binary, append(args, "--data", data, "--json")...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("reelin %s: %w\n%s", strings.Join(args, " "), err, &stderr)
	}
	return out, nil
}

// server is a running `reelin serve`.
type server struct {
	*bench
	cmd              *exec.Cmd
	data, url, token string
}

func (b *bench) serve(data string, flags ...string) (*server, error) {
	s := &server{bench: b, data: data}
	s.cmd = exec.Command(b.binary, append([]string{"serve", "--data", data, "--listen", "127.0.0.1:0", "--log-level", "warn", "--json"}, flags...)...)
	s.cmd.Stderr = os.Stderr
	stdout, err := s.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := s.cmd.Start(); err != nil {
		return nil, err
	}
	var said map[string]string
	if err := json.NewDecoder(stdout).Decode(&said); err != nil {
		s.stop()
		return nil, fmt.Errorf("the server did not start: %w", err)
	}
	s.url, s.token, _ = strings.Cut(said["sign_in_url"], "/login?token=")
	return s, nil
}

func (s *server) stop() { stop(s.cmd) }

func (s *server) call(method, path, body string) ([]byte, error) {
	req, err := http.NewRequest(method, s.url+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+s.token)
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
		out, err = s.reelin(s.data, "crawl", source, "--target", "all", "--allow-private")
	}()
	for {
		select {
		case <-time.After(100 * time.Millisecond):
			peakMB = max(peakMB, s.residentMB())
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

// usage is CPU time. programs are the children of reelin that have ended.
type usage struct{ reelin, postgres, programs time.Duration }

func (s *server) usage() usage {
	self := readStat(strconv.Itoa(s.cmd.Process.Pid))
	u := usage{reelin: self.own, programs: self.children}
	pidFile, _ := os.ReadFile(filepath.Join(s.data, "postgres/data/postmaster.pid"))
	postmaster, _, _ := strings.Cut(string(pidFile), "\n")
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if p := readStat(entry.Name()); entry.Name() == postmaster || p.parent == postmaster {
			u.postgres += p.own + p.children
		}
	}
	return u
}

func (s *server) residentMB() int { return readStat(strconv.Itoa(s.cmd.Process.Pid)).residentMB }

type stat struct {
	parent        string
	own, children time.Duration
	residentMB    int
}

// readStat is zero for what is not a process. Fields are numbered as in proc_pid_stat(5).
func readStat(pid string) stat {
	text, err := os.ReadFile(filepath.Join("/proc", pid, "stat"))
	end := bytes.LastIndexByte(text, ')')
	if err != nil || end < 0 {
		return stat{}
	}
	fields := append([]string{"", pid, "comm"}, strings.Fields(string(text[end+1:]))...)
	number := func(field int) int {
		n, _ := strconv.Atoi(fields[field])
		return n
	}
	const tick = 10 * time.Millisecond
	return stat{
		parent:     fields[4],
		own:        time.Duration(number(14)+number(15)) * tick,
		children:   time.Duration(number(16)+number(17)) * tick,
		residentMB: number(24) * os.Getpagesize() >> 20,
	}
}
