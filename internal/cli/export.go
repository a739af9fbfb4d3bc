package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/reelin-dev/reelin/internal/cli/term"
	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/library/export"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
	"github.com/reelin-dev/reelin/internal/stack"
	"github.com/reelin-dev/reelin/internal/text/textfile"
	"github.com/reelin-dev/reelin/internal/text/units"
)

const noExports = "No saved exports. Add one with `reelin export add DIR`."

// declareLayout declares the flags that say how a folder is written.
func declareLayout(flags *pflag.FlagSet, in *model.ExportInput) {
	flags.SortFlags = false
	optionalFlag(flags, &in.Layout, "layout", oneOf(model.ExportLayoutMovies, model.ExportLayoutShows), "the `LAYOUT`: movies (default), or shows with a series for each author")
	optionalFlag(flags, &in.Template, "template", verbatim, "put each video at this `PATH`, such as '{author}/{date} {title}'")
	optionalSwitch(flags, &in.Copy, "copy", "copy the videos, with no hard links")
}

// exportFlags are the settings of a saved export.
type exportFlags struct {
	in    model.ExportInput
	query videoQuery
}

func (f *exportFlags) declare(flags *pflag.FlagSet) {
	declareLayout(flags, &f.in)
	optionalFlag(flags, &f.in.JellyfinURL, "jellyfin-url", verbatim, "after a change, ask the Jellyfin at this `URL` to scan")
	optionalFlag(flags, &f.in.JellyfinKey, "jellyfin-key", verbatim, "its API `KEY`; - reads it from stdin")
	f.query.declareFilter(flags)
}

// input returns what the flags say.
func (f *exportFlags) input(stdin io.Reader) (model.ExportInput, error) {
	in := f.in
	in.Filter = ifSet(f.query.filter)
	if optional.Value(in.JellyfinKey) == "-" {
		data, err := io.ReadAll(io.LimitReader(stdin, maxURLInput))
		if err != nil {
			return in, fmt.Errorf("read the key from stdin: %w", err)
		}
		in.JellyfinKey = new(string(textfile.Normalize(data)))
	}
	return in, nil
}

func newExportAddCommand(p *program) *cobra.Command {
	var flags exportFlags
	cmd := &cobra.Command{
		Use:   "add DIR [VIDEO...]",
		Short: "Save a folder that follows the library",
		Long: `Save a folder that follows the library, for Jellyfin or Kodi.

New videos appear in it, edits arrive, and what leaves the library leaves the
folder, though never a file that you changed. It gets the whole library, or the
videos that pass the filters, or those that you name.`,
		Example: "  reelin export add /mnt/media/birds --crawler birds\n" +
			"  reelin export add /mnt/media/channels --layout shows --jellyfin-url http://localhost:8096 --jellyfin-key - < key.txt",
		RunE: func(cmd *cobra.Command, args []string) error {
			in, err := flags.input(p.stdin)
			if err != nil {
				return err
			}
			if in.Folder = args[0]; p.cfg.Server == "" {
				if in.Folder, err = filepath.Abs(in.Folder); err != nil {
					return err
				}
			}
			if len(args) > 1 {
				in.VideoIds = new(args[1:])
			}
			return p.saveExport(cmd.Context(), func(api *client) (model.Export, error) {
				return decode[model.Export](api.CreateExport(cmd.Context(), in))
			})
		},
	}
	flags.declare(cmd.Flags())
	return cmd
}

func newExportEditCommand(p *program) *cobra.Command {
	var (
		flags exportFlags
		all   bool
	)
	cmd := &cobra.Command{
		Use:     "edit ID",
		Short:   "Change a saved export, or make its folder anew",
		Example: "  reelin export edit k3v9x2mf7a --layout shows\n  reelin export edit k3v9x2mf7a --all --tag keep",
		RunE: func(cmd *cobra.Command, args []string) error {
			changes, err := flags.input(p.stdin)
			if err != nil {
				return err
			}
			return p.saveExport(cmd.Context(), func(api *client) (model.Export, error) {
				old, err := decode[model.Export](api.GetExport(cmd.Context(), args[0]))
				if err != nil {
					return old, err
				}
				if all {
					old.Filter, old.VideoIds = model.VideoFilter{}, nil
				}
				return decode[model.Export](api.ReplaceExport(cmd.Context(), old.ID, changedExport(old, changes)))
			})
		},
	}
	flags.declare(cmd.Flags())
	cmd.Flags().BoolVar(&all, "all", false, "drop the filters or the videos that it has")
	return cmd
}

// changedExport returns an export's settings, with those that changes sets in their place.
func changedExport(old model.Export, changes model.ExportInput) model.ExportInput {
	in := model.ExportInput{
		Filter: &old.Filter, VideoIds: old.VideoIds, Layout: &old.Layout, Template: &old.Template, Copy: &old.Copy, JellyfinURL: &old.JellyfinURL,
	}
	changes.Folder = old.Folder
	// In JSON, only what is set is there. These types always encode.
	text, _ := json.Marshal(changes)
	_ = json.Unmarshal(text, &in)
	return in
}

// saveExport saves an export, and waits for its folder.
func (p *program) saveExport(ctx context.Context, save func(*client) (model.Export, error)) error {
	var result model.Export
	err := ask(ctx, p, stack.Work, func(api *client) (_ model.Export, err error) {
		if result, err = save(api); err == nil {
			result, err = p.awaitExport(ctx, api, result)
		}
		return result, err
	}, writeExport)
	if err != nil {
		return err
	}
	return exportFailure(result)
}

