package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reelin-dev/reelin/internal/cli/term"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
	"github.com/reelin-dev/reelin/internal/stack"
)

func newVideoCopiesCommand(p *program) *cobra.Command {
	var params model.ListCopiesParams
	cmd := &cobra.Command{
		Use:   "copies [ID]",
		Short: "List duplicates and possible copies, of one video or of all",
		Long: `List duplicates and possible copies, of one video or of all, with the evidence.

A merged copy is a duplicate. Its file is a version of the video, is in the trash,
is your own and stays where it is, or is not kept. A flagged one was imported and
awaits your word: 'reelin video keep' or 'reelin video merge'.
'reelin video space list' shows what the copies among your own files waste.`,
		RunE: func(cmd *cobra.Command, args []string) error {
			params.VideoID = ifSet(strings.Join(args, ""))
			return list(cmd.Context(), p, "copies", "No copies found.", func(api *client) ([]model.Copy, error) {
				if params.VideoID != nil {
					if err := done(api.GetVideo(cmd.Context(), *params.VideoID)); err != nil {
						return nil, err
					}
				}
				return collect(0, func(cursor *string, size *int) ([]model.Copy, *string, error) {
					params.Cursor, params.Limit = cursor, size
					page, err := decode[model.CopyList](api.ListCopies(cmd.Context(), &params))
					return page.Copies, page.NextCursor, err
				})
			}, writeCopies)
		},
	}
	optionalFlag(cmd.Flags(), &params.State, "state", oneOf(model.CopyStateMerged, model.CopyStateFlagged, model.CopyStateKept),
		"only copies in this `STATE`: merged, flagged or kept")
	return cmd
}

func writeCopies(w io.Writer, copies []model.Copy) {
	var t term.Table
	t.Row("COPY", "STATE", "TITLE", "OF VIDEO", "FILE", "EVIDENCE")
	for _, c := range copies {
		evidence := joinSet(" ", joinSet(": ", string(c.Kind), c.Evidence.Explanation), c.Note)
		t.Row(c.ID, c.State, term.Shorten(c.Title, 30), c.Video.ID, whereCopyIs(c), evidence)
	}
	t.Write(w)
}

// whereCopyIs says what became of a copy's file.
func whereCopyIs(c model.Copy) string {
	switch {
	case c.OtherVideoID != nil:
		return "video " + *c.OtherVideoID
	case c.MovedFrom != nil:
		return "moved to " + *c.Path
	case optional.Value(c.Missing):
		return "no longer at " + *c.Path
	case c.Version:
		return joinSet(": ", "a version", optional.Value(c.Path))
	case c.Path != nil:
		return *c.Path
	case c.HeldUntil != nil:
		return "in the trash until " + formatTime(*c.HeldUntil)
	}
	return "not kept"
}

func newVideoKeepCommand(p *program) *cobra.Command {
	return &cobra.Command{
		Use:   "keep COPY",
		Short: "Keep a copy as a video of its own, undoing a merge while its file is kept",
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			return ask(ctx, p, stack.Work, func(api *client) (model.Decision, error) {
				decision, err := decode[model.Decision](api.KeepCopy(ctx, args[0]))
				if err != nil || decision.Run == nil {
					return decision, err
				}
				run, err := p.follow(ctx, api, *decision.Run)
				if err == nil {
					err = p.runError(run)
				}
				if err != nil {
					return decision, err
				}
				kept, err := decode[model.Copy](api.GetCopy(ctx, args[0]))
				return model.Decision{Copy: kept, Run: &run.Run}, err
			}, func(w io.Writer, d model.Decision) {
				fmt.Fprintln(w, term.Clean(fmt.Sprintf("Kept both videos: %s and %s.", d.Copy.Video.ID, optional.Value(d.Copy.OtherVideoID))))
			})
		},
	}
}

func newVideoMergeCommand(p *program) *cobra.Command {
	var input model.MergeInput
	cmd := &cobra.Command{
		Use:   "merge COPY",
		Short: "Merge a flagged pair into one video",
		Long: `Merge a flagged pair into one video, which gains the other's pin and tags.

The other's file stays as a version if it has something that the video lacks, and
else goes to the trash. 'reelin video keep' undoes the merge.`,
		RunE: func(cmd *cobra.Command, args []string) error {
			return ask(cmd.Context(), p, stack.Read, func(api *client) (model.Decision, error) {
				return decode[model.Decision](api.MergeCopy(cmd.Context(), args[0], input))
			}, p.writeMerge)
		},
	}
	optionalFlag(cmd.Flags(), &input.Keep, "keep", verbatim, "the `ID` of the video that stays (default: the older, unless the other is better or over twice as long)")
	return cmd
}

func (p *program) writeMerge(w io.Writer, d model.Decision) {
	c := d.Copy
	fmt.Fprintln(w, term.Clean(fmt.Sprintf("Merged into video %s, %s.", c.Video.ID, c.Video.Title)))
	if c.Version {
		fmt.Fprintln(w, term.Clean(fmt.Sprintf("The other file is copy %s. %s", c.ID, c.Note)))
	}
	undo := term.Clean(p.command("video", "keep", c.ID))
	switch {
	case c.HeldUntil != nil:
		fmt.Fprintf(w, "To undo it, until %s: %s\n", formatTime(*c.HeldUntil), undo)
	case c.Version, c.Path != nil:
		fmt.Fprintf(w, "To undo it: %s\n", undo)
	}
}
