package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/reelin-dev/reelin/internal/cli/term"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/stack"
	"github.com/reelin-dev/reelin/internal/text/units"
)

func newVideoRescanCommand(p *program) *cobra.Command {
	input := model.JobInput{Kind: model.JobKindRescan}
	cmd := &cobra.Command{
		Use:   "rescan",
		Short: "Find the copies within the library, and merge or flag them",
		Long: `Find the copies within the library, and merge or flag them as an import would.

The older video of a merged pair stays, with the better file and the pin and tags
of both. A file that it does not need goes to the trash; your own files are never
touched. Pairs that you have kept apart stay apart.

Every video is decoded, which takes a few seconds each. Ctrl-C is safe, and the
same command then carries on.`,
		Example: "  reelin video rescan --dry-run",
		RunE:    func(cmd *cobra.Command, _ []string) error { return p.rescan(cmd.Context(), input) },
	}
	optionalSwitch(cmd.Flags(), &input.DryRun, "dry-run", "list what would be merged and flagged")
	return cmd
}

func (p *program) rescan(ctx context.Context, input model.JobInput) error {
	var job model.Job
	err := ask(ctx, p, stack.Work, func(api *client) (_ model.Job, err error) {
		if job, err = decode[model.Job](api.StartJob(ctx, input)); err != nil {
			return job, err
		}
		job, err = tracked[model.Job]{job.ID, api.GetJob, api.CancelJob, func(job model.Job) (term.Row, bool) {
			row := term.Row{Label: "rescan", Note: cmp.Or(job.Error, rescanTally(job)), Done: int64(job.Done), Total: int64(job.Total)}
			return row, job.Status == model.JobStatusRunning
		}}.follow(ctx, p, job)
		return job, err
	}, p.writeRescan)
	if err != nil {
		return err
	}
	return jobError(job, "video")
}

func (p *program) writeRescan(w io.Writer, job model.Job) {
	var t term.Table
	for i, pair := range job.Pairs {
		if i == 0 {
			t.Row("", "VIDEO", "TITLE", "COPY OF", "TITLE", "WHY")
		}
		t.Row(when(job.DryRun, "would be ")+string(pair.State), pair.OtherVideoID, term.Shorten(pair.OtherTitle, 30),
			pair.VideoID, term.Shorten(pair.Title, 30), pair.Explanation)
	}
	t.Write(w)
	if unlisted := job.Merged + job.Flagged - len(job.Pairs); unlisted > 0 {
		fmt.Fprintf(w, "And %d more.\n", unlisted)
	}
	for _, problem := range job.Problems {
		fmt.Fprintln(w, term.Clean(problem.VideoID+"  "+problem.Message))
	}
	fmt.Fprintln(w, rescanTally(job))
	if job.Flagged > 0 && !job.DryRun {
		fmt.Fprintf(w, "To decide on the flagged pairs: %s\n", p.command("video", "copies", "--state", "flagged"))
	}
}

func rescanTally(job model.Job) string {
	return fmt.Sprintf("%s looked at, %d %[3]smerged, %[4]d %[3]sflagged%[5]s", units.Count(job.Done, "video"), job.Merged,
		when(job.DryRun, "would be "), job.Flagged, when(job.Failed > 0, fmt.Sprintf(", %d with a problem", job.Failed)))
}
