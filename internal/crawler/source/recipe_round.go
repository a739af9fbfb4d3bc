package source

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/crawler/recipe"
	"github.com/reelin-dev/reelin/internal/download"
	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/text/subtitle"
	"github.com/reelin-dev/reelin/spider"
)

const (
	maxWarnings      = 1000
	maxSpares        = 3
	maxActionsLogged = 10
	maxChapterBytes  = 1 << 20
)

var errOverBudget = errors.New("the round's budget is used up")

// A recipeRound has a recipe behave as a script does: it yields each source id
// once, none that is to be skipped, and no more than its budget.
//
// An item is in the run's queue before its page is finished in the crawl's. So
// whatever ends a round, the page is fetched again and no find is lost.
type recipeRound struct {
	recipe *recipe.Recipe
	env    recipe.Env
	sink   protocol.Sink
	budget int
	// resumed says that earlier rounds have had some of the pages.
	resumed bool
	// expired are source ids that await a fresh link, which costs no budget.
	expired []string

	// A dry run has none of these.
	skipped    func(ctx context.Context, sourceID string) (bool, error)
	seenPage   func(ctx context.Context, url string) (bool, error)
	onOwnPage  func(ctx context.Context, url, sourceID string) error
	beforeItem func(context.Context, recipe.FoundVideo) error

	known                    map[string]bool
	emitted, pages, warnings atomic.Int64
	// Only observe writes these, and events come one at a time.
	seenPages int
	actions   int             // links that would have signed out or changed something
	quotas    map[string]bool // the reasons that were logged
	// idle says which rules came to nothing, after a round that found no item.
	idle  []string
	watch *pageWatch
}

func newRecipeRound(text []byte, settings crawler.Settings, secrets crawler.Secrets, sink protocol.Sink) (*recipeRound, error) {
	r, err := recipe.Parse(text, secrets.Config)
	if err == nil && settings.UserAgent != "" {
		err = r.SetUserAgent(settings.UserAgent)
	}
	round := &recipeRound{recipe: r, sink: sink, budget: math.MaxInt, known: map[string]bool{}, quotas: map[string]bool{}, watch: newPageWatch()}
	round.env = recipe.Env{
		Options: new(settings.HTTP(secrets, nil)), ScopeFile: settings.ScopeFile, SeedsFile: settings.SeedsFile,
		Item: round.take, Seen: round.seen, Skip: round.skip, Observe: round.observe, Warn: round.warn,
	}
	return round, err
}

// play gives the crawl to run, and judges its end.
func (r *recipeRound) play(ctx context.Context, run func(*recipe.Crawl) error) (protocol.Outcome, error) {
	for _, note := range r.recipe.Notes {
		r.warn(errors.New(note))
	}
	crawl, err := r.recipe.Crawl(ctx, r.env)
	if err == nil {
		defer crawl.Close()
		err = run(crawl)
	}
	r.sink.Log(fmt.Sprintf("pages fetched: %d; skipped as seen: %d; items yielded: %d", r.pages.Load(), r.seenPages, r.emitted.Load()))
	outcome := protocol.Outcome{Ending: protocol.Finished, Emitted: int(r.emitted.Load())}
	switch failure, failed := errors.AsType[*recipe.Failure](err); {
	case failed:
		outcome.Ending, outcome.Error = protocol.Failed, failure.Error()
	case errors.Is(err, errOverBudget):
		outcome.Ending = protocol.OverBudget
	case err != nil:
		return outcome, err
	case len(r.known) == 0 && r.seenPages == 0 && !r.resumed:
		r.idle = crawl.Report()
		for _, line := range r.idle {
			r.sink.Log(line)
		}
	}
	return outcome, nil
}

func (r *recipeRound) observe(e spider.Event) {
	r.watch.observe(e)
	switch {
	case e.Hop() == spider.HopPrerequisite:
	case e.Kind == spider.Complete, e.Kind == spider.NotModified:
		r.sink.Progress(protocol.Progress{Checked: int(r.pages.Add(1)), Emitted: int(r.emitted.Load()), Message: httpx.Redact(e.URL)})
	case e.Kind == spider.OverQuota:
		if reason := e.Err.Error(); !r.quotas[reason] {
			r.quotas[reason] = true
			r.warn(recipe.Trouble(e.Result))
		}
	case e.Kind == spider.OutOfScope && errors.Is(e.Err, spider.ErrAction) && !recipe.Troubled(e):
		r.actions++
		if r.actions <= maxActionsLogged {
			r.sink.Log("not followed: " + recipe.Trouble(e.Result).Error())
		}
	case e.Kind == spider.Skipped && errors.Is(e.Err, recipe.ErrSeen):
		r.seenPages++
	case recipe.Troubled(e):
		r.warn(recipe.Trouble(e.Result))
	}
}

