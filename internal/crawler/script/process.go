package script

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// process is a script under its supervisor, supervisor.py.
type process struct {
	stdout, stderr *pipe
	// stdin is the script's, and control the supervisor's. The caller closes stdin.
	stdin, control io.WriteCloser
	supervisor     *os.Process

	// exited is closed once the script and all its children are gone. Only
	// then may report be read.
	exited chan struct{}
	report report
	group  int // the script's process group, or 0
}

// report is what the supervisor tells of the script.
type report struct {
	PID    int    `json:"pid"`
	Python string `json:"python"`
	// Missing lists the modules that the script names and Python lacks.
	Missing []string `json:"missing"`
	// Status is nil if the supervisor did not see the script end.
	Status *syscall.WaitStatus `json:"wait_status"`
}

// startProcess starts cmd, the supervisor. It calls started, from another
// goroutine, once the script itself runs.
func startProcess(cmd *exec.Cmd, started func(report)) (_ *process, err error) {
	var pipes [3]*pipe
	var ends [3]*os.File
	for i := range pipes {
		r, w, pipeErr := os.Pipe()
		if pipeErr != nil {
			return nil, fmt.Errorf("make a pipe: %w", pipeErr)
		}
		defer func() {
			w.Close()
			if err != nil {
				r.Close()
			}
		}()
		pipes[i], ends[i] = &pipe{r}, w
	}
	commands, stdin, err := os.Pipe()
	if err != nil {
		return nil, fmt.Errorf("make a pipe: %w", err)
	}
	defer func() {
		commands.Close()
		if err != nil {
			stdin.Close()
		}
	}()
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = ends[0], ends[1], []*os.File{ends[2], commands}
	// A session of its own keeps the terminal's Ctrl-C, and a kill of our
	// process group, from reaching the supervisor before it has cleaned up.
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{})
	cmd.SysProcAttr.Setsid = true
	control, err := cmd.StdinPipe()
	if err != nil {
		return nil, fmt.Errorf("make a pipe: %w", err)
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}

	p := &process{stdout: pipes[0], stderr: pipes[1], stdin: stdin, control: control, supervisor: cmd.Process, exited: make(chan struct{})}
	go func() {
		defer close(p.exited)
		p.readReports(pipes[2], started)
		if p.report.Status == nil && p.group > 0 {
			_ = syscall.Kill(-p.group, syscall.SIGKILL) // the supervisor was killed
		}
	}()
	go func() {
		_ = cmd.Wait() // the script's status is in the report
		for _, pipe := range pipes {
			pipe.finish()
		}
	}()
	return p, nil
}

func (p *process) readReports(reports *pipe, started func(report)) {
	defer reports.file.Close()
	decoder := json.NewDecoder(reports)
	if decoder.Decode(&p.report) == nil {
		// A script could forge a report, to have us kill another process.
		if session, err := unix.Getsid(p.report.PID); err == nil && session == p.supervisor.Pid {
			p.group = p.report.PID
		}
		started(p.report)
		_ = decoder.Decode(&p.report) // without it, Status stays nil
	}
	_, _ = io.Copy(io.Discard, reports)
}

// stop interrupts the script, kills it if it outstays grace, and returns when
// it is gone.
func (p *process) stop(grace time.Duration) {
	// The supervisor takes a byte on its stdin for SIGINT, and its end for SIGKILL.
	_, _ = p.control.Write([]byte{0})
	if p.exitsWithin(grace) {
		return
	}
	p.control.Close()
	if p.exitsWithin(grace) {
		return
	}
	_ = syscall.Kill(-p.supervisor.Pid, syscall.SIGKILL)
	<-p.exited
}

func (p *process) exitsWithin(limit time.Duration) bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(limit):
		return false
	}
}

// pipe is our end of a pipe that a stray process might hold open for ever.
type pipe struct{ file *os.File }

// finish makes Read stop waiting: it returns what is left, then io.EOF.
func (p *pipe) finish() { _ = p.file.SetReadDeadline(time.Now()) }

func (p *pipe) Read(b []byte) (int, error) {
	n, err := p.file.Read(b)
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		return n, err
	}
	raw, err := p.file.SyscallConn()
	if err != nil {
		return 0, err
	}
	// Past its deadline the file refuses every read, so what is left is read directly.
	err = raw.Control(func(fd uintptr) { n, _ = syscall.Read(int(fd), b) })
	if err != nil || n <= 0 {
		return 0, io.EOF
	}
	return n, nil
}

// lines yields the first keep bytes of each line, and closes the pipe after
// the last. The caller owns each slice.
func (p *pipe) lines(keep int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		defer p.file.Close()
		reader := bufio.NewReader(p)
		var line []byte
		for {
			chunk, err := reader.ReadSlice('\n')
			chunk = bytes.TrimSuffix(chunk, []byte("\n"))
			line = append(line, chunk[:min(len(chunk), keep-len(line))]...)
			if errors.Is(err, bufio.ErrBufferFull) {
				continue
			}
			ended := err != nil
			if ended && len(line) == 0 {
				return
			}
			if !yield(line) || ended {
				return
			}
			line = nil
		}
	}
}
