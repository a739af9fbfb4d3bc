package postgres

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// The contents of Config.Dir.
const (
	dataName     = "data"
	passwordName = "password"
	logName      = "postgres.log"
)

// clusterMajor returns the major version that made the cluster in dir, or 0
// if there is no cluster yet.
func clusterMajor(dir string) (int, error) {
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return 0, nil
	}
	text, err := os.ReadFile(filepath.Join(dir, dataName, "PG_VERSION"))
	if errors.Is(err, fs.ErrPermission) {
		return 0, fmt.Errorf("the database in %s belongs to another user: run reelin as that user, or choose another folder with --data", dir)
	}
	major, _ := strconv.Atoi(string(bytes.TrimSpace(text)))
	if err != nil || major <= 0 {
		return 0, fmt.Errorf("%s holds no readable database; nothing was changed: move it away, or restore a backup into a new folder", dir)
	}
	return major, nil
}

// create makes the cluster unless it exists. It builds it under another name
// and renames it, so that an interrupted attempt leaves no half-made cluster.
func (s *Server) create(ctx context.Context) error {
	if _, err := os.Stat(s.cfg.Dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	staging := s.cfg.Dir + ".new"
	defer os.RemoveAll(staging)

	// Bytewise collation keeps indexes valid across C library upgrades, while a
	// UTF-8 character type lets lower() and ILIKE see beyond ASCII. Systems
	// differ in which such locale they have.
	var err error
	for _, ctype := range []string{"C.UTF-8", "en_US.UTF-8", "C"} {
		if err = s.initdb(ctx, staging, ctype); err == nil || !strings.Contains(err.Error(), "locale") {
			break
		}
	}
	if err != nil {
		return fmt.Errorf("create the database in %s: %w", s.cfg.Dir, err)
	}
	if err := os.Rename(staging, s.cfg.Dir); err != nil {
		return fmt.Errorf("move the new database into place: %w", err)
	}
	return syncPath(filepath.Dir(s.cfg.Dir))
}

func (s *Server) initdb(ctx context.Context, dir, ctype string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	folder, err := lockFolder(ctx, dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	if err := os.RemoveAll(filepath.Join(dir, dataName)); err != nil {
		return err
	}
	password := filepath.Join(dir, passwordName)
	if err := os.WriteFile(password, []byte(rand.Text()), 0o600); err != nil {
		return err
	}
	if err := s.account.own(dir); err != nil {
		return err
	}

	seen := s.account.pathTo(folder)
	cmd := s.account.command(s.programs.Path("initdb"), folder,
		"--pgdata", filepath.Join(seen, dataName), "--pwfile", filepath.Join(seen, passwordName),
		"--username", role, "--auth", "scram-sha-256",
		"--encoding", "UTF8", "--locale", "C", "--lc-ctype", ctype)
	if s.cfg.Disposable {
		cmd.Args = append(cmd.Args, "--no-sync")
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	p, err := spawn(cmd)
	if err != nil {
		return fmt.Errorf("start initdb: %w", err)
	}
	select {
	case <-ctx.Done():
		p.stop()
		return ctx.Err()
	case <-p.done:
	}
	if p.err != nil {
		return fmt.Errorf("initdb: %s (%w)", causeOfExit(stderr.String()), p.err)
	}
	return errors.Join(syncPath(password), syncPath(dir))
}

// lockFolder opens and locks dir, waiting for the processes of an earlier run to
// end. Every program that we start inherits the returned file, so the lock is
// free exactly when all of them are gone: a process id cannot tell that, since
// it may have been reused or may name a zombie.
func lockFolder(ctx context.Context, dir string) (*os.File, error) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil, fmt.Errorf("lock the database's folder: %w", err)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, 2*stopGrace,
		fmt.Errorf("an earlier PostgreSQL server is still using %s: stop it and try again", dir))
	defer cancel()
	for first := true; ; first = false {
		err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return folder, nil
		}
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			folder.Close()
			return nil, fmt.Errorf("lock %s: %w", dir, err)
		}
		if pid, _ := readPIDFile(dir); pid > 0 && first {
			_ = syscall.Kill(pid, syscall.SIGINT) // it is most likely leaving already
		}
		select {
		case <-ctx.Done():
			folder.Close()
			return nil, context.Cause(ctx)
		case <-time.After(pollInterval):
		}
	}
}

func pidFile(dir string) string { return filepath.Join(dir, dataName, "postmaster.pid") }

// readPIDFile returns the server's process id, or 0, and whether it says that
// it accepts connections.
func readPIDFile(dir string) (pid int, ready bool) {
	const statusLine = 7
	text, _ := os.ReadFile(pidFile(dir))
	lines := strings.Split(string(text), "\n")
	pid, _ = strconv.Atoi(lines[0])
	return pid, len(lines) > statusLine && strings.TrimSpace(lines[statusLine]) == "ready"
}

// removeStalePIDFile needs the lock on dir. It leaves alone the file of a
// server that somebody started by hand, which holds no lock.
func removeStalePIDFile(dir string) {
	options, err := os.ReadFile(filepath.Join(dir, dataName, "postmaster.opts"))
	if err != nil || bytes.Contains(options, []byte(signature)) {
		_ = os.Remove(pidFile(dir)) // postgres objects itself if this mattered
	}
}

// causeOfExit picks from a program's output the line that says why it gave up.
func causeOfExit(output string) string {
	lines := strings.Split(strings.TrimSpace(output), "\n")
	for _, line := range lines {
		for _, mark := range []string{"PANIC:", "FATAL:", "error:"} {
			if _, reason, ok := strings.Cut(line, mark); ok {
				return strings.TrimSpace(reason)
			}
		}
	}
	return lines[len(lines)-1]
}

func syncPath(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	return f.Sync()
}