func (r *recipeRound) warn(err error) {
	if n := r.warnings.Add(1); n < maxWarnings {
		r.sink.Log("warning: " + err.Error())
	} else if n == maxWarnings {
		r.sink.Log("warning: this round's further warnings are left out")
	}
}

func (r *recipeRound) seen(ctx context.Context, sourceID string) (bool, error) {
	if r.skipped == nil {
		return false, nil
	}
	return r.skipped(ctx, sourceID)
}

func (r *recipeRound) skip(ctx context.Context, url, sourceID string) (bool, error) {
	switch {
	case r.seenPage == nil:
		return false, nil
	case sourceID != "":
		return r.skipped(ctx, protocol.SourceID(sourceID))
	}
	return r.seenPage(ctx, url)
}

func (r *recipeRound) take(ctx context.Context, find recipe.FoundVideo) error {
	id := find.Item.SourceID
	if !r.known[id] {
		r.known[id] = true
		if err := r.emitUnlessSkipped(ctx, find); err != nil {
			return err
		}
	}
	if find.Home == "" || r.onOwnPage == nil {
		return nil
	}
	return r.onOwnPage(ctx, find.Home, id)
}

func (r *recipeRound) emitUnlessSkipped(ctx context.Context, find recipe.FoundVideo) error {
	if r.skipped != nil {
		if skip, err := r.skipped(ctx, find.Item.SourceID); skip || err != nil {
			return err
		}
	}
	return r.emit(ctx, find)
}

func (r *recipeRound) emit(ctx context.Context, find recipe.FoundVideo) error {
	if !slices.Contains(r.expired, find.Item.SourceID) {
		if int(r.emitted.Load()) >= r.budget {
			return errOverBudget
		}
		r.emitted.Add(1)
	}
	if r.beforeItem != nil {
		if err := r.beforeItem(ctx, find); err != nil {
			return err
		}
	}
	if find.Problem != nil {
		return r.sink.Invalid(ctx, find.Item, find.Problem)
	}
	item := r.working(ctx, find)
	if find.ChapterTrack != "" && item.Chapters == nil {
		var err error
		if item.Chapters, err = r.fetchChapters(ctx, item, find.ChapterTrack); err != nil {
			r.warn(fmt.Errorf("%s: the chapters were left out: %w", httpx.Redact(find.Page.URL), err))
		}
	}
	return r.sink.Item(ctx, item)
}

// fetchChapters reads a text track whose cues are the titles of an item's chapters.
func (r *recipeRound) fetchChapters(ctx context.Context, item protocol.Item, link string) ([]protocol.Chapter, error) {
	file, err := download.Small(ctx, r.env.HTTP, link, item.TrackHeader(link, nil), maxChapterBytes)
	if err != nil {
		return nil, err
	}
	cues, err := subtitle.Parse(subtitle.Decode(file, ""))
	if err != nil {
		return nil, err
	}
	var chapters []protocol.Chapter
	for _, cue := range cues[:min(len(cues), protocol.MaxChapters)] {
		title := strings.Join(strings.Fields(spider.StripTags()(cue.Text)), " ")
		chapters = append(chapters, protocol.Chapter{Title: title, StartSeconds: cue.Start.Seconds(), EndSeconds: cue.End.Seconds()})
	}
	return chapters, nil
}

// working returns the item with the best of its links that answers, as a
// browser would choose. If none does, the first one's failure is the item's.
func (r *recipeRound) working(ctx context.Context, find recipe.FoundVideo) protocol.Item {
	if len(find.Spares) == 0 {
		return find.Item
	}
	for _, item := range slices.Concat([]protocol.Item{find.Item}, find.Spares[:min(len(find.Spares), maxSpares)]) {
		if _, err := download.Peek(ctx, r.env.HTTP, item.MediaURL, item.MediaHeader()); err == nil {
			return item
		}
	}
	return find.Item
}
