package source

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"sync"
	"time"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/crawler/frontier"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/crawler/recipe"
	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/text/textfile"
	"github.com/reelin-dev/reelin/spider"
)

const (
	seedsEvery = time.Second
	// cacheLife is how long the pages of a crawler that no longer runs are kept.
	cacheLife = 100 * 24 * time.Hour
)

func inspectRecipe(fileName string, text []byte) (Definition, error) {
	r, err := recipe.Parse(text, nil)
	if err != nil {
		return Definition{}, err
	}
	if path.Ext(fileName) == "" {
		fileName = "recipe.yaml"
	}
	text, err = textfile.Decode(text)
	return Definition{Kind: model.CrawlerKindRecipe, Name: r.Name, FileName: fileName, Source: text}, err
}

// ForSite returns the recipe that finds the videos of a site by itself.
func ForSite(link string, render bool) (Definition, error) {
	text, err := recipe.ForVideos(link, render)
	if err != nil {
		return Definition{}, err
	}
	return inspectRecipe("", text)
}

// Fit checks a crawler's config against its definition, and sets what follows
// from both. A recipe that yields nothing is there to make an archive.
func (d Definition) Fit(settings *crawler.Settings, secrets crawler.Secrets) error {
	if settings.NoVideos = false; d.Kind != model.CrawlerKindRecipe {
		if settings.ScopeFile != "" || settings.SeedsFile != "" {
			return problem.Invalid("settings", "a scope file or a seeds file steers a recipe or a site's crawl, and this crawler is a script")
		}
		return nil
	}
	r, err := recipe.Parse(d.Source, secrets.Config)
	if err != nil {
		return problem.Invalid("secrets.config", "%v", err)
	}
	if settings.NoVideos = !r.YieldsItems(); r.YieldsNothing() && settings.Archive == "" {
		settings.Archive = model.ArchiveModePages
	}
	return nil
}

func (r *Runner) runRecipe(ctx context.Context, j job, sink protocol.Sink) (protocol.Outcome, error) {
	round, err := newRecipeRound(j.Source, j.Settings, j.Secrets, sink)
	if err != nil {
		return protocol.Outcome{Ending: protocol.Failed, Error: err.Error()}, nil
	}
	round.budget, round.env.HTTP, round.env.Archive, round.env.Chromium = j.Budget, j.HTTP, j.Archive, r.Chromium
	round.resumed = j.Number > 1
	// The last run's leads are needed, should its end have left them unswept.
	if err := frontier.Sweep(ctx, r.Pool); err != nil {
		return protocol.Outcome{}, err
	}
	queue, err := frontier.Open(ctx, r.Pool, j.Plan)
	if err != nil {
		return protocol.Outcome{}, err
	}
	round.env.Queue, round.env.Names, round.env.SpentCounts, round.env.Recrawl = queue, queue, true, j.Settings.Recrawl
	if round.recipe.YieldsItems() {
		err = r.remember(ctx, j, round, queue)
	} else {
		round.env.Cache, err = r.openCache(j.CrawlerID)
	}
	if err != nil {
		return protocol.Outcome{}, err
	}
	files := &harvest{Runner: r, job: j, queue: queue, warn: round.warn}
	round.env.Row, round.env.Document = files.row, files.document
	outcome, err := round.play(ctx, func(crawl *recipe.Crawl) error { return exhaust(ctx, crawl, queue) })
	return outcome, errors.Join(err, files.store(ctx))
}

// remember connects a round to what its run and its crawler have found before.
func (r *Runner) remember(ctx context.Context, j job, round *recipeRound, queue *frontier.Frontier) error {
	round.skipped = func(ctx context.Context, sourceID string) (bool, error) {
		return r.Ledger.Skipped(ctx, j.Plan, j.Number, sourceID)
	}
	round.beforeItem = func(ctx context.Context, find recipe.Find) error {
		return queue.NoteFind(ctx, find.Item.SourceID, &find.Page.Request)
	}
	round.onOwnPage = queue.NoteDetailPage
	if !j.Settings.Recrawl {
		round.seenPage = queue.IsSeenDetailPage
	}
	run, err := r.Ledger.Record(ctx, j.RunID)
	if err != nil {
		return err
	}
	round.env.Namer = r.namer(j, run.StartedAt)
	round.expired, err = queue.ReopenExpired(ctx, j.Number)
	return err
}

// exhaust crawls until the queue is empty, with the start URLs that are added
// meanwhile and the leads of the detail pages that were skipped.
func exhaust(ctx context.Context, crawl *recipe.Crawl, queue *frontier.Frontier) error {
	var cursor int64
	addSeeds := func(ctx context.Context) (err error) {
		var urls []string
		urls, cursor, err = queue.Seeds(ctx, cursor)
		for _, link := range urls {
			err = errors.Join(err, crawl.Add(link))
		}
		return err
	}
	for more := true; more; {
		if err := addSeeds(ctx); err != nil {
			return err
		}
		before := cursor
		polling, stop := context.WithCancel(ctx)
		var poller sync.WaitGroup
		poller.Go(func() {
			for httpx.Sleep(polling, seedsEvery) == nil {
				_ = addSeeds(polling) // The last look, below, reports a failure.
			}
		})
		err := crawl.Run(ctx)
		stop()
		if poller.Wait(); err != nil {
			return err
		}
		if err = addSeeds(ctx); err == nil {
			more, err = queue.AddLeads(ctx)
		}
		if err != nil {
			return err
		}
		more = more || cursor != before // A seed may have come just as the crawl ended.
	}
	return nil
}

// openCache returns the pages that a crawler's last run on this worker fetched.
func (r *Runner) openCache(crawlerID string) (spider.Cache, error) {
	dir := filepath.Join(r.CacheDir, crawlerID)
	cache, err := spider.OpenCache(dir)
	if err != nil {
		return nil, fmt.Errorf("open the page cache: %w", err)
	}
	return cache, os.Chtimes(dir, time.Time{}, time.Now())
}
