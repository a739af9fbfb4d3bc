package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/reelin-dev/reelin/internal/cli/term"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
	"github.com/reelin-dev/reelin/internal/stack"
	"github.com/reelin-dev/reelin/internal/text/units"
)

func newVersionMainCommand(p *program) *cobra.Command {
	return &cobra.Command{
		Use:   "main COPY",
		Short: "Make a version the file that its video plays",
		Long: `Make a version the file that its video plays. The video keeps its id, and the
main file until now becomes a version. 'reelin video show' lists the versions.`,
		RunE: func(cmd *cobra.Command, args []string) error {
			return ask(cmd.Context(), p, stack.Read, func(api *client) (model.Video, error) {
				return decode[model.Video](api.MakeMain(cmd.Context(), args[0]))
			}, writeVideo)
		},
	}
}

func newVersionDropCommand(p *program) *cobra.Command {
	return &cobra.Command{
		Use:   "drop COPY...",
		Short: "Put versions in the trash, keeping their videos",
		Long: `Put versions in the trash, keeping their videos. 'reelin video restore' brings
them back. A file that was imported in place stays where it is.`,
		RunE: func(cmd *cobra.Command, ids []string) error {
			ctx := cmd.Context()
			return p.changeEach(ctx, stack.Read, ids, idChange{
				verb:  "dropped",
				apply: func(api *client, id string) error { return done(api.DropVersion(ctx, id)) },
				hint:  func(api *client, dropped []string) string { return p.undoHint(ctx, api, dropped) },
			})
		},
	}
}

func writeVersions(w io.Writer, versions []model.Version) {
	if len(versions) == 0 {
		return
	}
	fmt.Fprintln(w, "\nOther versions, for 'reelin video version main|drop COPY':")
	var t term.Table
	for _, v := range versions {
		t.Row("copy "+v.ID, joinSet(", ", units.Length(v.DurationSeconds), picture(v.Width, v.Height), units.Size(v.SizeBytes), v.MIMEType))
		t.Field("", v.Note)
		t.Field("", optional.Value(v.MediaPath))
	}
	t.Write(w)
}
