package postgres

import (
	"fmt"
	"os/exec"
	"strconv"
	"syscall"
	"time"
)

const (
	pollInterval = 5 * time.Millisecond
	stopGrace    = 20 * time.Second
)

// process is a running PostgreSQL program that does not outlive us.
type process struct {
	cmd  *exec.Cmd
	done chan struct{}
	err  error // set before done is closed
}

// spawn starts cmd beside a shell that interrupts it when our end of a pipe
// closes, which happens however we die and on every system. Both are in process
// groups of their own, so that Ctrl-C reaches only us and we choose the order
// of shutdown.
func spawn(cmd *exec.Cmd) (*process, error) {
	cmd.SysProcAttr.Setpgid = true
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	watcher := exec.Command("/bin/sh", "-c", `trap '' TERM HUP; read -r _; kill -INT "$0"`, strconv.Itoa(cmd.Process.Pid))
	watcher.Dir = "/"
	watcher.Env = []string{}
	watcher.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	_, err := watcher.StdinPipe() // open until watcher.Wait
	if err == nil {
		err = watcher.Start()
	}
	if err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		return nil, fmt.Errorf("watch %s: %w", cmd.Path, err)
	}

	p := &process{cmd: cmd, done: make(chan struct{})}
	go func() {
		defer close(p.done)
		p.err = cmd.Wait()
		_ = watcher.Process.Kill()
		_ = watcher.Wait()
	}()
	return p, nil
}

// stop asks for a fast shutdown, then an immediate one, and then kills.
func (p *process) stop() {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGQUIT, syscall.SIGKILL} {
		_ = p.cmd.Process.Signal(signal) // fails only if it has ended
		select {
		case <-p.done:
			return
		case <-time.After(stopGrace):
		}
	}
}
