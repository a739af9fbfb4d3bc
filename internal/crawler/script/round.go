package script

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
)

// round is a running script and what it has said so far.
type round struct {
	spec    Spec
	sink    protocol.Sink
	files   workspace
	launch  *launch
	process *process
	stream  protocol.Stream
	clock   clock
	log     *roundLog
	emitted int
}

// stopCause is why we stop listening to a script.
type stopCause int

const (
	listening stopCause = iota
	exited
	overBudget
	outOfTime
)

func (r *round) run(ctx context.Context) (protocol.Outcome, error) {
	lines, logged := make(chan []byte), make(chan struct{}, 1)
	var readers sync.WaitGroup
	readers.Go(func() { r.readStdout(lines) })
	readers.Go(func() { r.readStderr(logged) })

	cause, err := r.listen(ctx, lines, logged)

	readers.Go(func() {
		for range lines { // a full pipe would keep the script from exiting
		}
	})
	r.process.stop(r.clock.grace)
	readers.Wait()
	defer r.log.flush()
	if err != nil {
		return protocol.Outcome{Emitted: r.emitted}, err
	}
	outcome := r.outcome(cause)
	outcome.Emitted = r.emitted
	return outcome, nil
}

// readStdout sends each line, and closes the channel after the last.
func (r *round) readStdout(lines chan<- []byte) {
	defer close(lines)
	for line := range r.process.stdout.lines(protocol.MaxLineBytes + 1) {
		lines <- line
	}
}

// readStderr logs each line, and tells logged if that has room. It may be nil.
func (r *round) readStderr(logged chan<- struct{}) {
	// More than is logged, so that a secret across the cut is still masked.
	for line := range r.process.stderr.lines(2 * maxLogLineBytes) {
		r.log.script(string(line))
		select {
		case logged <- struct{}{}:
		default:
		}
	}
}

// listen hands on what the script prints until there is a reason to stop.
func (r *round) listen(ctx context.Context, lines <-chan []byte, logged <-chan struct{}) (stopCause, error) {
	if !r.clock.logCountsAsEvent {
		logged = nil
	}
	var gone <-chan struct{}
	for ctx.Err() == nil {
		limit, _ := r.clock.next()
		select {
		case <-ctx.Done():
		case <-gone:
			return exited, nil
		case <-time.After(time.Until(limit)):
			return outOfTime, nil
		case <-logged:
			if !r.clock.done {
				r.clock.lastEvent = time.Now()
			}
		case line, open := <-lines:
			if !open {
				lines, gone = nil, r.process.exited
				continue
			}
			for _, event := range r.stream.Read(line) {
				if cause, err := r.handle(ctx, event); cause != listening || err != nil {
					return cause, err
				}
			}
		}
	}
	return listening, ctx.Err()
}

func (r *round) handle(ctx context.Context, event protocol.Event) (stopCause, error) {
	switch event := event.(type) {
	case protocol.Notice:
		r.notice(event)
	case protocol.Progress:
		r.progress(event, false)
	case protocol.Done:
		r.progress(event.Progress, true)
	case protocol.ItemEvent:
		if r.emitted == r.spec.Budget {
			r.notice(protocol.Notice{
				Problem: fmt.Sprintf("the script printed more items than its candidate_budget of %d, at which a crawl stops it", r.spec.Budget),
				Fix:     `Count the items printed, and finish when there are job["candidate_budget"] of them.`,
			})
		}
		if r.emitted >= r.spec.Budget+r.spec.Leeway {
			return overBudget, nil
		}
		asked := time.Now()
		if err := r.deliver(ctx, event); err != nil {
			return listening, err
		}
		r.emitted++
		// The idle limits start afresh now, so the wait does not count.
		now := time.Now()
		r.clock.held += now.Sub(asked)
		r.clock.lastEvent, r.clock.lastItem, r.clock.done = now, now, false
	}
	return listening, nil
}

func (r *round) progress(p protocol.Progress, done bool) {
	p.Message = r.log.clean(p.Message)
	r.sink.Progress(p)
	r.clock.lastEvent, r.clock.done = time.Now(), done
}

func (r *round) deliver(ctx context.Context, find protocol.ItemEvent) error {
	item, problem := find.Item, find.Err
	var err error
	if item.MediaLocalFile != "" {
		item.MediaLocalFile, err = r.files.localFile(item.MediaLocalFile)
		if err != nil && item.MediaURL != "" {
			r.notice(protocol.Notice{Problem: fmt.Sprintf("media_local_file %v; media_url is used", err), Fix: fixLocalFile})
		} else if err != nil && problem == nil {
			problem = &protocol.FieldError{Field: "media_local_file", Problem: err.Error(), Fix: fixLocalFile}
		}
	}
	if item.ThumbnailLocalFile != "" {
		if item.ThumbnailLocalFile, err = r.files.localFile(item.ThumbnailLocalFile); err != nil {
			r.notice(protocol.Notice{Problem: fmt.Sprintf("thumbnail_local_file %v, and was dropped", err), Fix: fixLocalFile})
		}
	}
	if problem != nil {
		return r.sink.Invalid(ctx, item, problem)
	}
	return r.sink.Item(ctx, item)
}

func (r *round) notice(n protocol.Notice) {
	n.Problem = r.log.clean(n.Problem)
	if r.spec.Notice != nil {
		r.spec.Notice(n)
		return
	}
	r.log.warn(n.String())
}

// outcome judges the round once the script is gone. After a signal of ours
// its exit status means nothing.
func (r *round) outcome(cause stopCause) protocol.Outcome {
	_, limit := r.clock.next()
	switch {
	case cause == overBudget:
		return protocol.Outcome{Ending: protocol.OverBudget}
	case cause == outOfTime && !r.clock.done:
		return r.timedOut(limit)
	case cause == outOfTime:
		r.notice(protocol.Notice{
			Problem: limit + ", and was stopped",
			Fix:     `Close sessions and join threads first, print "done" last, and then exit.`,
			Breach:  r.stream.Protocol == protocol.V2,
		})
	default:
		if failure := r.failure(); failure != "" {
			return protocol.Outcome{Ending: protocol.Failed, Error: r.withLog(failure)}
		}
		for _, n := range r.stream.End() {
			r.notice(n)
		}
	}
	if r.clock.nearDeadline() && r.emitted < r.spec.Budget {
		return r.timedOut(r.clock.outOfTime())
	}
	return protocol.Outcome{Ending: protocol.Finished}
}

func (r *round) timedOut(limit string) protocol.Outcome {
	return protocol.Outcome{Ending: protocol.TimedOut, Error: r.withLog(limit), HeldUp: r.clock.heldUp()}
}

// failure says how a script that ended by itself failed, or returns "".
func (r *round) failure() string {
	report := r.process.report
	switch status := report.Status; {
	case report.PID == 0:
		return "the script cannot be started: the interpreter is not a working Python 3.7 or later"
	case status == nil:
		return "the script's supervisor was killed"
	case status.Signaled():
		return fmt.Sprintf("the script was ended by signal %d (%s)", status.Signal(), status.Signal())
	case status.ExitStatus() == 0:
		return ""
	}
	failure := fmt.Sprintf("the script exited with status %d", report.Status.ExitStatus())
	if advice := r.launch.advice(report, r.log.quote()); advice != "" {
		return failure + ": " + advice
	}
	return failure
}

func (r *round) withLog(summary string) string {
	if quoted := r.log.quote(); quoted != "" {
		return summary + "\n" + quoted
	}
	return summary
}
