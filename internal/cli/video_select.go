package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/reelin-dev/reelin/internal/cli/term"
	"github.com/reelin-dev/reelin/internal/config"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/stack"
	"github.com/reelin-dev/reelin/internal/text/units"
)

// videoQuery is the flags that pick videos.
type videoQuery struct {
	filter model.VideoFilter
	sort   *model.VideoSort
	limit  int
}

func (q *videoQuery) declareFilter(flags *pflag.FlagSet) {
	flags.SortFlags = false
	f := &q.filter
	optionalFlag(flags, &f.Q, "search", verbatim, "only videos with these `WORDS` in their title, tags or author")
	optionalFlag(flags, &f.CrawlerID, "crawler", verbatim, "only videos of the crawler with this `ID`")
	optionalFlag(flags, &f.Tag, "tag", verbatim, "only videos with this `TAG`")
	optionalFlag(flags, &f.Author, "author", verbatim, "only videos by this `NAME`")
	optionalSwitch(flags, &f.Pinned, "pinned", "only pinned videos")
	optionalFlag(flags, &f.MinDurationSeconds, "min-duration", videoLength, "only videos of at least this `DURATION`")
	optionalFlag(flags, &f.MaxDurationSeconds, "max-duration", videoLength, "only videos of at most this `DURATION`")
	optionalFlag(flags, &f.MinHeight, "min-height", between(0, 100_000), "only videos whose shorter side has at least `N` pixels")
	optionalFlag(flags, &f.PublishedAfter, "published-after", calendarDay, "only videos published on this `DATE` or later")
	optionalFlag(flags, &f.PublishedBefore, "published-before", calendarDay, "only videos published before this `DATE`")
}

func (q *videoQuery) declare(flags *pflag.FlagSet) {
	q.declareFilter(flags)
	optionalFlag(flags, &q.sort, "sort",
		oneOf(model.VideoSortNewest, model.VideoSortOldest, model.VideoSortPublished, model.VideoSortTitle, model.VideoSortLongest, model.VideoSortLargest),
		"the `ORDER`: newest (default), oldest, published, title, longest or largest")
	flags.Var(config.Count(&q.limit, 1, math.MaxInt32), "limit", "only the first `N`")
}

func calendarDay(text string) (string, error) {
	day, err := time.Parse("20060102", strings.ReplaceAll(text, "-", ""))
	if err != nil {
		return "", fmt.Errorf("%q is no date; write it like 2024-05-01", text)
	}
	return day.Format(time.DateOnly), nil
}

func (q *videoQuery) videos(ctx context.Context, api *client) ([]model.Video, error) {
	f := q.filter
	params := model.ListVideosParams{
		Q: f.Q, CrawlerID: f.CrawlerID, Tag: f.Tag, Author: f.Author, Pinned: f.Pinned, MinHeight: f.MinHeight,
		MinDurationSeconds: f.MinDurationSeconds, MaxDurationSeconds: f.MaxDurationSeconds,
		PublishedAfter: f.PublishedAfter, PublishedBefore: f.PublishedBefore, Sort: q.sort,
	}
	return collect(q.limit, func(cursor *string, size *int) ([]model.Video, *string, error) {
		params.Cursor, params.Limit = cursor, size
		page, err := decode[model.VideoList](api.ListVideos(ctx, &params))
		return page.Videos, page.NextCursor, err
	})
}

// videoSelection is the flags of a command that changes videos, picked by their
// ids or by a query.
type videoSelection struct {
	videoQuery
	all, dryRun bool
}

func (s *videoSelection) declare(flags *pflag.FlagSet) {
	s.videoQuery.declare(flags)
	flags.BoolVar(&s.all, "all", false, "every video, in place of ids or filters")
	flags.BoolVar(&s.dryRun, "dry-run", false, "list the videos, and change nothing")
}

func (s *videoSelection) of(command string, ids []string) (model.VideoSelection, error) {
	picks := s.all || ifSet(s.filter) != nil
	switch {
	case len(ids) > 0 && (picks || s.sort != nil || s.limit > 0):
		return model.VideoSelection{}, usagef("%s takes ids or filters, not both", command)
	case len(ids) > 0:
		return model.VideoSelection{Ids: &ids}, nil
	case !picks:
		return model.VideoSelection{}, usagef("%s needs ID, a filter such as --tag, or --all", command)
	}
	// An empty value does not filter, so a variable that is not set would widen the change.
	for flag, value := range map[string]*string{"search": s.filter.Q, "crawler": s.filter.CrawlerID, "tag": s.filter.Tag, "author": s.filter.Author} {
		if value != nil && strings.TrimSpace(*value) == "" {
			return model.VideoSelection{}, usagef("--%s is empty", flag)
		}
	}
	return model.VideoSelection{Filter: &s.filter, All: &s.all, Sort: s.sort, Limit: ifSet(s.limit)}, nil
}

// changeVideos prints what a change of many videos did, or would do, and fails
// if it refused any. verb names their list in JSON.
func (p *program) changeVideos(ctx context.Context, verb string, change func(*client) (model.BulkResult, error)) error {
	var result model.BulkResult
	err := ask(ctx, p, stack.Read, func(api *client) (_ map[string]any, err error) {
		result, err = change(api)
		answer := map[string]any{verb: idsOf(result)}
		if result.DryRun {
			answer["dry_run"] = true
		}
		return answer, err
	}, func(w io.Writer, _ map[string]any) { p.writeChanged(w, verb, result) })
	for _, refusal := range result.Refused {
		err = errors.Join(err, errors.New(refusal.Detail))
	}
	return err
}

func (p *program) writeChanged(w io.Writer, verb string, result model.BulkResult) {
	switch {
	case len(result.Videos)+len(result.Refused) == 0:
		p.notef("No video matches.")
	case result.DryRun:
		var t term.Table
		t.Row("ID", "SIZE", "TITLE")
		for _, v := range result.Videos {
			t.Row(v.ID, units.Size(v.SizeBytes), v.Title)
		}
		t.Write(w)
		fmt.Fprintf(w, "\n%s would be %s. Nothing was changed.\n", totalOf(result), verb)
	default:
		for _, v := range result.Videos {
			fmt.Fprintln(w, verb, term.Clean(v.ID))
		}
	}
}

func idsOf(result model.BulkResult) []string {
	ids := make([]string, len(result.Videos))
	for i, v := range result.Videos {
		ids[i] = v.ID
	}
	return ids
}

func totalOf(result model.BulkResult) string {
	var size int64
	for _, v := range result.Videos {
		size += v.SizeBytes
	}
	return fmt.Sprintf("%s (%s)", units.Count(len(result.Videos), "video"), units.Size(size))
}