// awaitExport waits until a pass that began after e was read has ended. On a
// busy library the export may be pending again by then.
func (p *program) awaitExport(ctx context.Context, api *client, e model.Export) (model.Export, error) {
	board := p.stderr.NewBoard()
	defer board.Close()
	// The first pass to end may have begun before.
	const passesToSee = 2
	for passes := 0; e.State == model.ExportStatePending && passes < passesToSee; {
		board.Show(term.Row{Label: e.Folder, Note: units.Count(e.Report.Videos, "video")})
		if err := httpx.Sleep(ctx, pollEvery); err != nil {
			p.notef("Export %s is saved, and a server or `reelin export sync` carries it on.", e.ID)
			return e, err
		}
		synced := optional.Value(e.SyncedAt)
		var err error
		if e, err = decode[model.Export](api.GetExport(ctx, e.ID)); err != nil {
			return e, err
		}
		if optional.Value(e.SyncedAt).After(synced) {
			passes++
		}
	}
	return e, nil
}

func exportFailure(e model.Export) error {
	if e.State != model.ExportStateFailed {
		return nil
	}
	return fmt.Errorf("export %s is saved, but has problems", e.ID)
}

func newExportSyncCommand(p *program) *cobra.Command {
	return &cobra.Command{
		Use:   "sync [ID...]",
		Short: "Bring saved exports up to date now, by default all",
		RunE: func(cmd *cobra.Command, ids []string) error {
			ctx := cmd.Context()
			var failures []error
			err := ask(ctx, p, stack.Work, func(api *client) (model.ExportList, error) {
				exports, err := hurryExports(ctx, api, ids)
				for i := 0; i < len(exports) && err == nil; i++ {
					exports[i], err = p.awaitExport(ctx, api, exports[i])
					failures = append(failures, exportFailure(exports[i]))
				}
				return model.ExportList{Exports: exports}, err
			}, func(w io.Writer, result model.ExportList) { writeExports(w, result.Exports) })
			return errors.Join(append(failures, err)...)
		},
	}
}

func hurryExports(ctx context.Context, api *client, ids []string) ([]model.Export, error) {
	if len(ids) == 0 {
		all, err := decode[model.ExportList](api.ListExports(ctx))
		if err != nil {
			return nil, err
		}
		if len(all.Exports) == 0 {
			return nil, errors.New("there is no saved export; add one with `reelin export add DIR`")
		}
		for _, e := range all.Exports {
			ids = append(ids, e.ID)
		}
	}
	exports := make([]model.Export, len(ids))
	for i, id := range ids {
		var err error
		if exports[i], err = decode[model.Export](api.SyncExport(ctx, id)); err != nil {
			return nil, err
		}
	}
	return exports, nil
}

func newExportListCommand(p *program) *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List saved exports",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return list(cmd.Context(), p, "exports", noExports, func(api *client) ([]model.Export, error) {
				result, err := decode[model.ExportList](api.ListExports(cmd.Context()))
				return result.Exports, err
			}, writeExports)
		},
	}
}

func writeExports(w io.Writer, exports []model.Export) {
	var t term.Table
	t.Row("ID", "STATE", "VIDEOS", "LAYOUT", "FOLDER", "PROBLEM")
	for _, e := range exports {
		problem := e.JellyfinError
		if len(e.Report.Problems) > 0 {
			problem = e.Report.Problems[0]
		}
		t.Row(e.ID, e.State, e.Report.Videos, e.Layout, e.Folder, problem)
	}
	t.Write(w)
}

func newExportShowCommand(p *program) *cobra.Command {
	return &cobra.Command{
		Use:   "show ID",
		Short: "Show a saved export's settings and problems",
		RunE: func(cmd *cobra.Command, args []string) error {
			return ask(cmd.Context(), p, stack.Read, func(api *client) (model.Export, error) {
				return decode[model.Export](api.GetExport(cmd.Context(), args[0]))
			}, writeExport)
		},
	}
}

func writeExport(w io.Writer, e model.Export) {
	r := e.Report
	var t term.Table
	t.Field("id", e.ID)
	t.Field("folder", e.Folder)
	t.Field("state", string(e.State))
	t.Field("videos", fmt.Sprintf("%d (last pass: %d written, %d removed, %d failed)", r.Videos, r.Written, r.Removed, r.Failed))
	t.Field("only", joinSet(", ", export.DescribeFilter(e.Filter), term.Shorten(strings.Join(optional.Value(e.VideoIds), " "), 80)))
	t.Field("layout", joinSet(", ", string(e.Layout), e.Template, when(e.Copy, "copied")))
	t.Field("jellyfin", e.JellyfinURL)
	t.Field("problem", e.JellyfinError)
	t.Field("checked", formatTime(optional.Value(e.SyncedAt)))
	for _, problem := range r.Problems {
		t.Field("problem", problem)
	}
	for _, path := range r.Kept {
		t.Field("left as edited", path)
	}
	t.Write(w)
}

func newExportRemoveCommand(p *program) *cobra.Command {
	return &cobra.Command{
		Use:     "remove ID...",
		Aliases: []string{"rm"},
		Short:   "Stop following the library, and leave the folder as it is",
		RunE: func(cmd *cobra.Command, ids []string) error {
			return p.eachID(cmd.Context(), stack.Read, "removed", ids, func(api *client, id string) error {
				return done(api.RemoveExport(cmd.Context(), id))
			})
		},
	}
}
