package cli

import (
	"cmp"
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
				t.Row("NAME", "TYPE", "FILES", "SIZE", "STATE", "")
				for _, s := range stores {
					t.Row(s.Name, s.Type, s.Files, units.Size(s.SizeBytes), s.State, when(s.Default, "default"))
				}
				t.Write(w)
				for _, s := range stores {
					if s.Detail != "" {
						fmt.Fprintf(w, "\n%s: %s\n", term.Clean(s.Name), term.Clean(s.Detail))
					}
				}
			})
		},
	}
}

func newStorageAdoptCommand(p *program) *cobra.Command {
	var input model.AdoptInput
	cmd := &cobra.Command{
		Use:   "adopt NAME",
		Short: "Declare that only this library uses a store, as it is now",
		Long: `Declare that only this library uses a store, as it is now. The store gets a new
mark, and from then on files that this library does not need are deleted from it,
even if another library still does. Nothing is deleted by this command itself.`,
		Example: "  reelin storage adopt local",
		RunE: func(cmd *cobra.Command, args []string) error {
			return ask(cmd.Context(), p, stack.Read, func(api *client) (model.Store, error) {
				return decode[model.Store](api.AdoptStore(cmd.Context(), args[0], input))
			}, func(w io.Writer, store model.Store) {
				fmt.Fprintf(w, "Store %s now belongs to this library alone. To check its files, and to see what gc would remove:\n  %s\n  %s\n",
					term.Clean(store.Name), p.command("storage", "verify"), p.command("storage", "gc", "--dry-run"))
			})
		},
	}
	optionalSwitch(cmd.Flags(), &input.Empty, "empty", "adopt it even though the library's files are not in it")
	return cmd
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
		Short: "Apply retention, and remove expired trash, unused files and old history",
		RunE:  func(cmd *cobra.Command, _ []string) error { return p.runJob(cmd.Context(), &input, "removed") },
	}
	optionalFlag(cmd.Flags(), &input.GraceSeconds, "grace", wholeUnits(time.Second, 366*day), "leave unfinished uploads that are younger than this `DURATION`")
	optionalSwitch(cmd.Flags(), &input.Force, "force", "also remove the unknown files that --dry-run lists, from stores whose state is ok")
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
		writeJob(w, job, verb)
	})
	if err != nil {
		return err
	}
	return jobError(job, "file")
}

// jobError is nil if a job has dealt with every one of the things that unit names.
func jobError(job model.Job, unit string) error {
	switch {
	case job.Status != model.JobStatusCompleted:
		return fmt.Errorf("%s", joinSet(": ", fmt.Sprint(job.Kind, " ", job.Status), job.Error))
	case job.Failed > 0:
		return fmt.Errorf("a problem remains with %s", units.Count(job.Failed, unit))
	}
	return nil
}

// keptShown is how many kept files a person is shown. --json has more.
const keptShown = 20

func writeJob(w io.Writer, job model.Job, verb string) {
	writeEntries(w, verb, job.Removed)
	writeEntries(w, "kept", job.Kept[:min(len(job.Kept), keptShown)])
	if len(job.Kept) > keptShown {
		fmt.Fprintln(w, "More files were kept; --json lists the first 1,000.")
	}
	for _, problem := range job.Problems {
		fmt.Fprintln(w, term.Clean(joinSet("  ", problem.VideoID, problem.Role, problem.Message+when(problem.Repaired, " (repaired)"))))
	}
	if job.PrunedRuns > 0 {
		fmt.Fprintf(w, "%s %s from the history\n", units.Count(job.PrunedRuns, "old run"), verb)
	}
	fmt.Fprintln(w, jobTally(job, verb))
}

func writeEntries(w io.Writer, verb string, entries []model.JobEntry) {
	var t term.Table
	for _, e := range entries {
		t.Row(verb, cmp.Or(e.VideoID, e.Store), cmp.Or(term.Shorten(e.Title, 50), e.Key), units.Size(e.SizeBytes), e.Reason)
	}
	t.Write(w)
}

func (p *program) followJob(ctx context.Context, api *client, job model.Job, verb string) (model.Job, error) {
	return tracked[model.Job]{job.ID, api.GetJob, api.CancelJob, func(job model.Job) (term.Row, bool) {
		row := term.Row{Label: string(job.Kind), Note: cmp.Or(job.Error, jobTally(job, verb)), Done: int64(job.Done), Total: int64(job.Total)}
		return row, job.Status == model.JobStatusRunning
	}}.follow(ctx, p, job)
}

func jobTally(job model.Job, verb string) string {
	return fmt.Sprintf("%s looked at, %d %s (%s)%s", units.Count(job.Done, "file"), job.Changed, verb, units.Size(job.SizeBytes),
		when(job.Failed > 0, fmt.Sprintf(", %d with a problem", job.Failed)))
}
