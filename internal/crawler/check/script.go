package check

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/reelin-dev/reelin/internal/crawler/identity"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/crawler/script"
	"github.com/reelin-dev/reelin/internal/model"
)

const (
	// leeway lets a script that ignores its budget show its other faults too.
	leeway = 100
	// windDown is how long a script may take to end once it has printed its
	// budget, and to print its first item when it is run again.
	windDown = 20 * time.Second
)

// Script checks a Python script against its protocol. A script that passes is
// run once more, to see that it skips the ids that it has printed before.
//
// Of spec, Script sets the target, the budget and the seen list. It works in a
// folder of its own, under spec.Dir if that is set, and removes it.
func Script(ctx context.Context, spec script.Spec, opts Options) (model.CheckReport, error) {
	manifest, err := protocol.Inspect(spec.Source)
	opts = opts.withDefaults()
	opts.Name, opts.Protocol = manifest.Name, manifest.Protocol
	t := newTrial(opts)
	if err != nil {
		t.problem(model.SeverityError, 0, err.Error(),
			`A script is one UTF-8 file with CRAWLER_NAME = "My site" and CRAWLER_PROTOCOL = "crawler.v2" at its top level, as plain string literals.`)
		return t.report(), nil
	}

	if spec.Dir != "" {
		if err := os.MkdirAll(spec.Dir, 0o700); err != nil {
			return model.CheckReport{}, err
		}
	}
	if spec.Dir, err = os.MkdirTemp(spec.Dir, "check-"); err != nil {
		return model.CheckReport{}, err
	}
	defer os.RemoveAll(spec.Dir)
	if spec.RunID == "" {
		spec.RunID = time.Now().UTC().Format("20060102T150405Z") + "-check"
	}
	spec.Target, spec.Budget, spec.WriteSeen = opts.Items, opts.Items, nil

	checkScript := t.printingScript
	if manifest.Protocol == protocol.V3 {
		checkScript = t.listingScript
	}
	if err := checkScript(ctx, spec); err != nil {
		return model.CheckReport{}, err
	}
	return t.report(), nil
}

// printingScript checks a crawler.v1 or v2 script.
func (t *trial) printingScript(ctx context.Context, spec script.Spec) error {
	err := t.run(ctx, func(ctx context.Context, _ protocol.Sink) (protocol.Outcome, error) { return t.firstRun(ctx, spec) })
	if err != nil || !t.ok() {
		return err
	}
	return t.secondRun(ctx, spec)
}

func (t *trial) notice(n protocol.Notice) {
	severity := model.SeverityWarning
	if n.Breach {
		severity = model.SeverityError
	}
	t.problem(severity, n.Line, n.Problem, n.Fix)
}

func (t *trial) firstRun(ctx context.Context, spec script.Spec) (protocol.Outcome, error) {
	spec.Leeway, spec.Notice = leeway, t.notice
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	overdue := time.AfterFunc(2*t.opts.Timeout, func() { stop(errEnough) })
	defer overdue.Stop()
	t.onFull = func() error {
		overdue.Reset(windDown)
		return nil
	}

	outcome, err := script.Run(ctx, spec, identity.New().Sink(t))
	if err != nil && errors.Is(context.Cause(ctx), errEnough) {
		t.problem(model.SeverityWarning, 0,
			fmt.Sprintf("the script was still running %s after it had printed its candidate_budget, so its end was not checked", windDown),
			`Stop fetching as soon as job["candidate_budget"] items have been printed.`)
		return outcome, nil
	}
	return outcome, err
}

// secondRun looks at the first item that the script prints when the items of
// the first run are in its seen file.
func (t *trial) secondRun(ctx context.Context, spec script.Spec) error {
	spec.WriteSeen = func(w io.Writer) error {
		for _, e := range t.entries {
			if _, err := fmt.Fprintln(w, e.SourceID); err != nil {
				return err
			}
		}
		return nil
	}
	again := newTrial(Options{Items: 1})
	again.try = func(*entry) {}
	again.onFull = func() error { return errEnough }
	limited, cancel := context.WithTimeout(ctx, min(windDown, t.opts.Timeout))
	defer cancel()
	if _, err := script.Run(limited, spec, again); err != nil && !errors.Is(err, errEnough) && limited.Err() == nil {
		return err
	}
	if len(again.entries) == 0 {
		return ctx.Err()
	}

	item := again.entries[0].item
	if t.index(item.SourceID) >= 0 {
		t.problem(model.SeverityWarning, 0,
			fmt.Sprintf("run again with %.80q in its seen file, the script printed that item anyway, which uses up its budget", item.SourceID),
			`Read job["seen_source_ids_file"], one id a line, into a set of strings. Skip each video whose str(source_id) is in it, before fetching its page.`)
	} else if i := slices.IndexFunc(t.entries, func(e *entry) bool { return sameVideo(e.item, item) }); i >= 0 {
		t.problem(model.SeverityWarning, 0,
			fmt.Sprintf("run again, the script printed what looks like %s under the new id %.80q", itemLabel(i+1, t.entries[i].item), item.SourceID),
			"Take source_id from the site's own id or the page's URL. Python's hash(), the time, a counter and a signed link all change between runs.")
	}
	return ctx.Err()
}

func sameVideo(a, b protocol.Item) bool {
	aFile, _, _ := strings.Cut(a.MediaURL, "?")
	bFile, _, _ := strings.Cut(b.MediaURL, "?")
	return a.Title == b.Title && a.DetailURL == b.DetailURL && aFile == bFile
}
