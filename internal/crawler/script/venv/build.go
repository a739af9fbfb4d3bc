package venv

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/reelin-dev/reelin/internal/sandbox"
	"github.com/reelin-dev/reelin/internal/storage/scratch"
)

const (
	buildLimit = 15 * time.Minute
	// quotedBytes is how much of the end of uv's output an error quotes.
	quotedBytes = 4 << 10
)

// build makes the environment afresh. The caller has its lock alone.
func (e *Environment) build(ctx context.Context, r Request) error {
	r.Log("installing " + strings.Join(r.Needs.Dependencies, ", ") + " with uv")
	work := filepath.Join(e.dir, "work")
	stub := filepath.Join(work, "script.py")
	err := errors.Join(scratch.RemoveAll(e.dir), os.MkdirAll(e.Files(), 0o700), os.MkdirAll(work, 0o700), os.WriteFile(stub, r.Needs.script(), 0o600))
	if err != nil {
		return fmt.Errorf("make the environment's folder: %w", err)
	}
	defer scratch.RemoveAll(work) //nolint:errcheck // it goes with the environment at the latest
	output, err := os.Create(filepath.Join(work, "uv.log"))
	if err != nil {
		return fmt.Errorf("make uv's log: %w", err)
	}
	defer output.Close()

	limited, cancel := context.WithTimeout(ctx, buildLimit)
	defer cancel()
	cmd := e.command(limited, r, stub)
	cmd.Stdout, cmd.Stderr = output, output
	if err = cmd.Start(); err != nil {
		return fmt.Errorf("start uv: %w", err)
	}
	err = cmd.Wait()
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // what a package's build left running
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case limited.Err() != nil:
		return fmt.Errorf("uv did not install its dependencies within %s\n%s", buildLimit, endOf(output))
	case err != nil:
		return fmt.Errorf("uv could not install its dependencies (%s)\n%s", strings.Join(r.Needs.Dependencies, ", "), endOf(output))
	}
	if _, err := os.Stat(e.Python()); err != nil {
		return fmt.Errorf("uv made no environment: %w", err)
	}
	// The mark must not reach the disk before the files.
	syscall.Sync()
	return os.WriteFile(e.mark(), nil, 0o600)
}

func (e *Environment) command(ctx context.Context, r Request, stub string) *exec.Cmd {
	work := filepath.Dir(stub)
	// The bytecode is compiled now, since scripts cannot write it.
	args := []string{"sync", "--script", stub, "--active", "--compile-bytecode", "--no-python-downloads", "--no-progress", "--color=never"}
	env := []string{"VIRTUAL_ENV=" + e.Root(), "UV_CACHE_DIR=" + filepath.Join(work, "cache"), "UV_LINK_MODE=copy", "TMPDIR=" + work, "XDG_CACHE_HOME=" + work}
	if r.Exact {
		args = append(args, "--python", r.Python)
	} else {
		env = append(env, "UV_PYTHON_PREFERENCE=system")
	}
	cmd := exec.CommandContext(ctx, r.UV, args...)
	// uv reads settings from its folder and those above, where a script may have left some.
	cmd.Dir = "/"
	cmd.Env = slices.Concat(r.Env, env)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	policy := maps.Clone(r.Policy)
	policy.Set(sandbox.Write, e.Files(), work)
	r.Method.Confine(cmd, policy)
	return cmd
}

func endOf(file *os.File) string {
	size, _ := file.Seek(0, io.SeekEnd) // without it, the start is quoted
	text, _ := io.ReadAll(io.NewSectionReader(file, max(size-quotedBytes, 0), quotedBytes))
	return strings.TrimSpace(string(text))
}
