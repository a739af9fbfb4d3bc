package cli

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reelin-dev/reelin/internal/cli/term"
	"github.com/reelin-dev/reelin/internal/model"
)

func newVideoTagsCommand(p *program) *cobra.Command {
	return newNamesCommand(p, "tags", func(ctx context.Context, api *client, params model.ListTagsParams) (*http.Response, error) {
		return api.ListTags(ctx, &params)
	})
}

func newVideoAuthorsCommand(p *program) *cobra.Command {
	return newNamesCommand(p, "authors", func(ctx context.Context, api *client, params model.ListTagsParams) (*http.Response, error) {
		return api.ListAuthors(ctx, (*model.ListAuthorsParams)(&params))
	})
}

func newNamesCommand(p *program, what string, get func(context.Context, *client, model.ListTagsParams) (*http.Response, error)) *cobra.Command {
	return &cobra.Command{
		Use:   what + " [TEXT]",
		Short: fmt.Sprintf("List the library's %s, or those with the text in them, commonest first", what),
		RunE: func(cmd *cobra.Command, args []string) error {
			return list(cmd.Context(), p, what, "There are no such "+what+".", func(api *client) ([]model.Name, error) {
				return collect(0, func(cursor *string, size *int) ([]model.Name, *string, error) {
					params := model.ListTagsParams{Q: ifSet(strings.Join(args, "")), Cursor: cursor, Limit: size}
					page, err := decode[model.NameList](get(cmd.Context(), api, params))
					return page.Names, page.NextCursor, err
				})
			}, writeNames)
		},
	}
}

func writeNames(w io.Writer, names []model.Name) {
	var t term.Table
	t.Row("VIDEOS", "NAME")
	for _, name := range names {
		t.Row(fmt.Sprint(name.Videos), name.Name)
	}
	t.Write(w)
}
