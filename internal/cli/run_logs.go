package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/reelin-dev/reelin/internal/cli/term"
	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/stack"
)

// pollEvery is how often a command asks for what the API does not stream.
const pollEvery = 300 * time.Millisecond

func newRunLogsCommand(p *program) *cobra.Command {
	var follow bool
	cmd := &cobra.Command{
		Use:   "logs [RUN]",
		Short: "Print what a run's crawler logged, by default the latest run's",
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			if follow {
				return p.followLogs(ctx, args)
			}
			return list(ctx, p, "lines", "The run has logged nothing.", func(api *client) ([]model.LogLine, error) {
				run, err := findRun(ctx, api, args)
				if err != nil {
					return nil, err
				}
				return logsAfter(ctx, api, run.RunID, 0)
			}, func(w io.Writer, lines []model.LogLine) {
				for _, line := range lines {
					fmt.Fprintln(w, formatLogLine(line))
				}
			})
		},
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "keep printing while the run is worked on; with --json, one object a line")
	return cmd
}

func (p *program) followLogs(ctx context.Context, args []string) error {
	api, err := p.connect(ctx, stack.Read)
	if err != nil {
		return err
	}
	defer api.Close()
	run, err := findRun(ctx, api, args)
	if err != nil {
		return err
	}
	var last int64
	return p.persist(ctx, func(heard func()) error {
		for {
			// The status is read first, so that a finished run's last lines are not missed.
			now, err := decode[model.Run](api.GetRun(ctx, run.RunID))
			if err != nil {
				return err
			}
			lines, err := logsAfter(ctx, api, run.RunID, last)
			if err != nil {
				return err
			}
			heard()
			for _, line := range lines {
				last = line.ID
				if p.json {
					err = json.NewEncoder(p.stdout).Encode(line)
				} else {
					_, err = fmt.Fprintln(p.stdout, formatLogLine(line))
				}
				if err != nil {
					return stdoutError(err)
				}
			}
			if finished(now) {
				return nil
			}
			if api.link.Holds() {
				// No worker runs in this process, and waiting would keep one out.
				p.noteUnfinished(api, now)
				return nil
			}
			if err := httpx.Sleep(ctx, pollEvery); err != nil {
				return err
			}
		}
	})
}

func logsAfter(ctx context.Context, api *client, runID string, after int64) ([]model.LogLine, error) {
	return collect(0, func(cursor *string, size *int) ([]model.LogLine, *string, error) {
		page, err := decode[model.LogList](api.ListLogs(ctx, runID, &model.ListLogsParams{After: &after, Cursor: cursor, Limit: size}))
		return page.Lines, page.NextCursor, err
	})
}

func formatLogLine(line model.LogLine) string {
	return line.Time.Local().Format(time.TimeOnly) + " " + term.Clean(line.Text)
}
