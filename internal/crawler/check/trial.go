package check

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/model"
)

const (
	logLines = 40
	// maxAlike is how many problems with one fix are listed.
	maxAlike    = 5
	triesAtOnce = 8
)

// trial is the sink of a dry run, and gathers its report.
type trial struct {
	opts Options
	// try starts trying an entry, whose result is in by the time tries is done.
	try   func(*entry)
	tries errgroup.Group
	// onFull is called when the last wanted item has come.
	onFull func() error

	finds   int
	entries []*entry

	mu       sync.Mutex
	log      []string
	problems []model.CheckProblem
	alike    map[string]int // problems by fix
}

// entry is one of the wanted items, and its line in the report.
type entry struct {
	model.CheckItem
	item    protocol.Item
	invalid bool
}

func newTrial(opts Options) *trial {
	t := &trial{opts: opts, alike: map[string]int{}}
	t.tries.SetLimit(triesAtOnce)
	return t
}

func (t *trial) Item(_ context.Context, item protocol.Item) error { return t.take(item, nil) }

func (t *trial) Invalid(_ context.Context, item protocol.Item, problem error) error {
	return t.take(item, problem)
}

func (t *trial) Progress(protocol.Progress) {}

func (t *trial) Log(line string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.log = append(t.log[max(0, len(t.log)+1-logLines):], line)
}

func (t *trial) take(item protocol.Item, problem error) error {
	t.finds++
	label := itemLabel(t.finds, item)
	// A candidate that cannot be resolved is like a dead link, and is judged with those.
	unresolved, isFault := fault.As(problem)
	isUnresolved := isFault && unresolved.Reason != fault.InvalidItem
	if problem != nil && !isUnresolved {
		fix := "Give every item a source_id, a title, and a media_url or media_local_file."
		if field, ok := errors.AsType[*protocol.FieldError](problem); ok {
			fix = field.Fix
		}
		t.problem(model.SeverityError, 0, fmt.Sprintf("%s: %v", label, problem), fix)
	} else if i := t.index(item.SourceID); i >= 0 {
		t.problem(model.SeverityWarning, 0, fmt.Sprintf("%s has the source_id of item %d, so a crawl ignores it", label, i+1),
			"Give each video an id of its own, and yield it once.")
	}
	if t.finds > t.opts.Items {
		return nil
	}

	e := &entry{item: item, invalid: problem != nil && !isUnresolved}
	e.SourceID, e.Title, e.MediaURL = item.SourceID, item.Title, shownMedia(item)
	t.entries = append(t.entries, e)
	switch {
	case isUnresolved:
		e.Reason, e.Message = string(unresolved.Reason), unresolved.Message
	case e.invalid:
		e.Reason, e.Message = string(fault.InvalidItem), problem.Error()
	default:
		t.try(e)
	}
	if t.finds == t.opts.Items {
		return t.onFull()
	}
	return nil
}

func (t *trial) index(sourceID string) int {
	return slices.IndexFunc(t.entries, func(e *entry) bool { return e.SourceID == sourceID })
}

func itemLabel(number int, item protocol.Item) string {
	return fmt.Sprintf("item %d (%.80q)", number, item.SourceID)
}

func shownMedia(item protocol.Item) string {
	if item.MediaLocalFile != "" {
		return filepath.Base(item.MediaLocalFile)
	}
	if u, err := url.Parse(item.MediaURL); err == nil && u.User != nil {
		return u.Redacted()
	}
	return item.MediaURL
}

func (t *trial) problem(severity model.Severity, line int, message, fix string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.alike[fix]++
	if t.alike[fix] <= maxAlike {
		t.problems = append(t.problems, model.CheckProblem{Severity: severity, Line: line, Message: message, Fix: fix})
		return
	}
	if severity == model.SeverityError { // an unlisted error must still fail the check
		t.problems[t.lastWith(fix)].Severity = severity
	}
}

func (t *trial) lastWith(fix string) int {
	i := len(t.problems) - 1
	for t.problems[i].Fix != fix {
		i--
	}
	return i
}

func (t *trial) ok() bool {
	return !slices.ContainsFunc(t.problems, func(p model.CheckProblem) bool { return p.Severity == model.SeverityError })
}

// report may be called once the round and the tries are over.
func (t *trial) report() model.CheckReport {
	report := model.CheckReport{
		Ok:       t.ok(),
		Name:     t.opts.Name,
		Protocol: t.opts.Protocol,
		Items:    []model.CheckItem{},
		Problems: append([]model.CheckProblem{}, t.problems...),
		Log:      append([]string{}, t.log...),
	}
	for _, e := range t.entries {
		report.Items = append(report.Items, e.CheckItem)
	}
	for fix, n := range t.alike {
		if n > maxAlike {
			report.Problems[t.lastWith(fix)].Message += fmt.Sprintf(" (and %d more like it)", n-maxAlike)
		}
	}
	return report
}
