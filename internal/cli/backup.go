package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/reelin-dev/reelin/internal/stack"
	"github.com/reelin-dev/reelin/internal/stack/postgres"
	"github.com/reelin-dev/reelin/internal/stack/postgres/backup"
	"github.com/reelin-dev/reelin/internal/text/units"
)

func newBackupCommand(p *program) *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Save the data folder's database in a file",
		Long: `Save the data folder's database in a file: crawlers, runs, schedules, seen
lists, fingerprints and all that is known of each video. A server may be running.
The videos themselves are not in it: copy the store afterwards.`,
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, path, database := cmd.Context(), args[0], stack.Postgres(p.cfg)
			if err := p.requireEmbedded(cmd, "pg_dump"); err != nil {
				return err
			}
			if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
				return usagef("%s is not a file: name the file to write", path)
			} else if err == nil && !force {
				return fmt.Errorf("%s exists: choose another name, or replace it with --force", path)
			}
			if _, err := os.Stat(database.Dir); errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("%s holds no database to back up: name the data folder with --data", p.cfg.Data)
			}
			programs, err := postgres.Find(ctx, database)
			if err != nil {
				return err
			}
			link, err := stack.Connect(ctx, p.cfg, stack.Read, p.log)
			if err != nil {
				return err
			}
			defer link.Close()
			url, err := link.DatabaseURL(ctx)
			if err != nil {
				return err
			}
			if err := backup.Write(ctx, programs, url, path); err != nil {
				return err
			}
			info, err := os.Stat(path)
			if err != nil {
				return err
			}
			return p.print(map[string]any{"path": path, "size_bytes": info.Size()}, func(w io.Writer) {
				fmt.Fprintf(w, "Saved the database in %s (%s). The videos are not in it: copy %s too.\n",
					path, units.Size(info.Size()), p.cfg.StoreDir)
			})
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "replace FILE if it exists")
	return cmd
}

func newRestoreCommand(p *program) *cobra.Command {
	return &cobra.Command{
		Use:   "restore FILE",
		Short: "Make a data folder's database from a backup",
		Long: `Make a data folder's database from a backup. The folder must have no database
yet; the videos may be put in its store before or afterwards.`,
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, path, database := cmd.Context(), args[0], stack.Postgres(p.cfg)
			if err := p.requireEmbedded(cmd, "pg_restore"); err != nil {
				return err
			}
			if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("%s: no such file; to bring a video back from the trash, use `reelin video restore`", path)
			}
			if err := backup.Check(ctx, database, path); err != nil { // before the folder is made
				return err
			}
			unlock, err := stack.Lock(ctx, p.cfg, p.log)
			if err != nil {
				return err
			}
			defer unlock()
			if err := backup.Restore(ctx, database, path); err != nil {
				return err
			}
			return p.print(map[string]any{"data": p.cfg.Data}, func(w io.Writer) {
				fmt.Fprintf(w, "Restored the database in %s. With the videos back in %s, run:\n  %s\n",
					p.cfg.Data, p.cfg.StoreDir, p.command("storage", "verify"))
				fmt.Fprintf(w, "The files that a store holds now are never deleted until you say that nothing else needs them:\n  %s\n",
					p.command("storage", "adopt", p.cfg.DefaultStore))
			})
		},
	}
}

// requireEmbedded refuses a database that is not the data folder's own, and
// names the tool that serves for it.
func (p *program) requireEmbedded(cmd *cobra.Command, tool string) error {
	if p.cfg.DatabaseURL != "" {
		return usagef("%s is for the embedded database: use %s with the one in --database-url", cmd.Name(), tool)
	}
	return p.refuseServer(cmd)
}
