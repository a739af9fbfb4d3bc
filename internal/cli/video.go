package cli

import (
	"context"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/reelin-dev/reelin/internal/cli/term"
	"github.com/reelin-dev/reelin/internal/config"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
	"github.com/reelin-dev/reelin/internal/stack"
	"github.com/reelin-dev/reelin/internal/text/units"
)

// videoQuery is the flags that pick videos.
type videoQuery struct {
	params model.ListVideosParams
	limit  int
}

func (q *videoQuery) declare(flags *pflag.FlagSet) {
	flags.SortFlags = false
	optionalFlag(flags, &q.params.Q, "search", verbatim, "only videos with these `WORDS` in their title, tags or author")
	optionalFlag(flags, &q.params.CrawlerID, "crawler", verbatim, "only videos of the crawler with this `ID`")
	optionalFlag(flags, &q.params.Tag, "tag", verbatim, "only videos with this `TAG`")
	optionalFlag(flags, &q.params.Author, "author", verbatim, "only videos by this `NAME`")
	optionalSwitch(flags, &q.params.Pinned, "pinned", "only pinned videos")
	optionalFlag(flags, &q.params.MinDurationSeconds, "min-duration", videoLength, "only videos of at least this `DURATION`")
	optionalFlag(flags, &q.params.MaxDurationSeconds, "max-duration", videoLength, "only videos of at most this `DURATION`")
	optionalFlag(flags, &q.params.MinHeight, "min-height", between(0, 100_000), "only videos of at least `N` lines")
	optionalFlag(flags, &q.params.Sort, "sort",
		oneOf(model.VideoSortNewest, model.VideoSortOldest, model.VideoSortTitle, model.VideoSortLongest, model.VideoSortLargest),
		"the `ORDER`: newest (default), oldest, title, longest or largest")
	flags.Var(config.Count(&q.limit, 1, math.MaxInt32), "limit", "only the first `N`")
}

func (q *videoQuery) videos(ctx context.Context, api *client) ([]model.Video, error) {
	params := q.params
	return collect(q.limit, func(cursor *string, size *int) ([]model.Video, *string, error) {
		params.Cursor, params.Limit = cursor, size
		page, err := decode[model.VideoList](api.ListVideos(ctx, &params))
		return page.Videos, page.NextCursor, err
	})
}

func newVideoListCommand(p *program) *cobra.Command {
	var query videoQuery
	cmd := &cobra.Command{
		Use:     "list [WORD...]",
		Aliases: []string{"ls", "search"},
		Short:   "List videos, or those with the words in their title, tags or author",
		Example: "  reelin video list heron --min-duration 2m --sort longest\n  reelin video list --json | jq -r '.videos[].media_path'",
		RunE: func(cmd *cobra.Command, words []string) error {
			query.params.Q = ifSet(joinSet(" ", append(words, optional.Value(query.params.Q))...))
			hint := "No video matches."
			if query.params == (model.ListVideosParams{}) {
				hint = "No videos yet. Bring some in with `reelin crawl SOURCE` or `reelin video import PATH`."
			}
			return list(cmd.Context(), p, "videos", hint, func(api *client) ([]model.Video, error) {
				return query.videos(cmd.Context(), api)
			}, writeVideos)
		},
	}
	query.declare(cmd.Flags())
	return cmd
}

func writeVideos(w io.Writer, videos []model.Video) {
	var t term.Table
	t.Row("ID", "LENGTH", "PICTURE", "SIZE", "CRAWLER", "TITLE")
	for _, v := range videos {
		t.Row(v.ID, units.Length(v.DurationSeconds), picture(v.Width, v.Height), units.Size(v.SizeBytes), v.CrawlerID, v.Title)
	}
	t.Write(w)
}

func newVideoShowCommand(p *program) *cobra.Command {
	return &cobra.Command{
		Use:   "show ID",
		Short: "Show a video's details and where its files are",
		RunE: func(cmd *cobra.Command, args []string) error {
			return ask(cmd.Context(), p, stack.Read, func(api *client) (model.Video, error) {
				return decode[model.Video](api.GetVideo(cmd.Context(), args[0]))
			}, writeVideo)
		},
	}
}

func writeVideo(w io.Writer, v model.Video) {
	var t term.Table
	t.Field("id", v.ID)
	t.Field("title", v.Title)
	t.Field("author", v.Author)
	t.Field("tags", strings.Join(v.Tags, ", "))
	t.Field("category", v.Category)
	t.Field("published", formatTime(optional.Value(v.PublishedAt)))
	t.Field("video", joinSet(", ", units.Length(v.DurationSeconds), picture(v.Width, v.Height), units.Size(v.SizeBytes), v.MIMEType))
	writeTracks(&t, v)
	t.Field("page", v.DetailURL)
	t.Field("crawler", v.CrawlerID)
	t.Field("source id", v.SourceID)
	t.Field("imported", formatTime(v.CreatedAt)+when(v.RunID != "", " by run "+v.RunID))
	t.Field("pinned", when(v.Pinned, "yes"))
	t.Field("sha256", v.SHA256)
	t.Field("store", v.Store)
	t.Field("file", optional.Value(v.MediaPath))
	t.Field("missing", when(optional.Value(v.Missing), missingAdvice(v)))
	t.Field("thumbnail", optional.Value(v.ThumbnailPath))
	t.Field("preview", optional.Value(v.PreviewPath))
	t.Write(w)
	writeVersions(w, v.Versions)
	if v.Description != "" {
		fmt.Fprintf(w, "\n%s\n", term.CleanLines(v.Description))
	}
}

func missingAdvice(v model.Video) string {
	if v.Store == "" {
		return "the file was moved, changed or removed; import the folder that has it now"
	}
	return "the file is gone from its store; import or upload it again"
}

func newVideoEditCommand(p *program) *cobra.Command {
	var patch model.VideoPatch
	cmd := &cobra.Command{
		Use:     "edit ID",
		Short:   "Change a video's details, or pin it",
		Example: "  reelin video edit ID --title 'Grey heron' --tags birds,rivers --pin",
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case ifSet(patch) == nil:
				return usagef("edit needs something to change, such as --title")
			case patch.Title != nil && strings.TrimSpace(*patch.Title) == "":
				return usagef("--title: a video needs a title")
			}
			return ask(cmd.Context(), p, stack.Read, func(api *client) (model.Video, error) {
				return decode[model.Video](api.UpdateVideo(cmd.Context(), args[0], patch))
			}, writeVideo)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	optionalFlag(flags, &patch.Title, "title", verbatim, "the new title, as `TEXT`")
	optionalFlag(flags, &patch.Author, "author", verbatim, "the author's `NAME`")
	optionalFlag(flags, &patch.Tags, "tags", commaSeparated, "all its `TAGS`, with commas between")
	optionalFlag(flags, &patch.Category, "category", verbatim, "the category's `NAME`")
	optionalFlag(flags, &patch.Description, "description", verbatim, "the new description, as `TEXT`")
	optionalSwitch(flags, &patch.Pinned, "pin", "exempt it from retention; --pin=false undoes that")
	return cmd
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
