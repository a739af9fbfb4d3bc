// Package cli is reelin's command line.
//
// A command lives in a file of its own, as a constructor that takes the
// *program and is named in commands.go. By the time its RunE is called the
// settings are loaded, and the command's context ends at the first Ctrl-C.
// RunE looks at its input before it starts or makes anything, and returns
// usagef for a mistake in it (exit 2) or any other error for a failed job
// (exit 1). Results go to stdout, through program.print where --json applies;
// all else goes to stderr. Text from a site or a script passes through
// term.Clean.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/reelin-dev/reelin/internal/cli/term"
	"github.com/reelin-dev/reelin/internal/config"
)

const (
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// program is what the commands share: the process's streams and settings.
type program struct {
	stdin  io.Reader
	stdout io.Writer
	stderr *term.Console
	getenv func(string) string

	json bool
	cfg  config.Config
	log  *slog.Logger
	// carryOn is the command for an interrupted run that `run resume` alone
	// could not finish.
	carryOn string
	// started tells a command's own errors from cobra's, which are all about usage.
	started bool
}

// Main runs the command in os.Args and returns the exit code.
func Main() int {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	defer stop()
	// The first signal asks for a clean stop; a second one ends the process.
	context.AfterFunc(ctx, stop)
	// With SIGPIPE caught, `reelin video list | head` fails a write and cleans up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	cobra.EnableCommandSorting = false // help keeps the order of commands.go
	p := &program{stdin: os.Stdin, stdout: os.Stdout, stderr: term.NewConsole(os.Stderr, os.Getenv), getenv: os.Getenv}
	return p.run(ctx, config.HideSecretFlags(os.Args[1:]))
}

func (p *program) run(ctx context.Context, args []string) int {
	root := newRootCommand(p)
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	_, usage := errors.AsType[usageError](err)
	switch {
	case err == nil, errors.Is(err, errStdoutClosed):
		return 0
	case usage || !p.started:
		p.complain(err)
		fmt.Fprintf(p.stderr, "See '%s --help'.\n", cmd.CommandPath())
		return exitUsage
	case ctx.Err() != nil:
		if !errors.Is(err, context.Canceled) && !errors.Is(err, context.Cause(ctx)) {
			p.complain(err)
		}
		return exitInterrupted
	default:
		p.complain(err)
		return exitFailed
	}
}

func (p *program) complain(err error) {
	fmt.Fprintln(p.stderr, "reelin:", term.CleanLines(strings.TrimSpace(err.Error())))
}

// start loads the settings and the logger, just before a command runs.
func (p *program) start(cmd *cobra.Command) (err error) {
	if p.cfg, err = config.Load(cmd.Root().PersistentFlags(), p.getenv); err != nil {
		return err
	}
	for name, value := range p.cfg.ServiceVariables {
		if err := os.Setenv(name, value); err != nil {
			return fmt.Errorf("set the service's variable %s: %w", name, err)
		}
	}
	p.log = p.newLogger(slog.LevelWarn)
	p.started = true
	return nil
}

// newLogger logs to stderr from the configured level up, else from usual.
func (p *program) newLogger(usual slog.Level) *slog.Logger {
	level := usual
	if p.cfg.LogLevel != "" {
		_ = level.UnmarshalText([]byte(p.cfg.LogLevel)) // config admits only slog's names
	}
	options := &slog.HandlerOptions{Level: level}
	if p.cfg.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(p.stderr, options))
	}
	if p.stderr.IsTerminal() && usual > slog.LevelInfo {
		// The few lines of a short command are read as they appear.
		options.ReplaceAttr = func(groups []string, a slog.Attr) slog.Attr {
			if a.Key == slog.TimeKey && groups == nil {
				return slog.Attr{}
			}
			return a
		}
	}
	return slog.New(slog.NewTextHandler(p.stderr, options))
}

// usageError is a mistake in how a command was called.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func usagef(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}
