package source

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/reelin-dev/reelin/internal/crawler/health"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/crawler/recipe"
	"github.com/reelin-dev/reelin/spider"
)

const (
	// A probe fetches at most so many pages that had a video before, and so many others.
	probeSeenPages  = 5
	probeOtherPages = 50
	// maxWatched bounds each of a pageWatch's sets.
	maxWatched = 10_000
)

// pageWatch gathers what a round's pages say about a recipe that yields nothing new.
type pageWatch struct {
	// fromStart says that the round began at a start URL, and not where an
	// interrupted one left off.
	fromStart bool
	signIn    bool
	// unchanged says that a page was as the cache has it.
	unchanged bool
	// seen holds the pages that were skipped since their video is known.
	seen map[string]bool
	// fetched holds the shapes of the other pages.
	fetched map[string]bool
	// results counts rows and documents.
	results atomic.Int64
}

func newPageWatch() *pageWatch {
	return &pageWatch{seen: map[string]bool{}, fetched: map[string]bool{}}
}

var passwordField = regexp.MustCompile(`(?i)<input[^>]+type\s*=\s*["']?password\b`)

func (w *pageWatch) observe(e spider.Event) {
	answered := e.Kind == spider.Complete || e.Kind == spider.Redirect || e.Kind == spider.HTTPError
	switch {
	case e.Hop() == spider.HopPrerequisite:
	case e.Kind == spider.NotModified:
		w.unchanged = true
	case e.Kind == spider.Skipped && errors.Is(e.Err, recipe.ErrSeen) && len(w.seen) < maxWatched:
		w.seen[e.URL] = true
	case answered && e.URL == e.Seed:
		w.fromStart = true
	case answered && len(w.fetched) < maxWatched:
		w.fetched[shapeOf(e.URL)] = true
	}
	w.signIn = w.signIn || asksToSignIn(e)
}

// asksToSignIn leaves out a sign-in page that the crawl merely followed a link to.
func asksToSignIn(e spider.Event) bool {
	if e.Code == http.StatusUnauthorized {
		return true
	}
	wasSent := e.URL == e.Seed || e.Hop() == spider.HopRedirect
	return wasSent && e.Kind == spider.Complete && e.Page != nil && e.Page.IsHTML() && passwordField.MatchString(e.Page.Text())
}

var digits = regexp.MustCompile(`\d+`)

// shapeOf is what the pages of a site's videos tend to share: /watch/7 and
// /watch/heron have one shape, and so have /v7.html and /v8.html.
func shapeOf(link string) string {
	u, err := url.Parse(link)
	if err != nil {
		return link
	}
	folder, name := path.Split(strings.TrimSuffix(u.Path, "/"))
	if folder != "/" {
		name = ""
	}
	return u.Host + digits.ReplaceAllString(folder+name, "0") + "?" + strings.Join(slices.Sorted(maps.Keys(u.Query())), "&")
}

// fetchedLikeSeen reports whether a page was fetched that looks like a video's.
func (w *pageWatch) fetchedLikeSeen() bool {
	for link := range w.seen {
		if w.fetched[shapeOf(link)] {
			return true
		}
	}
	return false
}

// recipeSight tells why a round yielded no item. Its pages mostly show that. A
// probe is needed where new pages had no video and the known ones were skipped.
func (r *Runner) recipeSight(ctx context.Context, j job, round *recipeRound) health.Sight {
	w := round.watch
	sight := health.Nothing
	switch yieldsItems := round.recipe.YieldsItems(); {
	case len(round.known) > 0, round.recipe.YieldsNothing():
		sight = health.Sees
	case !yieldsItems && (w.results.Load() > 0 || w.unchanged):
		sight = health.Sees
	case !yieldsItems && !w.fromStart:
		sight = health.Unsure
	case len(w.seen) > 0 && !w.fetchedLikeSeen():
		sight = health.Sees
	case len(w.seen) > 0 || !w.fromStart:
		sight = probe(ctx, round.sink, func(ctx context.Context, sink protocol.Sink) (protocol.Outcome, error) {
			return r.probeRecipe(ctx, j, w.seen, sink)
		})
	}
	if w.signIn && (sight == health.Nothing || sight == health.ProbeFailed) {
		return health.SignIn
	}
	return sight
}

var errProbeLimit = errors.New("the probe has used up its pages")

// probeRecipe crawls from the start, as far as a few of the pages that are seen.
func (r *Runner) probeRecipe(ctx context.Context, j job, seen map[string]bool, sink protocol.Sink) (protocol.Outcome, error) {
	// The job's own client may write to an archive.
	session, err := r.Sessions.Get(ctx, j.RunID)
	if err != nil {
		return protocol.Outcome{}, err
	}
	round, err := newRecipeRound(j.Source, j.Settings, j.Secrets, sink)
	if err != nil {
		return protocol.Outcome{}, err
	}
	round.env.HTTP, round.env.Chromium = session.HTTP, r.Chromium
	var seenPages, otherPages atomic.Int64
	round.env.Skip = func(_ context.Context, link, _ string) (bool, error) {
		if seen[link] {
			return seenPages.Add(1) > probeSeenPages, nil
		}
		return otherPages.Add(1) > probeOtherPages, nil
	}
	outcome, err := round.play(ctx, func(crawl *recipe.Crawl) error { return crawl.Run(ctx) })
	if err == nil && seenPages.Load() == 0 && otherPages.Load() > probeOtherPages {
		err = errProbeLimit
	}
	return outcome, err
}

// counted returns take, made to count its calls.
func counted[T any](calls *atomic.Int64, take func(context.Context, T) error) func(context.Context, T) error {
	return func(ctx context.Context, result T) error {
		calls.Add(1)
		return take(ctx, result)
	}
}
