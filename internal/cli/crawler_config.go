package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reelin-dev/reelin/internal/cli/term"
	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/stack"
)

func newConfigListCommand(p *program) *cobra.Command {
	return &cobra.Command{
		Use:     "list ID",
		Aliases: []string{"ls"},
		Short:   "List the keys of a crawler's config; values are never shown",
		RunE: func(cmd *cobra.Command, args []string) error {
			return list(cmd.Context(), p, "config_keys", "The config is empty.", func(api *client) ([]string, error) {
				c, err := getCrawler(cmd.Context(), api, args[0])
				return c.ConfigKeys, err
			}, func(w io.Writer, keys []string) {
				for _, key := range keys {
					fmt.Fprintln(w, term.Clean(key))
				}
			})
		},
	}
}

func newConfigSetCommand(p *program) *cobra.Command {
	var asText bool
	cmd := &cobra.Command{
		Use:   "set ID KEY VALUE",
		Short: "Set one key of a crawler's config, and leave the others",
		Long: `Set one key of a crawler's config, and leave the others.

VALUE is taken as JSON if it is JSON, and else as text. With - it is read from
stdin, which keeps it out of the shell's history and the list of processes.`,
		Example: "  reelin crawler config set birds pages 3\n  reelin crawler config set birds password - --text < password.txt",
		RunE: func(cmd *cobra.Command, args []string) error {
			id, key, text := args[0], args[1], args[2]
			if text == "-" {
				input, err := p.readText(text, crawler.MaxConfigBytes)
				if err != nil {
					return err
				}
				text = strings.TrimSuffix(string(input), "\n")
			}
			var value any = text
			if json.Valid([]byte(text)) && !asText {
				value = json.RawMessage(text)
			}
			change, err := json.Marshal(map[string]any{key: value})
			if err != nil {
				return fmt.Errorf("write the value as JSON: %w", err)
			}
			return p.changeConfig(cmd.Context(), id, model.Secrets{SetConfig: new(json.RawMessage(change))})
		},
	}
	cmd.Flags().BoolVar(&asText, "text", false, "take VALUE as text, even if it reads as a number or other JSON")
	return cmd
}

func newConfigRemoveCommand(p *program) *cobra.Command {
	return &cobra.Command{
		Use:     "remove ID KEY...",
		Aliases: []string{"rm", "unset"},
		Short:   "Remove keys from a crawler's config, and leave the others",
		RunE: func(cmd *cobra.Command, args []string) error {
			return p.changeConfig(cmd.Context(), args[0], model.Secrets{RemoveConfig: new(args[1:])})
		},
	}
}

func (p *program) changeConfig(ctx context.Context, id string, change model.Secrets) error {
	return ask(ctx, p, stack.Read, func(api *client) (model.Crawler, error) {
		return p.register(ctx, api, sourceArg{registered: id, input: model.CrawlerInput{Secrets: &change}})
	}, writeCrawler)
}
