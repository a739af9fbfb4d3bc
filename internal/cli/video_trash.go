package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/reelin-dev/reelin/internal/cli/term"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
	"github.com/reelin-dev/reelin/internal/stack"
	"github.com/reelin-dev/reelin/internal/text/units"
)

// maxUndoIDs is how many ids still make a command that one can paste.
const maxUndoIDs = 20

func newVideoDeleteCommand(p *program) *cobra.Command {
	var selection videoSelection
	var yes bool
	cmd := &cobra.Command{
		Use:     "delete [ID...]",
		Aliases: []string{"rm"},
		Short:   "Put videos in the trash; crawls do not bring them or their copies back",
		Long: `Put videos in the trash, from where 'reelin video restore' brings them back.

Name them by their ids, or by the filters of 'reelin video list'. With filters it
asks first on a terminal; in a script it does not.

Crawls do not bring them or their copies back, unless 'reelin crawler seen forget'
allows it. A file that was imported in place stays where it is.`,
		Example: "  reelin video delete ID\n  reelin video delete --crawler birds --max-duration 10s --dry-run",
		RunE: func(cmd *cobra.Command, ids []string) error {
			ctx := cmd.Context()
			selected, err := selection.of("delete", ids)
			if err != nil {
				return err
			}
			var hint string
			err = p.changeVideos(ctx, "deleted", func(api *client) (result model.BulkResult, err error) {
				if len(ids) == 0 && !selection.dryRun && !yes && p.canAsk() {
					if selected, err = p.confirmDeleting(ctx, api, selected); err != nil {
						return result, err
					}
				}
				result, err = decode[model.BulkResult](api.DeleteVideos(ctx, model.BulkInput{Select: selected, DryRun: &selection.dryRun}))
				hint = p.undoHint(ctx, api, idsOf(result))
				return result, err
			})
			if hint != "" {
				p.notef("%s", hint)
			}
			return err
		},
	}
	selection.declare(cmd.Flags())
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask first")
	return cmd
}

// confirmDeleting returns the very videos that the user has agreed to.
func (p *program) confirmDeleting(ctx context.Context, api *client, selected model.VideoSelection) (model.VideoSelection, error) {
	found, err := decode[model.BulkResult](api.DeleteVideos(ctx, model.BulkInput{Select: selected, DryRun: new(true)}))
	if err != nil {
		return selected, err
	}
	if len(found.Videos) > 0 && !p.stderr.Confirm(ctx, p.stdin, fmt.Sprintf("Delete %s?", totalOf(found))) {
		return selected, errors.Join(ctx.Err(), errors.New("nothing was deleted"))
	}
	return model.VideoSelection{Ids: new(idsOf(found))}, nil
}

// undoHint says how to restore what has just been put in the trash. It asks the
// library, since one with hold_for set to 0 keeps no trash.
func (p *program) undoHint(ctx context.Context, api *client, ids []string) string {
	latest, err := decode[model.Trash](api.ListTrash(ctx, &model.ListTrashParams{Limit: new(pageSize)}))
	if err != nil {
		return "" // the change itself was made
	}
	i := slices.IndexFunc(latest.Videos, func(entry model.TrashEntry) bool {
		return slices.Contains(ids, entry.ID) || slices.Contains(ids, optional.Value(entry.CopyID))
	})
	if i < 0 {
		return ""
	}
	command := p.command("video", "restore") + ", with the same filters or ids"
	if len(ids) <= maxUndoIDs {
		command = p.command(append([]string{"video", "restore"}, ids...)...)
	}
	return fmt.Sprintf("To undo it, until %s: %s", formatTime(latest.Videos[i].HeldUntil), command)
}

