package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/reelin-dev/reelin/internal/archive/replay"
	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/crawler/check"
	"github.com/reelin-dev/reelin/internal/crawler/health"
	"github.com/reelin-dev/reelin/internal/crawler/identity"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/crawler/script"
	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/problem"
)

// scriptSource runs a Python script that prints its items or, under crawler.v3, resolves late.
type scriptSource struct{}

var _ LateCrawler = scriptSource{}

func (scriptSource) Kind() model.CrawlerKind { return model.CrawlerKindScript }

func (scriptSource) Recognizes(string, []byte) bool { return true }

func (s scriptSource) Inspect(fileName string, text []byte) (Definition, error) {
	manifest, err := protocol.Inspect(text)
	if err != nil {
		return Definition{}, err
	}
	if extension(fileName) != ".py" {
		fileName = "crawler.py"
	}
	decoded, err := protocol.DecodeScript(text)
	return Definition{Kind: s.Kind(), Name: manifest.Name, Protocol: manifest.Protocol, FileName: fileName, Source: decoded}, err
}

func (scriptSource) ResolvesLate(d Definition) bool { return d.Protocol == protocol.V3 }

func (scriptSource) Fit(d Definition, settings *crawler.Settings, _ crawler.Secrets) error {
	if settings.ScopeFile != "" || settings.SeedsFile != "" {
		return problem.Invalid("settings", "a scope file or a seeds file steers a recipe or a site's crawl, and this crawler is a script")
	}
	manifest, err := protocol.Inspect(d.Source)
	if err != nil {
		return problem.Invalid("source", "%v", err)
	}
	settings.NoVideos, settings.Feeds = false, manifest.Feeds
	return nil
}

func (scriptSource) Play(ctx context.Context, r *Runner, j job, sink protocol.Sink) (protocol.Outcome, error) {
	spec := script.Spec{
		Source: j.Source, FileName: j.FileName, Python: j.Settings.Python, Dir: j.Dir,
		RunID: j.RunID, CrawlerID: j.CrawlerID, Target: j.UniqueTarget, Budget: j.Budget,
		Config: j.Secrets.Config, ProxyURL: j.Secrets.Proxy, IdleTimeout: j.Settings.IdleTimeout(),
		WriteSeen: func(w io.Writer) error { return r.Ledger.WriteSkipped(ctx, w, j.Plan, j.Number) },
		Secrets:   r.Secrets, Host: r.Scripts, Feed: j.Settings.Feed,
	}
	// Starting the script reports what Inspect finds wrong.
	if manifest, _ := protocol.Inspect(j.Source); manifest.Protocol == protocol.V3 {
		return whileRecording(ctx, j, spec, func(spec script.Spec) (protocol.Outcome, error) {
			return r.playLate(ctx, j, script.Opener(spec), sink)
		})
	}
	// A script lists its site from the top each time that it is run.
	sink = newLoopGuard(r.namer(j, time.Now()).Sink(sink))
	log := &errorWatch{Sink: sink}
	outcome, err := whileRecording(ctx, j, spec, func(spec script.Spec) (protocol.Outcome, error) { return script.Run(ctx, spec, log) })
	if errors.Is(err, errLooping) {
		sink.Log("warning: " + errLooping.Error())
		outcome.Ending = protocol.Finished
		return outcome, nil
	}
	if err != nil {
		return outcome, err
	}
	return outcome, r.noteSight(ctx, j, outcome, func(hasSeen bool) health.Sight { return scriptSight(ctx, spec, log, hasSeen) })
}

// A scriptRun runs a script to the end of its round.
type scriptRun func(script.Spec) (protocol.Outcome, error)

// whileRecording calls run, behind a proxy that records if the job has an archive.
func whileRecording(ctx context.Context, j job, spec script.Spec, run scriptRun) (protocol.Outcome, error) {
	if j.Archive == nil {
		return run(spec)
	}
	// Host limits of its own: behind the run's downloads, the script's requests
	// would time out.
	options := j.Settings.HTTP(j.Secrets, nil)
	options.StallTimeout = replay.StallTimeout
	options.Wrap = j.Archive.WrapAndLog
	client, err := httpx.New(options)
	if err != nil {
		return protocol.Outcome{}, fmt.Errorf("prepare to record the script's requests: %w", err)
	}
	defer client.Close()
	return runBehindProxy(ctx, client, spec, run)
}

func runBehindProxy(ctx context.Context, client *httpx.Client, spec script.Spec, run scriptRun) (protocol.Outcome, error) {
	proxy, err := replay.Start(ctx, replay.Options{Transport: client.Transport(), Dir: spec.Dir})
	if err != nil {
		return protocol.Outcome{}, fmt.Errorf("start the script's proxy: %w", err)
	}
	defer proxy.Close()
	spec.ProxyURL, spec.Env = proxy.URL(), proxy.Env()
	return run(spec)
}

func (scriptSource) Check(ctx context.Context, c Checker, t trial) (model.CheckReport, error) {
	spec := trialSpec(c, t)
	spec.ProxyURL = t.Secrets.Proxy
	return check.Script(ctx, spec, check.Options{Client: t.HTTP, Media: c.Media, Items: t.Items})
}

func (scriptSource) Replay(ctx context.Context, c Checker, t trial, namer *identity.Namer, sink protocol.Sink) (protocol.Outcome, error) {
	spec := trialSpec(c, t)
	spec.RunID, spec.Target, spec.Budget = t.Past.RunID, t.Past.Target, t.Past.Budget
	spec.WriteSeen = func(w io.Writer) error {
		for _, id := range t.Past.Seen {
			if _, err := fmt.Fprintln(w, id); err != nil {
				return err
			}
		}
		return nil
	}
	return runBehindProxy(ctx, t.HTTP, spec, func(spec script.Spec) (protocol.Outcome, error) {
		if t.Protocol == protocol.V3 {
			return check.Resolved(ctx, script.Opener(spec), t.Past.Seen, sink)
		}
		return script.Run(ctx, spec, namer.Sink(sink))
	})
}

func trialSpec(c Checker, t trial) script.Spec {
	return script.Spec{
		Source: t.Source, FileName: t.FileName, Python: t.Settings.Python, Dir: t.Dir, CrawlerID: t.CrawlerID,
		Config: t.Secrets.Config, Secrets: c.Secrets, Host: c.Scripts, Feed: t.Settings.Feed,
	}
}
