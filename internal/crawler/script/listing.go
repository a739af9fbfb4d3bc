package script

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/fault"
)

// stopLimit is how long a script has to answer "stop".
const stopLimit = 2 * time.Second

// Opener returns what starts a crawler.v3 script. Of spec, the target, the
// budget and the seen list have no use. Once its listing is closed, the script
// and its children are gone.
func Opener(spec Spec) protocol.Opener {
	return func(ctx context.Context, log protocol.Sink) (protocol.Listing, error) {
		r, err := start(ctx, spec, log, limitsFor)
		if err != nil {
			return nil, err
		}
		l := &listing{
			round: r, lines: make(chan []byte), ended: make(chan struct{}),
			cursors: map[string]bool{}, pages: map[string]bool{},
		}
		l.pipes.Go(func() { r.readStdout(l.lines) })
		l.pipes.Go(func() {
			r.readStderr(nil)
			<-r.process.exited
			close(l.ended)
		})
		return l, nil
	}
}

// listing is a running crawler.v3 script.
type listing struct {
	*round
	lines chan []byte
	// ended is closed once the script is gone, and all of its log has been read.
	ended chan struct{}
	pipes sync.WaitGroup

	line, requests int
	// open says that the last command has had no answer, so that no other may follow.
	open bool

	cursor string
	// cursors and pages are those that have come, to notice one that repeats.
	cursors, pages map[string]bool
}

func (l *listing) Next(ctx context.Context) (protocol.Page, error) {
	answer, err := l.ask(ctx, protocol.Discover(l.cursor), l.clock.idle)
	if err != nil {
		return protocol.Page{}, err
	}
	page, cursor, notices, err := answer.Page()
	if err != nil {
		return page, l.halt(protocol.Failed, "the script's page cannot be read: %v", err)
	}
	l.notices(notices)

	var keys strings.Builder
	for _, c := range page.Candidates {
		keys.WriteString(c.Key + "\n" + c.SourceID + "\n")
	}
	content := protocol.Digest(keys.String())
	if !page.Last && (l.cursors[cursor] || l.pages[content]) {
		l.notice(protocol.Notice{
			Problem: "a cursor or a page came for the second time, so the listing is taken to have ended",
			Fix:     `Give "next_cursor": null with the last page.`,
		})
		page.Last = true
	}
	l.cursor, l.cursors[cursor] = cursor, true
	l.pages[content] = len(page.Candidates) > 0
	return page, nil
}

func (l *listing) Resolve(ctx context.Context, c protocol.Candidate) (protocol.Item, error) {
	command, err := protocol.Resolve(c)
	if err != nil {
		return protocol.Item{}, err
	}
	answer, err := l.ask(ctx, command, l.clock.idle)
	if err != nil {
		return protocol.Item{}, err
	}
	item, notices, err := answer.Item(c)
	l.notices(notices)
	return item, fault.Masked(err, l.log.mask)
}

func (l *listing) Close(exhausted bool) {
	if !l.open {
		l.askToStop(exhausted)
	}
	l.process.stdin.Close()
	l.pipes.Go(func() {
		for range l.lines { // a full pipe would keep the script from exiting
		}
	})
	l.process.stop(l.clock.grace)
	l.pipes.Wait()
	l.log.flush()
	l.cleanUp()
}

func (l *listing) askToStop(exhausted bool) {
	_, err := l.ask(context.Background(), protocol.Stop(exhausted), stopLimit)
	l.process.stdin.Close()
	var problem string
	switch {
	case err != nil:
		problem = `the script did not answer "stop" with "stopped"`
	case !l.process.exitsWithin(l.clock.grace):
		problem = fmt.Sprintf(`the script was still running %s after "stopped"`, l.clock.grace)
	default:
		problem = l.failure()
	}
	if problem != "" {
		l.notice(protocol.Notice{Problem: problem, Fix: `Answer "stop" with {"type": "stopped", "request_id": …} at once, and exit with 0.`, Breach: true})
	}
}

