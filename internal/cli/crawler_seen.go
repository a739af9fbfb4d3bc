package cli

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reelin-dev/reelin/internal/cli/term"
	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/stack"
	"github.com/reelin-dev/reelin/internal/text/units"
)

const (
	maxSeenFileBytes = 1 << 30
	// seenBatch keeps a request well inside the API's limit on a body.
	seenBatch = 5000
)

func newSeenExportCommand(p *program) *cobra.Command {
	return &cobra.Command{
		Use:   "export ID [FILE]",
		Short: "Write a crawler's seen list, one source id a line, to stdout or FILE",
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, toFile := cmd.Context(), len(args) > 1 && args[1] != "-"
			if toFile {
				return ask(ctx, p, stack.Read, func(api *client) (model.Count, error) {
					text, err := readBody(api.ExportSeen(ctx, args[0]))
					if err == nil {
						err = writeFile(args[1], text)
					}
					return model.Count{Count: strings.Count(text, "\n")}, err
				}, func(w io.Writer, n model.Count) {
					fmt.Fprintf(w, "Wrote %s to %s.\n", units.Count(n.Count, "source id"), term.Clean(args[1]))
				})
			}
			return list(ctx, p, "source_ids", "The seen list is empty.", func(api *client) ([]string, error) {
				text, err := readBody(api.ExportSeen(ctx, args[0]))
				return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' }), err
			}, func(w io.Writer, ids []string) { fmt.Fprintln(w, p.exact(strings.Join(ids, "\n"))) })
		},
	}
}

func newSeenImportCommand(p *program) *cobra.Command {
	return &cobra.Command{
		Use:   "import ID [FILE]",
		Short: "Add the source ids in FILE or stdin, one a line, to a crawler's seen list",
		Long: `Add the source ids in FILE or stdin, one a line, to a crawler's seen list.

For a crawler that uses yt-dlp, FILE may be one of yt-dlp's download archives.`,
		RunE: func(cmd *cobra.Command, args []string) error {
			name := append(args, "-")[1]
			file, err := p.readFile(name, maxSeenFileBytes)
			if err != nil {
				return err
			}
			ids, err := protocol.ParseSeen(file)
			if err != nil {
				return usagef("%s: %w", name, err)
			}
			return p.changeSeen(cmd.Context(), (*client).importSeen, args[0], ids, "Added %s; %d listed already.\n")
		},
	}
}

func newSeenForgetCommand(p *program) *cobra.Command {
	return &cobra.Command{
		Use:   "forget ID SOURCE_ID...",
		Short: "Let source ids be fetched again, even those of deleted videos",
		RunE: func(cmd *cobra.Command, args []string) error {
			return p.changeSeen(cmd.Context(), (*client).forgetSeen, args[0], args[1:], "Forgot %s; %d not listed.\n")
		},
	}
}

func (c *client) importSeen(ctx context.Context, crawler string, ids []string) (*http.Response, error) {
	return c.ImportSeen(ctx, crawler, model.SourceIDs{SourceIds: ids})
}

func (c *client) forgetSeen(ctx context.Context, crawler string, ids []string) (*http.Response, error) {
	return c.ForgetSeen(ctx, crawler, model.SourceIDs{SourceIds: ids})
}

// changeSeen sends ids in batches. report takes the count of those that
// changed, and of the rest.
func (p *program) changeSeen(ctx context.Context, change func(*client, context.Context, string, []string) (*http.Response, error), crawlerID string, ids []string, report string) error {
	return ask(ctx, p, stack.Read, func(api *client) (total model.Count, err error) {
		if _, err := getCrawler(ctx, api, crawlerID); err != nil && crawlerID != crawler.ImportCrawler {
			return total, err
		}
		for batch := range slices.Chunk(ids, seenBatch) {
			n, err := decode[model.Count](change(api, ctx, crawlerID, batch))
			if err != nil {
				return total, err
			}
			total.Count += n.Count
		}
		return total, nil
	}, func(w io.Writer, n model.Count) {
		fmt.Fprintf(w, report, units.Count(n.Count, "source id"), len(ids)-n.Count)
	})
}
