package cli

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
	"github.com/reelin-dev/reelin/internal/stack"
)

func newVideoEditCommand(p *program) *cobra.Command {
	var (
		patch     model.VideoPatch
		selection videoSelection
	)
	cmd := &cobra.Command{
		Use:   "edit [ID...]",
		Short: "Change the details of videos, tag them or pin them",
		Long: `Change the details of videos, tag them or pin them.

Name the videos by their ids, or by the filters of 'reelin video list'.
After ids, --author sets the author; without them it is a filter.`,
		Example: `  reelin video edit ID --title 'Grey heron' --tags birds,rivers --pin
  reelin video edit --author Noor --add-tag cooking --remove-tag unsorted --dry-run`,
		RunE: func(cmd *cobra.Command, ids []string) error {
			ctx := cmd.Context()
			if len(ids) > 0 && patch.Author == nil {
				patch.Author, selection.filter.Author = selection.filter.Author, nil
			}
			selected, err := selection.of("edit", ids)
			switch {
			case err != nil:
				return err
			case ifSet(patch) == nil:
				return usagef("edit needs something to change, such as --title or --add-tag")
			case patch.Title != nil && strings.TrimSpace(*patch.Title) == "":
				return usagef("--title: a video needs a title")
			case len(ids) != 1 && (patch.Title != nil || patch.Description != nil):
				return usagef("--title and --description are for one ID")
			case len(ids) == 1 && !selection.dryRun:
				return ask(ctx, p, stack.Read, func(api *client) (model.Video, error) {
					return decode[model.Video](api.UpdateVideo(ctx, ids[0], patch))
				}, writeVideo)
			}
			return p.changeVideos(ctx, "edited", func(api *client) (model.BulkResult, error) {
				return decode[model.BulkResult](api.EditVideos(ctx, model.BulkEdit{Select: selected, Changes: patch, DryRun: &selection.dryRun}))
			})
		},
	}
	flags := cmd.Flags()
	optionalFlag(flags, &patch.Title, "title", verbatim, "the new title, as `TEXT`")
	optionalFlag(flags, &patch.Author, "set-author", verbatim, "the author's `NAME`")
	optionalFlag(flags, &patch.Tags, "tags", commaSeparated, "all its `TAGS`, with commas between")
	tagFlag(flags, &patch.AddTags, "add-tag", "add this `TAG`; may be repeated")
	tagFlag(flags, &patch.RemoveTags, "remove-tag", "remove this `TAG`; may be repeated")
	optionalFlag(flags, &patch.Category, "category", verbatim, "the category's `NAME`")
	optionalFlag(flags, &patch.Description, "description", verbatim, "the new description, as `TEXT`")
	optionalSwitch(flags, &patch.Pinned, "pin", "exempt it from retention; --pin=false undoes that")
	selection.declare(flags)
	return cmd
}

func tagFlag(flags *pflag.FlagSet, to **[]string, name, usage string) {
	flags.Func(name, usage, func(tag string) error {
		*to = new(append(optional.Value(*to), tag))
		return nil
	})
}

func commaSeparated(text string) ([]string, error) {
	tags := []string{}
	for tag := range strings.SplitSeq(text, ",") {
		tag = strings.TrimSpace(tag)
		if tag != "" {
			tags = append(tags, tag)
		}
	}
	return tags, nil
}
