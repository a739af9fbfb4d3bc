package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"github.com/reelin-dev/reelin/internal/cli/term"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/stack"
	"github.com/reelin-dev/reelin/internal/text/units"
)

func newRunSeedCommand(p *program) *cobra.Command {
	return &cobra.Command{
		Use:   "seed RUN URL...",
		Short: "Add start URLs to a recipe's run that is under way",
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			return ask(ctx, p, stack.Read, func(api *client) (model.Count, error) {
				run, err := findRun(ctx, api, args)
				if err != nil {
					return model.Count{}, err
				}
				return decode[model.Count](api.AddSeeds(ctx, run.RunID, model.Seeds{Urls: args[1:]}))
			}, func(w io.Writer, added model.Count) {
				fmt.Fprintf(w, "Added %s.\n", units.Count(added.Count, "start URL"))
			})
		},
	}
}

func newRunFilesCommand(p *program) *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:   "files [RUN]",
		Short: "List or save a run's archive, rows and documents",
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			const none = "The run has no files. They come from --archive, and from a recipe's rows and documents."
			return list(ctx, p, "files", none, func(api *client) ([]model.RunFile, error) {
				run, err := findRun(ctx, api, args)
				if err != nil {
					return nil, err
				}
				files, err := api.runFiles(ctx, run.RunID)
				if err != nil || dir == "" {
					return files, err
				}
				for _, f := range files {
					if err := api.saveRunFile(ctx, run.RunID, f.Name, dir); err != nil {
						return nil, err
					}
				}
				return files, nil
			}, func(w io.Writer, files []model.RunFile) {
				var t term.Table
				t.Row("NAME", "SIZE")
				for _, f := range files {
					t.Row(f.Name, units.Size(f.SizeBytes))
				}
				t.Write(w)
			})
		},
	}
	cmd.Flags().StringVar(&dir, "save", "", "copy the files into this `DIR`")
	return cmd
}

func (c *client) runFiles(ctx context.Context, runID string) ([]model.RunFile, error) {
	list, err := decode[model.RunFileList](c.ListRunFiles(ctx, runID, &model.ListRunFilesParams{}))
	return list.Files, err
}

func (c *client) saveRunFile(ctx context.Context, runID, name, dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return fileError(dir, err)
	}
	resp, err := c.GetRunFile(ctx, runID, name)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	file, err := renameio.NewPendingFile(filepath.Join(dir, filepath.Base(name)), renameio.WithTempDir(dir), renameio.WithPermissions(0o666))
	if err != nil {
		return fileError(dir, err)
	}
	defer file.Cleanup() //nolint:errcheck // it only removes what a failure left
	if _, err := io.Copy(file, resp.Body); err != nil {
		return fmt.Errorf("save %s: %w", name, err)
	}
	if err := file.CloseAtomicallyReplace(); err != nil {
		return fmt.Errorf("save %s: %w", name, err)
	}
	return nil
}

// noteEmptyRun says where to look after a run that had no items.
func (p *program) noteEmptyRun(ctx context.Context, api *client, run model.Run) {
	if files, _ := api.runFiles(ctx, run.RunID); len(files) > 0 { // Only advice depends on it.
		p.notef("The run saved %s: %s", units.Count(len(files), "file"), p.command("run", "files", run.RunID))
	} else if run.Progress.Checked > 0 && run.Trigger == model.TriggerImport {
		p.notef("Checked %s, and nothing has changed.", units.Count(run.Progress.Checked, "file"))
	} else if run.Progress.Checked > 0 {
		p.notef("The crawler found nothing new. Its log: %s", p.command("run", "logs", run.RunID))
	}
}