// ask sends a command, and returns its answer or the error that the script reports.
func (l *listing) ask(ctx context.Context, command protocol.Command, limit time.Duration) (protocol.Answer, error) {
	l.requests++
	// Whole seconds, as the script is told it.
	deadline := time.Now().Add(limit + time.Second).Truncate(time.Second)
	line, err := command.Line(strconv.Itoa(l.requests), deadline)
	if err != nil {
		return protocol.Answer{}, fmt.Errorf("encode the command %q: %w", command.Type, err)
	}
	l.open = true
	l.pipes.Go(func() {
		_, _ = l.process.stdin.Write(line) // a script that has exited or does not read gives no answer
	})

	limited, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	answer, err := l.await(limited, command)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return answer, l.halt(protocol.TimedOut, "the script did not answer %q within %s", command.Type, limit)
	} else if err != nil {
		return answer, err
	}
	l.open = false
	if answer.Type == "error" {
		return answer, answer.Failure(command, l.log.clean)
	}
	return answer, nil
}

// await reads on until the answer to the open command.
func (l *listing) await(ctx context.Context, command protocol.Command) (protocol.Answer, error) {
	lines := l.lines
	var gone <-chan struct{}
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-gone:
			failure := cmp.Or(l.failure(), fmt.Sprintf("the script exited without answering %q", command.Type))
			return protocol.Answer{}, l.halt(protocol.Failed, "%s", failure)
		case line, more := <-lines:
			if !more {
				lines, gone = nil, l.ended
				continue
			}
			if answer, found, err := l.read(line, command); found || err != nil {
				return answer, err
			}
		}
	}
	return protocol.Answer{}, ctx.Err()
}

// read looks for the open command's answer in a line.
func (l *listing) read(line []byte, command protocol.Command) (answer protocol.Answer, found bool, err error) {
	const fix = `Print only "heartbeat" and one answer to each command, each with the command's "request_id", with print(json.dumps(…)). Log to stderr.`
	l.line++
	breach := func(format string, args ...any) {
		l.notice(protocol.Notice{Line: l.line, Problem: fmt.Sprintf(format, args...), Fix: fix, Breach: true})
	}
	if len(line) > protocol.MaxLineBytes {
		return answer, false, l.halt(protocol.Failed, "the script printed a line of over %d MiB", protocol.MaxLineBytes>>20)
	}
	answers, err := protocol.ReadAnswers(line)
	if err != nil {
		breach("skipped, as %v", err)
	}
	for _, answer := range answers {
		number, _ := strconv.Atoi(answer.RequestID)
		switch {
		case answer.Type == "heartbeat":
		case !slices.Contains([]string{"page", "item", "stopped", "error"}, answer.Type):
			breach(`skipped, as its "type" is %.80q`, answer.Type)
		case 0 < number && number < l.requests:
			breach("skipped, as request %d has been answered already", number)
		case number != l.requests && answer.RequestID != "":
			return answer, false, l.halt(protocol.Failed, "the script answered the request_id %.80q, which it was never sent", answer.RequestID)
		case answer.Type != command.Answer && answer.Type != "error":
			return answer, false, l.halt(protocol.Failed, "the script answered %q with %q, not with %q", command.Type, answer.Type, command.Answer)
		default:
			if answer.RequestID == "" {
				breach(`%q has no "request_id"`, answer.Type)
			}
			return answer, true, nil
		}
	}
	return answer, false, nil
}

func (l *listing) notices(notices []protocol.Notice) {
	for _, n := range notices {
		n.Line = l.line
		l.notice(n)
	}
}

func (l *listing) halt(ending protocol.Ending, format string, args ...any) error {
	return &protocol.Halt{Ending: ending, Message: l.withLog(l.log.clean(fmt.Sprintf(format, args...)))}
}
