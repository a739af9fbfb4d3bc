package cli

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/reelin-dev/reelin/internal/cli/term"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
	"github.com/reelin-dev/reelin/internal/stack"
	"github.com/reelin-dev/reelin/internal/text/units"
)

func newStorageListCommand(p *program) *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the stores and what they hold",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return list(cmd.Context(), p, "stores", "No stores.", func(api *client) ([]model.Store, error) {
				result, err := decode[model.StoreList](api.ListStores(cmd.Context()))
				return result.Stores, err
			}, func(w io.Writer, stores []model.Store) {
				var t term.Table
				t.Row("NAME", "TYPE", "FILES", "SIZE", "")
				for _, s := range stores {
					t.Row(s.Name, s.Type, s.Files, units.Size(s.SizeBytes), when(s.Default, "default"))
				}
				t.Write(w)
			})
		},
	}
}

func newStorageMigrateCommand(p *program) *cobra.Command {
	input := model.JobInput{Kind: model.JobKindMigrate}
	cmd := &cobra.Command{
		Use:   "migrate",
		Short: "Move files to another store",
		Long: `Move files to another store. Each is copied and verified before its old copy is
deleted, so videos stay playable, and Ctrl-C is safe at any point.`,
		Example: "  reelin storage migrate --to attic",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if optional.Value(input.To) == "" {
				return usagef("migrate needs --to NAME; `reelin storage list` shows the names")
			}
			return p.runJob(cmd.Context(), &input, "moved")
		},
	}
	optionalFlag(cmd.Flags(), &input.To, "to", verbatim, "the `NAME` of the store to move to")
	optionalFlag(cmd.Flags(), &input.From, "from", verbatim, "only files in the store with this `NAME`")
	optionalFlag(cmd.Flags(), &input.CrawlerID, "crawler", verbatim, "only videos of the crawler with this `ID`")
	return cmd
}

func newStorageVerifyCommand(p *program) *cobra.Command {
	input := model.JobInput{Kind: model.JobKindVerify}
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Find missing and damaged files, and rebuild thumbnails and previews",
		RunE:  func(cmd *cobra.Command, _ []string) error { return p.runJob(cmd.Context(), &input, "rebuilt") },
	}
	optionalFlag(cmd.Flags(), &input.CrawlerID, "crawler", verbatim, "only videos of the crawler with this `ID`")
	optionalSwitch(cmd.Flags(), &input.DryRun, "dry-run", "report, and change nothing")
	return cmd
}

func newStorageGCCommand(p *program) *cobra.Command {
	input := model.JobInput{Kind: model.JobKindGc}
	cmd := &cobra.Command{
		Use:   "gc",
		Short: "Remove files that no video needs, and held copies whose time is up",
		RunE:  func(cmd *cobra.Command, _ []string) error { return p.runJob(cmd.Context(), &input, "removed") },
	}
	optionalFlag(cmd.Flags(), &input.GraceSeconds, "grace", wholeUnits(time.Second, 366*day), "leave unfinished uploads that are younger than this `DURATION`")
	optionalSwitch(cmd.Flags(), &input.Force, "force", "remove unknown files even if they are most of a store")
	optionalSwitch(cmd.Flags(), &input.DryRun, "dry-run", "report, and change nothing")
	return cmd
}

// runJob starts a storage job and follows it. verb is what it does to a file.
func (p *program) runJob(ctx context.Context, input *model.JobInput, verb string) error {
	if optional.Value(input.DryRun) {
		verb = "would be " + verb
	}
	var job model.Job
	err := ask(ctx, p, stack.Work, func(api *client) (_ model.Job, err error) {
		if job, err = decode[model.Job](api.StartJob(ctx, *input)); err == nil {
			job, err = p.followJob(ctx, api, job, verb)
		}
		return job, err
	}, func(w io.Writer, job model.Job) {
		var t term.Table
		for _, problem := range job.Problems {
			t.Row(problem.VideoID, problem.Role, problem.Message+when(problem.Repaired, " (repaired)"))
		}
		t.Write(w)
		fmt.Fprintln(w, jobTally(job, verb))
	})
	switch {
	case err != nil:
		return err
	case job.Status != model.JobStatusCompleted:
		return fmt.Errorf("%s", joinSet(": ", fmt.Sprint(job.Kind, " ", job.Status), job.Error))
	case job.Failed > 0:
		return fmt.Errorf("a problem remains with %s", units.Count(job.Failed, "file"))
	}
	return nil
}

func (p *program) followJob(ctx context.Context, api *client, job model.Job, verb string) (model.Job, error) {
	return tracked[model.Job]{job.ID, api.GetJob, api.CancelJob, func(job model.Job) (term.Row, bool) {
		row := term.Row{Label: string(job.Kind), Note: jobTally(job, verb), Done: int64(job.Done), Total: int64(job.Total)}
		return row, job.Status == model.JobStatusRunning
	}}.follow(ctx, p, job)
}

func jobTally(job model.Job, verb string) string {
	return fmt.Sprintf("%s looked at, %d %s (%s)%s", units.Count(job.Done, "file"), job.Changed, verb, units.Size(job.SizeBytes),
		when(job.Failed > 0, fmt.Sprintf(", %d with a problem", job.Failed)))
}
