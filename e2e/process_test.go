package e2e

import (
	"bytes"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// process is a command in a process group of its own, as in a terminal.
type process struct {
	cmd            *exec.Cmd
	stdout, stderr output
	done           chan struct{}
}

func spawn(t *testing.T, cmd *exec.Cmd) *process {
	t.Helper()
	p := &process{cmd: cmd, done: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &p.stdout, &p.stderr
	require.NoError(t, cmd.Start())
	guard := undertaker(t, `read -r _ || kill -KILL "$0"`, strconv.Itoa(cmd.Process.Pid))
	go func() {
		defer close(p.done)
		_ = cmd.Wait() // the result is in ProcessState
		guard("it has ended\n")
	}()
	return p
}

// undertaker starts a shell script that cleans up even if the test binary
// dies, which it learns from the end of its input. finish gives it the last of
// that input and waits for it.
func undertaker(t *testing.T, script, arg string) (finish func(input string)) {
	t.Helper()
	cmd := exec.Command("/bin/sh", "-c", script, arg)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	pipe, err := cmd.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	return func(input string) {
		_, _ = io.WriteString(pipe, input)
		pipe.Close()
		_ = cmd.Wait()
	}
}

func (p *process) ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// signal reaches the process alone, as kill does.
func (p *process) signal(s syscall.Signal) { _ = p.cmd.Process.Signal(s) }

// pressCtrlC reaches its whole group, as a terminal does.
func (p *process) pressCtrlC() { _ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGINT) }

func (p *process) wait(t *testing.T) result {
	t.Helper()
	select {
	case <-p.done:
	case <-time.After(patience):
		require.FailNow(t, "the command did not end", "%q\n%s", p.cmd.Args[1:], p.stderr.tail())
	}
	return result{t, p}
}

// crash kills the process, and waits until all that it had started is gone too.
func (p *process) crash(t *testing.T) {
	t.Helper()
	family := p.family(t)
	p.signal(syscall.SIGKILL)
	p.wait(t)
	requireGone(t, family)
}

// output collects a stream, and may be read meanwhile.
type output struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (o *output) Write(b []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buf.Write(b)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buf.String()
}

func (o *output) tail() string {
	text := o.String()
	return text[max(0, len(text)-6000):]
}

// entry is a live process, as ps lists it.
type entry struct {
	pid, parent int
	// started tells it from a later process with the same pid.
	started, command string
}

func processes(t *testing.T) (all []entry) {
	t.Helper()
	out, err := exec.Command("ps", "-Aww", "-o", "pid=,ppid=,stat=,lstart=,command=").Output()
	require.NoError(t, err)
	for line := range strings.Lines(string(out)) {
		if f := strings.Fields(line); len(f) > 8 && !strings.HasPrefix(f[2], "Z") {
			pid, _ := strconv.Atoi(f[0])
			parent, _ := strconv.Atoi(f[1])
			all = append(all, entry{pid, parent, strings.Join(f[3:8], " "), strings.Join(f[8:], " ")})
		}
	}
	return all
}

// family lists the process's descendants.
func (p *process) family(t *testing.T) (family []entry) {
	t.Helper()
	all := processes(t)
	for parents := []int{p.cmd.Process.Pid}; len(parents) > 0; parents = parents[1:] {
		for _, e := range all {
			if e.parent == parents[0] {
				family, parents = append(family, e), append(parents, e.pid)
			}
		}
	}
	return family
}

func requireGone(t *testing.T, family []entry) {
	t.Helper()
	requireNone(t, func(e entry) bool {
		return slices.ContainsFunc(family, func(f entry) bool { return f.pid == e.pid && f.started == e.started })
	})
}

// requireNoneNaming looks for processes with text in their command line.
func requireNoneNaming(t *testing.T, text string) {
	t.Helper()
	requireNone(t, func(e entry) bool { return strings.Contains(e.command, text) })
}

func requireNone(t *testing.T, match func(entry) bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(200 * time.Millisecond) {
		left := slices.DeleteFunc(processes(t), func(e entry) bool { return !match(e) })
		if len(left) == 0 {
			return
		}
		require.True(t, time.Now().Before(deadline), "processes were left behind: %+v", left)
	}
}
