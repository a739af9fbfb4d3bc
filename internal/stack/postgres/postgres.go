// Package postgres runs a private PostgreSQL server from the programs that are
// installed on the machine. The server listens on a free loopback port, admits
// only a generated password, and ends when this process does.
package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	role = "reelin"
	// signature marks the command line of a server that this package started.
	signature   = "cluster_name=reelin"
	maxLogBytes = 4 << 20
	portTries   = 5
)

var (
	errPortTaken = errors.New("its port is taken")
	errShutDown  = errors.New("it was told to shut down")
)

// Config says where a server's programs and files are.
type Config struct {
	// Dir holds the cluster, its password and its log. It is made if missing.
	// The caller sees to it that no two live processes start the same Dir.
	Dir string
	// Bin is the folder of initdb and postgres. Empty searches the usual places.
	Bin string
	// Disposable gives up durability for speed, for data that nobody will miss.
	Disposable bool
	// Log hears of restarts. Nil discards.
	Log *slog.Logger
}

// Server is a running private PostgreSQL. If it dies it is started again at
// the same URL.
type Server struct {
	cfg      Config
	programs Programs
	account  account
	password string
	port     int

	stop    context.CancelFunc
	stopped chan struct{}
}

// Start creates the cluster if need be and returns once it accepts
// connections. ctx bounds the start only.
func Start(ctx context.Context, cfg Config) (*Server, error) {
	cfg.Log = cmp.Or(cfg.Log, slog.New(slog.DiscardHandler))
	s := &Server{cfg: cfg, stopped: make(chan struct{})}
	if err := s.prepare(ctx); err != nil {
		return nil, err
	}
	p, err := s.launchOnFreePort(ctx)
	if err != nil {
		return nil, err
	}
	ctx, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	go s.supervise(ctx, p)
	return s, nil
}

// URL returns the connection string, password included.
func (s *Server) URL() string {
	u := url.URL{
		Scheme:   "postgres",
		User:     url.UserPassword(role, s.password),
		Host:     net.JoinHostPort("127.0.0.1", strconv.Itoa(s.port)),
		Path:     "/postgres",
		RawQuery: "sslmode=disable",
	}
	return u.String()
}

// Close shuts the server down and waits for it. It may be called twice.
func (s *Server) Close() {
	s.stop()
	<-s.stopped
}

func (s *Server) prepare(ctx context.Context) (err error) {
	if s.cfg.Dir, err = filepath.Abs(s.cfg.Dir); err != nil {
		return fmt.Errorf("find the database's folder: %w", err)
	}
	if s.programs, err = Find(ctx, s.cfg); err != nil {
		return err
	}
	if s.account, err = chooseAccount(s.programs); err != nil {
		return err
	}
	if err := s.create(ctx); err != nil {
		return err
	}
	if err := s.account.own(s.cfg.Dir); err != nil {
		return fmt.Errorf("hand the database's files to its user: %w", err)
	}
	// Copying a folder often loosens its mode, and postgres then refuses it.
	if err := os.Chmod(filepath.Join(s.cfg.Dir, dataName), 0o700); err != nil {
		return fmt.Errorf("make the database's files private: %w", err)
	}
	password, err := os.ReadFile(filepath.Join(s.cfg.Dir, passwordName))
	if err != nil {
		return fmt.Errorf("read the database's password: %w", err)
	}
	s.password = strings.TrimSpace(string(password))
	return nil
}

// launchOnFreePort tries again if another process takes the port between our
// finding it and the server's binding it.
func (s *Server) launchOnFreePort(ctx context.Context) (*process, error) {
	for attempt := 1; ; attempt++ {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, fmt.Errorf("find a port for PostgreSQL: %w", err)
		}
		s.port = listener.Addr().(*net.TCPAddr).Port
		listener.Close()
		p, err := s.launch(ctx)
		if !errors.Is(err, errPortTaken) || attempt == portTries {
			return p, err
		}
	}
}

// launch starts the server and waits until it is ready.
func (s *Server) launch(ctx context.Context) (*process, error) {
	folder, err := lockFolder(ctx, s.cfg.Dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	removeStalePIDFile(s.cfg.Dir)
	log, err := openLog(filepath.Join(s.cfg.Dir, logName))
	if err != nil {
		return nil, fmt.Errorf("open PostgreSQL's log: %w", err)
	}
	defer log.Close()
	logStart, _ := log.Seek(0, io.SeekEnd)

	cmd := s.account.command(s.programs.Path("postgres"), folder, "-D", filepath.Join(s.account.pathTo(folder), dataName))
	for _, setting := range s.settings() {
		cmd.Args = append(cmd.Args, "-c", setting)
	}
	cmd.Stdout, cmd.Stderr = log, log
	p, err := spawn(cmd)
	if err != nil {
		return nil, fmt.Errorf("start PostgreSQL: %w", err)
	}
	for {
		select {
		case <-ctx.Done():
			p.stop()
			return nil, ctx.Err()
		case <-p.done:
			said, _ := io.ReadAll(io.NewSectionReader(log, logStart, maxLogBytes))
			if strings.Contains(string(said), "Address already in use") {
				return nil, fmt.Errorf("PostgreSQL did not start: %w", errPortTaken)
			}
			return nil, fmt.Errorf("PostgreSQL did not start: %s (see %s)", causeOfExit(string(said)), log.Name())
		case <-time.After(pollInterval):
			if pid, ready := readPIDFile(s.cfg.Dir); ready && pid == cmd.Process.Pid {
				return p, nil
			}
		}
	}
}

// settings override postgresql.conf, which is left to the user for tuning.
func (s *Server) settings() []string {
	settings := []string{
		signature,
		"listen_addresses=127.0.0.1",
		"port=" + strconv.Itoa(s.port),
		"unix_socket_directories=",
		"max_connections=200",
		"jit=off", // compiling costs more than any of our queries
		"log_checkpoints=off",
		"log_min_error_statement=panic", // statements may hold secrets
	}
	if s.cfg.Disposable {
		settings = append(settings, "fsync=off", "synchronous_commit=off", "full_page_writes=off", "max_connections=500")
	}
	return settings
}

func (s *Server) supervise(ctx context.Context, p *process) {
	defer close(s.stopped)
	for p != nil {
		select {
		case <-ctx.Done():
			p.stop()
			return
		case <-p.done:
			p = s.relaunch(ctx, p.err)
		}
	}
}

// relaunch keeps trying until the server is back, or returns nil once ctx ends.
func (s *Server) relaunch(ctx context.Context, cause error) *process {
	for pause := 100 * time.Millisecond; ; pause = min(2*pause, 5*time.Second) {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
		}
		s.cfg.Log.Warn("PostgreSQL has stopped; starting it again", "cause", cmp.Or(cause, errShutDown))
		p, err := s.launch(ctx)
		if err == nil {
			return p
		}
		cause = err
	}
}

// openLog opens the server's log for appending, after setting a long one aside.
func openLog(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxLogBytes {
		_ = os.Rename(path, path+".old") // at worst the log grows
	}
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND|syscall.O_NOFOLLOW, 0o600)
}
