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

func newVideoDeleteCommand(p *program) *cobra.Command {
	return &cobra.Command{
		Use:     "delete ID...",
		Aliases: []string{"rm"},
		Short:   "Put videos in the trash; crawls do not bring them or their copies back",
		Long: `Put videos in the trash, from where 'reelin video restore' brings them back.

Crawls do not bring them or their copies back, unless 'reelin crawler seen forget'
allows it. A file that was imported in place stays where it is.`,
		RunE: func(cmd *cobra.Command, ids []string) error {
			ctx := cmd.Context()
			return p.changeEach(ctx, stack.Read, ids, idChange{
				verb:  "deleted",
				apply: func(api *client, id string) error { return done(api.DeleteVideo(ctx, id)) },
				hint:  func(api *client, deleted []string) string { return p.undoHint(ctx, api, deleted) },
			})
		},
	}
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
	command := p.command(append([]string{"video", "restore"}, ids...)...)
	return fmt.Sprintf("To undo it, until %s: %s", formatTime(latest.Videos[i].HeldUntil), command)
}

func newVideoRestoreCommand(p *program) *cobra.Command {
	return &cobra.Command{
		Use:   "restore ID...",
		Short: "Bring videos or copies back from the trash",
		Long: `Bring videos or copies back from the trash. 'reelin video trash list' shows the ids.

A video comes back with its id, details, pin, copies and files. Restoring one that
was merged away undoes the merge. A copy comes back as a version of its video.`,
		RunE: func(cmd *cobra.Command, ids []string) error {
			return p.eachID(cmd.Context(), stack.Read, "restored", ids, func(api *client, id string) error {
				return done(api.RestoreFromTrash(cmd.Context(), id))
			})
		},
	}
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