func newVideoRestoreCommand(p *program) *cobra.Command {
	var selection videoSelection
	cmd := &cobra.Command{
		Use:   "restore [ID...]",
		Short: "Bring videos or copies back from the trash",
		Long: `Bring videos or copies back from the trash. 'reelin video trash list' shows the ids.
The filters of 'reelin video list' pick among those that you deleted or retention took.

A video comes back with its id, details, pin, copies and files. Restoring one that
was merged away undoes the merge. A copy comes back as a version of its video.`,
		RunE: func(cmd *cobra.Command, ids []string) error {
			selected, err := selection.of("restore", ids)
			if err != nil {
				return err
			}
			return p.changeVideos(cmd.Context(), "restored", func(api *client) (model.BulkResult, error) {
				return decode[model.BulkResult](api.RestoreVideos(cmd.Context(), model.BulkInput{Select: selected, DryRun: &selection.dryRun}))
			})
		},
	}
	selection.declare(cmd.Flags())
	return cmd
}

func newTrashListCommand(p *program) *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List what is in the trash, latest first, and its size",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return ask(cmd.Context(), p, stack.Read, func(api *client) (model.Trash, error) {
				return wholeTrash(cmd.Context(), api)
			}, p.writeTrash)
		},
	}
}

func wholeTrash(ctx context.Context, api *client) (model.Trash, error) {
	var page model.Trash
	entries, err := collect(0, func(cursor *string, size *int) (_ []model.TrashEntry, _ *string, err error) {
		page, err = decode[model.Trash](api.ListTrash(ctx, &model.ListTrashParams{Cursor: cursor, Limit: size}))
		return page.Videos, page.NextCursor, err
	})
	return model.Trash{Videos: entries, Count: page.Count, SizeBytes: page.SizeBytes}, err
}

func (p *program) writeTrash(w io.Writer, trash model.Trash) {
	if len(trash.Videos) == 0 {
		p.notef("The trash is empty.")
		return
	}
	var t term.Table
	t.Row("ID", "WHY", "LENGTH", "PICTURE", "SIZE", "KEPT UNTIL", "TITLE")
	for _, entry := range trash.Videos {
		t.Row(entry.ID, whyTrashed(entry), units.Length(entry.DurationSeconds), picture(entry.Width, entry.Height),
			units.Size(entry.SizeBytes), formatTime(entry.HeldUntil), entry.Title)
	}
	t.Write(w)
	fmt.Fprintf(w, "\nThe trash holds %s.\n", amount(trash.Count, trash.SizeBytes))
}

func whyTrashed(entry model.TrashEntry) string {
	switch entry.Reason {
	case model.RemovalReasonDuplicate:
		return "copy of " + optional.Value(entry.CopyOf)
	case model.RemovalReasonMerged:
		return "merged into " + optional.Value(entry.CopyOf)
	}
	return string(entry.Reason)
}

func amount(count int, bytes int64) string {
	return fmt.Sprintf("%s (%s)", units.Count(count, "item"), units.Size(bytes))
}

func newTrashEmptyCommand(p *program) *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:   "empty",
		Short: "Erase what is in the trash, for good",
		Long: `Erase what is in the trash, for good. On a terminal it asks first; in a script it
does not. Files that were imported in place are never erased.`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			return ask(ctx, p, stack.Read, func(api *client) (model.TrashTotal, error) {
				if !yes && p.canAsk() {
					if err := p.confirmEmptying(ctx, api); err != nil {
						return model.TrashTotal{}, err
					}
				}
				return decode[model.TrashTotal](api.EmptyTrash(ctx))
			}, func(w io.Writer, erased model.TrashTotal) {
				fmt.Fprintf(w, "Erased %s.\n", amount(erased.Count, erased.SizeBytes))
			})
		},
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask first")
	return cmd
}

func (p *program) confirmEmptying(ctx context.Context, api *client) error {
	trash, err := decode[model.Trash](api.ListTrash(ctx, &model.ListTrashParams{Limit: new(1)}))
	if err != nil || trash.Count == 0 {
		return err
	}
	question := fmt.Sprintf("Erase %s for good?", amount(trash.Count, trash.SizeBytes))
	if !p.stderr.Confirm(ctx, p.stdin, question) {
		return errors.Join(ctx.Err(), errors.New("nothing was erased"))
	}
	return nil
}
