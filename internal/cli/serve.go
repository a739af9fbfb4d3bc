package cli

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/reelin-dev/reelin/internal/cli/term"
	"github.com/reelin-dev/reelin/internal/config"
	"github.com/reelin-dev/reelin/internal/stack"
)

func newServeCommand(p *program) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the library's pages and API, run schedules, and do the work",
		Long: `Serve the library's pages, the API and the Temporal Web UI on one address, run
the schedules, and do the work. Other commands on the same data folder find the
server by themselves.`,
		Example: "  reelin serve\n  reelin serve --listen :8443 --tls-cert cert.pem --tls-key key.pem",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := p.refuseServer(cmd); err != nil {
				return err
			}
			return untilStopped(cmd.Context(), stack.RunServer(cmd.Context(), p.cfg, p.newLogger(slog.LevelInfo), p.announce))
		},
	}
	return showSettings(cmd, "listen", "public-url", "tls-cert", "tls-key", "read-token", "database-url", "temporal-address")
}

// announce prints where a server is, and the link that signs a browser in.
func (p *program) announce(address, token string) {
	signIn := signInLink(address, token)
	// A user who chose the token knows it, so it can stay out of a log file. And
	// systemd's journal is read by others.
	inJournal := p.getenv("JOURNAL_STREAM") != "" && p.getenv("SYSTEMD_EXEC_PID") == strconv.Itoa(os.Getpid())
	if (p.cfg.Token != "" || inJournal) && !term.IsTerminal(p.stdout) {
		signIn = address + "/login"
	}
	err := p.print(map[string]string{"url": address, "sign_in_url": signIn}, func(w io.Writer) {
		fmt.Fprintf(w, "reelin is serving on %s\nSign in: %s\n", address, signIn)
		if p.cfg.ReadToken == "" {
			fmt.Fprintf(w, "A token that can only read is in %s\n", filepath.Join(p.cfg.Data, "read-token"))
		}
	})
	if err != nil {
		p.log.Warn("the sign-in link could not be printed", "error", err)
	}
}

func signInLink(address, token string) string {
	return address + "/login?token=" + url.QueryEscape(token)
}

func newWorkerCommand(p *program) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Do the work of crawls, with no pages or API",
		Long: `Do the work of crawls, with no pages or API. With --database-url and
--temporal-address, any number of workers on any number of hosts share it.
Such a worker serves /metrics, /healthz and /readyz if it is given --listen.`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := p.refuseServer(cmd); err != nil {
				return err
			}
			return untilStopped(cmd.Context(), stack.RunWorker(cmd.Context(), p.cfg, p.newLogger(slog.LevelInfo)))
		},
	}
	return showSettings(cmd, "database-url", "temporal-address", "queues", "downloads", "media-jobs", "listen")
}

// refuseServer is for commands that work on this machine. A variable or a file
// that names a server is meant for the other commands, so it is ignored.
func (p *program) refuseServer(cmd *cobra.Command) error {
	if p.cfg.Origin("server") == config.FromFlag && p.cfg.Server != "" {
		return usagef("%s runs on this machine, so it takes no --server", cmd.Name())
	}
	p.cfg.Server = ""
	return nil
}

// untilStopped is the result of a command whose usual end is a signal.
func untilStopped(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}
