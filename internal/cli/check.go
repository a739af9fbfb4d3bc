package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reelin-dev/reelin/internal/cli/term"
	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/crawler/script"
	"github.com/reelin-dev/reelin/internal/crawler/source"
	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/media"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
	"github.com/reelin-dev/reelin/internal/stack"
	"github.com/reelin-dev/reelin/internal/text/units"
)

func newCheckCommand(p *program) *cobra.Command {
	var (
		given   crawlerFlags
		options model.CheckOptions
	)
	cmd := &cobra.Command{
		Use:   "check SOURCE",
		Short: "Try a crawler on its first few items, storing nothing",
		Long: `Try a crawler on its first few items, storing nothing.

It says whether each link answers with video, and gives each mistake with its
fix, in words that can be pasted to whoever or whatever wrote the script. A file
or URL is tried by itself, with the flags given here and no database. A
crawler's id is tried with its saved settings and these flags, which are not saved.`,
		Example: "  reelin check birds.py --config '{\"page\": 2}'\n  reelin check https://example.org/videos --items 20",
		RunE: func(cmd *cobra.Command, args []string) error {
			src, err := p.readSource(args[0], &given)
			if err != nil {
				return err
			}
			if src.registered != "" {
				options.Changes = ifSet(model.CrawlerPatch{Settings: src.input.Settings, Secrets: src.input.Secrets})
			}
			options.AllowPrivate = src.input.AllowPrivate
			board := p.stderr.NewBoard()
			board.Show(term.Row{Note: "Running the crawler and trying its links…"})
			report, err := p.check(cmd.Context(), src, options)
			board.Close()
			if err != nil {
				return err
			}
			if err := p.print(report, func(w io.Writer) { writeReport(w, report) }); err != nil {
				return err
			}
			if !report.Ok {
				return errors.New("the check failed")
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	optionalFlag(flags, &options.Items, "items", between(1, 100), "try the first `N` items (default 5)")
	optionalFlag(flags, &options.Replay, "replay", verbatim, "answer the crawler's requests from this `RUN`'s archive, and show what differs")
	given.declare(flags, crawler.PhaseScript, crawler.PhaseFetch)
	return cmd
}

// check goes through the API only where it needs the library or another machine.
func (p *program) check(ctx context.Context, src sourceArg, options model.CheckOptions) (model.CheckReport, error) {
	definition, mistake := src.inspect()
	if mistake != nil {
		problem := model.CheckProblem{Severity: model.SeverityError, Message: mistake.Error()}
		return model.CheckReport{Items: []model.CheckItem{}, Problems: []model.CheckProblem{problem}, Log: []string{}}, nil
	}
	if src.registered == "" && p.cfg.Server == "" && options.Replay == nil {
		return p.checkHere(ctx, src.input, source.Trial{Definition: definition, Items: optional.Value(options.Items)})
	}
	api, err := p.connect(ctx, stack.Read)
	if err != nil {
		return model.CheckReport{}, err
	}
	defer api.Close()
	if src.registered == "" {
		return decode[model.CheckReport](api.CheckSource(ctx, model.CheckInput{Crawler: src.input, Options: &options}))
	}
	if _, err := getCrawler(ctx, api, src.registered); err != nil {
		return model.CheckReport{}, err
	}
	return decode[model.CheckReport](api.CheckCrawler(ctx, src.registered, options))
}

func (p *program) checkHere(ctx context.Context, in model.CrawlerInput, trial source.Trial) (report model.CheckReport, err error) {
	if trial.Settings, err = trial.Settings.With(in.Settings); err != nil {
		return report, usageError{err}
	}
	if trial.Secrets, err = trial.Secrets.With(in.Secrets); err != nil {
		return report, usageError{err}
	}
	trial.CrawlerID, trial.Settings.AllowPrivate = optional.Value(in.ID), p.cfg.AllowPrivate
	hosts := httpx.NewHosts(p.cfg.Limits(), nil)
	if in.SourceURL != nil {
		if trial.Definition, err = source.Fetch(ctx, in, hosts, p.cfg.AllowPrivate); err != nil {
			return report, err
		}
	}
	tools, _ := media.New(media.Config{FFmpeg: p.cfg.FFmpeg, FFprobe: p.cfg.FFprobe}) // without them, local files pass untried
	scripts := script.NewHost(p.cfg)
	scripts.Homes = "" // a file is no crawler, whatever id it is given
	checker := source.Checker{
		Hosts: hosts, Media: tools, Chromium: p.cfg.Chromium, Secrets: p.cfg.Secrets(),
		Scripts: scripts, Ytdlp: source.NewYtdlp(p.cfg.Ytdlp, p.cfg.Secrets()),
	}
	if in.SiteURL != nil {
		chooser := source.Chooser{Checker: checker, Warn: func(err error) { p.notef("%v", err) }}
		if trial.Definition, err = chooser.ForSite(ctx, in); err != nil {
			return report, err
		}
	}
	return checker.Check(ctx, trial)
}

func writeReport(w io.Writer, r model.CheckReport) {
	if r.Name != "" {
		fmt.Fprintf(w, "%s\n\n", term.Clean(r.Name+when(r.Protocol != "", " ("+r.Protocol+")")))
	}
	var items, changes term.Table
	good := 0
	for _, item := range r.Items {
		status, size := "failed", when(item.SizeBytes > 0, units.Size(item.SizeBytes))
		if item.Ok {
			status = "ok"
			good++
		}
		if r.Changes != nil { // a replay tries no links
			break
		}
		items.Row("", status, term.Shorten(item.SourceID, 24), term.Shorten(item.Title, 40), term.Shorten(joinSet(", ", size, joinSet(": ", item.Reason, item.Message)), 80))
	}
	for _, c := range optional.Value(r.Changes) {
		changes.Row("", c.Change, c.SourceID, when(c.Field != "", fmt.Sprintf("%s: %q → %q", c.Field, c.Before, c.After)))
	}
	for _, t := range []term.Table{items, changes} {
		if !t.Empty() {
			t.Write(w)
			fmt.Fprintln(w)
		}
	}
	mistakes, log := 0, strings.Join(r.Log, "\n")
	for _, problem := range r.Problems {
		if problem.Severity == model.SeverityError {
			mistakes++
		}
		if strings.Contains(problem.Message, log) {
			log = "" // once is enough
		}
		where := when(problem.Line > 0, fmt.Sprintf(" in line %d of stdout", problem.Line))
		fmt.Fprintf(w, "%s%s: %s\n", term.Clean(string(problem.Severity)), where, indent(problem.Message))
		fmt.Fprintln(w, when(problem.Fix != "", "  Fix: "+indent(problem.Fix)+"\n"))
	}
	if log != "" && !r.Ok {
		fmt.Fprintf(w, "The end of its log:\n  %s\n\n", indent(log))
	}
	summary := when(len(r.Items) > 0, fmt.Sprintf("%d of %s gave video; ", good, units.Count(len(r.Items), "item")))
	if r.Changes != nil {
		summary = fmt.Sprintf("Replayed %s with %s; ", units.Count(len(r.Items), "item"), units.Count(len(*r.Changes), "difference"))
	}
	fmt.Fprintf(w, "%s%s, %s.\n", summary, units.Count(mistakes, "error"), units.Count(len(r.Problems)-mistakes, "warning"))
}

// indent cleans text and sets its later lines in under the first.
func indent(text string) string {
	return strings.ReplaceAll(term.CleanLines(strings.TrimRight(text, "\n")), "\n", "\n  ")
}
