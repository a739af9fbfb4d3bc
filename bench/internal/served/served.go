// Package served runs the built binary for the benchmarks, and reads from /proc
// what it has used.
package served

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Binary returns the path of the program under test.
func Binary() string { return cmp.Or(os.Getenv("REELIN_TEST_BINARY"), "../bin/reelin") }

// Command runs a command on a data folder to its end, and returns its JSON.
func Command(data string, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.Command(Binary(), append(args, "--data", data, "--json")...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("reelin %s: %w\n%s", strings.Join(args, " "), err, &stderr)
	}
	return out, nil
}

// Server is a running `reelin serve`.
type Server struct {
	Data, URL, Token string
	cmd              *exec.Cmd
}

// Start returns once the server answers.
func Start(data string, flags ...string) (*Server, error) {
	s := &Server{Data: data}
	s.cmd = exec.Command(Binary(), append([]string{"serve", "--data", data, "--listen", "127.0.0.1:0", "--log-level", "warn", "--json"}, flags...)...)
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
		s.Stop()
		return nil, fmt.Errorf("the server did not start: %w", err)
	}
	s.URL, s.Token, _ = strings.Cut(said["sign_in_url"], "/login?token=")
	return s, nil
}

// Stop ends the server, and waits for it.
func (s *Server) Stop() { Stop(s.cmd) }

// Stop ends a program that was started, and waits for it.
func Stop(cmd *exec.Cmd) {
	_ = cmd.Process.Signal(syscall.SIGTERM)
	_ = cmd.Wait()
}

// Usage is CPU time. Reelin includes Temporal, and Programs are its children that have ended.
type Usage struct{ Reelin, Postgres, Programs time.Duration }

// Since returns what was used after an earlier reading, for each of n items.
func (u Usage) Since(earlier Usage, n int) Usage {
	items := time.Duration(n)
	return Usage{(u.Reelin - earlier.Reelin) / items, (u.Postgres - earlier.Postgres) / items, (u.Programs - earlier.Programs) / items}
}

// Usage returns what the server has used since its start.
func (s *Server) Usage() Usage {
	self := readStat(strconv.Itoa(s.cmd.Process.Pid))
	u := Usage{Reelin: self.own, Programs: self.children}
	pidFile, _ := os.ReadFile(filepath.Join(s.Data, "postgres/data/postmaster.pid"))
	postmaster, _, _ := strings.Cut(string(pidFile), "\n")
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if p := readStat(entry.Name()); entry.Name() == postmaster || p.parent == postmaster {
			u.Postgres += p.own + p.children
		}
	}
	return u
}

// ResidentMB leaves out PostgreSQL.
func (s *Server) ResidentMB() int { return readStat(strconv.Itoa(s.cmd.Process.Pid)).residentMB }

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
