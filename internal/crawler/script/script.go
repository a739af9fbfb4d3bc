// Package script runs one round of a Python crawler script: it writes the job,
// supervises the process, and turns what it prints into calls on a sink.
package script

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/storage/scratch"
)

// Spec describes one round.
type Spec struct {
	Source []byte
	// FileName is the script's name in tracebacks.
	FileName string
	// Python is a setting as [FindPython] takes it. Left empty, the system's
	// Python stands in when it has modules that the one on PATH lacks.
	Python string
	// Dir is scratch space, made if missing. The local files of items stay in
	// it after the round, until the caller removes it.
	Dir string

	RunID, CrawlerID string
	// Target is the whole run's; Budget is the most items of this round.
	Target, Budget int
	Config         json.RawMessage
	ProxyURL       string
	// Feed is one that a crawler.v3 script declares, or empty for its default.
	Feed string
	// IdleTimeout replaces the protocol's idle limit, unless it is 0.
	IdleTimeout time.Duration
	// WriteSeen writes the ids to skip, each followed by a newline. It may be nil.
	WriteSeen func(io.Writer) error

	// Env holds NAME=value pairs to add to what the script inherits.
	Env []string
	// Secrets are values of ours, such as store keys, that the script must not
	// inherit under any name and that are masked in its log.
	Secrets []string
	// Notice, if set, takes the remarks that otherwise go to the sink's log.
	Notice func(protocol.Notice)
	// Leeway is how many items past the budget to take before the script is
	// stopped. With it, a dry run still sees how such a script ends.
	Leeway int
	Host   Host

	// fallback, if set, takes the place of the system's Python.
	fallback string
}

// Run runs a crawler.v1 or v2 script to the end of its round. When it returns, the
// script and its children are gone and the sink gets no further call.
//
// All that is the script's fault, a missing interpreter included, is in the
// outcome. The error is ctx's, the sink's, or from writing to spec.Dir; the
// outcome then holds only Emitted.
func Run(ctx context.Context, spec Spec, sink protocol.Sink) (protocol.Outcome, error) {
	return run(ctx, spec, sink, limitsFor)
}

func run(ctx context.Context, spec Spec, sink protocol.Sink, limitsFor func(string, time.Duration) limits) (protocol.Outcome, error) {
	r, err := start(ctx, spec, sink, limitsFor)
	if halt, ok := errors.AsType[*protocol.Halt](err); ok {
		return protocol.Outcome{Ending: halt.Ending, Error: halt.Message}, nil
	} else if err != nil {
		return protocol.Outcome{}, err
	}
	defer r.cleanUp()
	r.process.stdin.Close()
	return r.run(ctx)
}

// start starts a script of any protocol. What is the script's fault is a [protocol.Halt].
func start(ctx context.Context, spec Spec, sink protocol.Sink, limitsFor func(string, time.Duration) limits) (_ *round, err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	source, err := protocol.DecodeScript(spec.Source)
	if err != nil {
		return nil, notStarted(err)
	}
	manifest, err := protocol.Inspect(spec.Source)
	if err != nil {
		return nil, notStarted(err)
	}
	if spec.Feed, err = manifest.Feeds.Choose(spec.Feed); err != nil {
		return nil, notStarted(err)
	}

	files, err := newWorkspace(spec.Dir, spec.FileName)
	if err != nil {
		return nil, fmt.Errorf("make the script's folder: %w", err)
	}
	defer func() {
		if err != nil {
			_ = scratch.RemoveAll(files.inputs) // or else it goes with spec.Dir
		}
	}()
	if err := files.writeSources(source, spec.WriteSeen); err != nil {
		return nil, fmt.Errorf("write the script's files: %w", err)
	}
	log := newRoundLog(sink.Log, spec.mask())
	launch, err := prepare(ctx, spec, source, files, log)
	if ctx.Err() != nil && err != nil {
		return nil, ctx.Err()
	} else if err != nil {
		return nil, notStarted(err)
	}
	defer func() {
		if err != nil {
			launch.close()
		}
	}()
	r := &round{
		launch: launch,
		spec:   spec,
		sink:   sink,
		files:  files,
		stream: protocol.Stream{Protocol: manifest.Protocol},
		clock:  newClock(limitsFor(manifest.Protocol, spec.IdleTimeout), time.Now()),
		log:    log,
	}
	if err := files.writeJob(spec, manifest.Protocol, r.clock.announced(r.clock.start)); err != nil {
		return nil, fmt.Errorf("write the script's job: %w", err)
	}

	r.process, err = startProcess(launch.command(files), func(started report) {
		if started.Python != launch.python {
			r.log.add(fmt.Sprintf("using %s, since %s lacks modules that the script imports", started.Python, launch.python), nil)
		}
	})
	if err != nil {
		return nil, notStarted(err)
	}
	return r, nil
}

// cleanUp is called once the script is gone.
func (r *round) cleanUp() {
	r.launch.close()
	_ = scratch.RemoveAll(r.files.inputs) // or else it goes with spec.Dir
}

func notStarted(err error) error {
	return &protocol.Halt{Ending: protocol.Failed, Message: "the script cannot be started: " + err.Error()}
}
