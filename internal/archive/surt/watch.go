package surt

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/reelin-dev/reelin/internal/text/textfile"
)

const (
	maxFileBytes = 64 << 20
	pollInterval = 200 * time.Millisecond
)

// WatchScope reads a file of rules (see [ParseScope]) and follows it until ctx
// ends. It returns a function that gives the rules now in force. A file that
// later vanishes or holds only bad rules leaves the last rules in force.
// Problems go to warn, from any goroutine.
func WatchScope(ctx context.Context, path string, warn func(error)) (func() *Scope, error) {
	var current atomic.Pointer[Scope]
	w := watcher{path: path, warn: warn}
	err := w.start(ctx, func(lines []string, settled bool) error {
		if !settled { // an editor may have emptied the file to write it again
			return nil
		}
		scope, problems := ParseScope(lines)
		if len(problems) > 0 && len(scope.include)+len(scope.exclude) == 0 {
			return fmt.Errorf("no rule is usable: %w", problems[0])
		}
		for _, problem := range problems {
			w.report(problem)
		}
		current.Store(scope)
		return nil
	})
	return current.Load, err
}

// WatchSeeds calls add with each URL in a file, one a line, before it returns,
// and then with each new one until ctx ends. A line with no scheme means HTTPS.
// Problems go to warn. Both functions may be called from another goroutine.
func WatchSeeds(ctx context.Context, path string, add func(url string), warn func(error)) error {
	seen := map[string]bool{}
	w := watcher{path: path, warn: warn}
	return w.start(ctx, func(lines []string, settled bool) error {
		if !settled { // the last line may be half written
			lines = lines[:len(lines)-1]
		}
		for i, line := range lines {
			text := withoutComment(line)
			if text == "" || seen[text] {
				continue
			}
			seen[strings.Clone(text)] = true
			if u, err := parseURL(text); err != nil {
				w.report(&LineError{Line: i + 1, Text: text, Err: err})
			} else {
				add(u.String())
			}
		}
		return nil
	})
}

// watcher polls, which also works on network file systems and for editors that
// replace the file.
type watcher struct {
	path     string
	warn     func(error)
	reported map[string]bool
}

// start hands the file's lines to use now, when the file changes, and again as
// settled once it has stopped changing.
func (w *watcher) start(ctx context.Context, use func(lines []string, settled bool) error) error {
	w.reported = map[string]bool{}
	last, err := os.Stat(w.path)
	if err != nil {
		return err
	}
	if err := w.read(use, true); err != nil {
		return fmt.Errorf("%s: %w", w.path, err)
	}
	go func() {
		ticker := time.NewTicker(pollInterval)
		defer ticker.Stop()
		for settled := true; ; {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			}
			now, err := os.Stat(w.path)
			if err != nil {
				w.report(errors.Unwrap(err))
				continue
			}
			same := os.SameFile(last, now) && last.Size() == now.Size() && last.ModTime().Equal(now.ModTime())
			if same && settled {
				continue
			}
			last, settled = now, same
			if err := w.read(use, settled); err != nil {
				w.report(err)
			}
		}
	}()
	return nil
}

func (w *watcher) read(use func([]string, bool) error, settled bool) error {
	if info, err := os.Stat(w.path); err == nil && info.Size() > maxFileBytes {
		return fmt.Errorf("the file is larger than the limit of %d MiB", maxFileBytes>>20)
	}
	raw, err := os.ReadFile(w.path)
	if err != nil {
		return err
	}
	text, err := textfile.Decode(raw)
	if err != nil {
		return err
	}
	return use(strings.Split(string(text), "\n"), settled)
}

// report passes each problem on once, however often the file is read.
func (w *watcher) report(err error) {
	if !w.reported[err.Error()] {
		w.reported[err.Error()] = true
		w.warn(fmt.Errorf("%s: %w", w.path, err))
	}
}
